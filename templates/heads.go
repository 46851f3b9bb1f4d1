package templates

import (
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
)

// Objection is why a commit cannot pass as an ordinary one.
type Objection string

// The objections. Each is the name of its template.
const (
	IsWriters   Objection = "is a writer's"
	IsHosts     Objection = "is the host's"
	HoldsDraft  Objection = "holds a draft"
	Unknown     Objection = "unknown job"
	Untraceable Objection = "untraceable"
)

// Unjudged is an objection, with the job's commit that it is about, if any.
type Unjudged struct {
	Why     Objection
	Commit  string
	Outcome record.Outcome // of that commit's round
	Issue   int
	Pull    int
	Links   Links
}

// Link names the job's commit.
func (u Unjudged) Link() string { return u.Links.commit(u.Commit) }

// Check returns the text of the check that withholds the pass.
func (u Unjudged) Check() CheckText { return titled(string(u.Why), u) }

// Ordinary returns the text of the passing check on a commit that is none of Fencepost's business.
func Ordinary() CheckText { return titled("ordinary", nil) }

// Problem is an error or a warning about a repository's settings or one of its writs.
type Problem struct {
	writ.Problem
	Error bool
}

// Note returns the plain text of the problem's annotation.
func (p Problem) Note() string { return sentence(p.Message) }

// Problems returns the text of the check on an ordinary commit whose settings or writs have some. Errors come first.
func Problems(problems []Problem) CheckText { return titled("problems", problems) }

// Unread returns the text of the check on a commit whose settings and writs GitHub would not give.
func Unread(words string) CheckText { return titled("unread", words) }
