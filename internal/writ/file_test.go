package writ_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still choose another

// head is the first two lines of a writ, and least is a whole one in three.
const (
	head  = "writ: w\nmandate: It works.\n"
	least = head + "grants: []\n"
)

type testingT interface {
	Helper()
	Fatalf(string, ...any)
}

func parse(t testingT, text string) *writ.File {
	t.Helper()
	file, err := writ.Parse("w.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return file
}

func issue(t testingT, text string, values map[string]string) writ.Writ {
	t.Helper()
	w, err := parse(t, text).Issue(values)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return w
}

func complete(t *testing.T) string {
	data, err := os.ReadFile("testdata/complete.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func wantFault(t *testing.T, err error, parts ...string) {
	t.Helper()
	problem, ok := errors.AsType[*fault.Fault](err)
	if !ok || problem.Next == "" {
		t.Errorf("got %v, want a fault with a next step and %q", err, parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("got %q, want it to hold %q", err, part)
		}
	}
}

func TestCompleteExampleHoweverItIsSaved(t *testing.T) {
	want := writ.Writ{
		Name: "bug-fixer", Holder: "default", Mandate: "The failing test t.py::a passes without breaking other tests.",
		Grants: writ.Grants{
			{Action: writ.Read, Patterns: []string{"**/*"}}, {Action: writ.Shell, Patterns: []string{"pytest *", "git diff"}},
			{Action: writ.Edit, Patterns: []string{"src/**"}}, {Action: writ.OpenPR, Assent: true},
		},
		Bounds: writ.Bounds{Rounds: 40, Cost: 2.5, WallClock: 20 * time.Minute, Files: 5, ChangedLines: 200},
		Invariants: []writ.Clause{
			{NoEditsOutside: []string{"src/**"}, Checkpoint: writ.EachEdit}, {Judgment: "Changes stay minimal.", Checkpoint: writ.EachEdit},
		},
		Obligations: []writ.Clause{{Run: &writ.Command{Text: "pytest -x -q", Args: []string{"bash", "-e", "-c", "pytest -x -q", "writ"}}}},
		Satisfaction: &writ.Proof{All: []writ.Proof{
			{Clause: &writ.Clause{Run: &writ.Command{Text: "pytest t.py::a -x -q", Args: []string{
				"bash", "-e", "-c", `readonly fencepost_failing_test="$1"; shift; pytest "${fencepost_failing_test}" -x -q`, "writ", "t.py::a",
			}}}},
			{Clause: &writ.Clause{Judgment: "The diff addresses the cause, not the symptom."}},
		}},
		OnBoundBreach:     writ.Remedy{InformIssuer: true},
		OnInvariantBreach: writ.Remedy{Revert: true, Strikes: 3, InformHolder: true},
	}
	text := complete(t)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	for name, saved := range map[string]string{
		"as written":      text,
		"on Windows":      "\ufeff" + replace("\n", "\r\n"),
		"with markers":    "---\n$schema: https://example.invalid/writ.json\n" + text + "...\n",
		"with anchors":    replace(`paths: ["src/**"]`, `paths: &src ["src/**"]`, `outside: ["src/**"]`, "outside: *src"),
		"other numbers":   replace("$2.50", "2.5", "20m", "0h 20M", "40", `"40"`),
		"a bare list":     replace("  all:\n", ""),
		"no layers":       replace("layer: letter, ", "", "layer: judgment, ", "", ", exit: 0", "", "on: satisfaction, ", ""),
		"paths with dots": replace(`"src/**"`, `"./src/**"`),
	} {
		if file := parse(t, saved); len(file.Warnings()) > 0 || !slices.Equal(file.Placeholders(), []string{"failing_test"}) {
			t.Errorf("%s: warnings %v, placeholders %v", name, file.Warnings(), file.Placeholders())
		}
		if got := issue(t, saved, map[string]string{"Failing test": " t.py::a\r\n", "other": "-x"}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
}

func TestDefaultsAndShortForms(t *testing.T) {
	got := issue(t, head+`grants: [open_pr]
bounds:
obligations:
invariants: [{untouched: [docs/]}, {run: false, exit: 1}, {clause: Tidy., checkpoint: satisfaction}]
satisfaction: {any: [{clause: A.}, {all: [{untouched: [a]}]}]}
remedies: {on_invariant_breach: {do: revert, inform: [holder, issuer]}}`, nil)
	want := writ.Writ{
		Name: "w", Holder: "default", Mandate: "It works.", Grants: writ.Grants{{Action: writ.OpenPR}},
		Bounds: writ.Bounds{Rounds: 25, Cost: 1, WallClock: 15 * time.Minute},
		Invariants: []writ.Clause{
			{Untouched: []string{"docs"}, Checkpoint: writ.EachEdit},
			{Run: &writ.Command{Text: "false", Args: []string{"bash", "-e", "-c", "false", "writ"}, Exit: 1}, Checkpoint: writ.EachRound},
			{Judgment: "Tidy.", Checkpoint: writ.AtSatisfaction},
		},
		Satisfaction: &writ.Proof{Any: []writ.Proof{
			{Clause: &writ.Clause{Judgment: "A."}}, {All: []writ.Proof{{Clause: &writ.Clause{Untouched: []string{"a"}}}}},
		}},
		OnInvariantBreach: writ.Remedy{Revert: true, InformHolder: true, InformIssuer: true},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestRefusalsNamePlaceAndCause(t *testing.T) {
	for _, c := range [][3]string{
		{"", "1:1", "is empty"},
		{"- a", "1:1", "must hold `key: value`"},
		{head, "1:1", "`grants` is missing"},
		{head + "grant: []", "3:1", "Did you mean `grants`?"},
		{"writ: Bug\nmandate: x\ngrants: []", "1:7", "lowercase"},
		{"writ: a--b\nmandate: x\ngrants: []", "1:7", "single hyphens"},
		{"writ: 12\nmandate: x\ngrants: []", "1:7", "lowercase"},
		{"writ: a\nmandate: ' '\ngrants: []", "2:10", "is empty"},
		{"writ: a\nmandate: {goal}\ngrants: []", "2:10", "put it in quotes"},
		{head + "grants:", "3:8", "has no value"},
		{head + "grants: {edit: {paths: [a]}}", "3:9", "must be a list"},
		{head + "grants: [edit]", "3:10", "Only `open_pr`"},
		{head + "grants: [{}]", "3:10", "is empty"},
		{head + "grants: [edit: {path: [a]}]", "3:17", "Did you mean `paths`?"},
		{head + "grants: [edit: {}]", "3:16", "paths` is missing"},
		{head + "grants: [edit: {paths: []}]", "3:24", "is empty"},
		{head + "grants: [edit: {paths: [../a]}]", "3:25", "can never match"},
		{head + "grants: [edit: {paths: ['[{x}]']}]", "3:25", "inside `[`"},
		{head + "grants: [open_pr: false]", "3:19", "leave the grant out"},
		{head + "grants: [open_pr: {requires: asent}]", "3:30", "Did you mean `assent`?"},
		{head + "grants: [shell: {commands: [a && b]}]", "3:29", "not one simple command"},
		{head + "grants: [shell: {commands: [a > b]}]", "3:29", "not one simple command"},
		{head + "grants: [shell: {commands: [a $b]}]", "3:29", "expansion"},
		{head + "grants: [shell: {commands: ['* -h']}]", "3:29", "program's name"},
		{head + "grants: [shell: {commands: ['a {1..999999999}']}]", "3:29", "too many"},
		{least + "bounds:\n  cost: 2,50", "5:9", "comma"},
		{least + "bounds: {cost: 2,50}", "4:16", "comma"},
		{least + "bounds: {cost: -1}", "4:16", "negative"},
		{least + "bounds: {wall_clock: 20}", "4:22", "no unit"},
		{least + "bounds: {wall_clock: 0m}", "4:22", "zero"},
		{least + "bounds: {iterations: 0}", "4:22", "at least 1"},
		{least + "bounds: {iterations: 2.5}", "4:22", "whole number"},
		{least + "bounds: {iterations: 99999999999999999999}", "4:22", "whole number"},
		{least + "bounds: {iterations:4}", "4:10", "no space after its colon"},
		{least + "bounds:\n\tcost: 1", "5:1", "tab"},
		{least + "writ: b", "4:1", "set twice"},
		{least + "invariants: [{layer: letter}]", "4:14", "no condition"},
		{least + "invariants: [{layer: judgement, clause: x}]", "4:22", "Did you mean `judgment`?"},
		{least + "invariants: [{layer: letter, clause: x}]", "4:22", "does not fit"},
		{least + "invariants: [{run: a, clause: x}]", "4:23", "second condition"},
		{least + "invariants: [{clause: x, exit: 0}]", "4:26", "only to `run`"},
		{least + "invariants: [{clause: Small, and tidy}]", "4:30", "before the comma"},
		{least + "invariants: [{run: a, exit: 256}]", "4:29", "at most 255"},
		{least + "invariants: [{run: 'a \"'}]", "4:20", "not valid for bash"},
		{least + "invariants: [{run: '# a'}]", "4:20", "no command"},
		{least + "obligations: [{true: satisfaction, require: {run: a}}]", "4:16", "the key `on`"},
		{least + "obligations: [{require: {run: a, checkpoint: each_edit}}]", "4:34", "only to an invariant"},
		{least + "satisfaction: {al: [{run: a}]}", "4:16", "Did you mean `all`?"},
		{least + "satisfaction: {any: []}", "4:21", "is empty"},
		{least + "satisfaction: {}", "4:15", "no condition"},
		{least + "satisfaction: {all: [{run: a}], any: [{run: b}]}", "4:15", "either `all` or `any`"},
		{least + "satisfaction: [pytest]", "4:16", "must hold `key: value`"},
		{least + "remedies: {on_bound_breach: {inform: [issuer, me]}}", "4:47", "`issuer`, `holder`"},
		{least + "invariants: [run: 'a" + strings.Repeat(" {b}", 201) + "']", "4:19", "over 200"},
		{head + "grants: [&g {edit: {paths: [" + strings.Repeat("a,", 400) + "]}},\n  *g, *g]", "3:14", "past 1000"},
		{least + "yields: &a [*a]", "4:13", "nested"},
	} {
		_, err := writ.Parse("w.yaml", []byte(c[0]))
		wantFault(t, err, "w.yaml:"+c[1]+": ", c[2])
		if err == nil {
			continue
		}
		if p := yamlfile.ProblemIn("w.yaml", err); fmt.Sprintf("%d:%d", p.Line, p.Column) != c[1] || p.String() != err.Error() {
			t.Errorf("%v is placed as %#v", err, p)
		}
	}
}

func TestWhatHasNoEffectIsWarnedOf(t *testing.T) {
	const edits = head + "grants: [edit: {paths: [src]}]\n"
	for text, want := range map[string]string{
		edits + "remedies: {on_invariant_breach: {strikes: 2}}":                                "first breach",
		edits + "remedies: {on_invariant_breach: {do: halt, inform: holder}}":                  "cannot reach the holder",
		edits + "remedies: {on_invariant_breach: {do: revert, strikes: 1}}":                    "nothing is ever reverted",
		edits + "remedies: {on_bound_breach: {do: revert}}":                                    "only `bounds.edits`",
		least + "remedies: {on_invariant_breach: {do: revert}}":                                "no invariant",
		least + "invariants: [{run: 'pytest {{test}}'}]":                                       "single braces",
		head + "grants: [open_pr, open_pr: {requires: assent}]":                                "no assent",
		head + "grants: [edit: {paths: [a/**]}, edit: {paths: [a/b], requires: assent}]":       "no assent",
		head + "grants: [shell: {commands: ['*', ls]}]":                                        "already grants",
		head + "grants: [read: {paths: [src/**]}, edit: {paths: [srcs/**]}]":                   "outside the `read` grant",
		head + "grants: [read: {paths: [src, '*.md']}, edit: {paths: [src/a/*.go, A.md]}]":     "",
		head + "grants: [edit: {paths: [a/**]}, edit: {paths: [ab], requires: assent}]":        "",
		head + "grants: [shell: {commands: [ls]}, shell: {commands: ['*'], requires: assent}]": "",
	} {
		got := parse(t, text).Warnings()
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || got[0].Line < 3 || !strings.Contains(got[0].Message, want)) {
			t.Errorf("%s\ngot %v, want %q", text, got, want)
		}
	}
}

func TestReservedFieldsWarnAndCannotBeIssued(t *testing.T) {
	for _, field := range []string{"issued_by", "requires", "yields", "holder_must"} {
		for _, value := range []string{"", "x", "[1, {a: b}]", "{a: '{b}'}"} {
			file := parse(t, least+field+": "+value)
			if got := file.Warnings(); len(got) != 1 || got[0].Line != 4 || !strings.Contains(got[0].Message, field) {
				t.Errorf("%s: %s: warnings %v", field, value, got)
			}
			_, err := file.Issue(nil)
			wantFault(t, err, "w.yaml:4:1", field, "delegation")
		}
	}
}

func TestExplain(t *testing.T) {
	for _, c := range []struct {
		text       string
		setting    writ.Setting
		want, lack []string
	}{
		{least, writ.Setting{Limits: writ.Bounds{Rounds: 30, Cost: 0.5}}, []string{
			"holder: default", "bounds.iterations: 25", "bounds.cost: $1.00", "bounds.wall_clock: 15m\n", "max_files: no limit", "rounds: 25\n",
			"cost: $0.50 (the operator's limit; the writ asks for $1.00)", "may read every file", "has no shell", "may not open a pull request",
		}, []string{"each_edit"}},
		{complete(t), writ.Setting{Harness: "builtin"}, []string{
			"each_edit means each edit,", "may run `pytest *`, `git diff`", "if a person assents once the work is done",
			"invariants[0].checkpoint: each_edit", "`pytest {failing_test} -x -q` exits with 0", "strike 3 halts",
		}, []string{"bounds.cost", "invariants[1]", "cannot run"}},
		{complete(t), writ.Setting{Harness: "codex"}, []string{"each_edit means each edit,"}, nil},
		{complete(t), writ.Setting{Harness: "command"}, []string{"each_edit means each round", "cannot run under this writ"}, nil},
		{least + `invariants: [{clause: "a\e[2Jb"}]`, writ.Setting{}, []string{"a [2Jb"}, []string{"\x1b"}},
	} {
		got := parse(t, c.text).Explain(c.setting)
		for _, part := range slices.Concat(c.want, c.lack) {
			if strings.Contains(got, part) != slices.Contains(c.want, part) {
				t.Errorf("%q is wrongly there, or missing, in:\n%s", part, got)
			}
		}
	}
}
