// Package prompts holds what the harnesses say to a writer, apart from the
// runner's brief and feedback.
package prompts

import (
	_ "embed"
	"strings"
	"text/template"
)

var (
	// System opens each of the built-in harness's conversations. It is the same
	// for every job, so that providers can cache it.
	//go:embed system.md
	System string

	// Compact asks for the notes that replace a full conversation.
	//go:embed compact.md
	Compact string

	// Breaches follows a command that left a fenced file changed. The list comes after it.
	//go:embed breaches.md
	Breaches string

	// ReplyFile tells a command harness how to end its turn.
	//go:embed reply-file.md
	ReplyFile string

	//go:embed resume.md
	resumeText string
	resume     = template.Must(template.New("resume").Parse(resumeText))
)

// Nudges for a writer that is getting nowhere.
const (
	NoCall = "You called no tool, so nothing happened, and nobody is here to answer questions. " +
		"Go on with a tool call, call commit_ready if the work is finished, or call report_conflict if a test cannot pass honestly."
	TooLong = "Your reply hit the output limit and was thrown away; none of its calls ran. " +
		"Take a smaller step: think less at once, and write a long file in several edits."
	Repeated = "You have made this call before and tried nothing new since. " +
		"Change your approach, or end your turn with commit_ready or report_conflict."
	WrapUp = "Your turn is nearly over. Finish the change in hand and call commit_ready; say in the summary what is left."
)

// Handover is what a writer is told after a compaction.
type Handover struct {
	Notes    string   // its own; empty when it wrote none
	Calls    []string // its latest, oldest first
	Changes  string   // from git status
	Feedback string   // the host's, on the last round
}

// Resume words a handover.
func Resume(h Handover) (string, error) {
	var text strings.Builder
	err := resume.Execute(&text, h)
	return text.String(), err
}
