package toolbox

import (
	"context"

	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates/prompts"
)

// endings holds the tools with which each role ends its turn.
var endings = map[harness.Role][]tool{
	harness.Writer: {
		commitReady(
			"For the pull request: what you changed and why, over all rounds, and anything that does not work.",
			"Each question that the statement left open and no test depends on, with what you chose."),
		{
			name: "report_conflict",
			description: "End the job for a person to settle, because a test cannot pass without breaking the statement " +
				"or depends on a question that the statement leaves open, or needs a dependency that the repository lacks.",
			parameters: []gateway.Parameter{
				required("test", "string", "The test's name."),
				required("why", "string", "What the test demands, what the statement says, and why both cannot hold."),
				optional("words", "string", "The statement's own words that the test runs against, quoted exactly. Leave it out if the statement is silent."),
				optional("dependency", "string", "If all that is missing is a dependency, its name and version, as the manifest would give them."),
			},
			run: (*Box).reportConflict,
		},
	},
	harness.Drafter: {commitReady(
		"For the maintainer: what the tests require, and any old test that you changed, with why.",
		"Each question that the statement leaves open, for the maintainer to answer.")},
	harness.Reviewer: {{
		name:        "submit_review",
		description: "End your turn with your review.",
		parameters: []gateway.Parameter{
			{Name: "verdict", Type: "string", Required: true, Among: []string{"approved", "changes_requested"},
				Description: "changes_requested if any finding is a correction or a blocker."},
			required("summary", "string", "For the pull request: what you checked and what you conclude, in a few sentences."),
			{Name: "findings", Type: "array", Description: "Each thing that you found.", Items: []gateway.Parameter{
				filePath,
				required("line", "integer", "The line in the file as it is now, from 1."),
				{Name: "severity", Type: "string", Required: true, Among: []string{"info", "correction", "blocker"},
					Description: "The writer must answer a correction or a blocker, and is not sent back for info."},
				required("claim", "string", "What is wrong there."),
				required("consequence", "string", "What goes wrong because of it, and for which input."),
			}},
		},
		run: (*Box).submitReview,
	}},
}

func commitReady(summary, unsettled string) tool {
	return tool{
		name:        "commit_ready",
		description: "End your turn and hand the checkout to the host to be checked. It is refused unless run_suite has run since your last change.",
		parameters:  []gateway.Parameter{required("summary", "string", summary), optional("unsettled", "array", unsettled)},
		run:         (*Box).commitReady,
	}
}

func (b *Box) commitReady(ctx context.Context, args arguments) (string, error) {
	tree, err := b.tree(ctx)
	if err != nil {
		return "", err
	}
	if tree != b.tested {
		return "", mistake(prompts.Untested)
	}
	b.ending = new(harness.CommitReady(args.Summary, args.Unsettled))
	return "Handed to the host.", nil
}

func (b *Box) reportConflict(_ context.Context, args arguments) (string, error) {
	reply := args.Conflict()
	if reply.Conflict.Test == "" || reply.Conflict.Why == "" {
		return "", mistakef("Name the test and give the reason: a person has to settle this from your words alone.")
	}
	b.ending = &reply
	return "Reported.", nil
}

func (b *Box) submitReview(_ context.Context, args arguments) (string, error) {
	reply, err := args.Review(b.ws.Dir())
	if err != nil {
		return "", mistakef("Not submitted: %v.", err)
	}
	b.ending = &reply
	return "Submitted.", nil
}
