package templates

import (
	"strings"

	"github.com/fencepost/fencepost/internal/record"
)

// DraftText words a job's draft for GitHub, or returns "" if it has none. It leaves
// room for the front to say how to assent.
func DraftText(rec record.Record) string {
	f := github(rec.Job)
	f.limit -= 4000
	return f.draft(rec)
}

// PlainDraftText is DraftText for a terminal.
func PlainDraftText(rec record.Record) string { return terminal(rec.Job).draft(rec) }

func (f form) draft(rec record.Record) string {
	if rec.Ending == nil || rec.Ending.Draft == nil {
		return ""
	}
	return f.render("draft", jobView(rec, Links{}).Draft())
}

// draft is a record's, as the templates see it.
type draft struct{ *record.Draft }

// Draft returns the job's draft, or nil.
func (v view) Draft() *draft {
	if v.Record.Ending == nil || v.Record.Ending.Draft == nil {
		return nil
	}
	return &draft{v.Record.Ending.Draft}
}

// Failures puts the most telling first.
func (d draft) Failures() failures { return tellingFirst(d.Failing) }

// Whole returns the text of a file that the draft adds.
func (draft) Whole(file record.DraftFile) string {
	var text strings.Builder
	for row := range strings.Lines(file.Patch) {
		if added, ok := strings.CutPrefix(row, "+"); ok {
			text.WriteString(added)
		}
	}
	return text.String()
}

// Drafting reports whether the job drafts tests.
func (v view) Drafting() bool { return v.Record.Start != nil && v.Record.Start.Drafting }
