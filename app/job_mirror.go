package app

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
)

// largestPack bounds what one commit may add to the database.
const largestPack = 256 << 20

// mirror returns this machine's copy of the job's repository, which all its jobs
// share. It has the commits that the job works from and those that the job has
// kept, wherever they were made, and is not pruned while the task runs.
func (j *job) mirror(ctx context.Context) (*git.Repo, error) { return j.fetchCommits(ctx) }

// fetchCommits is mirror with more commits. It calls GitHub only for those that are missing.
func (j *job) fetchCommits(ctx context.Context, more ...string) (*git.Repo, error) {
	mirror, err := j.openMirror(ctx)
	if err != nil {
		return nil, err
	}
	kept, err := j.store.Packed(ctx, j.ID)
	if err != nil {
		return nil, err
	}
	sources := distinct(slices.Concat(j.pinned(), more))
	if len(mirror.Unpinned(append(kept, sources...)...)) == 0 {
		return mirror, nil
	}
	release, err := j.locks.take(ctx, fillKey(j.Place.ID))
	if err != nil {
		return nil, err
	}
	defer release()
	return mirror, j.fill(ctx, mirror, sources, map[string]bool{})
}

func distinct(commits []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(commits))), func(commit string) bool { return commit == "" })
}

func (j *job) openMirror(ctx context.Context) (*git.Repo, error) {
	d, dir := ctx.Value(deskKey{}).(*desk), j.disk.MirrorOf(j.Place.ID)
	err := d.holds.Hold(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeMirror(ctx, &d.holds, dir); err == nil {
			err = d.holds.Hold(dir)
		}
	}
	if err != nil {
		return nil, err
	}
	opened, err := git.Init(ctx, dir)
	if err != nil {
		return nil, err
	}
	mirror, _ := d.mirrors.LoadOrStore(dir, opened)
	return mirror.(*git.Repo), nil
}

// makeMirror makes the folder appear whole or not at all.
func makeMirror(ctx context.Context, holds *disk.Holds, dir string) error {
	partial, err := holds.MakeTemp(filepath.Dir(dir), disk.Partial)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(partial) }()
	if _, err := git.Init(ctx, partial); err != nil {
		return err
	}
	if err := os.Rename(partial, dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// fill brings in what the mirror lacks: the job's sources, and then its own commits, which build on them.
func (j *job) fill(ctx context.Context, mirror *git.Repo, sources []string, filled map[string]bool) error {
	filled[j.ID] = true
	kept, err := j.store.Packed(ctx, j.ID)
	if err != nil {
		return err
	}
	sources = slices.DeleteFunc(sources, func(commit string) bool { return slices.Contains(kept, commit) })
	if err := j.fillFromEarlierJobs(ctx, mirror, sources, filled); err != nil {
		return err
	}
	if err := j.fillFromGitHub(ctx, mirror, sources); err != nil {
		return err
	}
	for _, commit := range mirror.Unpinned(kept...) {
		pack, err := j.store.Pack(ctx, j.ID, commit)
		if err != nil {
			return err
		}
		if err := mirror.Unpack(ctx, commit, pack); err != nil {
			return err
		}
	}
	return nil
}

// fillFromEarlierJobs is for sources that another job made, which GitHub may not have.
func (j *job) fillFromEarlierJobs(ctx context.Context, mirror *git.Repo, sources []string, filled map[string]bool) error {
	for _, commit := range mirror.Unpinned(sources...) {
		makers, err := j.store.Packers(ctx, j.Repository, commit)
		if err != nil {
			return err
		}
		if len(makers) == 0 || filled[makers[0]] {
			continue
		}
		earlier, err := j.job(ctx, makers[0])
		if err == nil {
			err = earlier.fill(ctx, mirror, distinct(earlier.pinned()), filled)
		}
		if _, refused := gh.Refused(err); err != nil && !refused {
			return err
		}
	}
	return nil
}

func (j *job) fillFromGitHub(ctx context.Context, mirror *git.Repo, sources []string) error {
	missing := mirror.Unpinned(sources...)
	if len(missing) == 0 {
		return nil
	}
	err := j.repo.Fetch(ctx, func(remote git.Remote) error { return mirror.FetchPinned(ctx, remote, missing...) })
	if errors.Is(err, git.ErrNotFound) || (err != nil && strings.Contains(err.Error(), "not our ref")) {
		why := fault.New("A branch that the job works from was rewritten after the label was set, and its commit is gone.").
			Then("Remove the label and add it again.")
		return errors.Join(why, &gh.RefusalError{Words: why.Cause})
	}
	return err
}

// keepCommits puts commits that were made in this machine's mirror in the
// database, for every machine's. It must come before anything stored names them.
func (j *job) keepCommits(ctx context.Context, commits ...string) error {
	kept, err := j.store.Packed(ctx, j.ID)
	// Packs are restored in any order, so none may build on another.
	sources := slices.DeleteFunc(distinct(j.pinned()), func(commit string) bool { return slices.Contains(kept, commit) })
	commits = slices.DeleteFunc(distinct(commits), func(commit string) bool {
		return slices.Contains(kept, commit) || slices.Contains(sources, commit)
	})
	if len(commits) == 0 || err != nil {
		return err
	}
	mirror, err := j.mirror(ctx)
	if err != nil {
		return err
	}
	for _, commit := range commits {
		pack, err := mirror.Pack(ctx, commit, sources...)
		if err != nil {
			return err
		}
		if len(pack) > largestPack {
			return fault.New("A commit of this job adds more than %d MiB to the repository.", largestPack>>20).Then("Keep large files out of the work. %s", relabel)
		}
		if err := errors.Join(mirror.Pin(ctx, commit), j.store.KeepPack(ctx, j.IssueJob, commit, pack)); err != nil {
			return err
		}
	}
	return nil
}

// push moves one ref on GitHub. A rule that blocks it is a refusal; a lease that fails is git.ErrMoved.
func (j *job) push(ctx context.Context, update git.Update) error {
	mirror, err := j.mirror(ctx)
	if err != nil {
		return err
	}
	return j.repo.Push(ctx, func(remote git.Remote) error { return mirror.Push(ctx, remote, update) })
}
