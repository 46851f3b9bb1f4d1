package hub

import (
	"cmp"
	"strings"
)

// Person acts in one repository, with the webhooks that GitHub would send.
//
// Its methods set a scene and check no permission: an issue form, for one, does
// let a stranger label an issue. Calls made with its Token are checked. A number
// may be an issue's or a pull request's.
type Person struct {
	repo    *Repo
	account *account
}

// As returns the person with that login, and signs them up if they are new.
// A login that ends in "[bot]" is a bot's.
func (r *Repo) As(login string) *Person {
	defer r.hub.change()()
	return &Person{repo: r, account: r.hub.account(login, kindUser)}
}

// Token is the person's token for REST, GraphQL and git, in every repository.
func (p *Person) Token() string { return p.account.token }

// CloneURL is the repository's address for git, with the person's token in it.
func (p *Person) CloneURL() string {
	return strings.Replace(p.repo.CloneURL(), "://", "://x-access-token:"+p.Token()+"@", 1)
}

// OpenIssue opens an issue and returns its number.
func (p *Person) OpenIssue(title, body string, labels ...string) (int, error) {
	defer p.repo.hub.change()()
	i, err := p.repo.openIssue(p.account, title, body, labels)
	if err != nil {
		return 0, err
	}
	return i.number, nil
}

// OpenPull opens a pull request and returns its number. The base defaults to
// the default branch, and the title to the head's name.
func (p *Person) OpenPull(pull NewPull) (int, error) {
	defer p.repo.hub.change()()
	pull.Base, pull.Title = cmp.Or(pull.Base, p.repo.defaultBranch), cmp.Or(pull.Title, pull.Head)
	i, err := p.repo.openPull(p.account, pull)
	if err != nil {
		return 0, err
	}
	return i.number, nil
}

func (p *Person) act(lookUp func(int) (*issue, error), number int, do func(*issue) error) error {
	defer p.repo.hub.change()()
	i, err := lookUp(number)
	if err != nil {
		return err
	}
	return do(i)
}

// Edit replaces the title and the body.
func (p *Person) Edit(number int, title, body string) error {
	return p.act(p.repo.issue, number, func(i *issue) error { return i.edit(p.account, title, body) })
}

// Label adds labels.
func (p *Person) Label(number int, labels ...string) error {
	return p.act(p.repo.issue, number, func(i *issue) error { return i.addLabels(p.account, labels) })
}

// Unlabel removes a label.
func (p *Person) Unlabel(number int, label string) error {
	return p.act(p.repo.issue, number, func(i *issue) error { return i.removeLabel(p.account, label) })
}

// Comment adds a comment.
func (p *Person) Comment(number int, body string) error {
	return p.act(p.repo.issue, number, func(i *issue) error {
		_, err := i.addComment(p.account, body)
		return err
	})
}

// Close closes without merging.
func (p *Person) Close(number int) error {
	return p.act(p.repo.issue, number, func(i *issue) error { return i.setState(p.account, stateClosed) })
}

// Reopen undoes Close.
func (p *Person) Reopen(number int) error {
	return p.act(p.repo.issue, number, func(i *issue) error { return i.setState(p.account, stateOpen) })
}

// Retarget changes a pull request's base branch.
func (p *Person) Retarget(number int, base string) error {
	return p.act(p.repo.pull, number, func(i *issue) error { return i.setBase(p.account, base) })
}

// SetDraft converts a pull request to a draft, or marks it ready for review.
func (p *Person) SetDraft(number int, draft bool) error {
	return p.act(p.repo.pull, number, func(i *issue) error { return i.setDraft(p.account, draft) })
}
