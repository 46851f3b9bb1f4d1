package fence

import (
	"context"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
)

// wants reports whether the repository's settings let a stack run.
func (f *Fence) wants(known stack.Stack) bool {
	return len(f.terms.Settings.Stacks) == 0 || slices.Contains(f.terms.Settings.Stacks, known.Name)
}

// unsearched reports whether a path is kept from being taken for a project or a test.
func (f *Fence) unsearched(name string) bool {
	return f.inSubmodule(name) || matchesAny(f.terms.Settings.Ignore, name)
}

func (f *Fence) checkStackNames() error {
	var names []string
	for _, known := range Stacks() {
		names = append(names, known.Name)
	}
	return f.terms.Settings.CheckStacks(names)
}

// findBystanders returns the projects as they would be with no `stacks` and no
// `ignore`. They run nothing, and keep fenced all that they would have.
func (f *Fence) findBystanders(ctx context.Context, s *suite) (found []stack.Project, err error) {
	source, ignores := s.source, len(f.terms.Settings.Ignore) > 0
	if ignores {
		if source, err = f.sourceOf(ctx, s.tree, f.inSubmodule); err != nil {
			return nil, err
		}
	}
	for _, known := range Stacks() {
		if f.wants(known) && !ignores {
			continue
		}
		projects, err := known.Find(ctx, source, s.host.Alone(stack.Tools{}))
		if _, unreadable := errors.AsType[*fault.Fault](err); unreadable {
			continue // which is a good reason to have left it out
		}
		if err != nil {
			return nil, err
		}
		for _, project := range projects {
			if inline, ok := project.(stack.InlineTests); ok {
				found = append(found, inlineBystander{project, inline})
			} else {
				found = append(found, bystander{project})
			}
		}
	}
	return found, nil
}

// bystander is a project that has no say but in what is fenced.
type bystander struct{ stack.Project }

func (bystander) Units() []stack.Unit { return nil }

func (b bystander) Classify(name string) stack.Class {
	if class := b.Project.Classify(name); class.Role.Fenced() {
		return class
	}
	return stack.Class{}
}

// inlineBystander keeps its claim on scripts too, as they can hold tests.
type inlineBystander struct {
	stack.Project
	stack.InlineTests
}

func (inlineBystander) Units() []stack.Unit { return nil }
