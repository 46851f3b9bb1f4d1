package demo

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"regexp"
	"strings"
)

var (
	folded = regexp.MustCompile(`(?sm)^<details><summary>(.*?)</summary>$.*?^</details>$`)
	link   = regexp.MustCompile(`\[([^\]\n]*)\]\(http[^)\s]*\)`)
	toPage = regexp.MustCompile(` · \[[^\]\n]*\]\(http[^)\s]*/jobs/[^)\s]*\)`)
	marker = regexp.MustCompile(`(?m)^<!--.*-->$`)
)

// String shows the pull request's conversation and check, folded as GitHub first shows them.
func (r Result) String() string {
	var text strings.Builder
	post := func(heading, body string) {
		body = toPage.ReplaceAllString(folded.ReplaceAllString(body, "▸ $1"), "")
		body = marker.ReplaceAllString(link.ReplaceAllString(body, "$1"), "")
		fmt.Fprintf(&text, "┌─ %s\n", heading)
		for line := range strings.SplitSeq(strings.TrimSpace(body), "\n") {
			fmt.Fprintln(&text, strings.TrimSpace("│ "+line))
		}
		text.WriteString("└─\n\n")
	}
	state := "ready for review"
	if r.Pull.Draft {
		state = "draft"
	}
	fmt.Fprintf(&text, "Pull request #%d (%s): %s\n\n", r.Pull.Number, state, r.Pull.Title)
	reviews := r.Reviews
	reviewsBefore := func(id int64) { // the stand-in numbers everything in one row
		for ; len(reviews) > 0 && reviews[0].ID < id; reviews = reviews[1:] {
			post(reviews[0].Author+" reviewed", reviews[0].Body)
		}
	}
	for _, comment := range r.Pull.Comments {
		reviewsBefore(comment.ID)
		post(comment.Author+" commented", comment.Body)
	}
	reviewsBefore(math.MaxInt64)
	if rounds := r.Record.Rounds; len(rounds) > 0 && rounds[len(rounds)-1].Account.Summary != "" {
		fmt.Fprintf(&text, "The writer says: %.300q\n", rounds[len(rounds)-1].Account.Summary)
	}
	fmt.Fprintf(&text, "Check %s: %s · %s\n", r.Check.Name, r.Check.Conclusion, r.Check.Title)
	if m := r.Manifest; m != nil {
		fmt.Fprintf(&text, "Manifest: valid · %d pieces, signed with the server's key %.8s…, and the pull request holds just that delivery\n", len(m.Pieces), m.Agent)
	}
	return text.String()
}

// progressLog turns the server's log into progress lines: the jobs' own, and whatever goes wrong.
type progressLog func(string)

func (progressLog) Enabled(context.Context, slog.Level) bool { return true }
func (p progressLog) WithAttrs([]slog.Attr) slog.Handler     { return p }
func (p progressLog) WithGroup(string) slog.Handler          { return p }

func (p progressLog) Handle(_ context.Context, entry slog.Record) error {
	entry.Attrs(func(attr slog.Attr) bool {
		switch {
		case entry.Message == "progress" && attr.Key == "line":
			p(attr.Value.String())
		case entry.Level >= slog.LevelWarn && attr.Key == "error":
			p(entry.Message + ": " + attr.Value.String())
		}
		return true
	})
	return nil
}
