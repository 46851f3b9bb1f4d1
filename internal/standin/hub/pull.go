package hub

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// NewPull describes a pull request to open.
type NewPull struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Head  string `json:"head"` // a branch, or OWNER:BRANCH for one in a fork
	Base  string `json:"base"`
	Draft bool   `json:"draft"`
}

// pull is what a pull request has beyond its issue.
type pull struct {
	id       int64
	headRepo *Repo
	head     string
	base     string
	draft    bool
	mergedBy *account
	queuedAs string // its merge group's commit
	mergeSHA string
	reviews  []*review
	everHeld map[string]bool // commits, also those that a forced push dropped

	// These are as of the head's last move. Like GitHub's, baseSHA does not
	// follow the base branch.
	headSHA   string
	baseSHA   string
	mergeBase string
	commits   []string
	changes   []fileChange
}

var errNoDrafts = unprocessable("Draft pull requests are not supported in this repository.")

func (r *Repo) pull(number int) (*issue, error) {
	if i, err := r.issue(number); err != nil || i.pull != nil {
		return i, err
	}
	return nil, errNotFound
}

func (p *pull) headLabel() string { return p.headRepo.Owner() + ":" + p.head }
func (p *pull) headTip() string   { return p.headRepo.refs[branchPrefix+p.head] }
func (i *issue) baseTip() string  { return i.repo.refs[branchPrefix+i.pull.base] }

func (r *Repo) openPull(author *account, ask NewPull) (*issue, error) {
	i, err := r.draftIssue(author, ask.Title, ask.Body)
	if err != nil {
		return nil, err
	}
	i.pull = &pull{id: r.hub.nextID(), headRepo: r, head: ask.Head, base: ask.Base, draft: ask.Draft, everHeld: map[string]bool{}}
	if owner, branch, ok := strings.Cut(ask.Head, ":"); ok {
		i.pull.head, i.pull.headRepo = branch, r.hub.repo(owner, r.name)
	}
	if from := i.pull.headRepo; from == nil || from != r && from.parent != r {
		return nil, badField("PullRequest", "head", "invalid")
	}
	if err := i.checkBranches(); err != nil {
		return nil, err
	}
	if ask.Draft && r.noDrafts {
		return nil, errNoDrafts
	}
	if err := i.pin(); err != nil {
		return nil, err
	}
	r.issues = append(r.issues, i)
	i.emit(author, "opened", nil)
	return i, nil
}

// fetchHead brings a fork's commits into the base repository.
func (i *issue) fetchHead() error { return i.repo.fetch(i.pull.headRepo, i.pull.headTip()) }

// checkBranches says why the pull request's branches cannot have an open one.
func (i *issue) checkBranches() error {
	p := i.pull
	switch {
	case i.baseTip() == "":
		return badField("PullRequest", "base", "invalid")
	case p.headTip() == "":
		return badField("PullRequest", "head", "invalid")
	}
	for _, other := range i.repo.issues {
		if o := other.pull; other != i && o != nil && other.isOpen() && o.headLabel() == p.headLabel() && o.base == p.base {
			return brokenRule("PullRequest", "A pull request already exists for %s.", p.headLabel())
		}
	}
	if err := i.fetchHead(); err != nil {
		return err
	}
	switch i.repo.mergeBase(i.baseTip(), p.headTip()) {
	case "":
		return brokenRule("PullRequest", "The %s branch has no history in common with %s", p.head, p.base)
	case p.headTip():
		return brokenRule("PullRequest", "No commits between %s and %s", p.base, p.head)
	}
	return nil
}

// pin sets the pull request, and its refs/pull/N/head, to the branches' tips.
func (i *issue) pin() error {
	r, p := i.repo, i.pull
	p.headSHA, p.baseSHA, p.queuedAs = p.headTip(), i.baseTip(), ""
	ref := fmt.Sprintf("refs/pull/%d/head", i.number)
	if _, err := r.git("update-ref", ref, p.headSHA); err != nil {
		return err
	}
	r.refs[ref] = p.headSHA
	commits, err := r.commitsBetween(p.baseSHA, p.headSHA)
	if err != nil {
		return err
	}
	for _, sha := range commits {
		p.everHeld[sha] = true
	}
	p.commits, p.mergeBase = commits, r.mergeBase(p.baseSHA, p.headSHA)
	p.changes, err = r.diff(cmp.Or(p.mergeBase, emptyTree), p.headSHA)
	return err
}

// followBranches does to an open pull request what a push does on GitHub: a new
// head synchronizes it, a base that takes in the head merges it, and losing a
// branch or every commit closes it.
func (i *issue) followBranches(pusher *account) error {
	p := i.pull
	switch before := p.headSHA; {
	case p.headTip() == "" || i.baseTip() == "":
		return i.setState(pusher, stateClosed)
	case p.headTip() != before:
		if err := i.fetchHead(); err != nil {
			return err
		}
		if err := i.pin(); err != nil {
			return err
		}
		i.emit(pusher, "synchronize", object{"before": before, "after": p.headSHA})
		if len(p.commits) == 0 {
			return i.setState(pusher, stateClosed)
		}
	case i.baseTip() != p.baseSHA && (i.baseHolds(p.headSHA) || p.queuedAs != "" && i.baseHolds(p.queuedAs)):
		return i.markMerged(pusher, i.baseTip())
	}
	return nil
}

func (i *issue) baseHolds(sha string) bool { return i.repo.mergeBase(i.baseTip(), sha) == sha }

func (i *issue) reopenPull(sender *account) error {
	if err := i.checkBranches(); err != nil {
		return err
	}
	if err := i.pin(); err != nil {
		return err
	}
	i.closed = time.Time{}
	i.emit(sender, "reopened", nil)
	return nil
}

func (i *issue) setBase(sender *account, base string) error {
	p := i.pull
	from := object{"ref": object{"from": p.base}, "sha": object{"from": p.baseSHA}}
	old := p.base
	switch {
	case base == old:
		return nil
	case !i.isOpen():
		return brokenRule("PullRequest", "Cannot change the base branch of a closed pull request.")
	}
	p.base = base
	if err := i.checkBranches(); err != nil {
		p.base = old
		return err
	}
	if err := i.pin(); err != nil {
		return err
	}
	i.emit(sender, "edited", object{"changes": object{"base": from}})
	return nil
}

func (i *issue) setDraft(sender *account, draft bool) error {
	switch {
	case !i.isOpen():
		return unprocessable("Pull request is closed.")
	case draft == i.pull.draft:
		return nil
	case draft && i.repo.noDrafts:
		return errNoDrafts
	}
	i.pull.draft = draft
	action := "ready_for_review"
	if draft {
		action = "converted_to_draft"
	}
	i.emit(sender, action, nil)
	return nil
}

func (i *issue) mergedAt() time.Time {
	if i.pull.mergedBy == nil {
		return time.Time{}
	}
	return i.closed
}
