package model

import (
	"regexp"
	"slices"
)

// Role is whose conversation a request belongs to.
type Role string

// The roles. A conversation that names none, such as a judge's, counts as a writer's.
const (
	Writer   Role = ""
	Reviewer Role = "reviewer"
	Drafter  Role = "drafter"
)

var roleLine = regexp.MustCompile(`You are the (reviewer|drafter) in a Fencepost job`)

// Role reads the role from the system prompt.
func (r Request) Role() Role {
	if found := roleLine.FindStringSubmatch(r.System); found != nil {
		return Role(found[1])
	}
	return Writer
}

// Commit ends a turn of the built-in harness's writer or drafter, after running the suite as that requires.
func Commit(summary string, unsettled ...string) Step {
	return Do(Tool("run_suite", nil), Tool("commit_ready", Args{"summary": summary, "unsettled": unsettled}))
}

// Finding is one finding of a scripted review.
type Finding struct {
	File        string `json:"file"`
	Line        int    `json:"line"`
	Severity    string `json:"severity"`
	Claim       string `json:"claim"`
	Consequence string `json:"consequence"`
}

// Review ends a turn of the built-in harness's reviewer. It approves unless a finding is more than "info".
func Review(summary string, findings ...Finding) Step {
	verdict := "approved"
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity != "info" }) {
		verdict = "changes_requested"
	}
	return Do(Tool("submit_review", Args{"verdict": verdict, "summary": summary, "findings": findings}))
}

// Reviews is a reviewer's play that gives these answers in order, whether in one conversation or in several. The last one repeats.
func Reviews(answers ...Step) Play {
	last := answers[len(answers)-1]
	last.After = answers[:len(answers)-1]
	return Play{Role: Reviewer, Steps: []Step{last}}
}

// Approves is a reviewer's play that finds nothing.
func Approves() Play { return Reviews(Review("The change does what the statement asks.")) }
