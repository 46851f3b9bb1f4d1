package hub

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
)

// Files maps paths to their contents.
type Files map[string]string

// RepoOptions describes a new repository. The zero value is acme/calc: private,
// with the App installed and one empty commit on main.
type RepoOptions struct {
	Owner          string
	Name           string
	DefaultBranch  string
	Files          Files                 // the first commit
	People         map[string]Permission // default: "maintainer", with Maintain
	Public         bool
	NoDrafts       bool     // its plan has no draft pull requests
	SquashQueue    bool     // its merge queue squashes each pull request
	NoRules        bool     // its plan has no rulesets
	NotInstalled   bool     // the App has no access and gets no webhooks
	RequiredChecks []string // a ruleset requires these on the default branch
}

// Repo is a repository on the stand-in.
type Repo struct {
	hub           *Hub
	id            int64
	owner         *account
	name          string
	formerName    string
	defaultBranch string
	public        bool
	noDrafts      bool
	squashQueue   bool
	noRules       bool
	installation  *installation // nil if the App is not installed
	parent        *Repo         // set for a fork
	created       time.Time

	pushed    time.Time
	people    map[*account]Permission
	refs      map[string]string   // as of the last sync
	protected map[string][]string // the checks that classic protection requires, by branch
	rulesets  []*ruleset
	activity  []*activity
	statuses  []*status
	extraEnv  []string          // for git, while a push is in quarantine
	answers   sync.Map          // of lookUp
	queueTips map[string]string // the newest merge group of each base branch
	labels    []*label
	issues    []*issue // pull requests too; number N is at N-1
	checkRuns []*checkRun
}

var validName = regexp.MustCompile(`^[\w-][\w.-]*$`)

// CreateRepo makes a repository with one commit.
func (h *Hub) CreateRepo(options RepoOptions) (*Repo, error) {
	defer h.change()()
	r, err := h.initRepo(options, kindOrganization)
	if err != nil {
		return nil, err
	}
	if _, err := r.commit(r.owner, Commit{Message: "Initial commit", Files: options.Files}); err != nil {
		return nil, err
	}
	h.repos = append(h.repos, r)
	return r, nil
}

func (h *Hub) initRepo(options RepoOptions, ownerKind string) (*Repo, error) {
	owner, name := cmp.Or(options.Owner, "acme"), cmp.Or(options.Name, "calc")
	if !validName.MatchString(owner) || !validName.MatchString(name) {
		return nil, fmt.Errorf("%s/%s is not a valid repository name", owner, name)
	}
	if h.repo(owner, name) != nil {
		return nil, fmt.Errorf("the repository %s/%s already exists", owner, name)
	}
	r := &Repo{
		hub: h, id: h.nextID(), owner: h.account(owner, ownerKind), name: name, created: time.Now(),
		defaultBranch: cmp.Or(options.DefaultBranch, "main"),
		public:        options.Public, noDrafts: options.NoDrafts, noRules: options.NoRules, squashQueue: options.SquashQueue,
		people: map[*account]Permission{}, protected: map[string][]string{}, queueTips: map[string]string{},
	}
	if options.People == nil {
		options.People = map[string]Permission{"maintainer": Maintain}
	}
	for login, permission := range options.People {
		r.people[h.account(login, kindUser)] = permission
	}
	if options.RequiredChecks != nil {
		r.addRuleset(Ruleset{Name: "Required checks", Rules: each(options.RequiredChecks, func(name string) Rule { return RequireCheck(name, 0) })})
	}
	if !options.NotInstalled {
		r.installation = h.install(r.owner)
	}
	if err := os.MkdirAll(r.GitDir(), 0o700); err != nil {
		return nil, err
	}
	_, err := r.git("init", "--bare", "--template=", "--initial-branch="+r.defaultBranch)
	return r, err
}

func (h *Hub) repo(owner, name string) *Repo {
	return find(h.repos, func(r *Repo) bool { return strings.EqualFold(r.FullName(), owner+"/"+name) })
}

// ID is the repository's numeric id.
func (r *Repo) ID() int64 { return r.id }

// Owner is the login of the account that owns the repository.
func (r *Repo) Owner() string { return r.owner.login }

// Name is the repository's name without its owner.
func (r *Repo) Name() string { return r.name }

// FullName is OWNER/NAME.
func (r *Repo) FullName() string { return r.owner.login + "/" + r.name }

// DefaultBranch is the name of the default branch.
func (r *Repo) DefaultBranch() string { return r.defaultBranch }

// CloneURL is the address for git, without credentials.
func (r *Repo) CloneURL() string { return r.htmlURL() + ".git" }

// GitDir is the bare repository on disk, for reading only.
func (r *Repo) GitDir() string {
	return filepath.Join(r.hub.options.Dir, fmt.Sprintf("%d.git", r.id))
}

// InstallationID is 0 if the App is not installed on the repository.
func (r *Repo) InstallationID() int64 {
	defer r.hub.read()()
	if r.installation == nil {
		return 0
	}
	return r.installation.id
}

func (r *Repo) htmlURL() string { return r.hub.url + "/" + r.FullName() }
func (r *Repo) apiURL() string  { return r.hub.APIURL() + "/repos/" + r.FullName() }
