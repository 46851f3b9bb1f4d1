package hub

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

type identity struct {
	Name  string    `json:"name"`
	Email string    `json:"email"`
	Date  time.Time `json:"date"`
}

func (a *account) identity() *identity { return &identity{Name: a.login, Email: a.email()} }

// webFlow commits what GitHub signs.
var webFlow = &identity{Name: "GitHub", Email: "noreply@github.com"}

func (i *identity) json() object {
	return object{"name": i.Name, "email": i.Email, "date": timestamp(i.Date)}
}

// line is the identity as a commit object spells it.
func (i *identity) line() string {
	return fmt.Sprintf("%s <%s> %d +0000", i.Name, i.Email, cmp.Or(i.Date, time.Now()).Unix())
}

type gitCommit struct {
	sha       string
	signed    bool      // asks writeCommit for a signature
	Tree      string    `json:"tree"`
	Parents   []string  `json:"parents"`
	Message   string    `json:"message"`
	Author    *identity `json:"author"`
	Committer *identity `json:"committer"`
}

func (r *Repo) readCommit(sha string) (gitCommit, error) {
	out, err := r.git("show", "--no-patch", "--format=%T%n%P%n%an%n%ae%n%aI%n%cn%n%ce%n%cI%n%B", sha)
	if err != nil {
		return gitCommit{}, err
	}
	f := strings.SplitN(out+"\n", "\n", 9)
	who := func(f []string) *identity {
		date, _ := time.Parse(time.RFC3339, f[2]) // git wrote it
		return &identity{Name: f[0], Email: f[1], Date: date}
	}
	return gitCommit{
		sha: sha, Tree: f[0], Parents: strings.Fields(f[1]), Author: who(f[2:5]), Committer: who(f[5:8]),
		Message: strings.TrimRight(f[8], "\n"),
	}, nil
}

func (r *Repo) writeCommit(c gitCommit) (gitCommit, error) {
	parents := strings.Join(each(c.Parents, func(sha string) string { return "parent " + sha + "\n" }), "")
	headers := fmt.Sprintf("tree %s\n%sauthor %s\ncommitter %s\n", c.Tree, parents, c.Author.line(), c.Committer.line())
	var signed *signature
	if c.signed {
		signed = sign(headers + "\n" + c.Message)
		headers += "gpgsig " + strings.ReplaceAll(strings.TrimSpace(signed.armored), "\n", "\n ") + "\n"
	}
	sha, err := r.run(headers+"\n"+c.Message, "hash-object", "-t", "commit", "-w", "--stdin")
	if err != nil {
		return gitCommit{}, err
	}
	if sha = strings.TrimSpace(sha); c.signed {
		r.hub.signatures[sha] = signed
	}
	return r.readCommit(sha)
}

// eventJSON is the form that merge groups and check suites have.
func (c gitCommit) eventJSON() object {
	who := func(id *identity) object { return object{"name": id.Name, "email": id.Email} }
	return object{
		"id": c.sha, "tree_id": c.Tree, "message": c.Message, "timestamp": timestamp(c.Committer.Date),
		"author": who(c.Author), "committer": who(c.Committer),
	}
}

func (r *Repo) gitCommitJSON(c gitCommit) object {
	verification := object{"verified": false, "reason": "unsigned", "signature": nil, "payload": nil, "verified_at": nil}
	if s := r.hub.signatures[c.sha]; s != nil {
		verification = object{"verified": true, "reason": "valid", "signature": s.armored, "payload": s.payload, "verified_at": timestamp(c.Committer.Date)}
	}
	return object{
		"url": r.apiURL() + "/git/commits/" + c.sha, "message": c.Message, "verification": verification,
		"author": c.Author.json(), "committer": c.Committer.json(),
		"tree": object{"sha": c.Tree, "url": r.apiURL() + "/git/trees/" + c.Tree},
	}
}

// commitLinks holds what both forms of a commit share; api is the path of that form.
func (r *Repo) commitLinks(c gitCommit, api string) object {
	link := func(sha string) object {
		return object{"sha": sha, "url": r.apiURL() + api + sha, "html_url": r.htmlURL() + "/commit/" + sha}
	}
	return link(c.sha).with(object{"node_id": nodeID("C", c.sha), "parents": each(c.Parents, link)})
}

func (r *Repo) commitJSON(c gitCommit) object {
	// GitHub goes by the address alone, which anyone can put in a commit.
	user := func(who *identity) object {
		for _, a := range r.hub.accounts {
			if a.email() == who.Email {
				return r.hub.userJSON(a)
			}
		}
		return nil
	}
	return r.commitLinks(c, "/commits/").with(object{
		"commit": r.gitCommitJSON(c).with(object{"comment_count": 0}),
		"author": user(c.Author), "committer": user(c.Committer),
		"comments_url": r.apiURL() + "/commits/" + c.sha + "/comments",
	})
}

func (r *Repo) commitsJSON(shas []string) ([]object, error) {
	commits := []object{}
	for _, sha := range shas {
		commit, err := r.readCommit(sha)
		if err != nil {
			return nil, err
		}
		commits = append(commits, r.commitJSON(commit))
	}
	return commits, nil
}

func errNoCommit(name string) error { return unprocessable("No commit found for SHA: %s", name) }

func getCommit(c *call) (any, error) {
	if err := c.caller.mayRead(c.repo, scopeContents); err != nil {
		return nil, err
	}
	sha := c.repo.resolve(c.PathValue("ref"))
	if sha == "" {
		return nil, errNoCommit(c.PathValue("ref"))
	}
	commit, err := c.repo.readCommit(sha)
	if err != nil {
		return nil, err
	}
	changes, err := c.repo.diff(append(commit.Parents, emptyTree)[0], sha)
	if err != nil {
		return nil, err
	}
	return c.repo.commitJSON(commit).with(object{"files": c.repo.changesJSON(changes, sha)}), nil
}

func getGitCommit(c *call) (any, error) {
	if err := c.caller.mayRead(c.repo, scopeContents); err != nil {
		return nil, err
	}
	if !c.repo.hasObject(c.PathValue("sha"), "commit") {
		return nil, errNotFound
	}
	commit, err := c.repo.readCommit(c.PathValue("sha"))
	if err != nil {
		return nil, err
	}
	return c.repo.gitCommitJSON(commit).with(c.repo.commitLinks(commit, "/git/commits/")), nil
}

func createGitCommit(c *call) (any, error) {
	r := c.repo
	if err := c.caller.mayWrite(r, scopeContents, Write); err != nil {
		return nil, err
	}
	var ask gitCommit
	if err := c.decode(&ask); err != nil {
		return nil, err
	}
	if !r.hasObject(ask.Tree, "tree") {
		return nil, unprocessable("Tree SHA does not exist")
	}
	for _, parent := range ask.Parents {
		if !r.hasObject(parent, "commit") {
			return nil, unprocessable("Parent SHA does not exist or is not a commit object")
		}
	}
	ask.signed = c.caller.grant != nil && ask.Author == nil && ask.Committer == nil
	if ask.signed {
		ask.Committer = webFlow
	}
	ask.Author = cmp.Or(ask.Author, c.caller.account.identity())
	ask.Committer = cmp.Or(ask.Committer, ask.Author)
	commit, err := r.writeCommit(ask)
	if err != nil {
		return nil, err
	}
	return r.gitCommitJSON(commit).with(r.commitLinks(commit, "/git/commits/")), nil
}
