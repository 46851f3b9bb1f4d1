package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/app/shown"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// maxAmendmentBytes bounds all of a job's amendments together, as every prompt holds them.
const maxAmendmentBytes = 256 << 10

// revise resumes the writer with an amendment and the inline comments that it has not had. For a draft, it is an answer.
func (e *event) revise(ctx context.Context, latest *job, o order) (string, error) {
	switch {
	case latest == nil:
		return "", errNoJob
	case slices.Contains(latest.Remarks, o.remark):
		return "", nil // another event of the same review has come first
	case latest.stillDrafting():
		return e.draft(ctx, latest, o)
	}
	if err := latest.stillStands(ctx); err != nil {
		return "", err
	}
	if o.remark != 0 {
		o.text = "" // it comes with its place, among the other remarks
	}
	next := latest.successor()
	before := len(next.Amendments)
	kind := record.RevisionAmendment
	if e.Review.AsksForChanges() {
		kind = record.ReviewAmendment
	}
	if err := next.amend(record.Amendment{By: e.Sender.Login, Kind: kind, Text: o.text, At: e.at()}); err != nil {
		return "", err
	}
	if err := e.addRemarks(ctx, next, latest.pull()); err != nil {
		return "", err
	}
	if len(next.Amendments) == before {
		if e.Review.AsksForChanges() && len(latest.Remarks) > 0 && !e.at().After(latest.AskedAt) {
			return "", nil // a command on one of its lines has come first
		}
		return "", fault.New("Nothing says what to revise.").Then("Write it after `/fencepost revise`, or in comments on the lines of the diff.")
	}
	next.Ask = true
	return "", e.supersede(ctx, latest, next, "A revision was asked for.")
}

// amend adds an amendment, unless it says nothing.
func (t *terms) amend(amendment record.Amendment) error {
	size := len(amendment.Text)
	if size == 0 {
		return nil
	}
	for _, earlier := range t.Amendments {
		size += len(earlier.Text)
	}
	if size > maxAmendmentBytes {
		return fault.New("The amendments to this issue would come to more than %d kB.", maxAmendmentBytes>>10).
			Then("Put what still matters in the issue itself. %s", relabel)
	}
	t.Amendments = append(t.Amendments, amendment)
	return nil
}

// addRemarks amends the terms with the new inline comments of those who have write access.
func (e *event) addRemarks(ctx context.Context, t *terms, pull int) error {
	if pull == 0 {
		return nil
	}
	remarks, err := e.repo.Remarks(ctx, pull)
	if err != nil {
		return err
	}
	writers := map[string]bool{e.Sender.Login: true}
	for _, remark := range remarks {
		if slices.Contains(t.Remarks, remark.ID) {
			continue
		}
		if _, known := writers[remark.Author]; !known {
			if writers[remark.Author], err = e.repo.CanWrite(ctx, remark.Author); err != nil {
				return err
			}
		}
		said, _ := shown.Parse(remark.Body)
		if !writers[remark.Author] || said.Markdown == "" {
			continue
		}
		place := strings.TrimSuffix(fmt.Sprintf("%s:%d", shown.Title(remark.Path), remark.Line), ":0")
		if remark.From != 0 {
			place = fmt.Sprintf("%s:%d-%d", shown.Title(remark.Path), remark.From, remark.Line)
		}
		if err := t.amend(record.Amendment{By: remark.Author, Kind: record.ReviewAmendment, Text: "On " + place + ":\n" + said.Markdown, At: e.at()}); err != nil {
			return err
		}
		t.Remarks = append(t.Remarks, remark.ID)
	}
	return nil
}
