// Package prompts holds what the harnesses say to a model, apart from the
// runner's brief and feedback.
package prompts

import (
	_ "embed"
	"fmt"
	"strings"
	"text/template"
)

var (
	//go:embed writer.md
	writer string
	//go:embed reviewer.md
	reviewer string
	//go:embed drafter.md
	drafter string

	// InProgram follows the system prompt in a program that has tools of its own.
	//go:embed in-program.md
	InProgram string

	// Compact asks for the notes that replace a full conversation.
	//go:embed compact.md
	Compact string

	// Breaches follows a command that left a fenced file changed. The list comes after it.
	//go:embed breaches.md
	Breaches string

	//go:embed reply.md
	replyText string
	reply     = template.Must(template.New("reply").Parse(replyText))

	//go:embed resume.md
	resumeText string
	resume     = template.Must(template.New("resume").Parse(resumeText))
)

// System opens a role's conversations. It is the same for every job, so that providers can cache it.
func System(role string) string {
	return map[string]string{"writer": writer, "reviewer": reviewer, "drafter": drafter}[role]
}

// Nudges for a model that is getting nowhere.
const (
	NoCall = "You called no tool, so nothing happened, and nobody is here to answer questions. " +
		"Go on with a tool call, or if you have finished, call the tool that ends your turn."
	TooLong = "Your reply hit the output limit and was thrown away; none of its calls ran. " +
		"Take a smaller step: think less at once, and write a long file in several edits."
	Garbled = "Your reply held a tool call that could not be parsed, so none of its calls ran. " +
		"Make one call, with one valid JSON object as its arguments."
	Repeated = "You have made this call before and tried nothing new since. " +
		"Change your approach, or end your turn."
	WrapUp   = "Your turn is nearly over. Finish what is in hand and call the tool that ends it; say in the summary what is left."
	GoOn     = "Go on with your work."
	NoReview = "You have not given your review. Call submit_review now."
	Untested = "Refused: the checkout has changed since the suite last ran. Call run_suite, read its result, and then call commit_ready again."
)

// Fenced refuses a write to a file, which is of a kind such as "a test".
func Fenced(role, file, kind string) string {
	refusal := fmt.Sprintf("Refused: %s is %s, and you may not write it.", file, kind)
	if role == "writer" {
		refusal += " Change the source instead. If the statement cannot be met without changing it, report a conflict."
	}
	return refusal
}

// ImagesLeftOut tells a model that it is not shown n of the statement's images. It is empty for none.
func ImagesLeftOut(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("%d of the statement's images could not be shown to you. If your work depends on them, say so in your summary.", n)
}

// ReplyFile tells a command in that role how to end its turn.
func ReplyFile(role string) (string, error) { return execute(reply, role) }

// Handover is what a writer is told after a compaction.
type Handover struct {
	Notes    string   // its own; empty when it wrote none
	Calls    []string // its latest, oldest first
	Changes  string   // from git status
	Feedback string   // the host's, on the last round
}

// Resume words a handover.
func Resume(h Handover) (string, error) { return execute(resume, h) }

func execute(t *template.Template, data any) (string, error) {
	var text strings.Builder
	err := t.Execute(&text, data)
	return text.String(), err
}

// ImageFiles tells a command where the statement's images are. It is empty for none.
func ImageFiles(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return "The statement's images, in order, are in these files:\n" + strings.Join(paths, "\n")
}

// Join makes one text of the parts that are not blank.
func Join(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, "\n\n")
}
