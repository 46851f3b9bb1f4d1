package templates_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
)

func TestDeliveryNotices(t *testing.T) {
	d := templates.Delivery{Commit: strings.Repeat("e5a90", 8), Ref: "refs/fencepost/JOB/delivery", Branch: "fencepost/issue-7", Links: sampleLinks}
	held := d
	held.Base, held.OnIssue, held.OpensPull = "release/1.x (old)", true, true
	for name, notice := range map[string]templates.Notice{
		"waiting_statement": d.Waiting(templates.Outside{Statement: true}),
		"waiting_all":       d.Waiting(templates.Outside{Statement: true, Suite: true, Prototype: true}),
		"assented":          d.Assented("maintainer", 0),
		"waiting_pull":      held.Waiting(templates.Outside{}),
		"waiting_both":      held.Waiting(templates.Outside{Statement: true}),
		"assented_pull":     held.Assented("maintainer", 8),
		"linked":            held.Linked("", nil),
		"linked_refused":    held.Linked("maintainer", fault.New("GitHub did not let Fencepost open a pull request.").With("Forbidden")),
		"withdrawn":         d.Withdrawn(fault.New("The label was removed.").Then("Add it again to start a new job.")),
		"undelivered":       d.Undelivered(fault.New("GitHub refused the push.").Then("Let the App bypass that ruleset.").With("remote: @maintainer ``` closes #1")),
	} {
		golden(t, "app/"+name+".md", notice.Comment())
	}
	golden(t, "app/replaced.md", asPage(d.Replaced()))
}

func asPage(check templates.CheckText) string { return "# " + check.Title + "\n\n" + check.Summary }

func TestChecksOnOtherHeads(t *testing.T) {
	golden(t, "app/ordinary.md", asPage(templates.Ordinary()))
	for name, u := range map[string]templates.Unjudged{
		"refused_commit":   {Why: templates.IsWriters, Outcome: fence.BrokenFence},
		"undelivered_head": {Why: templates.IsWriters, Outcome: fence.Done},
		"suite_commit":     {Why: templates.IsHosts},
		"holds_draft":      {Why: templates.HoldsDraft},
		"unknown_job":      {Why: templates.Unknown},
		"untraceable":      {Why: templates.Untraceable},
	} {
		u.Commit, u.Issue, u.Pull, u.Links = strings.Repeat("c71e2", 8), 7, 8, sampleLinks
		golden(t, "app/"+name+".md", asPage(u.Check()))
	}
}

func TestShortNotes(t *testing.T) {
	golden(t, "app/notes.md", strings.Join([]string{
		templates.NothingToAssentTo(), templates.SeeComments(),
		templates.UnnoticedNote("Parse") + "\n", templates.UnnoticedNote("") + "\n" + templates.Unpushed(),
	}, "\n"))
}

func TestNotesOnSteering(t *testing.T) {
	golden(t, "app/steering.md", strings.Join([]string{
		templates.Declined(fault.New("No job is running, @maintainer.").Then("Write `/fencepost retry`.").With("<b>")),
		templates.Help(true), templates.DraftQuestion("refs/fencepost/JOB/draft", true), templates.DraftQuestion("refs/fencepost/JOB/draft", false),
		templates.DraftAssented("maintainer", 1), templates.DraftDropped(), templates.Overruled("maintainer"),
		templates.CIFailed([]string{"lint", "`@maintainer closes #1"}, true), templates.CIFailed([]string{"lint"}, false), templates.CIShared(), templates.ImagesLeftOut(2, 10),
	}, "\n"))
}

func TestNotesOnWrits(t *testing.T) {
	golden(t, "app/grants.md", strings.Join([]string{
		templates.GrantsQuestion("bug-fixer", writ.Grants{
			{Action: writ.Shell, Patterns: []string{"pytest *", "echo `@maintainer`"}},
			{Action: writ.Shell, Patterns: []string{writ.AnyCommand}},
			{Action: writ.Edit, Patterns: []string{"*"}},
		}),
		templates.GrantsAssented("maintainer", true), templates.AssentedEarly("maintainer"),
		templates.InformIssuer("maintainer") + templates.InformIssuer("acme/everyone"),
	}, "\n"))
	warning := templates.Problem{Problem: writ.Problem{File: ".github/writs/@a.yaml", Line: 5, Message: "`yields` is reserved. Remove it."}}
	failure := templates.Problem{Problem: writ.Problem{File: ".github/fencepost.yml", Line: 2, Message: "`fensed` is not a known key. Did you mean `fenced`?"}, Error: true}
	golden(t, "app/errors.md", asPage(templates.Problems([]templates.Problem{failure, warning})))
	golden(t, "app/warnings.md", asPage(templates.Problems([]templates.Problem{warning})))
	golden(t, "app/unread.md", asPage(templates.Unread("Resource not accessible by integration")))
}
