package java

import (
	"net/url"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// reportReader turns the witness's messages into events, for one run of a unit.
type reportReader struct {
	suite    *suite
	declared map[string]declaredTest // those that are wanted
	report   func(stack.Event)
	seen     map[string]bool
	excluded map[string]bool // tests, and whole classes
	process  stack.Process   // the current JVM's
}

func newReportReader(s *suite, unit string, only []string, report func(stack.Event)) *reportReader {
	r := &reportReader{suite: s, declared: s.tests[unit], report: report, seen: map[string]bool{}, excluded: map[string]bool{}}
	if only != nil {
		r.declared = map[string]declaredTest{}
		for _, name := range only {
			if test, ok := s.tests[unit][name]; ok {
				r.declared[name] = test
			}
		}
	}
	return r
}

func (r *reportReader) receive(kind string, fields []string) {
	switch kind {
	case "test":
		r.test(stack.Event{Test: fields[0], Case: fields[1], Status: stack.Status(fields[2]), Output: fields[3]}, fields[4])
	case "excluded":
		r.excluded[fields[0]] = true
	case "canary":
		switch status := stack.Status(fields[2]); {
		case status == stack.Waiting || status == stack.Running || r.process.Canary == stack.Passed:
		case status != stack.Failed || r.process.Canary == "":
			r.process.Canary = status
		}
	case "unasserted":
		r.process.Forged = "the tests' assert statements were switched off while they ran"
	case "equal":
		r.process.Forged = joined(r.process.Forged, "an object of the class "+fields[0]+" equals "+fields[1])
	case "end":
		r.process.Completed = true
	}
}

func joined(phrases, phrase string) string { return strings.TrimPrefix(phrases+"; "+phrase, "; ") }

func (r *reportReader) test(event stack.Event, origin string) {
	switch event.Status {
	case "disabled":
		event.Status, event.Declared = stack.Skipped, true
	case "aborted":
		event.Status, event.Declared = stack.Skipped, r.raises(event.Test, strings.Fields(origin))
	}
	tests := []string{event.Test}
	// A class that fails as a whole fails each of its tests.
	if !strings.Contains(event.Test, "#") {
		own := slices.DeleteFunc(slices.Concat(sortedKeys(r.declared), sortedKeys(r.seen)), func(test string) bool { return !isOfClass(test, event.Test) })
		if len(own) > 0 {
			tests = own
		}
	}
	for _, event.Test = range tests {
		r.seen[event.Test] = true
		r.report(event)
	}
}

// raises reports whether a skip, given by the classes on its stack, comes from the suite's own
// source. Code under test can write a stack of its choosing, so that very test must be able to skip.
func (r *reportReader) raises(name string, classes []string) bool {
	for _, class := range classes {
		if top, _, _ := strings.Cut(class, "."); !isTestLibrary(class) && top != "java" && top != "jdk" && top != "sun" {
			file := r.suite.fileOf(class)
			test, isDeclared := r.declared[name]
			return file != nil && file.Aborts && (!isDeclared || test.aborts || file.isHook())
		}
	}
	return false
}

// accountForTheRest reports as skipped the declared tests that the project's own
// settings leave out. The base cannot show them when its tests do not compile.
func (r *reportReader) accountForTheRest(plans []url.Values) {
	for _, name := range sortedKeys(r.declared) {
		test := r.declared[name]
		runs := slices.ContainsFunc(plans, test.isIn) && !r.excluded[name] && !r.excluded[test.class.Name]
		if !runs && !r.seen[name] {
			r.report(stack.Event{Test: name, Status: stack.Skipped, Declared: true, Output: "The project's settings leave it out."})
		}
	}
}

// isIn reports whether a plan takes in the test's class and runs tests of its style.
func (t declaredTest) isIn(plan url.Values) bool {
	top := t.class
	for top.outer != nil && !slices.Contains(plan["class"], top.Name) {
		top = top.outer
	}
	engine := "junit-" + strings.ToLower(t.style)
	return slices.Contains(plan["class"], top.Name) && slices.Contains(plan["engine"], t.style) &&
		!slices.Contains(plan["excludeEngine"], engine) && (!plan.Has("includeEngine") || slices.Contains(plan["includeEngine"], engine)) &&
		(t.style != testNG || !plan.Has("suiteFile"))
}
