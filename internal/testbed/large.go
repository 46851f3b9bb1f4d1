package testbed

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// CommitPacked is Commit for a great many plain files. It writes them straight
// into a pack, as a clone would have them, and leaves the working tree alone.
func (r *Repo) CommitPacked(files Files) string {
	r.t.Helper()
	var stream bytes.Buffer
	stream.WriteString("commit refs/heads/main\ncommitter maintainer <maintainer@example.invalid> now\ndata 6\nchange\n")
	if parent := r.Git("for-each-ref", "--format=%(objectname)", "refs/heads/main"); parent != "" {
		fmt.Fprintf(&stream, "from %s\n", parent)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(files[name]), files[name])
	}
	r.gitWith(&stream, "fast-import", "--quiet", "--date-format=now")
	return r.Git("rev-parse", "main")
}

// Source returns about a kilobyte of code, as format spells each of its functions from a number and a value.
func Source(format string, seed int) string {
	var text strings.Builder
	for i := 0; text.Len() < 1000; i++ {
		fmt.Fprintf(&text, format, seed*100+i, (seed*7919+i*104729)%1000003)
	}
	return text.String()
}
