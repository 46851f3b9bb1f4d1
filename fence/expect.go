package fence

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// expectation is what one unit must show, settled before any delivery.
type expectation struct {
	unit     string
	digest   string
	reported func(test string) string // the digests of an opaque unit's tests
	declared map[string]stack.Declared
	// before holds each test's results without the work, where it got as far as running.
	before map[string]cases
	// dormant tests are declared, but the suite's own configuration does not run them.
	dormant map[string]bool
	// excused tests were failing already. "" stands for the unit as a whole.
	excused map[string]bool
}

func newExpectation(u unit) *expectation {
	e := &expectation{
		unit: u.name, digest: u.Digest, reported: u.DigestOf, declared: map[string]stack.Declared{},
		before: map[string]cases{}, dormant: map[string]bool{}, excused: map[string]bool{},
	}
	for _, test := range u.Tests {
		e.declared[test.Name] = test
	}
	return e
}

// of returns what is expected of a part of the unit.
func (e *expectation) of(part unit) *expectation {
	if !part.partial {
		return e
	}
	narrowed := *e
	narrowed.declared, narrowed.before = map[string]stack.Declared{}, map[string]cases{}
	for _, test := range part.Tests {
		if declared, known := e.declared[test.Name]; known {
			narrowed.declared[test.Name] = declared
		}
		if before := e.before[test.Name]; before != nil {
			narrowed.before[test.Name] = before
		}
	}
	return &narrowed
}

// digestOf identifies the source of a test, or for "" that of the unit.
func (e *expectation) digestOf(test string) string {
	switch {
	case test == "":
		return e.digest
	case e.reported != nil:
		return e.reported(test)
	}
	return e.declared[test].Digest
}

// learn takes from a run without the work what is not yet known of a test.
func (e *expectation) learn(name string, o *observation) {
	if len(e.before[name]) > 0 || e.dormant[name] {
		return
	}
	ran := maps.Clone(o.Tests[name])
	maps.DeleteFunc(ran, func(_ string, r result) bool {
		return r.Status == stack.Waiting || r.Status == stack.Running || r.Why == DidNotBuild
	})
	if len(ran) > 0 {
		e.before[name] = ran
	} else if len(o.Tests[name]) == 0 && o.Completed && o.Broken == nil {
		e.dormant[name] = true
	}
}

// tally is how a run stands against the expectations.
type tally struct {
	SuiteFinding
	failing map[testID]bool
	// onTrust is the skips that only the suite's source vouches for.
	onTrust []Failure
	// whyExcused is the output of one excused test, to show what they may all lack.
	whyExcused string
	// mended counts the tests that pass and did not before.
	mended int
}

type testID struct{ unit, test string }

// covers reports whether a failure is of this test, of one of its subtests, or of its whole unit.
func (t testID) covers(failure Failure) bool {
	rest, within := strings.CutPrefix(failure.Test, t.test)
	return failure.Unit == t.unit && (failure.Test == "" || within && (rest == "" || rest[0] == '/' || rest[0] == '['))
}

func (t *tally) fail(id testID, failures ...Failure) {
	if t.failing == nil {
		t.failing = map[testID]bool{}
	}
	t.failing[id] = true
	t.Failures = append(t.Failures, failures...)
}

// assess adds one unit's run to a tally.
func (e *expectation) assess(o *observation, t *tally) {
	// When nothing ran, one failure says it all.
	collapsed := o.Broken != nil && len(o.Tests) == 0
	excused, unexcused := false, false
	for _, name := range e.expected(o) {
		failures := e.failuresOf(name, o.Tests[name], t)
		t.Expected++
		switch {
		case len(failures) > 0 && e.isExcused(name, o.Tests[name]):
			excused = true
			t.Excused = append(t.Excused, TestName(e.unit, name))
			if t.whyExcused = cmp.Or(failures[0].Output, t.whyExcused); collapsed {
				t.whyExcused = cmp.Or(t.whyExcused, o.Broken.Output)
			}
		case len(failures) > 0 && collapsed:
			unexcused = true
			t.fail(testID{e.unit, name})
		case len(failures) > 0:
			t.fail(testID{e.unit, name}, failures...)
		case o.Tests[name].passed():
			t.Passed++
			if !e.before[name].passed() {
				t.mended++
			}
		default:
			t.Skipped++
		}
	}
	switch {
	case o.Broken == nil || collapsed && !unexcused && excused:
	case e.excused[""] && (!collapsed || e.digest != "" && len(e.declared) == 0):
		t.Excused = append(t.Excused, e.unit)
	default:
		t.fail(testID{e.unit, ""}, Failure{Unit: e.unit, Why: o.Broken.Why, Output: o.Broken.Output})
	}
}

// expected returns the tests that the run must account for. A test that is not
// declared may take its name from the code under test, so others may stand in for it.
func (e *expectation) expected(o *observation) []string {
	names := map[string]bool{}
	for name := range e.declared {
		if !e.dormant[name] || len(o.Tests[name]) > 0 {
			names[name] = true
		}
	}
	for name := range o.Tests {
		names[name] = true
	}
	for _, name := range vanished(e.before, o.Tests, func(name string) bool { _, ok := e.declared[name]; return ok }) {
		names[name] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// vanished returns the names that are gone, unless as many new ones have come.
func vanished[V any](before, now map[string]V, fixed func(string) bool) []string {
	var gone []string
	for name := range before {
		if _, still := now[name]; !still && !fixed(name) {
			gone = append(gone, name)
		}
	}
	come := 0
	for name := range now {
		if _, known := before[name]; !known && !fixed(name) {
			come++
		}
	}
	if come >= len(gone) {
		return nil
	}
	slices.Sort(gone)
	return gone
}

func (e *expectation) failuresOf(name string, now cases, t *tally) []Failure {
	failure := func(subtest string, why Why, output string) Failure {
		if subtest != "" && subtest[0] != '[' {
			subtest = "/" + subtest
		}
		return Failure{Unit: e.unit, Test: name + subtest, Why: why, Output: output}
	}
	var failed, missing []Failure
	before := e.before[name]
	for _, subtest := range slices.Sorted(maps.Keys(now)) {
		r := now[subtest]
		was, shown := before[subtest]
		switch {
		case r.Status == stack.Failed:
			failed = append(failed, failure(subtest, r.Why, r.Output))
		case r.Status == stack.Passed, r.Status == stack.Skipped && (was.Status == stack.Skipped || e.dormant[name]):
		case r.Status != stack.Skipped:
			missing = append(missing, failure(subtest, NeverReported, ""))
		case (!shown || reachedSkip(was, r)) && (r.Declared || e.declared[name].MaySkip):
			t.onTrust = append(t.onTrust, failure(subtest, NewlySkipped, r.Output))
		default:
			failed = append(failed, failure(subtest, NewlySkipped, r.Output))
		}
	}
	switch {
	case len(failed) > 1 && failed[0].Test == name && (failed[0].Output == "" || failed[0].Output == failed[1].Output):
		return failed[1:] // the test failed only because its subtests did
	case len(failed) > 0:
		return failed
	case len(now) == 0:
		return []Failure{failure("", NeverReported, "")}
	case now[""].Status != stack.Skipped:
		for _, subtest := range vanished(before, now, func(subtest string) bool { return subtest == "" }) {
			missing = append(missing, failure(subtest, NeverReported, ""))
		}
	}
	return missing
}

// reachedSkip reports whether a test had asked for the same skip without the work, and failed only after that.
func reachedSkip(was, now result) bool {
	return was.Status == stack.Failed && now.Output != "" && strings.HasPrefix(was.Output, now.Output)
}

// isExcused reports whether a failing test was failing already, and has lost no subtest that passed.
func (e *expectation) isExcused(name string, now cases) bool {
	for subtest, was := range e.before[name] {
		if subtest != "" && was.Status == stack.Passed && now[subtest].Status == stack.Failed && !e.before[name].passed() {
			return false
		}
	}
	return e.excused[name]
}

// assess weighs a trial of the whole suite.
func (s *suite) assess(run *trial) *tally {
	t := &tally{}
	for _, u := range s.units {
		s.expectations[u.name].assess(run.Units[u.name], t)
	}
	t.Failures = withoutRepeats(t.Failures)
	return t
}

// withoutRepeats keeps one copy of a compiler's or loader's output that many failures share.
func withoutRepeats(failures []Failure) []Failure {
	seen := map[string]bool{}
	for i, failure := range failures {
		if failure.Why == DidNotBuild {
			if seen[failure.Output] {
				failures[i].Output = ""
			}
			seen[failure.Output] = true
		}
	}
	return failures
}
