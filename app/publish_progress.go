package app

import (
	"github.com/fencepost/fencepost/internal/fault"
)

// progress is how far GitHub has been told of a job.
type progress struct {
	// Steps has false for a step that was begun, and so may have taken effect, and true for one that is over.
	Steps map[string]bool `json:"steps"`

	placement
	RecordCommit string `json:"record_commit,omitempty"`

	GrantsQuestion int64  `json:"grants_question,omitempty"` // the comment that asks for assent to start
	GrantsAnswer   int64  `json:"grants_answer,omitempty"`   // the comment that gave it
	Question       int64  `json:"question,omitempty"`        // the comment that asks for assent to a draft, or to deliver
	AssentedBy     string `json:"assented_by,omitempty"`
	Answer         int64  `json:"answer,omitempty"` // the comment in which they did
	EndingComment  int64  `json:"ending_comment,omitempty"`
	OverruledBy    string `json:"overruled_by,omitempty"`

	Shared []string `json:"shared,omitempty"` // its commits that have been the head of an outsider's pull request

	Unopened    *fault.Fault `json:"unopened,omitempty"`    // why a branch, pull request or check is missing
	Unpushed    []int        `json:"unpushed,omitempty"`    // the rounds whose commits GitHub refused
	Withdrawn   *fault.Fault `json:"withdrawn,omitempty"`   // why verified work is no longer wanted
	Superseded  bool         `json:"superseded,omitempty"`  // it was stopped for a job that follows it
	Undelivered *fault.Fault `json:"undelivered,omitempty"` // why verified work could not go on the branch
}
