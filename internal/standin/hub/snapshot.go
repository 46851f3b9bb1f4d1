package hub

import (
	"cmp"
	"maps"
	"slices"
)

// Issue is a snapshot of an issue.
type Issue struct {
	Number    int
	URL       string
	Author    string
	Title     string
	Body      string
	Open      bool
	Labels    []string
	Comments  []Comment
	Reactions []string
}

// Comment is a snapshot of a comment on an issue or pull request.
type Comment struct {
	ID        int64
	Author    string
	Body      string
	Reactions []string
}

// Pull is a snapshot of a pull request.
type Pull struct {
	Issue
	Head    string // the branch's name
	HeadSHA string
	Base    string
	Draft   bool
	Merged  bool
}

func (i *issue) snapshot() Issue {
	return Issue{
		Number: i.number, URL: i.htmlURL(), Author: i.author.orGhost().login, Title: i.title, Body: i.body, Open: i.isOpen(),
		Labels: each(i.labels, func(l *label) string { return l.name }), Reactions: i.reactions.contents(),
		Comments: each(i.comments, func(m *comment) Comment {
			return Comment{ID: m.id, Author: m.author.orGhost().login, Body: m.body, Reactions: m.reactions.contents()}
		}),
	}
}

func (i *issue) pullSnapshot() Pull {
	p := i.pull
	return Pull{Issue: i.snapshot(), Head: p.head, HeadSHA: p.headSHA, Base: p.base, Draft: p.draft, Merged: p.mergedBy != nil}
}

// Issue returns an issue, or the issue that underlies a pull request. It is the
// zero value if there is none.
func (r *Repo) Issue(number int) Issue {
	defer r.hub.read()()
	if i, err := r.issue(number); err == nil {
		return i.snapshot()
	}
	return Issue{}
}

// Pull returns a pull request, or the zero value if there is none.
func (r *Repo) Pull(number int) Pull {
	defer r.hub.read()()
	if i, err := r.pull(number); err == nil {
		return i.pullSnapshot()
	}
	return Pull{}
}

// Pulls lists the pull requests, open or not, oldest first.
func (r *Repo) Pulls() []Pull {
	defer r.hub.read()()
	return each(filter(r.issues, func(i *issue) bool { return i.pull != nil }), (*issue).pullSnapshot)
}

// PullFrom returns the newest pull request from a branch, or the zero value if there is none.
func (r *Repo) PullFrom(branch string) Pull {
	for _, p := range slices.Backward(r.Pulls()) {
		if p.Head == branch {
			return p
		}
	}
	return Pull{}
}

// AllCheckRuns lists the App's check runs on every commit, oldest first.
func (r *Repo) AllCheckRuns() []CheckRun {
	defer r.hub.read()()
	return each(filter(r.checkRuns, func(run *checkRun) bool { return run.bot == r.hub.bot }), func(run *checkRun) CheckRun {
		snapshot := run.CheckRun
		snapshot.Annotations, snapshot.Actions = slices.Clone(run.Annotations), slices.Clone(run.Actions)
		return snapshot
	})
}

// CheckRuns lists the App's check runs on a commit, oldest first.
func (r *Repo) CheckRuns(sha string) []CheckRun {
	return filter(r.AllCheckRuns(), func(run CheckRun) bool { return run.HeadSHA == sha })
}

// Check returns the run that counts for a required check: the commit's newest
// of that name. It is the zero value if there is none.
func (r *Repo) Check(sha, name string) CheckRun {
	for _, run := range slices.Backward(r.CheckRuns(sha)) {
		if run.Name == name {
			return run
		}
	}
	return CheckRun{}
}

// Refs maps each ref's full name to its SHA.
func (r *Repo) Refs() map[string]string {
	defer r.hub.read()()
	return maps.Clone(r.refs)
}

// Ref returns the SHA of a branch or of a ref named in full, or "" if there is none.
func (r *Repo) Ref(name string) string {
	defer r.hub.read()()
	return cmp.Or(r.refs[name], r.refs[branchPrefix+name])
}

// File returns a file's contents at a SHA, branch or ref.
func (r *Repo) File(rev, path string) (string, error) {
	defer r.hub.read()()
	sha := r.resolve(rev)
	if sha == "" {
		return "", errNoCommit(rev)
	}
	return r.run("", "cat-file", "blob", sha+":"+path)
}
