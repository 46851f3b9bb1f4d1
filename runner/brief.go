package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
)

// seatWriter lays out the writer's checkout, and writes its brief.
func (j *run) seatWriter(ctx context.Context, baseline fence.Baseline) (err error) {
	if j.workspace, err = j.fence.WorkspaceAt(ctx, j.orFirst(j.Checkout)); err != nil {
		return err
	}
	data, err := j.briefData(ctx, baseline)
	data.Clauses, data.Reviewed = j.fence.Unchecked(), j.reviewer() != ""
	j.brief = templates.Brief(data)
	return err
}

// seatDrafter does so for the drafter, whose checkout has none of the earlier work: its tests are to follow the statement.
func (j *run) seatDrafter(ctx context.Context, baseline fence.Baseline) (err error) {
	tree := j.fence.Frozen()
	if j.PriorDraft != "" {
		prior, err := j.fence.WithDraft(ctx, j.PriorDraft)
		// A draft that no longer fits the base is written anew.
		if _, stale := errors.AsType[*fault.Fault](err); err != nil && !stale {
			return err
		}
		tree = cmp.Or(prior, tree)
	}
	if j.workspace, err = j.fence.WorkspaceAt(ctx, cmp.Or(j.Checkout, tree)); err != nil {
		return err
	}
	data := templates.DraftBriefData{Attempts: min(maxDrafts, j.Writ.Bounds.Rounds)}
	if data.BriefData, err = j.briefData(ctx, baseline); err != nil {
		return err
	}
	if tree != j.fence.Frozen() {
		changes, err := j.Repo.Diff(ctx, j.fence.Frozen(), tree)
		if err != nil {
			return err
		}
		for _, change := range changes {
			if j.workspace.NoTest(change.Path) == "" {
				data.Prior = append(data.Prior, change.Path)
			}
		}
	}
	if len(data.Earlier.Unnoticed()) > 0 {
		data.Patch, err = j.fence.Patch(ctx, j.carried.Tree)
	}
	j.brief = templates.DraftBrief(data)
	return err
}

// guidanceFiles are tried in order. A link is passed over, as one of them is often a link to the other.
var guidanceFiles = []string{"AGENTS.md", "CLAUDE.md"}

func (j *run) briefData(ctx context.Context, baseline fence.Baseline) (templates.BriefData, error) {
	data := templates.BriefData{Wanted: j.wanted, Baseline: baseline, Earlier: j.earlier()}
	data.Commands = slices.DeleteFunc(j.workspace.TestCommands(), func(command string) bool { return command == "" })
	if j.Prototype != "" {
		data.Prototype = fence.PrototypeFolder
	}
	for _, name := range guidanceFiles {
		text, err := j.Repo.ReadFile(ctx, j.Base, name)
		if errors.Is(err, git.ErrNotFound) || !j.Writ.Grants.Covers(writ.Read, name) {
			continue
		}
		data.GuidanceFile, data.Guidance = name, string(text)
		return data, err
	}
	return data, nil
}

// whatIsWanted is the part of the brief that every role shares. The repository's
// own CI may run the hidden tests, so a log that names one is kept back.
func (j *run) whatIsWanted() templates.Wanted {
	amendments := slices.Clone(j.Amendments)
	for i, amendment := range amendments {
		if amendment.Kind == record.CIAmendment && j.fence.NamesHidden(amendment.Text) {
			amendments[i].Text = "Its log names a hidden test, so it is not shown."
		}
	}
	return templates.Wanted{Statement: j.Statement, Amendments: amendments, Writ: j.Writ}
}
