// Package writ holds the terms that a job runs under: its mandate, grants,
// bounds and proof. It reads and explains writs; the fence and the runner enforce them.
package writ

import "time"

// Writ is a valid writ, with its defaults applied.
type Writ struct {
	Name    string `json:"name"`
	Holder  string `json:"holder"`
	Mandate string `json:"mandate,omitempty"`
	Grants  Grants `json:"grants"`
	Bounds  Bounds `json:"bounds"`

	Invariants   []Clause `json:"invariants,omitempty"`
	Obligations  []Clause `json:"obligations,omitempty"`
	Satisfaction *Proof   `json:"satisfaction,omitempty"`

	OnBoundBreach     Remedy `json:"on_bound_breach"`
	OnInvariantBreach Remedy `json:"on_invariant_breach"`
}

// BuiltIn returns the writ that applies when a repository has none.
func BuiltIn() Writ {
	return Writ{
		Name:   "built-in",
		Holder: "default",
		Grants: Grants{{Action: Shell, Patterns: []string{AnyCommand}}, {Action: OpenPR}},
		Bounds: Bounds{Rounds: 10, Cost: 5, WallClock: 30 * time.Minute},
	}
}

// Clause is one condition. Exactly one of its first four fields is set.
type Clause struct {
	NoEditsOutside []string `json:"no_edits_outside,omitempty"` // path patterns
	Untouched      []string `json:"untouched,omitempty"`        // path patterns
	Run            *Command `json:"run,omitempty"`
	Judgment       string   `json:"judgment,omitempty"`

	Checkpoint Checkpoint `json:"checkpoint,omitempty"` // set for an invariant
}

// Command is a check that the host runs in the sandbox.
type Command struct {
	Text string   `json:"text"` // as a person would type it
	Args []string `json:"args"` // as it is run; a placeholder's value is an argument, never part of a script
	Exit int      `json:"exit"` // the status with which it passes
}

// Checkpoint is when an invariant is checked. Each includes those below it.
type Checkpoint string

// The checkpoints, from the most frequent.
const (
	EachEdit       Checkpoint = "each_edit" // each round, under a harness that shows no edits
	EachRound      Checkpoint = "each_round"
	AtSatisfaction Checkpoint = "satisfaction" // once the suite passes
)

// Proof is a clause, or all or any of other proofs. Exactly one field is set.
type Proof struct {
	Clause *Clause `json:"clause,omitempty"`
	All    []Proof `json:"all,omitempty"`
	Any    []Proof `json:"any,omitempty"`
}

// Remedy is the response to a breach. The zero value halts, and informs no one.
type Remedy struct {
	Revert       bool `json:"revert,omitempty"`  // go back to the last good tree, and go on
	Strikes      int  `json:"strikes,omitempty"` // with Revert, the breach that halts all the same; zero is none
	InformIssuer bool `json:"inform_issuer,omitempty"`
	InformHolder bool `json:"inform_holder,omitempty"`
}
