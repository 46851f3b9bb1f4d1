package fence

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
)

// More excused tests than both of these mean that the environment is broken.
const (
	maxExcusedPercent = 10
	alwaysExcusable   = 3
)

// excuseOldFailures excuses the tests that a suite given apart left as they
// were and that fail on the bare base too.
func (f *Fence) excuseOldFailures(ctx context.Context, run *trial) error {
	base, err := f.asVisible(ctx, f.terms.Base)
	if err != nil {
		return err
	}
	bare, err := f.openSuite(ctx, base)
	if err != nil {
		return err
	}
	old := map[string]*expectation{}
	for _, u := range bare.units {
		old[u.name] = newExpectation(u)
	}
	unchanged := func(id testID) bool {
		return old[id.unit] != nil && old[id.unit].digestOf(id.test) == f.visible.expectations[id.unit].digestOf(id.test)
	}
	failing := f.visible.assess(run).failing
	maps.DeleteFunc(failing, func(id testID, _ bool) bool { return !unchanged(id) || f.owed(id) })
	suspect := map[string]bool{}
	for id := range failing {
		suspect[id.unit] = true
	}
	units := slices.DeleteFunc(slices.Clone(bare.units), func(u unit) bool { return !suspect[u.name] })
	if len(units) == 0 {
		return nil
	}
	bareRun, keep, err := f.runAsItIs(ctx, bare, units, "Running the tests that fail on the base without the suite")
	if err != nil {
		return err
	}
	f.visible.own(bareRun)
	newData := slices.ContainsFunc(listChanges(f.suiteChanges), func(change Change) bool {
		class, _ := f.classify(f.visible, change.Path)
		return feedsTests(class)
	})
	for id := range failing {
		e, then, now := f.visible.expectations[id.unit], bareRun.Units[id.unit], run.Units[id.unit]
		_, declared := e.declared[id.test]
		failed := then.Broken != nil && then.Tests[id.test].unfinished() || then.Tests[id.test].any(stack.Failed)
		// New data can make an old test the suite's own, and then it fails in a new way.
		ranNow := len(e.before[id.test]) > 0 || id.test == ""
		// The manner of a whole unit's failure says too little to show that.
		if failed && (id.test != "" || e.digest == "" || !newData) && (declared && !newData || !ranNow || manner(then, id.test) == manner(now, id.test)) {
			e.excused[id.test] = true
		}
		if id.test != "" {
			e.learn(id.test, then)
		}
		if len(e.declared)+len(now.Tests) == 0 {
			if err := e.learnFromBare(then, func(test string) bool { return unchanged(testID{id.unit, test}) }); err != nil {
				return err
			}
		}
	}
	if checkExcusedShare(f.visible.assess(run)) == nil {
		keep()
	}
	return nil
}

// learnFromBare is for a suite that declares no tests and does not build, and so has only the bare base to show its skips and old failures.
func (e *expectation) learnFromBare(bare *observation, unchanged func(test string) bool) error {
	t := &tally{SuiteFinding: SuiteFinding{Expected: len(bare.Tests)}}
	for _, name := range slices.Sorted(maps.Keys(bare.Tests)) {
		switch was := bare.Tests[name]; {
		case !unchanged(name):
		case was.any(stack.Skipped):
			e.learn(name, bare)
		case was.any(stack.Failed) && e.digestOf(name) != "":
			e.excused[name], t.Excused, t.whyExcused = true, append(t.Excused, TestName(e.unit, name)), was[""].Output
		}
	}
	return checkExcusedShare(t)
}

var varying = regexp.MustCompile(`0x[0-9a-f]+|[0-9]+`)

// manner is how a test failed, less the addresses, times and line numbers that differ between runs.
func manner(o *observation, test string) string {
	if test == "" {
		return string(o.Broken.Why)
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(o.Tests[test])) {
		if r := o.Tests[test][name]; r.Status == stack.Failed {
			parts = append(parts, name, varying.ReplaceAllString(r.Output, ""))
		}
	}
	return stack.Digest(parts...)
}

func checkExcusedShare(t *tally) error {
	if len(t.Excused) <= alwaysExcusable || len(t.Excused)*100 <= t.Expected*maxExcusedPercent {
		return nil
	}
	return fault.New("%d of %d tests fail before any work and would be excused. That is over %d%%, so their environment is likely broken.",
		len(t.Excused), t.Expected, maxExcusedPercent).
		Then("Make them pass on the base with no network, or have them skip when what they need is missing.").
		With(strings.Join(t.Excused[:min(len(t.Excused), 10)], "\n") + "\n\n" + t.whyExcused)
}
