package app

import (
	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
)

// A button's identifier is the word of the command that it gives.
var (
	cancelButton   = gh.Action{Identifier: "cancel", Label: "Cancel", Description: "End this job"}
	assentButton   = gh.Action{Identifier: "assent", Label: "Assent", Description: "Push the verified work to its branch"}
	overruleButton = gh.Action{Identifier: "overrule", Label: "Overrule", Description: "Pass without the reviewer's approval"}
	retryButton    = gh.Action{Identifier: "retry", Label: "Retry", Description: "Go on from the last tree"}
	draftButton    = gh.Action{Identifier: "draft", Label: "Draft tests", Description: "Have tests proposed for your assent"}
	takeoverButton = gh.Action{Identifier: "takeover", Label: "Take over", Description: "Make this an ordinary pull request"}
)

// buttons returns the next steps that the job's check offers. GitHub shows three at most.
func (j *job) buttons() []gh.Action {
	switch ending := j.record.Ending; {
	case ending == nil:
		return []gh.Action{cancelButton}
	case j.waiting():
		return []gh.Action{assentButton, cancelButton}
	case j.unapproved():
		return []gh.Action{overruleButton, retryButton, takeoverButton}
	case ending.Outcome == fence.Unnoticed || ending.Outcome == record.Conflict:
		return []gh.Action{draftButton, retryButton, takeoverButton}
	case ending.Outcome == fence.Done && j.Withdrawn == nil && j.Undelivered == nil:
		return nil
	}
	return []gh.Action{retryButton, takeoverButton}
}
