package templates

import (
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/manifest"
	"github.com/fencepost/fencepost/internal/record"
)

// jobless is the form for a result that no record holds.
var jobless = form{plain: true, rest: "`--json` shows the rest."}

// VerdictText words a verdict that belongs to no job.
func VerdictText(verdict fence.Verdict) string {
	return jobless.render("verdict text", verdictView(verdict))
}

// VerificationText words the result of `fencepost manifest verify`.
func VerificationText(result any) string { return jobless.render("verification text", result) }

// RoundText words round n, or returns "" if the record has no such round.
func RoundText(rec record.Record, n int) string {
	v, ok := roundView(rec, n, Links{})
	if !ok {
		return ""
	}
	return terminal(rec.Job).render("round text", v)
}

// EndingText words how a job ended and what to do next, for a reader who has seen its rounds.
func EndingText(rec record.Record) string {
	return terminal(rec.Job).render("ending text", jobView(rec, Links{}))
}

// Handover is where a local job's delivery went.
type Handover struct {
	Branch, Commit string
	Withheld       bool   // the writ asked for assent to make the branch, and had none
	Papers         string // a ref
	Manifest       *manifest.Manifest
}

// HandoverText words it, or returns "" for the zero value.
func HandoverText(handover Handover) string { return terminal("").render("handover text", handover) }

// Choice is a word that a person can answer with.
type Choice struct{ Word, Does string }

// MenuText offers the ways to go on from a job's ending, and to quit.
func MenuText(rec record.Record, choices []Choice) string {
	return terminal(rec.Job).render("menu text", map[string]any{"View": jobView(rec, Links{}), "Choices": choices})
}

// RecordText words a whole record. The other forms point here, so it shortens nothing.
func RecordText(rec record.Record) string {
	return form{plain: true, whole: true}.render("record text", jobView(rec, Links{}))
}

// BaselineText words what a verdict's reader should know of the base, which may be nothing.
func BaselineText(baseline fence.Baseline) string {
	return terminal("").render("baseline text", baseline)
}

// FaultText words a fault.
func FaultText(problem *fault.Fault) string {
	return terminal("").render("fault text", problem)
}

// Headline says in a line how a job stands.
func Headline(rec record.Record) string {
	return terminal("").execute("headline", jobView(rec, Links{}))
}

// ConformanceText lays out the report of `fencepost conformance`.
func ConformanceText(report any) string { return terminal("").render("conformance text", report) }
