package gh

import "strings"

// bypass fits a ruleset and classic protection, for which GitHub has the same words.
const bypass = "Let the App bypass that rule, or leave `fencepost/*` out of the branches that it covers."

const (
	staleBase   = "That happens when workflows change after a job has frozen its base."
	ownWorkflow = "If the work itself needs a change to a workflow, merge that into the target branch yourself."
)

// refusals maps GitHub's words for a rule to what a maintainer needs to know.
var refusals = []struct{ words, cause, next string }{
	{"without `workflows` permission", "The App may push a workflow only as some branch already has it, and the commit has another version. " + staleBase, ownWorkflow},
	{"unable to determine if workflow", "GitHub ran out of time to make sure that the commit changes no workflow. " + staleBase, ownWorkflow},
	{"not accessible by integration", "The App lacks a permission, or the commit has a version of a workflow that no branch has. " + staleBase,
		"If no workflow has changed lately, ask Fencepost's operator to run `fencepost doctor`."},
	{"creations being restricted", "A ruleset restricts who may create the branch.", bypass},
	{"cannot update this protected ref", "A ruleset restricts who may update the branch.", bypass},
	{"cannot force-push", "A rule forbids forced pushes to the branch.", bypass},
	{"must be made through a pull request", "A rule lets the branch change only through a pull request.", bypass},
	{"must have verified signatures", "A rule asks for signed commits, and GitHub did not count one of these as signed.",
		"On Enterprise Server, turn on web commit signing. Otherwise, sign your own commits on the branch, or let the App bypass that rule."},
	{"must not contain merge commits", "A rule forbids merge commits on the branch, and this work merges a newer base.", "Rebase the branch on its target."},
	{"required status check", "A rule asks for a passing check before anything is pushed to the branch.", bypass},
	{"push cannot contain secrets", "Push protection takes something in the commit for a secret.", "Follow the link in GitHub's words, to allow it if it is none."},
	{"rule violations", "A ruleset forbids it, for the reason in GitHub's words.", bypass},
	{"protected branch", "A branch protection rule forbids it.", "Leave `fencepost/*` out of that rule's pattern."},
}

// ExplainRefusal says which rule is behind GitHub's words, and what to do about it.
func ExplainRefusal(words string) (cause, next string) {
	for _, r := range refusals {
		if strings.Contains(strings.ToLower(words), r.words) {
			return r.cause, r.next
		}
	}
	return "Its words are below.", "Check the App's permissions, and the repository's rules for branches under `fencepost/`."
}
