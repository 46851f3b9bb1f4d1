package prompts

import (
	"crypto/rand"
	_ "embed"
	"fmt"
)

// Judge opens the conversation about one judgment clause.
//
//go:embed judge.md
var Judge string

// AnswerNow follows a judge's reply that held no answer.
const AnswerNow = "Call `answer` once, with `reason` and with `holds` as true or false."

// Question puts a clause to a judge. The tags are fresh, so that the evidence cannot close them.
func Question(clause, statement, diff string) string {
	return fmt.Sprintf("<statement-%[1]s>\n%[2]s\n</statement-%[1]s>\n\n<diff-%[1]s>\n%[3]s\n</diff-%[1]s>\n\nThe clause to judge: %[4]s",
		rand.Text()[:8], statement, diff, clause)
}
