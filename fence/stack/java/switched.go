package java

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// switched is the delivery's own build. A blank is switched on by laying its script's classes, compiled alone, over those.
type switched struct {
	*build
	dir      string
	outputs  []string // the build's folders
	overlays map[*stack.Emptied][]sandbox.Mount
	// asBuilt reports whether the tests have left the build's folders alone.
	asBuilt func() bool
}

func (p *project) BuildSwitched(ctx context.Context, tree stack.Tree, _ []stack.Unit, blanks []*stack.Emptied) (stack.Switched, error) {
	// A service under test would be built from the scripts as they are on disk.
	if slices.ContainsFunc(p.host.Services, func(s stack.Service) bool { return s.UnderTest }) {
		return nil, nil
	}
	sessions, err := p.restore(tree, func(_ *module, s *session) bool { return !s.runsProduct })
	if err != nil {
		return nil, err
	}
	s := &switched{build: &build{project: p, tree: tree, sessions: sessions}, outputs: p.outputs()}
	if blanks = slices.DeleteFunc(slices.Clone(blanks), func(blank *stack.Emptied) bool { return s.compilerOf(blank.Path) == nil }); len(blanks) == 0 {
		return nil, nil
	}
	stamps, err := stampFolders(tree.Dir, s.outputs)
	if err != nil {
		return nil, err
	}
	s.asBuilt = sync.OnceValue(func() bool {
		now, err := stampFolders(tree.Dir, s.outputs)
		return err == nil && maps.Equal(now, stamps)
	})
	if s.dir, err = os.MkdirTemp(p.host.Scratch, "java-blanks-"); err != nil {
		return nil, err
	}
	if s.overlays, err = s.recompile(ctx, s.dir, blanks); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *switched) Close() { _ = sandbox.RemoveAll(s.dir) }

func (s *switched) Writes(name string) bool { return within(name, s.outputs) && s.asBuilt() }

func (s *switched) RunWith(ctx context.Context, blank *stack.Emptied, unit stack.Unit, only []string, report func(stack.Event)) (process stack.Process, err error) {
	session := s.sessions[s.project.modules[unit.Name].top]
	if session == nil || blank != nil && s.overlays[blank] == nil {
		return process, nil
	}
	reader := newReportReader(s.project.suite, unit.Name, only, report)
	for _, plan := range session.plans[unit.Name] {
		orders := s.briefly(plan, blank)
		for _, classes := range forks(orders, only) {
			orders["class"], orders["only"] = classes, only
			if process, err = s.runJVM(ctx, orders, s.overlays[blank], reader); err != nil || !process.Completed {
				return process, err
			}
		}
	}
	return process, nil
}

// briefly suits a plan to a run that ends at its first failure.
func (s *switched) briefly(plan url.Values, blank *stack.Emptied) url.Values {
	orders := maps.Clone(plan)
	choosesCollector := slices.ContainsFunc(plan["argument"], func(argument string) bool { return strings.Contains(argument, "GC") })
	orders["argument"] = append(briefRunOptions(choosesCollector), plan["argument"]...)
	if blank != nil {
		class := strings.TrimSuffix(path.Base(blank.Path), ".java")
		orders["class"] = slices.SortedStableFunc(slices.Values(plan["class"]), func(a, b string) int {
			return cmp.Compare(s.project.suite.fileOf(a).distanceFrom(class), s.project.suite.fileOf(b).distanceFrom(class))
		})
	}
	return orders
}
