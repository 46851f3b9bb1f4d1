package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

const (
	// maxDrafts is how many times a drafter may hand in, if the writ allows as many rounds.
	maxDrafts = 3
	// The most that the record keeps of a draft's patches, in bytes.
	maxDraftPatch   = 40 << 10
	maxDraftPatches = 400 << 10
)

// draft has the drafter propose tests until the host finds them fit to show to a person.
func (j *run) draft(ctx context.Context) (record.Ending, error) {
	for {
		number := j.Drafts + 1
		in, err := j.turn(ctx, drafterWorkspace{workspace{j.workspace, j}}, number, fmt.Sprintf("Draft %d: the drafter is at work", number))
		if err != nil {
			return record.Ending{}, err
		}
		// Half a draft would read like a whole one, and ask less of the writer than the statement does.
		if in.CutShort != nil {
			return *in.CutShort, nil
		}
		proposal, err := j.workspace.Proposal(ctx)
		if err != nil {
			return record.Ending{}, err
		}
		trial, err := j.tryDraft(ctx, proposal)
		if err != nil {
			return record.Ending{}, err
		}
		j.Drafts, j.Transcript, j.Feedback = number, append(j.Transcript, in.Transcript...), templates.DraftFeedback(trial.DraftFindings)
		switch {
		case trial.Flaw == "":
			draft, err := j.describe(ctx, trial, in.Account)
			return record.Ending{Outcome: record.Drafted, Draft: draft}, err
		case number >= min(maxDrafts, j.Writ.Bounds.Rounds):
			why := fault.New("The host sent back each of the drafter's drafts.").
				Then("Say more exactly in the statement what should happen, with an example, or write a failing test yourself.").
				With(strings.Join(slices.Concat([]string{j.Feedback}, in.Account.Unsettled), "\n"))
			return record.Ending{Outcome: record.Ceiling, Bound: record.DraftsBound, Fault: why}, nil
		}
	}
}

// draftTrial is what the host found of a proposal.
type draftTrial struct {
	templates.DraftFindings
	proposal fence.Proposal
	commit   string
	noticed  []fence.Script
}

// tryDraft runs a proposal as the job after assent would. The drafter's own last run is not repeated.
func (j *run) tryDraft(ctx context.Context, proposal fence.Proposal) (trial draftTrial, err error) {
	switch {
	case len(proposal.Breaches) > 0:
		trial.Flaw, trial.Breaches = templates.NotOnlyTests, proposal.Breaches
	case len(proposal.Changes) == 0:
		trial.Flaw = templates.NothingDrafted
	case proposal.Tree == j.lastDraft.proposal.Tree:
		return j.lastDraft, nil
	default:
		trial.proposal = proposal
		err = j.runDraft(ctx, &trial)
		if problem, ok := errors.AsType[*fault.Fault](err); ok && ctx.Err() == nil {
			trial.Flaw, trial.Fault, err = templates.CannotRun, problem, nil
		}
		if err == nil {
			j.lastDraft = trial
		}
	}
	return trial, err
}

func (j *run) runDraft(ctx context.Context, trial *draftTrial) error {
	files, earlier := trial.proposal.Changes, j.earlier()
	drafted, commit, err := j.fence.OpenDraft(ctx, trial.proposal.Tree, earlier != nil)
	if err != nil {
		return err
	}
	defer drafted.Close()
	baseline, err := drafted.Survey(ctx)
	if err != nil {
		return err
	}
	trial.commit, trial.Failing = commit, baseline.Failing
	isNew := func(failure fence.Failure) bool {
		return drafted.Owns(files, failure) || !slices.ContainsFunc(j.record.Start.Baseline.Failing, func(old fence.Failure) bool {
			return old.Unit == failure.Unit && old.Test == failure.Test
		})
	}
	switch malformed := fence.Malformed(files, baseline.Failing); {
	case len(malformed) > 0:
		trial.Flaw, trial.Failing = templates.Malformed, malformed
	case len(earlier.Unnoticed()) > 0 && len(j.carried.Conflicted) == 0:
		return j.checkNotices(ctx, drafted, trial)
	// Settling a conflict may take no more than deleting a test, so long as another is left to fail.
	case len(baseline.Failing) == 0, earlier.Dispute() == nil && !slices.ContainsFunc(baseline.Failing, isNew):
		trial.Flaw = templates.NothingFails
	}
	return nil
}

// checkNotices judges the earlier work under the draft, which was asked for so that the work would be done.
func (j *run) checkNotices(ctx context.Context, drafted *fence.Fence, trial *draftTrial) error {
	work, err := drafted.Carry(ctx, j.fence.Frozen(), j.carried.Tree)
	if err != nil {
		return err
	}
	head, err := j.Repo.Commit(ctx, work.Tree, "The work so far, under a draft", trial.commit)
	if err != nil {
		return err
	}
	verdict, err := drafted.Judge(ctx, head)
	if err != nil || verdict.Outcome != fence.Done {
		trial.Flaw, trial.OnTheWork = templates.NotDone, &verdict
		return err
	}
	trial.noticed = slices.DeleteFunc(verdict.Blanking.Scripts, func(script fence.Script) bool {
		return !script.Noticed || !slices.ContainsFunc(j.earlier().Unnoticed(), func(old fence.Script) bool { return old.Path == script.Path })
	})
	return nil
}

// describe lays a draft out for a person.
func (j *run) describe(ctx context.Context, trial draftTrial, account record.Account) (*record.Draft, error) {
	draft := &record.Draft{
		Commit: trial.commit, Failing: trial.Failing, Noticed: trial.noticed,
		Questions: account.Unsettled, Summary: account.Summary, Transcript: j.Transcript,
	}
	lists := map[fence.Status]*[]record.DraftFile{fence.Added: &draft.Added, fence.Modified: &draft.Amended, fence.Removed: &draft.Deleted}
	room := maxDraftPatches
	for _, change := range trial.proposal.Changes {
		patch, err := j.Repo.Hunks(ctx, j.fence.Frozen(), trial.commit, change.Path)
		if err != nil {
			return nil, err
		}
		file := record.DraftFile{Path: change.Path, Patch: firstLines(patch, min(room, maxDraftPatch))}
		file.Cut = file.Patch != patch
		room -= len(file.Patch)
		*lists[change.Status] = append(*lists[change.Status], file)
	}
	return draft, nil
}
