package hub

import (
	"cmp"
	"fmt"
	"strings"
)

// Commit describes a commit to push.
type Commit struct {
	Branch  string // default: the default branch; made if it is new
	From    string // the parent, as a SHA or ref; default: Branch, or the default branch if Branch is new
	Message string
	Files   Files    // added or replaced
	Remove  []string // files or folders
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
	r, h := p.repo, p.repo.hub
	defer h.change()()
	fork, err := h.initRepo(RepoOptions{
		Owner: p.account.login, Name: r.name, DefaultBranch: r.defaultBranch,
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
	return fork, fork.sync(p.account)
}

var importQuoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (r *Repo) commit(author *account, c Commit) (string, error) {
	ref := branchPrefix + cmp.Or(c.Branch, r.defaultBranch)
	parent := cmp.Or(r.refs[ref], r.refs[branchPrefix+r.defaultBranch])
	if c.From != "" {
		if parent = r.resolve(c.From); parent == "" {
			return "", errNoCommit(c.From)
		}
	}
	var stream strings.Builder
	message := cmp.Or(c.Message, "Change files") + "\n"
	fmt.Fprintf(&stream, "commit %s\ncommitter %s\ndata %d\n%s\n", ref, author.identity().line(), len(message), message)
	if parent != "" {
		fmt.Fprintf(&stream, "from %s\n", parent)
	}
	for _, path := range c.Remove {
		fmt.Fprintf(&stream, "D \"%s\"\n", importQuoter.Replace(path))
	}
	for path, content := range c.Files {
		fmt.Fprintf(&stream, "M 100644 inline \"%s\"\ndata %d\n%s\n", importQuoter.Replace(path), len(content), content)
	}
	if _, err := r.run(stream.String(), "fast-import", "--quiet", "--force"); err != nil {
		return "", err
	}
	err := r.sync(author)
	return r.refs[ref], err
}
