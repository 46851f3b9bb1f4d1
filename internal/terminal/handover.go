package terminal

import (
	"context"
	"slices"

	"github.com/fencepost/fencepost/internal/manifest"
	"github.com/fencepost/fencepost/internal/papers"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/templates"
)

func jobRef(job, name string) string { return "refs/fencepost/" + job + "/" + name }

func branchOf(job string) string { return "fencepost/" + job }

// receive puts one of a job's commits in the user's repository. It has been paid for, so an interrupt does not stop that.
func (f *Front) receive(ctx context.Context, rec record.Record, commit, ref string) error {
	return f.Repository.Receive(context.WithoutCancel(ctx), f.Repository.Terms.Repo, rec.Start.Base, commit, ref)
}

// handOver gives the user an ended job's papers, and its delivery on a new branch.
func (f *Front) handOver(ctx context.Context, rec record.Record) (result Result, told templates.Handover, err error) {
	if result.Record = rec; rec.Start == nil {
		return result, told, nil
	}
	result.Papers = jobRef(rec.Job, "record")
	if result.Manifest, err = f.filePapers(context.WithoutCancel(ctx), rec, result.Papers); err != nil || rec.Ending.Delivery == "" {
		return result, told, err
	}
	told = templates.Handover{Branch: branchOf(rec.Job), Commit: rec.Ending.Delivery, Papers: result.Papers}
	if told.Manifest, err = manifest.Verify(result.Manifest, ""); err != nil {
		return result, told, err
	}
	asks := slices.ContainsFunc(rec.Start.Writ.Grants, func(g writ.Grant) bool { return g.Action == writ.OpenPR && g.Assent })
	told.Withheld = asks && !f.Assent && !f.Console.Confirm(ctx, "The work is done, and the writ asks for your assent to deliver it. Put it on a branch?")
	if told.Withheld {
		return result, told, nil
	}
	result.Branch = told.Branch
	return result, told, f.receive(ctx, rec, told.Commit, "refs/heads/"+told.Branch)
}

// filePapers returns the manifest among them, if there is one.
func (f *Front) filePapers(ctx context.Context, rec record.Record, ref string) ([]byte, error) {
	commit, err := papers.Commit(ctx, f.Records, f.Repository.Terms.Repo, rec, papers.Options{})
	if err != nil {
		return nil, err
	}
	if err := f.receive(ctx, rec, commit, ref); err != nil {
		return nil, err
	}
	return f.Records.Manifest(ctx, rec.Job)
}
