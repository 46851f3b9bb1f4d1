package writ

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Setting is what the operator's configuration adds to a writ.
type Setting struct {
	Limits  Bounds
	Harness string // of the writ's holder: "builtin", another, or "" if the holder is not configured
}

// Explain says in plain words what a job under the writ may do and must show. The text is safe for a terminal.
func (f *File) Explain(s Setting) string {
	w := f.unfilled
	var out strings.Builder
	section := func(title string, lines ...string) {
		if len(lines) > 0 {
			fmt.Fprintf(&out, "%s\n  %s\n\n", title, strings.Join(lines, "\n  "))
		}
	}
	section("Mandate", oneLine(w.Mandate))
	section("Defaults that apply", f.defaults()...)
	section("The holder "+code(w.Holder), explainGrants(w.Grants, s.Harness)...)
	section("Bounds", explainBounds(w.Bounds, s.Limits)...)
	section("Invariants", explainInvariants(w.Invariants, s.Harness)...)
	var obligations []string
	for _, c := range w.Obligations {
		obligations = append(obligations, c.String())
	}
	section("Obligations, checked before satisfaction", obligations...)
	proof := []string{"the suite passes, the fence holds, the tree packages, and the suite notices each script"}
	if w.Satisfaction != nil {
		proof = append(proof, w.Satisfaction.lines()...)
	}
	section("The work is done when", proof...)
	remedies := []string{
		"an invariant or the edit grant is breached: " + w.OnInvariantBreach.explain(),
		"rounds, cost or time run out: " + Remedy{InformIssuer: w.OnBoundBreach.InformIssuer}.explain(),
	}
	if w.Bounds.Files > 0 || w.Bounds.ChangedLines > 0 {
		remedies = append(remedies, "the delivery is too large: "+w.OnBoundBreach.explain())
	}
	section("Remedies", append(remedies, "a test or the statement is changed: the job halts, whatever the writ says")...)
	return strings.TrimSuffix(out.String(), "\n")
}

func (f *File) defaults() (lines []string) {
	unless := func(value string, path ...string) {
		if !f.root.At(path...).Present() {
			lines = append(lines, strings.Join(path, ".")+": "+value)
		}
	}
	unless(defaultHolder, "holder")
	unless(strconv.Itoa(defaultBounds.Rounds), "bounds", "iterations")
	unless(dollars(defaultBounds.Cost), "bounds", "cost")
	unless(clock(defaultBounds.WallClock), "bounds", "wall_clock")
	unless("no limit", "bounds", "edits", "max_files")
	unless("no limit", "bounds", "edits", "max_changed_lines")
	for i, at := range f.root.Get("invariants").Children() {
		if !at.Get("checkpoint").Present() {
			lines = append(lines, fmt.Sprintf("invariants[%d].checkpoint: %s", i, f.unfilled.Invariants[i].Checkpoint))
		}
	}
	unless("halt", "remedies", "on_bound_breach", "do")
	unless("halt", "remedies", "on_invariant_breach", "do")
	return lines
}

func explainGrants(grants Grants, harness string) (lines []string) {
	for _, action := range []struct {
		Action
		granted, otherwise string
	}{
		{Read, "may read %s", "may read every file"},
		{Edit, "may edit %s, but no fenced file", "may edit every file that it can read and that is not fenced"},
		{Shell, "may run %s", "has no shell, though it can have the suite run"},
		{OpenPR, "may open a pull request%s", "may not open a pull request; its branch is linked"},
	} {
		before := len(lines)
		for _, g := range grants {
			if g.Action != action.Action {
				continue
			}
			what := codeList(g.Patterns)
			if g.Action == Shell && slices.Contains(g.Patterns, AnyCommand) {
				what = "any command, in the sandbox"
			}
			line := fmt.Sprintf(action.granted, what)
			if g.Assent && g.Action == OpenPR {
				line += ", if a person assents once the work is done"
			} else if g.Assent {
				line += ", if a person assents before the job starts"
			}
			lines = append(lines, line)
		}
		if len(lines) == before {
			lines = append(lines, action.otherwise)
		}
	}
	anyCommand := slices.ContainsFunc(grants, func(g Grant) bool { return g.Action == Shell && slices.Contains(g.Patterns, AnyCommand) })
	if harness == "" {
		lines = append(lines, "is not in the operator's configuration on this machine")
	} else if harness == "command" && !anyCommand {
		lines = append(lines, "cannot run under this writ: a `command` holder needs the shell grant `*`")
	}
	return lines
}

func explainBounds(b, limits Bounds) []string {
	within := b.Within(limits)
	line := func(name, written, effective string) string {
		if written != effective {
			return fmt.Sprintf("%s: %s (the operator's limit; the writ asks for %s)", name, effective, written)
		}
		return name + ": " + written
	}
	lines := []string{
		line("rounds", strconv.Itoa(b.Rounds), strconv.Itoa(within.Rounds)),
		line("cost", dollars(b.Cost), dollars(within.Cost)),
		line("the holder's time", clock(b.WallClock), clock(within.WallClock)),
	}
	if b.Files > 0 {
		lines = append(lines, fmt.Sprint("changed files: ", b.Files))
	}
	if b.ChangedLines > 0 {
		lines = append(lines, fmt.Sprint("changed lines, added plus removed: ", b.ChangedLines))
	}
	return lines
}

func explainInvariants(invariants []Clause, harness string) (lines []string) {
	when := map[Checkpoint]string{EachEdit: "at each_edit", EachRound: "after each round", AtSatisfaction: "once the suite passes"}
	for _, c := range invariants {
		lines = append(lines, fmt.Sprintf("%s: %s", when[c.Checkpoint], c))
	}
	if slices.ContainsFunc(invariants, func(c Clause) bool { return c.Checkpoint == EachEdit }) {
		lines = append(lines, "each_edit means "+cmp.Or(map[string]string{
			"command": "each round, because this holder's harness shows no edits",
			"":        "each edit, or each round with a `command` holder, which shows no edits",
		}[harness], "each edit, because this holder's harness shows them"))
	}
	return lines
}

// String states the clause's condition, on one line.
func (c Clause) String() string {
	switch {
	case c.Run != nil:
		return fmt.Sprintf("%s exits with %d", code(c.Run.Text), c.Run.Exit)
	case c.NoEditsOutside != nil:
		return "nothing changes outside " + codeList(c.NoEditsOutside)
	case c.Untouched != nil:
		return "nothing changes in " + codeList(c.Untouched)
	}
	return "the judge finds: " + oneLine(c.Judgment)
}

func (p Proof) lines() []string {
	if p.Clause != nil {
		return []string{p.Clause.String()}
	}
	lines := []string{"all of these hold:"}
	if p.Any != nil {
		lines[0] = "any of these holds:"
	}
	for _, part := range slices.Concat(p.All, p.Any) {
		for _, line := range part.lines() {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

func (r Remedy) explain() string {
	steps := []string{"the job halts"}
	if r.Revert {
		steps = []string{"the change is reverted", "the holder learns only that"}
		if r.InformHolder {
			steps[1] = "the holder is told why"
		}
	}
	if r.InformIssuer {
		steps = append(steps, "the issuer is told")
	}
	if r.Revert && r.Strikes > 0 {
		steps = append(steps, fmt.Sprintf("strike %d halts the job", r.Strikes))
	}
	return strings.Join(steps, "; ")
}

func dollars(amount float64) string {
	whole, cents, _ := strings.Cut(strconv.FormatFloat(amount, 'f', -1, 64), ".")
	return "$" + whole + "." + cents + strings.Repeat("0", max(0, 2-len(cents)))
}

// clock writes a time as people do: 15m, not 15m0s.
func clock(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

func code(text string) string { return "`" + oneLine(strings.ReplaceAll(text, "\n", `\n`)) + "`" }

func codeList(texts []string) string {
	spans := make([]string, len(texts))
	for i, text := range texts {
		spans[i] = code(text)
	}
	return strings.Join(spans, ", ")
}
