package fence

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
)

// Survey installs the dependencies and runs the suite on the frozen tree, to
// learn what is expected of a delivery. It does so once, however often it is called.
func (f *Fence) Survey(ctx context.Context) (Baseline, error) {
	if f.baseline != nil {
		return *f.baseline, nil
	}
	s := f.visible
	run, keep, err := f.surveySuite(ctx, s, "Running the suite on the base")
	if err != nil {
		return Baseline{}, err
	}
	for _, u := range s.units {
		if forged := run.Units[u.name].Forged; forged != "" {
			return Baseline{}, fault.New("The tests in `%s` cannot be vouched for, even on the base: %s.", u.name, forged).
				Then("Find what there interferes with the test runner.")
		}
	}
	if err := cmp.Or(f.refuseUnfit(s, run), f.findPrograms(ctx)); err != nil {
		return Baseline{}, err
	}
	excuses, err := f.mayExcuse(ctx)
	if err == nil && excuses {
		err = f.excuseOldFailures(ctx, run)
	}
	if err != nil {
		return Baseline{}, err
	}
	t := s.assess(run)
	if err := cmp.Or(f.refuseMissing(t.Failures), checkExcusedShare(t)); err != nil {
		return Baseline{}, err
	}
	f.lastRun.note(run, t)
	baseline := Baseline{Tests: t.Expected, Failing: trimmed(t.Failures), Excused: t.Excused, SuiteChanges: f.Known().SuiteChanges}
	for _, project := range s.active() {
		if !slices.Contains(baseline.Stacks, project.Stack()) {
			baseline.Stacks = append(baseline.Stacks, project.Stack())
		}
	}
	if baseline.Hidden, err = f.surveyHidden(ctx); err != nil {
		return Baseline{}, err
	}
	keep()
	f.baseline = &baseline
	return baseline, nil
}

// Known returns what is known of the base so far. A broken fence is found with no survey.
func (f *Fence) Known() Baseline {
	if f.baseline != nil {
		return *f.baseline
	}
	shown := slices.DeleteFunc(listChanges(f.suiteChanges), func(c Change) bool { return matchesAny(f.terms.Settings.Hidden, c.Path) })
	return Baseline{SuiteChanges: shown}
}

// surveySuite runs a suite on its own tree and sets its expectations.
func (f *Fence) surveySuite(ctx context.Context, s *suite, doing string) (run *trial, keep func(), err error) {
	if run, keep, err = f.runAsItIs(ctx, s, s.units, doing); err != nil {
		return nil, nil, err
	}
	s.ownTraces, s.ownRewrites = map[string]bool{}, map[string]bool{}
	s.own(run)
	s.expectations = map[string]*expectation{}
	for _, u := range s.units {
		e, o := newExpectation(u), run.Units[u.name]
		s.expectations[u.name] = e
		for _, name := range f.terms.Settings.KnownFailures {
			if u.Opaque { // a base that does not build shows none of its tests
				e.excused[strings.TrimPrefix(name, u.name+":")] = true
			}
		}
		for _, name := range slices.Concat(slices.Collect(maps.Keys(e.declared)), slices.Collect(maps.Keys(o.Tests))) {
			e.learn(name, o)
			if known := f.terms.Settings.KnownFailures; slices.Contains(known, name) || slices.Contains(known, u.name+":"+name) {
				e.excused[name] = true
			}
		}
	}
	return run, keep, nil
}

// own notes what the suite's tests wrote with no work in the tree.
func (s *suite) own(run *trial) {
	for _, name := range run.Touched {
		s.ownRewrites[name] = true
	}
	for _, name := range slices.Concat(run.Touched, run.Created, run.Planted) {
		s.ownTraces[name] = true
	}
}

// runAsItIs runs units on their suite's own tree, or recalls how that went. A
// run is remembered only when keep is called: one that showed a broken
// environment must be made again after the repair.
func (f *Fence) runAsItIs(ctx context.Context, s *suite, units []unit, doing string) (run *trial, keep func(), err error) {
	if err := f.prepare(ctx, s); err != nil {
		return nil, nil, err
	}
	file := filepath.Join(f.host.CacheDir, "surveys", f.surveyKey(s, units)+".json")
	if data, err := os.ReadFile(file); err == nil && json.Unmarshal(data, &run) == nil {
		return run, func() {}, nil
	}
	f.host.Progress(doing)
	run, err = f.try(ctx, s, variant{tree: s.tree}, units, watch{patience: f.patience(), thorough: true})
	return run, func() {
		// A file cut short does not parse, and so is only a miss.
		if data, err := json.Marshal(run); err == nil && run.isRepeatable() && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
			_ = os.WriteFile(file, data, 0o600)
		}
	}, err
}

// surveyKey covers all that a run on the base depends on, this very program included.
func (f *Fence) surveyKey(s *suite, units []unit) string {
	tools := s.host.Tools()
	parts := []string{stack.Program(), s.tree, tools.Version, fmt.Sprint(tools.Mounts, f.host.Limits, f.terms.Settings)}
	for _, u := range units {
		parts = append(parts, u.name, strings.Join(u.only(), "\n"))
	}
	return stack.Digest(parts...)
}

// The evidence that a verdict carries is bounded; its counts are not.
const (
	maxFailures       = 1000
	maxFailureOutputs = 50
)

func trimmed(failures []Failure) []Failure {
	failures = failures[:min(len(failures), maxFailures)]
	for i := maxFailureOutputs; i < len(failures); i++ {
		failures[i].Output = ""
	}
	return failures
}
