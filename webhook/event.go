package webhook

import (
	"errors"
	"regexp"
	"slices"
	"time"
)

// The kinds of event that concern Fencepost, by GitHub's names.
const (
	Issues       = "issues"
	IssueComment = "issue_comment"
	PullRequest  = "pull_request"
	MergeGroup   = "merge_group"
)

// Command is the word that starts a command in a comment.
const Command = "/fencepost"

var commandLine = regexp.MustCompile(`(?im)^[\s\pZ]*` + Command + `\b`)

var actions = map[string][]string{
	Issues:       {"labeled", "unlabeled", "closed", "deleted", "transferred"},
	IssueComment: {"created"},
	PullRequest:  {"opened", "synchronize", "reopened", "closed"},
	MergeGroup:   {"checks_requested"},
}

// Delivery is one verified event.
type Delivery struct {
	GUID  string `json:"guid"`
	Kind  string `json:"kind"`
	Event Event  `json:"event"`
}

// Event holds the few members of a payload that Fencepost reads, so that a
// change anywhere else in it cannot break the intake.
type Event struct {
	Action       string `json:"action"`
	Installation struct {
		ID int64 `json:"id"`
	} `json:"installation"`
	Repository Repository `json:"repository"`
	Sender     User       `json:"sender"`
	Issue      Issue      `json:"issue,omitzero"`
	Label      Label      `json:"label,omitzero"`
	Comment    Comment    `json:"comment,omitzero"`
	Pull       Pull       `json:"pull_request,omitzero"`
	Group      Group      `json:"merge_group,omitzero"`
}

// Repository is where an event happened.
type Repository struct {
	ID            int64  `json:"id"`
	Name          string `json:"name"`
	Owner         User   `json:"owner"`
	DefaultBranch string `json:"default_branch"`
}

// User is an account. A deleted one is the zero User.
type User struct {
	Login string `json:"login"`
	Type  string `json:"type"` // "User", "Organization" or "Bot"
}

// Issue is an issue as it stood at the event. For a comment it may be a pull request.
type Issue struct {
	Number    int       `json:"number"`
	Title     string    `json:"title"`
	Body      string    `json:"body"`
	State     string    `json:"state"`
	Author    User      `json:"user"`
	UpdatedAt time.Time `json:"updated_at"`
}

// Label is the label that was set or removed.
type Label struct {
	Name string `json:"name"`
}

// Comment is a comment on an issue or a pull request.
type Comment struct {
	ID   int64  `json:"id"`
	Body string `json:"body"`
}

// Pull is a pull request as it stood at the event.
type Pull struct {
	Number int  `json:"number"`
	Author User `json:"user"`
	Head   Tip  `json:"head"`
	Base   Tip  `json:"base"`
}

// Tip is one end of a pull request.
type Tip struct {
	SHA string `json:"sha"`
}

// Group is a merge queue's trial commit.
type Group struct {
	HeadSHA string `json:"head_sha"`
	HeadRef string `json:"head_ref"`
	BaseSHA string `json:"base_sha"`
}

func (d *Delivery) concernsUs() bool {
	if d.Kind == IssueComment && !commandLine.MatchString(d.Event.Comment.Body) {
		return false
	}
	return slices.Contains(actions[d.Kind], d.Event.Action)
}

// complete names a member that the event needs and lacks.
func (d *Delivery) complete() error {
	e := &d.Event
	switch {
	case e.Installation.ID == 0:
		return errors.New("it names no installation, as happens when the webhook is a repository's and not the App's")
	case e.Repository.ID == 0 || e.Repository.Name == "" || e.Repository.Owner.Login == "":
		return errors.New("it names no repository")
	case (d.Kind == Issues || d.Kind == IssueComment) && e.Issue.Number <= 0:
		return errors.New("it names no issue")
	case d.Kind == PullRequest && (e.Pull.Number <= 0 || e.Pull.Head.SHA == ""):
		return errors.New("it names no pull request")
	case d.Kind == MergeGroup && e.Group.HeadSHA == "":
		return errors.New("it names no merge group")
	}
	return nil
}
