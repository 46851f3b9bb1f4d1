package templates

import (
	"slices"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
)

// Reverted tells a writer that a breach was undone, and why if the writ informs the holder.
func Reverted(strike record.Strike, inform bool) string {
	return form{limit: maxFeedbackBytes}.render("reverted", struct {
		record.Strike
		Inform bool
	}{strike, inform})
}

// WritRecordText lists a writ's past jobs, each clause with its last result.
func WritRecordText(records []record.Record) string {
	return terminal("").render("writ record", records)
}

// nestedClause is a clause at its depth in a list.
type nestedClause struct {
	fence.Clause
	Indent string
}

func flatClauses(clauses []fence.Clause) []nestedClause {
	var flat []nestedClause
	for _, clause := range clauses {
		flat = append(flat, nestedClause{Clause: clause})
		for _, part := range flatClauses(clause.Parts) {
			part.Indent += "↳ "
			flat = append(flat, part)
		}
	}
	return flat
}

// unmetClauses returns the single clauses that keep their groups from holding.
func unmetClauses(clauses []fence.Clause) []fence.Clause {
	var unmet []fence.Clause
	for _, clause := range clauses {
		switch {
		case clause.State != fence.Unmet:
		case len(clause.Parts) == 0:
			unmet = append(unmet, clause)
		default:
			unmet = append(unmet, unmetClauses(clause.Parts)...)
		}
	}
	return unmet
}

// OnlyWritBreached reports whether the work left every fenced file alone, and only went beyond the writ.
func (f *findings) OnlyWritBreached() bool {
	return len(f.Fence.Breaches) > 0 && !slices.ContainsFunc(f.Fence.Breaches, func(b fence.Breach) bool { return !b.OfWrit })
}

// LastStrike is the round's, or nil.
func (v view) LastStrike() *record.Strike {
	if v.Round == nil || len(v.Round.Strikes) == 0 {
		return nil
	}
	return &v.Round.Strikes[len(v.Round.Strikes)-1]
}

// writState sums up a writ's clauses.
type writState struct {
	State               fence.State
	All, Met, Unchecked int
}

// WritState is nil when the writ has no clauses.
func (f *findings) WritState() *writState {
	if len(f.Clauses) == 0 {
		return nil
	}
	counts := map[fence.State]int{}
	for _, clause := range f.Clauses {
		counts[clause.State]++
	}
	sum := &writState{All: len(f.Clauses), Met: counts[fence.Met], Unchecked: counts[fence.Unchecked]}
	switch {
	case counts[fence.Unmet] > 0:
		sum.State = fence.Unmet
	case sum.Met == sum.All:
		sum.State = fence.Met
	}
	return sum
}
