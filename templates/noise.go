package templates

import (
	"regexp"
	"strings"
)

var (
	// noise is a test runner's bookkeeping, which the verdict already gives.
	noise = regexp.MustCompile(`^\s*(?:=== (?:RUN|PAUSE|CONT|NAME) |--- PASS: |(?:PASS|FAIL|exit status 1)\s*$|FAIL\t)`)
	// caption is a line that names what failed and says nothing of why.
	caption = regexp.MustCompile(`^\s*(?:$|--- (?:FAIL|SKIP): |# \S+(?: \[\S+\])?\s*$)`)
)

// signal returns a test's output without the noise.
func signal(output string) string {
	var kept strings.Builder
	for row := range strings.Lines(output) {
		if !noise.MatchString(row) {
			kept.WriteString(row)
		}
	}
	return strings.TrimRight(kept.String(), " \t\r\n")
}

// reason returns the first line of a test's output that says why it failed, or "".
func reason(output string) string {
	for row := range strings.Lines(signal(output)) {
		if !caption.MatchString(row) {
			return strings.TrimSpace(row)
		}
	}
	return ""
}
