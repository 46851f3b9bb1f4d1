package fence

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/services"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// suite is the tests of one tree, with the projects that run them.
type suite struct {
	tree     string
	source   *stack.Source
	host     *stack.Host
	stations *stations
	objects  *git.Objects // for git in its checkouts; its own, as hidden tests are in another suite's
	projects []stack.Project
	units    []unit
	// linked holds the paths that fenced links lead to.
	linked map[string]stack.Class

	prepared bool
	// The rest is known once the suite has run on its own tree.
	expectations map[string]*expectation // by unit
	ownTraces    map[string]bool         // paths that its tests write
	ownRewrites  map[string]bool         // those of them that were there before the tests ran
}

// unit is a stack's unit, or a part of one, under a name that is unique in the repository.
type unit struct {
	name    string
	project stack.Project
	stack.Unit
	partial bool // Tests is fewer than the unit has
}

// only returns the names to run, or nil for the whole unit.
func (u unit) only() []string {
	if !u.partial {
		return nil
	}
	names := make([]string, len(u.Tests))
	for i, test := range u.Tests {
		names[i] = test.Name
	}
	return names
}

// TestName is how a test is named to people, and in `known_failures`.
func TestName(unit, test string) string {
	switch {
	case test == "":
		return unit
	case unit == ".":
		return test
	}
	return unit + ":" + test
}

func (f *Fence) openSuite(ctx context.Context, tree string) (*suite, error) {
	source, err := f.sourceOf(ctx, tree, f.unsearched)
	if err != nil {
		return nil, err
	}
	s := &suite{tree: tree, source: source, stations: f.stations, host: &stack.Host{
		Sandbox: f.host.Sandbox, Limits: f.host.Limits, Cache: f.host.CacheDir, Scratch: f.scratch, Holds: f.holds,
		Env: f.terms.Settings.Env, Progress: f.host.Progress, Markers: markers(),
		Setup: f.terms.Settings.Setup, Checks: commandsOf(f.conditions), Commands: f.terms.Settings.Commands,
	}}
	s.host.Provide(stack.Tools{TestCommand: strings.Join(s.host.Setup, "\n")})
	taken := map[string]bool{}
	for _, known := range Stacks() {
		if !f.wants(known) {
			continue
		}
		projects, err := known.Find(ctx, source, s.host)
		if err != nil {
			return nil, err
		}
		s.projects = append(s.projects, projects...)
		for _, project := range projects {
			for _, found := range project.Units() {
				name := found.Name
				if taken[name] {
					name = strings.TrimSuffix(known.Name+" "+name, " .")
				}
				taken[name] = true
				s.units = append(s.units, unit{name: name, project: project, Unit: found})
			}
		}
	}
	if len(s.projects) > 0 {
		bystanders, err := f.findBystanders(ctx, s)
		if err != nil {
			return nil, err
		}
		s.projects = append(s.projects, bystanders...)
	}
	s.linked, err = f.fencedTargets(ctx, s)
	return s, err
}

// active returns the projects that are installed and packaged. The rest only say what is fenced.
func (s *suite) active() []stack.Project {
	return slices.DeleteFunc(slices.Clone(s.projects), func(p stack.Project) bool { return !isActive(p) })
}

// wholeOf returns, in the suite's order, the units that parts belong to, and the other units.
func (s *suite) wholeOf(parts []unit) (whole, others []unit) {
	named := map[string]bool{}
	for _, part := range parts {
		named[part.name] = true
	}
	for _, u := range s.units {
		if named[u.name] {
			whole = append(whole, u)
		} else {
			others = append(others, u)
		}
	}
	return whole, others
}

func isActive(project stack.Project) bool {
	if other, ok := project.(stack.RunByCommands); ok && other.RunByCommands() {
		return true
	}
	return len(project.Units()) > 0
}

// prepare installs what the suite needs.
func (f *Fence) prepare(ctx context.Context, s *suite) (err error) {
	if s.prepared {
		return nil
	}
	if s.objects == nil {
		if s.objects, err = s.stations.shelf.Objects(s.tree); err != nil {
			return err
		}
		f.borrowed.add(s.objects.Close)
		s.host.History = sandbox.Mount{Source: s.objects.Dir(), Target: git.ObjectsTarget}
	}
	err = s.stations.use(ctx, func(at station) error {
		for _, project := range s.active() {
			if err := project.Prepare(ctx, sync.OnceValues(func() (string, error) {
				tree, err := at.lay(ctx, s, variant{tree: s.tree})
				return tree.Dir, err
			})); err != nil {
				return err
			}
		}
		return services.Prepare(ctx, s.host, f.terms.Settings.Services)
	})
	s.prepared = err == nil
	return err
}

func unknownStack() error {
	return fault.New("This repository is in no stack that Fencepost knows: it looked for `%s`.", strings.Join(markers(), "`, `")).
		Then("Check that the base branch holds the project's manifest, and that `stacks` and `ignore` in `%s` leave it in. For any other stack, add `commands` there.", config.RepositoryFile)
}
