package terminal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner"
	"github.com/fencepost/fencepost/templates"
)

// beginFrom is begin for `--from`. Where that names a draft, `--assent` is to it, and never to a newer one.
func (f *Front) beginFrom(ctx context.Context) (_ Result, assented bool, err error) {
	earlier, err := f.load(ctx, f.From)
	if err != nil {
		return Result{}, false, err
	}
	if err := f.stepOffDelivery(ctx, earlier); err != nil {
		return Result{}, false, err
	}
	sameSuite, err := f.keepsSuiteOf(ctx, earlier)
	if err != nil {
		return Result{}, false, err
	}
	next := order{draft: f.Draft, text: strings.TrimSpace(f.Revise)}
	if draftOf(earlier) != "" && sameSuite && next.text == "" {
		if earlier.Start.Statement == f.Statement.Statement {
			return Result{Record: earlier, Papers: jobRef(earlier.Job, "record"), Text: "\n" + templates.EndingText(earlier)}, f.Assent, nil
		}
		if f.Assent {
			return Result{}, false, fault.New("The statement was edited after its tests were drafted.").Then("Leave `--assent` out, to get a draft that fits it.")
		}
	}
	result, err := f.follow(ctx, earlier, next)
	return result, f.Draft && f.Assent && !earlier.Start.Drafting, err
}

// load returns the record of a job that began, and whose commits are in this repository.
func (f *Front) load(ctx context.Context, id string) (record.Record, error) {
	rec, err := f.Records.Record(ctx, id)
	if err != nil {
		return rec, err
	}
	if rec.Start == nil {
		return rec, fault.New("The job `%s` was refused before any work, so there is nothing to go on from.", id).Then("Leave `--from` out, or give it the job before that one.")
	}
	for _, commit := range []string{rec.Start.Base, rec.Start.Suite, workOf(rec), draftOf(rec)} {
		if commit == "" {
			continue
		}
		if _, err := f.Repository.Terms.Repo.Resolve(ctx, commit+"^{commit}"); errors.Is(err, git.ErrNotFound) {
			return rec, fault.New("The job `%s` has the commit %.7s, which is not in this repository.", id, commit).
				Then("Give `--repo` the one that it ran on, or fetch `%s` from there.", jobRef(id, "*"))
		} else if err != nil {
			return rec, err
		}
	}
	return rec, nil
}

// workOf returns the commit that a job delivered, or else that of its last round, or "".
func workOf(rec record.Record) string {
	if len(rec.Rounds) == 0 {
		return ""
	}
	return cmp.Or(rec.Delivered(), &rec.Rounds[len(rec.Rounds)-1]).Commit
}

// stepOffDelivery keeps the earlier job's base when the user has checked its work out, as one does to read it.
func (f *Front) stepOffDelivery(ctx context.Context, earlier record.Record) error {
	writers, err := f.writersUpTo(ctx, earlier)
	if err != nil {
		return err
	}
	terms := &f.Repository.Terms
	for _, rec := range writers {
		if terms.Base == workOf(rec) {
			f.Console.Progress("HEAD is the work of job " + rec.Job + ", so its base is kept")
			terms.Base = rec.Start.Base
		}
		if tip, err := f.Repository.Resolve(ctx, "refs/heads/"+branchOf(rec.Job)); err == nil && tip != workOf(rec) {
			f.Console.Progress("What was committed on " + branchOf(rec.Job) + " since is no part of the work that this job goes on from")
		}
	}
	return nil
}

// writersUpTo returns a job and all that it follows, newest first, less those that drafted.
func (f *Front) writersUpTo(ctx context.Context, rec record.Record) (writers []record.Record, err error) {
	for rec.Start != nil {
		if !rec.Start.Drafting {
			writers = append(writers, rec)
		}
		if rec.Start.Revises == "" {
			break
		}
		if rec, err = f.Records.Record(ctx, rec.Start.Revises); err != nil {
			return nil, err
		}
	}
	return writers, nil
}

// keepsSuiteOf reports whether `--suite` is left out, or is the one that the earlier job was given before any draft.
func (f *Front) keepsSuiteOf(ctx context.Context, rec record.Record) (_ bool, err error) {
	given := f.Repository.Terms.Suite
	for given != "" && given != rec.Start.Suite {
		if rec.Start.DraftedIn == "" {
			return false, nil
		}
		if rec, err = f.Records.Record(ctx, rec.Start.DraftedIn); err != nil {
			return false, err
		}
	}
	return true, nil
}

// follow runs the job that comes after an earlier one, on the statement as it now stands and with fresh bounds.
func (f *Front) follow(ctx context.Context, earlier record.Record, next order) (Result, error) {
	statement, err := f.Statement.Restate(ctx)
	if err != nil {
		return Result{}, err
	}
	job := f.newJob(statement)
	if err := f.settleSuite(ctx, &job, earlier, next); err != nil {
		return Result{}, err
	}
	job.Amendments = slices.DeleteFunc(slices.Clone(earlier.Start.Amendments), func(a record.Amendment) bool { return a.Kind == record.CIAmendment })
	if next.text != "" {
		amendment := record.Amendment{Kind: record.RevisionAmendment, Text: next.text, At: time.Now().UTC()}
		if job.Drafting == runner.DraftNow {
			amendment.Kind = record.AnswerAmendment
		}
		job.Amendments = append(job.Amendments, amendment)
	}
	writers, err := f.writersUpTo(ctx, earlier)
	if err != nil {
		return Result{}, err
	}
	if len(writers) > 0 {
		job.Revises, job.From = writers[0].Job, &runner.From{Earlier: writers[0], Ask: hasNews(job, writers)}
		if i := slices.IndexFunc(writers, func(rec record.Record) bool { return workOf(rec) != "" }); i >= 0 {
			job.From.Commit, job.From.Base = workOf(writers[i]), writers[i].Start.Base
		}
	}
	return f.run(ctx, job)
}

// settleSuite says what judges the job, and whether it drafts.
func (f *Front) settleSuite(ctx context.Context, job *runner.Job, earlier record.Record, next order) error {
	if next.draft {
		job.Drafting = runner.DraftNow
	}
	if same, err := f.keepsSuiteOf(ctx, earlier); !same {
		return err
	}
	job.Suite, job.SuiteManifests, job.DraftedIn = earlier.Start.Suite, true, earlier.Start.DraftedIn
	switch {
	case !earlier.Start.Drafting:
	case next.assent && job.Statement == earlier.Start.Statement:
		job.Suite, job.DraftedIn = draftOf(earlier), earlier.Job
	default:
		if next.assent {
			f.Console.Progress("The statement was edited after its tests were drafted, so they are drafted again")
		}
		job.Drafting, job.PriorDraft = runner.DraftNow, draftOf(earlier)
	}
	return nil
}

// hasNews reports whether more is wanted than the last delivery, or else the first job, was asked for.
// The suite may not show that, so the writer must go first, however often a job that was told of it has failed.
func hasNews(job runner.Job, writers []record.Record) bool {
	met := writers[len(writers)-1].Start
	if i := slices.IndexFunc(writers, func(rec record.Record) bool { return rec.Delivered() != nil }); i >= 0 {
		met = writers[i].Start
	}
	since := job.Amendments[min(len(met.Amendments), len(job.Amendments)):]
	return job.Statement != met.Statement || slices.ContainsFunc(since, func(a record.Amendment) bool { return a.Kind != record.AnswerAmendment })
}
