package templates

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// Links says where things are on GitHub.
type Links struct {
	Repository string // the address of its page; a commit's is Repository/commit/SHA
	Page       string // the address of the job's page; may be empty
}

// CheckText is what a check run shows.
type CheckText struct {
	Title   string // plain text
	Summary string // Markdown
}

// Round returns the comment for round n, or "" if the record has no such round.
// It is the same whatever the record gains afterwards.
func Round(rec record.Record, n int, links Links) string {
	v, ok := roundView(rec, n, links)
	if !ok {
		return ""
	}
	return github(rec.Job).render("round", v)
}

// Ending returns a job's closing comment, or "" if the last round's or the draft's says it all or the job still runs.
func Ending(rec record.Record, links Links) string {
	v := jobView(rec, links)
	if rec.Ending == nil || v.Outcome == record.Drafted || v.SettledByRound() && v.EndsJob() {
		return ""
	}
	return github(rec.Job).render("ending", v)
}

// Refusal returns the comment on an issue for which no job starts.
func Refusal(why *fault.Fault) string {
	return github("").render("refusal", view{Fault: why})
}

// PullTitle returns the title of a job's pull request.
func PullTitle(rec record.Record) string {
	var title string
	if rec.Start != nil {
		title = inertTitle(rec.Start.Statement.Title)
	}
	return cmp.Or(title, inertTitle("Fencepost job "+rec.Job))
}

// PullBody returns the body of a job's pull request, running or ended.
func PullBody(rec record.Record, issue int, links Links) string {
	f := github(rec.Job)
	return f.fit(fmt.Sprintf("Closes #%d\n\n%s", issue, closingNothing(f.execute("pull", jobView(rec, links)))))
}

// Check returns the text of a job's check, running or ended.
func Check(rec record.Record, links Links) CheckText {
	v := jobView(rec, links)
	return CheckText{
		Title:   strings.TrimSpace(form{plain: true}.render("check title", v)),
		Summary: github(rec.Job).render("check", v),
	}
}

// Account returns account.md: all that the writer said, round by round.
func Account(rec record.Record) string {
	return form{whole: true}.render("account file", jobView(rec, Links{}))
}
