package app_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/model"
)

const everyField = `writ: bug-fixer
holder: default
mandate: "{failing_test} passes, and so does every other test."
grants:
  - read: {paths: ["**/*"]}
  - edit: {paths: ["src/**"]}
  - shell: {commands: ["pytest *", "git diff"]}
  - open_pr: {requires: assent}
bounds: {iterations: 40, cost: $2.50, wall_clock: 20m, edits: {max_files: 5, max_changed_lines: 200}}
invariants:
  - layer: letter
    no_edits_outside: ["src/**"]
  - layer: judgment
    clause: No more changes than the fix needs.
    checkpoint: each_edit
obligations:
  - on: satisfaction
    require: {run: pytest -x -q, exit: 0}
satisfaction:
  all:
    - {layer: letter, run: "pytest {failing_test} -x -q", exit: 0}
    - {layer: judgment, clause: The cause is put right and not papered over.}
remedies:
  on_bound_breach: {do: halt, inform: issuer}
  on_invariant_breach: {do: revert, inform: holder, strikes: 3}
`

func TestAWritWithEveryFieldFixesAPytestProject(t *testing.T) {
	const script = "src/words/text.py"
	w := newIdleWorld(t, hub.RepoOptions{Files: hub.Files{
		".github/writs/bug-fixer.yaml": everyField,
		"pyproject.toml":               "[project]\nname = \"words\"\nversion = \"1.0\"\n",
		"src/words/__init__.py":        "",
		script:                         "def count(text):\n    return len(text.split(\" \"))\n",
		"tests/test_text.py": "from words.text import count\n\n\ndef test_words():\n    assert count(\"a b\") == 2\n\n\n" +
			"def test_gaps():\n    assert count(\"a  b\") == 2\n",
	}})
	do := func(tool string, args model.Args) model.Step { return model.Do(model.Tool(tool, args)) }
	server := must(model.Start(model.Script{Plays: []model.Play{
		{When: "The clause to judge", Respond: func(r model.Request) model.Step {
			return do("answer", model.Args{"holds": !strings.Contains(r.Last().Text, "def needless"), "reason": "By the lines in the diff."})
		}},
		{Steps: []model.Step{
			do("run", model.Args{"command": "pytest -q; touch src/unasked.py"}),
			do("write", model.Args{"path": "src/words/extra.py", "content": "def needless():\n    return 1\n"}),
			do("edit", model.Args{"path": script, "old_text": `split(" ")`, "new_text": "split()"}),
			do("run", model.Args{"command": "pytest -q"}),
			model.Commit("Split on any run of spaces."),
		}},
	}}))
	t.Cleanup(server.Close)
	w.cfg.Holders["default"] = server.Holder(model.Messages)
	w.serve()

	issue := must(w.maintainer.OpenIssue("Two spaces count as a word", "They should not.\r\n\r\nFailing test: `tests/test_text.py::test_gaps`", "fencepost:bug-fixer"))
	w.ended(issue)
	w.wantComments(issue, "Strike 1 of 3", assent)
	w.wantNoBranch()
	w.ok(w.maintainer.Comment(issue, assent))
	pull := w.ended(issue)

	w.wantPassing(pull.HeadSHA)
	w.wantCheck(pull.HeadSHA, "success", "pytest -x -q", "tests/test_text.py::test_gaps", "No more changes", "papered over", "By the lines in the diff")
	w.says("the body", pull.Body, "Split on any run of spaces")
	if changed := w.git("diff", "--name-only", "trunk", pull.HeadSHA); changed != script || pull.Draft {
		t.Errorf("%+v changes %q", pull, changed)
	}
	var heard string
	for _, r := range server.Requests() {
		heard += r.Last().String()
	}
	w.says("what the model heard", heard, "reverted your change", "2 passed")
}
