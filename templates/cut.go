package templates

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
)

const (
	fenceInfo = "text"
	foldStart = "<details>"
	foldEnd   = "</details>"
)

var (
	fenceStart = regexp.MustCompile("^`{3,}" + fenceInfo + "\n$")
	labelRow   = regexp.MustCompile(`^[^- ].*:\n$`)
)

// nesting is what is open at some line of a document.
type nesting struct {
	fence string
	folds int
}

func (n nesting) after(row string) nesting {
	switch {
	case n.fence != "":
		if row == n.fence+"\n" {
			n.fence = ""
		}
	case fenceStart.MatchString(row):
		n.fence = strings.TrimSuffix(row, fenceInfo+"\n")
	case strings.HasPrefix(row, foldStart):
		n.folds++
	case strings.HasPrefix(row, foldEnd):
		n.folds--
	}
	return n
}

func (n nesting) closing() string {
	return n.fence + "\n" + strings.Repeat("\n"+foldEnd+"\n", max(0, n.folds))
}

// fit drops the spare blank lines that templates leave, and is the one place
// where a document is cut to its form's limit. It cuts between lines, so never
// inside a character or a code span, and closes whatever is open.
func (f form) fit(document string) string {
	const roomToClose = 200
	document = strings.TrimRight(document, " \n") + "\n"
	var out strings.Builder
	var open nesting
	needsGap, read := false, 0
	for row := range strings.Lines(document) {
		if f.limit > 0 && out.Len()+len(row) > f.limit-roomToClose-len(f.rest) {
			left := count(strings.Count(document[read:], "\n"), "more line")
			return out.String() + open.closing() + "\n" + strings.TrimSpace("Cut here for length: "+left+" would follow. "+f.rest) + "\n"
		}
		read += len(row)
		if row != "\n" || needsGap || open.fence != "" {
			out.WriteString(row)
		}
		// A terminal has no need of the gap that Markdown wants below a label.
		needsGap = row != "\n" && (!f.plain || !labelRow.MatchString(row))
		open = open.after(row)
	}
	return out.String()
}

// first returns the start of a slice.
func (f form) first(n int, list any) any {
	if items := reflect.ValueOf(list); !f.whole && items.Len() > n {
		return items.Slice(0, n).Interface()
	}
	return list
}

// more returns a last item for a list, which owns up to what first left out.
func (f form) more(n int, list any) string {
	left := reflect.ValueOf(list).Len() - n
	if f.whole || left <= 0 {
		return ""
	}
	return strings.TrimSpace(fmt.Sprintf("- and %s more. %s", number(left), f.rest))
}

// shorten takes the middle out of a long line, since a path ends with its most telling part.
func (f form) shorten(limit int, text string) string {
	if f.whole || len(text) <= limit {
		return text
	}
	return head(text, limit*2/3) + "…" + tail(text, limit/3)
}

// excerpt takes the middle out of long output, whose cause is mostly at its start or its end.
func (f form) excerpt(limit int, text string) string {
	if f.whole || limit == 0 || len(text) <= limit {
		return text
	}
	start, end := head(text, limit*2/3), tail(text, limit/3)
	if i := strings.LastIndexByte(start, '\n'); i > len(start)/2 {
		start = start[:i]
	}
	if i := strings.IndexByte(end, '\n'); i < len(end)/2 {
		end = end[i+1:]
	}
	return fmt.Sprintf("%s\n… %s left out …\n%s", start, count(len(text)-len(start)-len(end), "byte"), end)
}

func head(text string, n int) string { return strings.ToValidUTF8(text[:n], "") }

func tail(text string, n int) string { return strings.ToValidUTF8(text[len(text)-n:], "") }
