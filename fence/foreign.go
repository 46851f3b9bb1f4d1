package fence

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
)

// maxSubmodules bounds them, nested ones included.
const maxSubmodules = 200

// foreign is the part of a repository whose content is kept somewhere else.
type foreign struct {
	submodules []string
	// filled puts the submodules' files in their places.
	filled []git.Change
	// missing maps what could not be had to the reason.
	missing map[string]string
}

// fillSubmodules adds the submodules of a tree that lies at folder. One that
// cannot be had stays empty, as in a plain clone: many hold only a theme or docs.
func (f *Fence) fillSubmodules(ctx context.Context, folder string, listing git.Listing) error {
	for _, submodule := range f.terms.Repo.Submodules(ctx, listing) {
		submodule.Path = path.Join(folder, submodule.Path)
		if f.submodules = append(f.submodules, submodule.Path); len(f.submodules) > maxSubmodules {
			return fault.New("The repository has over %d submodules.", maxSubmodules).Then("Vendor the ones that the tests need.")
		}
		inner, err := f.terms.Repo.List(ctx, submodule.Commit)
		if err != nil && f.terms.FetchSubmodule != nil && f.terms.FetchSubmodule(ctx, submodule) == nil {
			inner, err = f.terms.Repo.List(ctx, submodule.Commit)
		}
		if err != nil {
			f.host.Progress("The submodule " + submodule.Path + " cannot be had, and stays empty")
			f.missing[submodule.Path] = "a submodule that could not be fetched"
			continue
		}
		for name, entry := range inner {
			f.filled = append(f.filled, git.Change{Path: path.Join(submodule.Path, name), After: entry})
		}
		if err := f.fillSubmodules(ctx, submodule.Path, inner); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (f *Fence) inSubmodule(name string) bool {
	return slices.ContainsFunc(f.submodules, func(folder string) bool { return stack.Within(name, folder) })
}

// refuseLFS stops a job whose suite needs content from Git LFS. Elsewhere, as for pictures in docs, a pointer does no harm.
func (f *Fence) refuseLFS(ctx context.Context) error {
	pointers, err := f.terms.Repo.LFSPointers(ctx, f.visible.tree, f.visible.source.Listing())
	for _, name := range pointers {
		f.missing[name] = "a file in Git LFS"
		if class, _ := f.classify(f.visible, name); class.Role >= stack.TestData {
			return f.lacking(name)
		}
	}
	return err
}

// refuseMissing stops a job whose tests fail on the base over content that no writer could supply.
func (f *Fence) refuseMissing(failures []Failure) error {
	for name := range f.missing {
		if slices.ContainsFunc(failures, func(failure Failure) bool {
			return strings.Contains(failure.Output, name+"/") || path.Ext(name) != "" && strings.Contains(failure.Output, path.Base(name))
		}) {
			return f.lacking(name)
		}
	}
	return nil
}

func (f *Fence) lacking(name string) error {
	next := "Commit it as an ordinary file; Fencepost does not fetch from Git LFS."
	if slices.Contains(f.submodules, name) {
		next = "In a clone, run `git submodule update --init --recursive`. On GitHub, a submodule must be a public repository there."
	}
	return fault.New("The suite needs `%s`, which is %s.", name, f.missing[name]).Then("%s", next)
}
