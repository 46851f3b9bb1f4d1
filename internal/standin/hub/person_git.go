package hub

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

// Commit describes a commit to push.
type Commit struct {
	Branch  string // default: the default branch; made if it is new
	From    string // the parent, as a SHA or ref; default: Branch, or the default branch if Branch is new
	Message string
	Files   Files             // added or replaced
	Modes   map[string]string // of Files: 100755, 120000 for a link, or 160000 for a submodule, whose content is its SHA
	Remove  []string          // files or folders
	Merge   string            // a second parent, which adds nothing to the tree
	Author  string            // the login that the commit claims as author and committer; default: the pusher
	Signed  bool
}

// Commit pushes one commit and returns its SHA. With From it is a forced push.
func (p *Person) Commit(commit Commit) (string, error) {
	defer p.repo.hub.change()()
	return p.repo.commit(p.account, commit)
}

// Push points a branch at a commit that the repository has, by force. Pushing a
// pull request's head to its base merges it.
func (p *Person) Push(branch, rev string) error {
	defer p.repo.hub.change()()
	sha := p.repo.resolve(rev)
	if sha == "" {
		return errNoCommit(rev)
	}
	return p.repo.setRef(p.account, branchPrefix+branch, sha)
}

// DeleteBranch deletes a branch, which closes its pull requests.
func (p *Person) DeleteBranch(branch string) error {
	defer p.repo.hub.change()()
	return p.repo.setRef(p.account, branchPrefix+branch, "")
}

// Fork copies the repository's branches to the person's account, where the App is not installed.
func (p *Person) Fork() (*Repo, error) {
	defer p.repo.hub.change()()
	return p.repo.fork(p.account)
}

func createFork(c *call) (any, error) {
	if c.caller.account == nil || c.caller.grant != nil {
		return nil, errIntegration
	}
	fork, err := c.repo.fork(c.caller.account)
	if err != nil {
		return nil, refuse(http.StatusForbidden, "%v", err)
	}
	c.status = http.StatusAccepted
	return fork.fullJSON(), nil
}

func (r *Repo) fork(owner *account) (*Repo, error) {
	h := r.hub
	fork, err := h.initRepo(RepoOptions{
		Owner: owner.login, Name: r.name, DefaultBranch: r.defaultBranch,
		Public: r.public, NotInstalled: true, People: map[string]Permission{},
	}, kindUser)
	if err != nil {
		return nil, err
	}
	if _, err := fork.git("fetch", r.GitDir(), "refs/heads/*:refs/heads/*"); err != nil {
		return nil, err
	}
	fork.parent = r
	h.repos = append(h.repos, fork)
	return fork, fork.sync(owner, "")
}

var importQuoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (r *Repo) commit(pusher *account, c Commit) (string, error) {
	ref := branchPrefix + cmp.Or(c.Branch, r.defaultBranch)
	parent := cmp.Or(r.refs[ref], r.refs[branchPrefix+r.defaultBranch])
	if c.From != "" {
		if parent = r.resolve(c.From); parent == "" {
			return "", errNoCommit(c.From)
		}
	}
	author := pusher
	if c.Author != "" {
		author = r.hub.account(c.Author, kindUser)
	}
	var stream strings.Builder
	message := cmp.Or(c.Message, "Change files") + "\n"
	fmt.Fprintf(&stream, "commit %s\ncommitter %s\ndata %d\n%s\n", ref, author.identity().line(), len(message), message)
	if parent != "" {
		fmt.Fprintf(&stream, "from %s\n", parent)
	}
	if c.Merge != "" {
		fmt.Fprintf(&stream, "merge %s\n", r.resolve(c.Merge))
	}
	for _, path := range c.Remove {
		fmt.Fprintf(&stream, "D \"%s\"\n", importQuoter.Replace(path))
	}
	for path, content := range c.Files {
		if mode := cmp.Or(c.Modes[path], "100644"); mode == "160000" {
			fmt.Fprintf(&stream, "M %s %s \"%s\"\n", mode, content, importQuoter.Replace(path))
		} else {
			fmt.Fprintf(&stream, "M %s inline \"%s\"\ndata %d\n%s\n", mode, importQuoter.Replace(path), len(content), content)
		}
	}
	if _, err := r.run(stream.String(), "fast-import", "--quiet", "--force"); err != nil {
		return "", err
	}
	if !c.Signed {
		err := r.sync(pusher, "")
		return r.refs[ref], err
	}
	commit, err := r.readCommit(ref)
	if err != nil {
		return "", err
	}
	commit.signed = true
	if commit, err = r.writeCommit(commit); err != nil {
		return "", err
	}
	return commit.sha, r.setRef(pusher, ref, commit.sha)
}
