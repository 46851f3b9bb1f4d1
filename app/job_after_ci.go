package app

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates"
	"github.com/fencepost/fencepost/webhook"
)

const (
	maxCIFailures = 5
	maxCIBytes    = 6000 // of each part of a failure
	// leastCost is what must be left of the cost bound, in dollars, for another job to be worth starting.
	leastCost = 0.01
)

// ciFailed resumes the writer when the repository's own CI fails on its delivery.
func (e *event) ciFailed(ctx context.Context) error {
	commit := cmp.Or(e.Run.HeadSHA, e.SHA)
	marks, err := e.store.Marks(ctx, e.repo.ID, commit)
	i := slices.IndexFunc(marks, func(m store.Mark) bool { return m.Role == writerRole })
	if i < 0 || e.Run.Name == gh.CheckName {
		return err
	}
	j, err := e.job(ctx, marks[i].Job)
	if err != nil {
		return err
	}
	e.Issue.Number = j.thread()
	return e.withLatest(ctx, j.Issue, func(latest *job) error { return e.answerCI(ctx, latest, commit) })
}

// heedCI queues a look at the CI of a delivery that was on its branch during its review, when a failure could not be acted on.
func (j *job) heedCI(ctx context.Context) error {
	if j.record.Start == nil || j.record.Start.Reviewer == "" || !j.delivers(j.OnBranch) {
		return nil
	}
	const key = "heed-ci"
	if j.done(key) {
		return nil
	}
	j.Steps[key] = true
	delivery := j.ownEvent(webhook.Status, j.ID+"-ci")
	delivery.Event.SHA = j.OnBranch
	return j.save(ctx, store.Task{Queue: eventsQueue, Payload: delivery})
}

// noteSharedHead remembers that someone without write access has a pull request of their own on a writer's commit.
// Its CI reports on that commit too: they can make it fail, and a check of a title or a body repeats their words.
func (e *event) noteSharedHead(ctx context.Context) error {
	commit := e.Pull.Head.SHA
	marks, err := e.store.Marks(ctx, e.repo.ID, commit)
	i := slices.IndexFunc(marks, func(m store.Mark) bool { return m.Role == writerRole })
	if i < 0 || e.Pull.Author.Login == e.self.Login() {
		return err
	}
	return e.withJob(ctx, marks[i].Job, func(j *job) error {
		if j.pull() == e.Pull.Number || slices.Contains(j.Shared, commit) {
			return nil
		}
		if trusted, err := e.repo.CanWrite(ctx, e.Pull.Author.Login); trusted || err != nil {
			return err
		}
		j.Shared = append(j.Shared, commit)
		return j.save(ctx)
	})
}

// delivers reports whether commit is the job's delivery, on the branch of its pull request.
func (j *job) delivers(commit string) bool {
	return j.record.Ending != nil && j.record.Ending.Delivery != "" && j.Pull != 0 && commit != "" && commit == j.OnBranch &&
		j.Withdrawn == nil && j.Undelivered == nil && !j.waiting()
}

func (e *event) answerCI(ctx context.Context, j *job, commit string) error {
	if !j.delivers(commit) {
		return nil
	}
	failures, err := e.newFailures(ctx, j, commit)
	if len(failures) == 0 || err != nil {
		return err
	}
	pull, err := e.repo.Pull(ctx, j.Pull)
	if pull == nil || pull.State != "open" || pull.Head.SHA != commit {
		return err
	}
	if err := j.stillStands(ctx); err != nil {
		return ignoreFault(err)
	}
	names := make([]string, len(failures))
	for i, failure := range failures {
		names[i] = failure.Name
	}
	if slices.Contains(j.Shared, commit) {
		return e.replyOnce(ctx, commit, templates.CIShared())
	}
	next := j.successor()
	if next.Left = j.boundsLeft(); next.Left == nil {
		return e.replyOnce(ctx, commit, templates.CIFailed(names, false))
	}
	report, err := e.report(ctx, failures, len(j.Settings.Hidden) > 0)
	if err != nil {
		return err
	}
	next.Ask = true
	if err := next.amend(record.Amendment{Kind: record.CIAmendment, Text: report, At: e.at()}); err != nil {
		return err
	}
	if err := e.replyOnce(ctx, commit, templates.CIFailed(names, true)); err != nil {
		return err
	}
	return ignoreFault(e.supersede(ctx, j, next, "The repository's CI failed."))
}

// ignoreFault is for what no person asked for, and so needs no refusal.
func ignoreFault(err error) error {
	if _, worded := errors.AsType[*fault.Fault](err); worded {
		return nil
	}
	return err
}

// newFailures leaves out the checks that fail on the base too, which are not the writer's to mend.
func (e *event) newFailures(ctx context.Context, j *job, commit string) ([]gh.CIFailure, error) {
	failures, err := e.repo.CIFailures(ctx, commit)
	if len(failures) == 0 || err != nil {
		return nil, err
	}
	// A base that holds the failing suite is red for a reason that the work removes.
	if j.record.Start.SuiteCommit == "" {
		return failures, nil
	}
	old, err := e.repo.CIFailures(ctx, j.Base)
	return slices.DeleteFunc(failures, func(f gh.CIFailure) bool {
		return slices.ContainsFunc(old, func(o gh.CIFailure) bool { return o.Name == f.Name })
	}), err
}

// boundsLeft returns what an ended job did not use, or nil if any bound is spent.
func (j *job) boundsLeft() *writ.Bounds {
	left, spend := j.record.Start.Writ.Bounds, j.record.Ending.Spend
	left.Rounds, left.Cost, left.WallClock = left.Rounds-len(j.record.Rounds), left.Cost-spend.Cost, left.WallClock-spend.WallClock
	if left.Rounds < 1 || left.Cost < leastCost || left.WallClock <= 0 {
		return nil
	}
	return &left
}

// report words the failures for the writer. CI runs the hidden tests that a repository holds, so then only names are given.
func (e *event) report(ctx context.Context, failures []gh.CIFailure, namesOnly bool) (string, error) {
	var parts []string
	for _, failure := range failures[:min(len(failures), maxCIFailures)] {
		parts = append(parts, "The check "+quote(failure.Name)+" failed.")
		if namesOnly {
			continue
		}
		notes, err := e.repo.CIAnnotations(ctx, failure)
		if err != nil {
			return "", err
		}
		log, err := e.repo.CILog(ctx, failure)
		if err != nil {
			return "", err
		}
		for _, text := range []string{failure.Summary, notes, upToLastError(log)} {
			if text = strings.TrimSpace(text); text != "" {
				parts = append(parts, harness.Clip(text, maxCIBytes))
			}
		}
	}
	return strings.Join(parts, "\n\n"), nil
}

var logNoise = regexp.MustCompile(`(?m)^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-9;]*[A-Za-z]|\r`)

// upToLastError returns the end of an Actions log, without the clean-up that follows the step that failed.
func upToLastError(log string) string {
	if at := strings.LastIndex(log, "##[error]"); at >= 0 {
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at+len(line)]
	}
	log = logNoise.ReplaceAllString(log[max(0, len(log)-2*maxCIBytes):], "")
	return strings.ToValidUTF8(log[max(0, len(log)-maxCIBytes):], "")
}
