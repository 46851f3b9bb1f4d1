// Package proposal checks what an ordinary commit would do to the repository's settings and writs.
package proposal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/internal/yamlfile"
	"github.com/fencepost/fencepost/templates"
)

const (
	// maxProposedWrits bounds the calls that a stranger's push can cause.
	maxProposedWrits = 50
	// misnamedSettings is never read, and easy to write by mistake.
	misnamedSettings = ".github/fencepost.yaml"
)

// ownFiles are a commit's settings and writs, by path.
type ownFiles map[string]gh.Entry

// proposal is what a commit would do to the default branch's settings and writs.
// It depends on no pull request, and its files are only ever parsed.
type proposal struct {
	repo    *gh.Repo
	commit  string
	changed []string // added, changed or removed, in order
	merged  ownFiles // the default branch's, with those changes
}

// Problems returns the errors, then the warnings, that a commit would bring to the default branch.
// fork gives the commit at which it left that branch, or "", and is seldom needed.
func Problems(ctx context.Context, repo *gh.Repo, commit string, fork func() (string, error)) ([]templates.Problem, error) {
	p, err := propose(ctx, repo, commit, fork)
	if err != nil {
		return nil, err
	}
	return p.problems(ctx)
}

// list goes by folders and not a diff, which GitHub cuts short in a large change.
// The folder of writs is one entry, which is the same if all in it is.
func list(ctx context.Context, repo *gh.Repo, commit string) (ownFiles, error) {
	files := ownFiles{}
	return files, files.add(ctx, repo, commit, path.Dir(writ.Folder))
}

// openWrits puts the writs in their folder's place.
func (files ownFiles) openWrits(ctx context.Context, repo *gh.Repo, commit string) error {
	if _, held := files[writ.Folder]; !held {
		return nil
	}
	delete(files, writ.Folder)
	return files.add(ctx, repo, commit, writ.Folder)
}

func (files ownFiles) add(ctx context.Context, repo *gh.Repo, commit, folder string) error {
	entries, err := repo.Folder(ctx, commit, folder)
	for _, entry := range entries {
		if slices.Contains([]string{config.RepositoryFile, misnamedSettings, writ.Folder}, entry.Path) || writ.NameOf(entry.Path) != "" {
			files[entry.Path] = entry
		}
	}
	return err
}

// propose stops as soon as it knows that the commit can break nothing, as is usual.
func propose(ctx context.Context, repo *gh.Repo, commit string, fork func() (string, error)) (proposal, error) {
	p := proposal{repo: repo, commit: commit}
	head, err := list(ctx, repo, commit)
	if err != nil || len(head) == 0 {
		return p, err
	}
	if p.merged, err = list(ctx, repo, gh.DefaultBranch); err != nil || maps.Equal(head, p.merged) {
		return p, err
	}
	if err := errors.Join(head.openWrits(ctx, repo, commit), p.merged.openWrits(ctx, repo, gh.DefaultBranch)); err != nil || len(head) == 0 {
		return p, err
	}
	var before ownFiles
	at, err := fork()
	if at != "" {
		if before, err = list(ctx, repo, at); err == nil {
			err = before.openWrits(ctx, repo, at)
		}
	}
	either := maps.Clone(head)
	maps.Copy(either, before)
	for _, file := range slices.Sorted(maps.Keys(either)) {
		if head[file] == before[file] || head[file] == p.merged[file] {
			continue
		}
		p.changed = append(p.changed, file)
		if p.merged[file] = head[file]; head[file] == (gh.Entry{}) {
			delete(p.merged, file)
		}
	}
	return p, err
}

func (p proposal) problems(ctx context.Context) ([]templates.Problem, error) {
	if len(p.changed) == 0 {
		return nil, nil
	}
	problems, err := p.settingsProblems(ctx)
	if err != nil {
		return nil, err
	}
	read := 0
	for _, file := range p.changed {
		switch _, kept := p.merged[file]; {
		case !kept || file == config.RepositoryFile:
		case file == misnamedSettings:
			problems = append(problems, warning(file, fault.New("%s is never read.", yamlfile.Quote(file)).Then("Name it `%s`.", config.RepositoryFile)))
		case read == maxProposedWrits:
			return nil, &gh.RefusalError{Words: fmt.Sprintf("It adds or changes more than %d writs.", maxProposedWrits)}
		default:
			read++
			found, err := p.writProblems(ctx, file)
			if err != nil {
				return nil, err
			}
			problems = append(problems, found...)
		}
	}
	warnings := slices.DeleteFunc(slices.Clone(problems), func(p templates.Problem) bool { return p.Error })
	return append(slices.DeleteFunc(problems, func(p templates.Problem) bool { return !p.Error }), warnings...), nil
}

// read returns a file as it would be after a merge.
func (p proposal) read(ctx context.Context, file string) ([]byte, error) {
	entry, kept := p.merged[file]
	switch {
	case !kept:
		return nil, nil
	case entry.Size > yamlfile.MaxBytes:
		return nil, fault.New("%s is larger than %d KiB.", yamlfile.Quote(file), yamlfile.MaxBytes>>10).Then("Shorten it.")
	case slices.Contains(p.changed, file):
		return p.repo.File(ctx, p.commit, file)
	}
	return p.repo.File(ctx, gh.DefaultBranch, file)
}

// settingsProblems also looks for the default writ, which a change to either file can take away.
func (p proposal) settingsProblems(ctx context.Context) ([]templates.Problem, error) {
	const file = config.RepositoryFile
	changed := slices.Contains(p.changed, file)
	var settings config.Repository
	data, err := p.read(ctx, file)
	if err == nil {
		settings, err = config.ParseRepository(data)
	}
	if err == nil {
		err = settings.CheckStacks(stackNames())
	}
	if err != nil {
		problems, err := failure(file, err)
		if !changed {
			problems = nil
		}
		return problems, err
	}
	paths := slices.Sorted(maps.Keys(p.merged))
	isDefault := func(file string) bool { return writ.NameOf(file) == settings.Writ }
	if settings.Writ == "" || slices.ContainsFunc(paths, isDefault) || (!changed && !slices.ContainsFunc(p.changed, isDefault)) {
		return nil, nil
	}
	return failure(file, faultAt(file, data, "writ", "is %s, and no file in `%s` would have that name.", yamlfile.Quote(settings.Writ), writ.Folder).
		Then("Add or keep that writ, or name another."))
}

func stackNames() (names []string) {
	for _, known := range fence.Stacks() {
		names = append(names, known.Name)
	}
	return names
}

func (p proposal) writProblems(ctx context.Context, file string) ([]templates.Problem, error) {
	if _, why := writ.Pick(writ.NameOf(file), slices.Sorted(maps.Keys(p.merged))); why != nil {
		return failure(file, why)
	}
	var parsed *writ.File
	data, err := p.read(ctx, file)
	if err == nil {
		parsed, err = writ.Parse(file, data)
	}
	if err != nil {
		return failure(file, err)
	}
	var problems []templates.Problem
	if parsed.Name() != writ.NameOf(file) {
		problems = append(problems, warning(file, faultAt(file, data, "writ", "differs from the file's name. A label goes by the file's, and the record by this one.").
			Then("Make them the same.")))
	}
	for _, found := range parsed.Warnings() {
		problems = append(problems, templates.Problem{Problem: found})
	}
	return problems, nil
}

// faultAt points at a top-level value of a file that is known to parse.
func faultAt(file string, data []byte, key, format string, args ...any) *fault.Fault {
	root, _ := yamlfile.Parse(file, data)
	return root.Get(key).Fault(format, args...)
}

// failure makes a fault into a problem, and hands any other error back.
func failure(file string, err error) ([]templates.Problem, error) {
	why, worded := errors.AsType[*fault.Fault](err)
	if !worded {
		return nil, err
	}
	problem := warning(file, why)
	problem.Error = true
	return []templates.Problem{problem}, nil
}

func warning(file string, why *fault.Fault) templates.Problem {
	return templates.Problem{Problem: yamlfile.ProblemIn(file, why)}
}
