package app_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/hub"
)

// A project in shell, whose suite costs next to nothing. Each tests/NAME.t is a test, and passes if its last command does.
const (
	shellSettings = `commands:
  test: sh tests/run.sh > report.xml
  report: report.xml
  tests: [tests]
  canary: {file: "tests/{name}.t", text: "false {name}"}
`
	shellRunner = `echo '<testsuite>'
for t in tests/*.t; do
  if (. ./calc.sh; . "./$t") >/dev/null 2>&1; then r=''; else r='<failure message="it failed"/>'; fi
  echo "<testcase classname=\"calc\" name=\"$(basename "$t" .t)\">$r</testcase>"
done
echo '</testsuite>'
`
	shellStub            = "double() { echo 0; }\n"
	shellTest            = "[ \"$(double 2)\" = 4 ]\n"
	shellSolve           = "echo 'double() { echo $(($1 * 2)); }' > calc.sh\n"
	shellSolveInRoundTwo = `if [ "$FENCEPOST_ROUND" = 1 ]; then echo 'double() { echo 3; }' > calc.sh; exit; fi
` + shellSolve + accountOfSolving
	shellDrafts = `echo '[ "$(double 2)" = 4 ]' > tests/double.t
echo '{"event":"commit_ready","summary":"One test.","unsettled":["Are negative numbers allowed?"]}' > "$FENCEPOST_REPLY"
`
)

// greenShellBase has no test for the work.
func greenShellBase() hub.Files {
	return hub.Files{".github/fencepost.yml": shellSettings, "tests/run.sh": shellRunner, "tests/loads.t": "true\n", "calc.sh": shellStub}
}

func redShellBase() hub.Files {
	files := greenShellBase()
	files["tests/double.t"] = shellTest
	return files
}

// newShellWorld is newWorld on such a project, with a writer that solves it and a drafter that tests it.
func newShellWorld(t *testing.T, files hub.Files) *world {
	t.Helper()
	w := newIdleShellWorld(t, files)
	w.serve()
	return w
}

func newIdleShellWorld(t *testing.T, files hub.Files) *world {
	t.Helper()
	w := newIdleWorld(t, hub.RepoOptions{Files: files})
	w.plan(shellSolve)
	w.planFor("drafter", shellDrafts)
	return w
}

// records returns those of the jobs that have ended, the oldest first.
func (w *world) records() (records []record.Record) {
	w.Helper()
	for _, ref := range w.refs("/record") {
		var rec record.Record
		w.ok(json.Unmarshal([]byte(w.git("show", ref+":record.json")), &rec))
		records = append(records, rec)
	}
	slices.SortFunc(records, func(a, b record.Record) int { return a.Start.At.Compare(b.Start.At) })
	return records
}

func (w *world) lastRecord() record.Record {
	w.Helper()
	records := w.records()
	if len(records) == 0 {
		w.Fatal("no job has left a record")
	}
	return records[len(records)-1]
}

// ownComments returns the App's on an issue or a pull request, but for those that say a job is queued.
func (w *world) ownComments(number int) (bodies []string) {
	for _, comment := range w.repo.Issue(number).Comments {
		if comment.Author == w.hub.App().Login && !strings.HasSuffix(comment.Body, "-queued -->") {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

// wantLastComment makes sure of what the App said last there.
func (w *world) wantLastComment(number int, words ...string) {
	w.Helper()
	bodies := append([]string{""}, w.ownComments(number)...)
	w.says("the last comment", bodies[len(bodies)-1], words...)
}

// order comments as the maintainer, and waits for all that follows.
func (w *world) order(number int, body string) {
	w.Helper()
	w.ok(w.maintainer.Comment(number, body))
	w.quiet()
}

// wantIgnored makes sure that act leads to no comment, ref or check of the App's.
func (w *world) wantIgnored(act func(), numbers ...int) {
	w.Helper()
	state := func() string {
		var all []string
		for _, number := range numbers {
			all = append(all, w.ownComments(number)...)
		}
		for _, run := range w.repo.AllCheckRuns() {
			all = append(all, run.Conclusion+run.Title)
		}
		return strings.Join(append(all, w.refs("fencepost/")...), "\n")
	}
	before := state()
	act()
	w.quiet()
	if after := state(); after != before {
		w.Errorf("the App acted. Before:\n%s\n\nAfter:\n%s", before, after)
	}
}

// unlessTold is the start of a plan that does nothing unless its prompt holds each of words, and none of those marked with "!".
func unlessTold(words ...string) string {
	plan := "prompt=$(cat)\n"
	for _, word := range words {
		if word, banned := strings.CutPrefix(word, "!"); banned {
			plan += "case \"$prompt\" in *'" + word + "'*) exit;; esac\n"
		} else {
			plan += "case \"$prompt\" in *'" + word + "'*) ;; *) exit;; esac\n"
		}
	}
	return plan
}
