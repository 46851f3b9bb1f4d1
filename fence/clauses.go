package fence

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/writ"
)

// condition is one of a writ's clauses or groups, ready to be checked.
type condition struct {
	Clause
	when writ.Checkpoint

	source writ.Clause
	parts  []condition
	// forbids says why a path may not change, for a clause that is about paths.
	forbids func(name string) string
	// exceeds says how a delivery is too large, for a bound.
	exceeds func(files, lines int) string
}

// conditionsOf lists all that a writ asks of a delivery, in the writ's order.
func (f *Fence) conditionsOf(w writ.Writ) []condition {
	var all []condition
	if patterns, named := w.Grants.Patterns(writ.Edit); named {
		all = append(all, grantCondition(writ.Edit, patterns, func(name string) bool { return !w.Grants.Covers(writ.Edit, name) }))
	}
	// A writer that cannot see a file could only overwrite it blindly.
	if patterns, named := w.Grants.Patterns(writ.Read); named {
		all = append(all, grantCondition(writ.Read, patterns, func(name string) bool {
			_, exists := f.listing[name]
			return exists && !w.Grants.Covers(writ.Read, name)
		}))
	}
	if limit := w.Bounds.Files; limit > 0 {
		all = append(all, boundCondition("max_files", limit, "files", func(files, _ int) int { return files }))
	}
	if limit := w.Bounds.ChangedLines; limit > 0 {
		all = append(all, boundCondition("max_changed_lines", limit, "lines", func(_, lines int) int { return lines }))
	}
	for _, clause := range w.Invariants {
		c := clauseCondition(Invariant, clause)
		c.when = clause.Checkpoint
		all = append(all, c)
	}
	for _, clause := range w.Obligations {
		all = append(all, clauseCondition(Obligation, clause))
	}
	if w.Satisfaction != nil {
		all = append(all, proofCondition(*w.Satisfaction))
	}
	return all
}

func grantCondition(action writ.Action, patterns []string, outside func(string) bool) condition {
	return condition{
		Clause: Clause{Section: Grant, Kind: Kind(action), Text: strings.Join(patterns, ", ")}, when: writ.EachRound,
		forbids: func(name string) string { return when(outside(name), "outside the writ's "+string(action)+" grant") },
	}
}

func boundCondition(kind Kind, limit int, unit string, count func(files, lines int) int) condition {
	return condition{
		Clause: Clause{Section: Bound, Kind: kind, Limit: limit}, when: writ.EachRound,
		exceeds: func(files, lines int) string {
			return when(count(files, lines) > limit, fmt.Sprintf("%d %s changed, and the writ allows %d", count(files, lines), unit, limit))
		},
	}
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

func clauseCondition(section Section, clause writ.Clause) condition {
	c := condition{Clause: Clause{Section: section}, when: writ.AtSatisfaction, source: clause}
	switch {
	case clause.Run != nil:
		c.Kind, c.Text, c.Exit = "run", clause.Run.Text, clause.Run.Exit
	case clause.Judgment != "":
		c.Kind, c.Text = "judgment", clause.Judgment
	case len(clause.Untouched) > 0:
		c.Kind, c.Text = "untouched", strings.Join(clause.Untouched, ", ")
		c.forbids = func(name string) string {
			return when(writ.Matches(clause.Untouched, name), "one that the writ keeps untouched")
		}
	default:
		c.Kind, c.Text = "no_edits_outside", strings.Join(clause.NoEditsOutside, ", ")
		c.forbids = func(name string) string {
			return when(!writ.Matches(clause.NoEditsOutside, name), "outside the paths that the writ lets be edited")
		}
	}
	return c
}

func proofCondition(proof writ.Proof) condition {
	if proof.Clause != nil {
		return clauseCondition(Satisfaction, *proof.Clause)
	}
	group := condition{Clause: Clause{Section: Satisfaction, Kind: "all"}, when: writ.AtSatisfaction}
	if len(proof.Any) > 0 {
		group.Kind = "any"
	}
	for _, part := range slices.Concat(proof.All, proof.Any) {
		group.parts = append(group.parts, proofCondition(part))
	}
	return group
}

// unchecked returns the clause as a verdict starts out with it.
func (c condition) unchecked() Clause {
	clause := c.Clause
	for _, part := range c.parts {
		clause.Parts = append(clause.Parts, part.unchecked())
	}
	return clause
}

// binding reports whether a change that it forbids breaks the fence, and is not merely unfinished work.
func (c condition) binding() bool {
	return c.forbids != nil && (c.Section == Grant || c.Section == Invariant)
}

// has reports whether match is true of the condition or of any part of it.
func (c condition) has(match func(condition) bool) bool {
	return match(c) || slices.ContainsFunc(c.parts, func(part condition) bool { return part.has(match) })
}

func isJudgment(c condition) bool { return c.source.Judgment != "" }

// Unchecked returns all that the writ asks of a delivery.
func (f *Fence) Unchecked() []Clause {
	var clauses []Clause
	for _, c := range f.conditions {
		clauses = append(clauses, c.unchecked())
	}
	return clauses
}

// NeedsJudge reports whether a writ has a judgment clause.
func NeedsJudge(w writ.Writ) bool {
	return slices.ContainsFunc(new(Fence).conditionsOf(w), func(c condition) bool { return c.has(isJudgment) })
}

// Struck returns the clauses whose breach calls for one of the writ's remedies.
// There are none when a fenced file was touched, which no remedy covers.
func (v Verdict) Struck() []Clause {
	if slices.ContainsFunc(v.Fence.Breaches, func(b Breach) bool { return !b.OfWrit }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(v.Clauses), func(c Clause) bool {
		return c.State != Unmet || c.Unanswered || c.Section == Obligation || c.Section == Satisfaction
	})
}
