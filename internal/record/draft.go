package record

import "github.com/fencepost/fencepost/fence"

// Draft is a suite that a drafter proposes. It judges nothing until a person assents.
type Draft struct {
	// Commit is the base, any suite that was given, and the drafted tests. It serves as a job's suite.
	Commit string `json:"commit"`
	// Added, Amended and Deleted say how it differs from the base and the given suite.
	Added   []DraftFile `json:"added,omitempty"`
	Amended []DraftFile `json:"amended,omitempty"`
	Deleted []DraftFile `json:"deleted,omitempty"`
	// Failing is what the host saw fail on the base.
	Failing []fence.Failure `json:"failing,omitempty"`
	// Noticed lists the scripts of the earlier work that no test noticed, and that the host saw one notice now.
	Noticed []fence.Script `json:"noticed,omitempty"`

	// The drafter's own words: shown, never trusted.
	Questions  []string `json:"questions,omitempty"`
	Summary    string   `json:"summary,omitempty"`
	Transcript []Entry  `json:"transcript,omitempty"`
}

// DraftFile is one file of a draft.
type DraftFile struct {
	Path  string `json:"path"`
	Patch string `json:"patch"`         // its hunks, with no header
	Cut   bool   `json:"cut,omitempty"` // the patch was too long to keep whole
}
