package app_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

const (
	anyCommand   = `shell: {commands: ["*"]}`
	pullOnAssent = "open_pr: {requires: assent}"
	assent       = "/fencepost assent"
)

func writFile(name string, grants ...string) string {
	return fmt.Sprintf("writ: %s\nmandate: The numbers are doubled.\ngrants:\n  - %s\n", name, strings.Join(grants, "\n  - "))
}

// underWrit returns a repository whose default writ is that text.
func underWrit(text string) hub.RepoOptions {
	files := redShellBase()
	files[".github/fencepost.yml"], files[".github/writs/own.yaml"] = "writ: own\n"+shellSettings, text
	return hub.RepoOptions{Files: files}
}

// wantNoBranch makes sure that the App has started no workflow and opened nothing.
func (w *world) wantNoBranch() {
	w.Helper()
	if branches := w.refs("refs/heads/fencepost/"); len(branches) > 0 {
		w.Fatalf("branches were made: %v", branches)
	}
}

func TestTheLabelPicksTheWrit(t *testing.T) {
	options := underWrit(writFile("own", anyCommand))
	options.Files[".github/writs/Bug-Fix.yml"] = strings.Replace(writFile("fixer", anyCommand, "open_pr: {}"), "The numbers", "Now {which_ones}", 1)
	w := newWorld(t, options)
	must(w.maintainer.Commit(hub.Commit{Branch: "other", Files: hub.Files{".github/writs/Bug-Fix.yml": writFile("planted", anyCommand)}}))
	release := w.hold()
	issue := must(w.maintainer.OpenIssue("Double numbers", statement+"\n\nBase: other\n<!-- which_ones: Unseen -->\n\n### Which ones\n\n`all numbers`", "Fencepost:bug-fix"))
	pull := w.running(issue)

	must(w.maintainer.Commit(hub.Commit{Remove: []string{".github"}}))
	w.ok(w.maintainer.Unlabel(issue, "Fencepost:bug-fix"))
	w.ended(issue)
	release()
	w.wantComments(pull.Number, "label was removed")
	if got := w.record().Start.Writ; got.Name != "fixer" || got.Mandate != "Now all numbers are doubled." {
		t.Errorf("ran under %+v", got)
	}
}

func TestUnusableWritsGetOneComment(t *testing.T) {
	files := redShellBase()
	for name, text := range map[string]string{
		"bug-fix.yaml":  strings.Replace(writFile("bug-fix", anyCommand), "The numbers", "Both {failing_test} and {other}", 1),
		"twice.yaml":    writFile("twice", anyCommand),
		"twice.yml":     writFile("twice", anyCommand),
		"invalid.yaml":  writFile("invalid", anyCommand) + "bunds: {}\n",
		"reserved.yaml": writFile("reserved", anyCommand) + "yields: more\n",
		"unheld.yaml":   writFile("unheld", anyCommand) + "holder: nobody\n",
		"huge.yaml":     strings.Repeat("# padding\n", 110_000),
		"dir.yaml/x":    "",
	} {
		files[".github/writs/"+name] = text
	}
	files[".github/fencepost.yml"] = "writ: gone\n" + shellSettings
	w := newWorld(t, hub.RepoOptions{Files: files})
	want := map[int]string{}
	for _, c := range []struct{ labels, body, words string }{
		{"fencepost", "", "no writ `gone`"},
		{"fencepost:bugfix", "", "Did you mean `bug-fix`"},
		{"fencepost:../fencepost", "", "no writ"},
		{"fencepost:twice", "", "`.github/writs/twice.yml`"},
		{"fencepost:invalid", "", "invalid.yaml:5:1"},
		{"fencepost:reserved", "", "yields"},
		{"fencepost:unheld", "", "nobody"},
		{"fencepost:huge", "", "at most 1 MB"},
		{"fencepost:dir", "", "not a regular file"},
		{"fencepost:bug-fix", "other: x\n<!-- failing_test: x -->\n\n> failing_test: x", "`failing_test: VALUE`"},
		{"fencepost:bug-fix", "other: x\nOther: y", "twice"},
	} {
		want[must(w.maintainer.OpenIssue("Double numbers", statement+"\n\n"+c.body, c.labels))] = c.words
	}
	send := w.hub.HoldWebhooks()
	want[must(w.maintainer.OpenIssue("Double numbers", statement, "fencepost", "fencepost:bug-fix"))] = "one writ"
	send()
	w.quiet()
	for issue, words := range want {
		w.wantComments(issue, words)
	}
	w.wantNothingOpened()
}

func TestGrantsWaitForAssent(t *testing.T) {
	w := newIdleWorld(t, underWrit(writFile("own", `shell: {commands: ["*"], requires: assent}`, `edit: {paths: [calc.sh], requires: assent}`, "open_pr: {}")))
	w.cfg.Workers = 1
	w.serve()
	send := w.hub.HoldWebhooks()
	issue, cancelled, late := w.labelled(statement), w.labelled(statement), w.labelled(statement)
	w.ok(errors.Join(w.maintainer.Comment(issue, assent), w.maintainer.Unlabel(late, "fencepost")))
	send()
	w.quiet()
	w.says("the issue", fmt.Sprint(w.repo.Issue(issue).Comments), "run any command", "edit `calc.sh`", "Nothing here is waiting")
	w.wantComments(late, "label was removed")

	w.stop()
	w.serve()
	w.ok(errors.Join(w.stranger.Comment(issue, assent), w.maintainer.Unlabel(cancelled, "fencepost")))
	w.quiet()
	w.ok(w.maintainer.Comment(cancelled, assent))
	w.quiet()
	w.wantComments(cancelled, assent, "label was removed", "Nothing here is waiting")
	w.wantNothingOpened()

	w.ok(w.maintainer.Comment(issue, assent))
	w.wantPassing(w.ended(issue).HeadSHA)
	w.wantComments(issue, "assent", "assent", "assented to the grants")
}

func TestOneAssentOpensThePullRequest(t *testing.T) {
	w := newWorld(t, underWrit(writFile("own", anyCommand, pullOnAssent)))
	w.plan(shellSolveInRoundTwo)
	release := w.hold()
	issue := must(w.stranger.OpenIssue("Double numbers", statement))
	w.ok(w.maintainer.Label(issue, "fencepost"))
	w.quiet("writers")
	w.ok(w.maintainer.Comment(issue, assent)) // nobody can have read the stranger's work yet
	w.quiet("writers")
	release()
	w.ended(issue)
	w.wantComments(issue, "Nothing here is waiting", "1 test did not pass", "done", "open the pull request")
	w.says("the question", w.repo.Issue(issue).Comments[4].Body, "without write access")
	w.wantNoBranch()

	t.Log("the work cannot go green by another way")
	delivery := w.kept("delivery")
	w.ok(w.maintainer.Push("shortcut", delivery))
	w.propose("shortcut", "")
	w.wantCheck(delivery, "action_required")
	w.wantPassing()

	w.stop()
	w.serve()
	for _, path := range []string{"/git-receive-pack", "/pulls", "/check-runs"} {
		w.hub.Fail(hub.Failure{Method: http.MethodPost, Path: path, Times: 1, AfterEffect: true})
	}
	w.ok(w.maintainer.Comment(issue, assent))
	pull := w.ended(issue)
	if pull.HeadSHA != delivery || pull.Draft || len(w.repo.Pulls()) != 2 {
		t.Errorf("after assent: %+v", w.repo.Pulls())
	}
	w.wantPassing(delivery)
	w.says("the body", pull.Body, fmt.Sprint("Closes #", issue), "Multiplied by two")
	w.wantComments(issue, "", "", "", "", fmt.Sprint("#", pull.Number))
	w.wantComments(pull.Number)
}

func TestAnEarlyAssentIsKept(t *testing.T) {
	w := newWorld(t, underWrit(writFile("own", anyCommand, pullOnAssent)))
	release := w.hold()
	issue := w.labelled(statement)
	w.quiet("writers")
	w.ok(w.maintainer.Comment(issue, assent))
	w.quiet("writers")
	w.wantNoBranch()
	release()
	first := w.ended(issue)
	w.wantPassing(first.HeadSHA)
	w.wantComments(issue, "in advance", "done", "Delivered")

	t.Log("and counts for its own job only")
	w.relabel(issue)
	w.ended(issue)
	w.ok(w.maintainer.Unlabel(issue, "fencepost"))
	if pull := w.ended(issue); pull.HeadSHA != first.HeadSHA {
		t.Errorf("the branch moved: %+v", pull)
	}
	w.wantComments(issue, "", "", "", "done", assent, "not delivered")
	w.wantPassing(first.HeadSHA)
}

func TestAssentToGrantsOpensNothing(t *testing.T) {
	w := newWorld(t, underWrit(writFile("own", `shell: {commands: ["*"], requires: assent}`, pullOnAssent)))
	w.hub.Fail(hub.Failure{Method: http.MethodPost, Path: "/pulls", Status: http.StatusForbidden})
	release := w.hold()
	issue := w.labelled(statement)
	for range 2 {
		w.quiet("writers")
		w.ok(w.maintainer.Comment(issue, assent))
	}
	w.quiet("writers")
	release()
	w.ended(issue)
	w.wantNoBranch()

	w.ok(w.maintainer.Comment(issue, assent))
	w.ended(issue)
	w.wantComments(issue, "any command", "ask again", "Nothing here is waiting", "done", assent, "did not let Fencepost open")
	w.wantPassing(w.repo.Ref(branchOf(issue)))
}

func TestWithNoGrantTheBranchIsLinked(t *testing.T) {
	w := newWorld(t, underWrit(writFile("own", anyCommand)))
	issue := w.labelled(statement)
	w.ended(issue)
	delivery := w.kept("delivery")
	w.wantComments(issue, "done", "/tree/"+branchOf(issue))
	if w.repo.Ref(branchOf(issue)) != delivery || len(w.repo.Pulls()) > 0 {
		t.Fatalf("ended with %v and %+v", w.repo.Refs(), w.repo.Pulls())
	}
	theirs := w.propose(branchOf(issue), "")
	w.wantCheck(delivery, "success", "Done")

	t.Log("the next job leaves that person's pull request alone, and waits when its statement is an outsider's")
	w.repo.SetPermission("maintainer", hub.Read)
	w.repo.SetPermission("successor", hub.Write)
	successor := w.repo.As("successor")
	w.ok(errors.Join(successor.Unlabel(issue, "fencepost"), successor.Label(issue, "fencepost")))
	w.ended(issue)
	w.wantPassing(delivery)
	w.ok(successor.Comment(issue, assent))
	w.ended(issue)
	w.wantComments(issue, "", "", "done", "without write access", branchOf(issue)+"-2")
	w.wantPassing(delivery, w.repo.Ref(branchOf(issue)+"-2"))
	if pulls := w.repo.Pulls(); len(pulls) != 1 || w.repo.Pull(theirs).HeadSHA != delivery {
		t.Errorf("pull requests: %+v", pulls)
	}

	t.Log("a later head gets a verdict of its own")
	later := must(successor.Commit(hub.Commit{Branch: branchOf(issue), Files: hub.Files{"calc.sh": shellStub}}))
	w.quiet()
	w.wantCheck(later, "failure", "1 test did not pass")
}

func TestOnlyTheRemedyMentionsTheIssuer(t *testing.T) {
	const stray = `if [ "$FENCEPOST_ROUND" = 1 ]; then echo x > stray.txt; else echo 'double() { echo 3; }' > calc.sh; fi`
	for name, c := range map[string]struct {
		remedies string
		mentions []int // in each comment
	}{
		"strike": {"on_invariant_breach: {do: revert, inform: issuer, strikes: 2}", []int{1, 0, 0}},
		"bound":  {"on_invariant_breach: {do: revert, inform: holder, strikes: 2}, on_bound_breach: {do: halt, inform: issuer}", []int{0, 0, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, underWrit(writFile("own", anyCommand, "edit: {paths: [calc.sh]}")+"bounds: {iterations: 2}\nremedies: {"+c.remedies+"}\n"))
			w.plan(stray)
			issue := must(w.stranger.OpenIssue("Double numbers", statement))
			w.ok(w.maintainer.Label(issue, "fencepost"))
			w.ended(issue)
			w.wantComments(issue, "reverted", "1 test did not pass", "no rounds are left")
			for i, comment := range w.repo.Issue(issue).Comments {
				if strings.Count(comment.Body, "@") != c.mentions[i] || strings.Count(comment.Body, "\n@maintainer") != c.mentions[i] {
					t.Errorf("want %d mentions in:\n%s", c.mentions[i], comment.Body)
				}
			}
			w.wantNoBranch()

			w.ok(w.maintainer.Push("copy", w.kept("round-1")))
			w.propose("copy", "")
			w.wantCheck(w.kept("round-1"), "failure")
			w.wantPassing()
		})
	}
}
