package templates

import (
	"fmt"
	"strconv"
	"strings"
)

// diffFile is one file of a patch. All of its text has been made visible.
type diffFile struct {
	Path           string
	Notes          []string // what happened to it beside its lines, such as a new mode
	Added, Removed int
	Rows           []diffRow

	old, new int // the next line's numbers
}

type diffRow struct {
	Kind     string // add, del, same or hunk
	Old, New int    // zero on the side that lacks the line
	Text     string
}

// parseDiff reads git's patch, which may have been cut anywhere. A file's own
// lines each start with a sign, so none can pass for a header.
func parseDiff(patch string) (files []diffFile) {
	for row := range strings.Lines(patch) {
		if names, ok := strings.CutPrefix(row, "diff --git "); ok {
			files = append(files, diffFile{Path: headerPath(strings.TrimSuffix(names, "\n"))})
			continue
		}
		if len(files) == 0 {
			files = append(files, diffFile{})
		}
		if file := &files[len(files)-1]; len(file.Rows) > 0 || strings.HasPrefix(row, "@@") {
			file.addRow(row)
		} else {
			file.addHeader(strings.TrimSuffix(row, "\n"))
		}
	}
	return files
}

// headerPath takes the second of a header's two names, which are the same unless a rename's lines follow.
func headerPath(names string) string {
	return strings.TrimPrefix(unquoted(strings.TrimPrefix(names[len(names)/2:], " ")), "b/")
}

func unquoted(path string) string {
	if plain, err := strconv.Unquote(path); err == nil && path[0] == '"' {
		path = plain
	}
	return line(path)
}

var modeNotes = map[string]string{
	"new file mode 100644": "added", "new file mode 100755": "added, executable", "new file mode 120000": "added, a link",
	"new mode 100755": "made executable", "new mode 100644": "no longer executable",
}

func (f *diffFile) addHeader(row string) {
	word, _, _ := strings.Cut(row, " ")
	if to, ok := strings.CutPrefix(row, "rename to "); ok {
		f.Path = unquoted(to)
	} else if from, ok := strings.CutPrefix(row, "rename from "); ok {
		f.Notes = append(f.Notes, "was "+unquoted(from))
	} else if note, ok := modeNotes[row]; ok {
		f.Notes = append(f.Notes, note)
	} else if word == "deleted" {
		f.Notes = append(f.Notes, "removed")
	} else if !strings.Contains(" index --- +++ old similarity ", " "+word+" ") && row != "" {
		f.Notes = append(f.Notes, line(row))
	}
}

func (f *diffFile) addRow(row string) {
	shown := diffRow{Text: visible(strings.TrimSuffix(strings.TrimSuffix(row[1:], "\n"), "\r"), "\t")}
	switch row[0] {
	case '+':
		shown.Kind, shown.New = "add", f.new
		f.new, f.Added = f.new+1, f.Added+1
	case '-':
		shown.Kind, shown.Old = "del", f.old
		f.old, f.Removed = f.old+1, f.Removed+1
	case ' ':
		shown.Kind, shown.Old, shown.New = "same", f.old, f.new
		f.old, f.new = f.old+1, f.new+1
	default:
		shown.Kind, shown.Text = "hunk", sentence(row)
		if ranges := strings.Fields(row); len(ranges) > 2 && ranges[0] == "@@" {
			_, _ = fmt.Sscanf(ranges[1], "-%d", &f.old)
			_, _ = fmt.Sscanf(ranges[2], "+%d", &f.new)
		}
	}
	f.Rows = append(f.Rows, shown)
}
