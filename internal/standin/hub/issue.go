package hub

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// Limits in characters.
const (
	maxTitle = 256
	maxBody  = 65536
)

const (
	stateOpen   = "open"
	stateClosed = "closed"
)

// issue is an issue, or the part of a pull request that it shares with one.
type issue struct {
	repo      *Repo
	id        int64
	number    int
	author    *account
	title     string
	body      string
	labels    []*label
	comments  []*comment
	reactions reactions
	created   time.Time
	updated   time.Time
	closed    time.Time // zero while open
	pull      *pull     // nil for an issue
}

func (r *Repo) issue(number int) (*issue, error) {
	if number < 1 || number > len(r.issues) {
		return nil, errNotFound
	}
	return r.issues[number-1], nil
}

func checkBody(resource, body string) error {
	if utf8.RuneCountInString(body) > maxBody {
		return brokenRule(resource, "body is too long (maximum is %d characters)", maxBody)
	}
	return nil
}

func checkText(title, body string) error {
	switch {
	case strings.TrimSpace(title) == "":
		return badField("Issue", "title", "missing_field")
	case utf8.RuneCountInString(title) > maxTitle:
		return brokenRule("Issue", "title is too long (maximum is %d characters)", maxTitle)
	}
	return checkBody("Issue", body)
}

// draftIssue returns the next issue, which is not yet in the repository.
func (r *Repo) draftIssue(author *account, title, body string) (*issue, error) {
	now := time.Now()
	return &issue{
		repo: r, id: r.hub.nextID(), number: len(r.issues) + 1, author: author,
		title: title, body: body, created: now, updated: now,
	}, checkText(title, body)
}

func (r *Repo) openIssue(author *account, title, body string, labelNames []string) (*issue, error) {
	i, err := r.draftIssue(author, title, body)
	if err != nil {
		return nil, err
	}
	if i.labels, err = r.labelsNamed(labelNames); err != nil {
		return nil, err
	}
	r.issues = append(r.issues, i)
	// The labels show in "opened", and each then has an event of its own.
	i.emit(author, "opened", nil)
	for _, l := range i.labels {
		i.emit(author, "labeled", object{"label": l.json()})
	}
	return i, nil
}

func (i *issue) isOpen() bool { return i.closed.IsZero() }

func (i *issue) state() string {
	if i.isOpen() {
		return stateOpen
	}
	return stateClosed
}

// scope is the App permission that governs the issue, whichever route reaches it.
func (i *issue) scope() string {
	if i.pull != nil {
		return scopePulls
	}
	return scopeIssues
}

func (i *issue) edit(sender *account, title, body string) error {
	if err := checkText(title, body); err != nil {
		return err
	}
	changes := object{}
	if title != i.title {
		changes["title"] = object{"from": i.title}
	}
	if body != i.body {
		changes["body"] = object{"from": i.body}
	}
	if len(changes) > 0 {
		i.title, i.body = title, body
		i.emit(sender, "edited", object{"changes": changes})
	}
	return nil
}

func (i *issue) setState(sender *account, state string) error {
	switch {
	case state == i.state():
	case state == stateClosed:
		i.closed = time.Now()
		i.emit(sender, "closed", nil)
	case state != stateOpen:
		return badField("Issue", "state", "invalid")
	case i.pull != nil:
		return i.reopenPull(sender)
	default:
		i.closed = time.Time{}
		i.emit(sender, "reopened", nil)
	}
	return nil
}

// emit marks the issue as updated and sends its event.
func (i *issue) emit(sender *account, action string, more object) {
	i.updated = time.Now()
	if i.pull != nil {
		pull := i.pullJSON().with(object{"labels": each(i.labels, (*label).json)})
		i.repo.emit(sender, "pull_request", action, object{"number": i.number, "pull_request": pull}.with(more))
		return
	}
	i.repo.emit(sender, "issues", action, object{"issue": i.json()}.with(more))
}

func (i *issue) apiURL() string { return fmt.Sprintf("%s/issues/%d", i.repo.apiURL(), i.number) }

func (i *issue) htmlURL() string {
	if i.pull != nil {
		return fmt.Sprintf("%s/pull/%d", i.repo.htmlURL(), i.number)
	}
	return fmt.Sprintf("%s/issues/%d", i.repo.htmlURL(), i.number)
}

// sharedJSON holds the fields that an issue and a pull request spell alike.
func (i *issue) sharedJSON() object {
	return object{
		"number": i.number, "title": i.title, "body": orNull(i.body), "state": i.state(),
		"author_association": i.repo.association(i.author),
		"locked":             false, "active_lock_reason": nil, "assignee": nil, "assignees": []object{}, "milestone": nil,
		"html_url": i.htmlURL(), "comments_url": i.apiURL() + "/comments",
		"created_at": timestamp(i.created), "updated_at": timestamp(i.updated), "closed_at": timestamp(i.closed),
	}
}

func (i *issue) json() object {
	o := i.sharedJSON().with(object{
		"id": i.id, "node_id": nodeID("I", i.id), "user": i.repo.hub.userJSON(i.author),
		"labels": each(i.labels, (*label).json), "comments": len(i.comments), "reactions": i.reactions.json(i.apiURL()),
		"url": i.apiURL(), "repository_url": i.repo.apiURL(),
		"labels_url": i.apiURL() + "/labels{/name}", "events_url": i.apiURL() + "/events",
	})
	if p := i.pull; p != nil {
		o.with(object{"node_id": nodeID("PR", p.id), "draft": p.draft, "pull_request": object{
			"url": i.pullURL(), "html_url": i.htmlURL(), "merged_at": timestamp(i.mergedAt()),
			"diff_url": i.htmlURL() + ".diff", "patch_url": i.htmlURL() + ".patch",
		}})
	}
	return o
}
