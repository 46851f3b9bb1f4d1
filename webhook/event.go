package webhook

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// The kinds of event that concern Fencepost, by GitHub's names.
const (
	Issues            = "issues"
	IssueComment      = "issue_comment"
	PullRequest       = "pull_request"
	PullRequestReview = "pull_request_review"
	InlineComment     = "pull_request_review_comment"
	RepositoryChanged = "repository"
	MergeGroup        = "merge_group"
	CheckRun          = "check_run"
	CheckSuite        = "check_suite"
	Status            = "status"
	Installed         = "installation"
	InstalledOn       = "installation_repositories"
)

// Command is the word that starts a command in a comment.
const Command = "/fencepost"

var commandLine = regexp.MustCompile(`(?im)^[\s\pZ]*` + Command + `\b`)

var actions = map[string][]string{
	Issues:            {"labeled", "unlabeled", "edited", "closed", "deleted", "transferred"},
	IssueComment:      {"created"},
	PullRequest:       {"opened", "synchronize", "reopened", "edited", "labeled", "closed"},
	PullRequestReview: {"submitted"},
	InlineComment:     {"created"},
	RepositoryChanged: {"renamed"},
	MergeGroup:        {"checks_requested"},
	CheckRun:          {"requested_action", "rerequested", "completed"},
	CheckSuite:        {"rerequested"},
	Status:            {""},
	Installed:         {"created", "deleted", "suspend", "unsuspend"},
	InstalledOn:       {"added", "removed"},
}

// Delivery is one verified event.
type Delivery struct {
	GUID  string `json:"guid"`
	Kind  string `json:"kind"`
	Event Event  `json:"event"`
}

// AsksForChanges reports whether a review's verdict is that changes are needed.
func (r Review) AsksForChanges() bool { return strings.EqualFold(r.State, "changes_requested") }

func (d *Delivery) concernsUs() bool {
	e := &d.Event
	if !slices.Contains(actions[d.Kind], e.Action) {
		return false
	}
	switch d.Kind {
	case IssueComment:
		// Any person's comment on an issue may answer a draft's questions.
		return e.Sender.Type != "Bot" && (e.Issue.AsPull == nil || commandLine.MatchString(e.Comment.Body))
	case PullRequestReview:
		return e.Review.AsksForChanges() || commandLine.MatchString(e.Review.Body)
	case InlineComment:
		return e.Sender.Type != "Bot" && commandLine.MatchString(e.Comment.Body)
	case CheckRun:
		return e.Action != "completed" || e.Run.Conclusion == "failure"
	case Status:
		return e.State == "failure"
	}
	return true
}

// plainlyNoConcern spares most deliveries their decoding, which costs more than all the rest of an answer.
// It goes by how GitHub writes JSON: the action first, and no letter escaped. Anything else is left to concernsUs.
func plainlyNoConcern(kind string, payload []byte) bool {
	rest, leads := bytes.CutPrefix(payload, []byte(`{"action":"`))
	action, _, ends := bytes.Cut(rest, []byte(`"`))
	leads = leads && ends && len(action) > 0 && !bytes.ContainsRune(action, '\\')
	if leads && !slices.Contains(actions[kind], string(action)) {
		return true
	}
	mustHaveFailed := kind == Status || kind == CheckRun && leads && string(action) == "completed"
	return mustHaveFailed && !slices.ContainsFunc([]string{`failure"`, `\u006`, `\u007`}, func(sign string) bool { return bytes.Contains(payload, []byte(sign)) })
}

// complete names a member that the event needs and lacks.
func (d *Delivery) complete() error {
	e := &d.Event
	switch {
	case e.Installation.ID == 0:
		return errors.New("it names no installation, as happens when the webhook is a repository's and not the App's")
	case d.Kind == Installed || d.Kind == InstalledOn:
	case e.Repository.ID == 0 || e.Repository.Name == "" || e.Repository.Owner.Login == "":
		return errors.New("it names no repository")
	case (d.Kind == Issues || d.Kind == IssueComment) && e.Issue.Number <= 0:
		return errors.New("it names no issue")
	case (d.Kind == PullRequest || d.Kind == PullRequestReview || d.Kind == InlineComment) && (e.Pull.Number <= 0 || e.Pull.Head.SHA == ""):
		return errors.New("it names no pull request")
	case d.Kind == MergeGroup && e.Group.HeadSHA == "":
		return errors.New("it names no merge group")
	case d.Kind == CheckRun && e.Run.HeadSHA == "", d.Kind == CheckSuite && e.Suite.HeadSHA == "", d.Kind == Status && e.SHA == "":
		return errors.New("it names no commit")
	}
	return nil
}
