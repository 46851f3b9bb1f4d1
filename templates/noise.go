package templates

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	// noise is a test runner's bookkeeping, which the verdict already gives.
	noise = regexp.MustCompile(`^\s*(?:=== (?:RUN|PAUSE|CONT|NAME) |--- PASS: |(?:PASS|FAIL|exit status 1)\s*$|FAIL\t)`)
	// ownFrame is a frame of Go's runtime or test runner. The other stacks drop theirs as they report.
	ownFrame = regexp.MustCompile(`(?m)^(?:created by )?(?:testing\.|runtime\.|panic\().*\n\t\S*(?:runtime|testing)/\S+:\d+.*\n?`)
	// caption is a line that names what failed and says nothing of why.
	caption = regexp.MustCompile(`^\s*(?:$|--- (?:FAIL|SKIP): |# \S+(?: \[\S+\])?\s*$)`)
	// place opens a traceback of pytest's or Node's, whose cause comes further down.
	place = regexp.MustCompile(`^(?:\S+:\d+(?:: in \S+)?$|ImportError while importing )`)
	cause = regexp.MustCompile(`(?m)^(?:E {3}\S|\w*Error\b[^:/\n]*: ).*`)
)

// signal returns a test's output without the noise.
func signal(output string) string {
	var kept strings.Builder
	for row := range strings.Lines(ownFrame.ReplaceAllString(output, "")) {
		if !noise.MatchString(row) {
			kept.WriteString(row)
		}
	}
	return strings.TrimRight(kept.String(), " \t\r\n")
}

// reason returns the first line of a test's output that says why it failed, or "".
func reason(output string) string {
	for row := range strings.Lines(signal(output)) {
		if caption.MatchString(row) {
			continue
		}
		if row = strings.TrimSpace(row); place.MatchString(row) {
			return cmp.Or(strings.TrimSpace(strings.TrimPrefix(cause.FindString(output), "E ")), row)
		}
		return row
	}
	return ""
}
