package javascript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// fileRun follows one test file through one run.
type fileRun struct {
	results *results
	file    *testFile
	label   string // the runner's project, as the start of each case
	// owner is the session that tells of the file's tests, and watcher the one that is in their process.
	owner, watcher string
	// own is set for a file of the suite. A delivery's own tests prove nothing.
	own bool

	plain, groups map[string]declaration // by name
	settled       map[string]int         // how often each list of titles has ended
	status        map[string]stack.Status
	running       []stack.Event

	canary                stack.Status
	passes, ended, broken bool
}

func newFileRun(r *results, file *testFile, project string) *fileRun {
	f := &fileRun{
		results: r, file: file, own: r.build.project.Classify(file.Path).Role.Fenced(),
		plain: map[string]declaration{}, groups: map[string]declaration{}, settled: map[string]int{}, status: map[string]stack.Status{},
	}
	if project != "" {
		f.label = "[" + project + "]"
	}
	for _, d := range file.Tests {
		if d.Group {
			f.groups[f.nameOf(d)] = d
		} else {
			f.plain[f.nameOf(d)] = d
		}
	}
	return f
}

func (f *fileRun) nameOf(d declaration) string { return d.name(f.results.suite.pkg.dir, f.file.Path) }

func (f *fileRun) take(m message) {
	switch status := stack.Status(m.Status); {
	case m.Kind == "begin":
		f.owner = cmp.Or(f.owner, m.token)
	case m.Kind == "watch":
		f.watcher = cmp.Or(f.watcher, m.token)
	case m.Kind == "canary" && (status == stack.Passed || m.token == f.watcher && f.canary != stack.Passed):
		f.canary = status
	// An error that escaped may have stopped the file before it had registered every test.
	case m.Kind == "broken", m.Kind == "end" && m.Text != "" && f.lacksTests():
		f.fail(m.Text)
	case m.Kind == "end" && m.token == f.owner:
		f.end()
	case m.Kind == "test" && (status == stack.Failed || m.token == f.owner && !f.ended && slices.Contains([]stack.Status{stack.Running, stack.Passed, stack.Skipped}, status)):
		f.test(m, status)
	}
}

func (f *fileRun) test(m message, status stack.Status) {
	name, subtest := f.place(m.Titles)
	if _, plain := f.plain[name]; plain && subtest == "" && m.Origin != "" && slices.Contains(f.results.build.changed, inRepository(m.Origin)) {
		f.results.forge("the test `%s` was registered by delivered code", name)
	}
	event := stack.Event{Test: name, Case: f.label + subtest, Status: status, Output: m.Text}
	if _, plain := f.plain[name]; !plain && status == stack.Skipped {
		_, group := f.groups[name]
		event.Declared = !group && f.file.MaySkip
	}
	f.running = slices.DeleteFunc(f.running, func(e stack.Event) bool { return e.Test == event.Test && e.Case == event.Case })
	if status == stack.Running {
		f.running = append(f.running, event)
	} else {
		f.settled[strings.Join(m.Titles, separator)]++
		// A group passes, for its own part, once any of its cases has run.
		if _, plain := f.plain[name]; subtest == "" || !plain && f.status[name] != stack.Passed {
			f.status[name] = status
		}
	}
	f.emit(event)
}

// place finds the declaration that a test falls under, and the test's case within it.
func (f *fileRun) place(titles []string) (name, subtest string) {
	repeat := f.settled[strings.Join(titles, separator)]
	for n := len(titles); ; n-- {
		rest := ""
		if n < len(titles) {
			rest = numbered(strings.Join(titles[n:], separator), repeat)
		}
		plain := f.nameOf(declaration{Titles: titles[:n], Repeat: f.settled[strings.Join(titles[:n], separator)]})
		if _, declared := f.plain[plain]; declared && (rest == "" || f.results.suite.runner.kind == nodeTest) {
			return plain, rest
		}
		group := f.nameOf(declaration{Titles: titles[:n], Group: true})
		if _, declared := f.groups[group]; declared || n == 0 {
			return group, rest
		}
	}
}

// end gives each group a result of its own.
func (f *fileRun) end() {
	if f.ended {
		return
	}
	f.ended = true
	for _, d := range f.file.Tests {
		switch name := f.nameOf(d); {
		case !d.Group:
		case f.status[name] == "" || f.status[name] == stack.Skipped:
			f.emit(stack.Event{Test: name, Case: f.label, Status: stack.Skipped, Declared: true})
		default:
			f.emit(stack.Event{Test: name, Case: f.label, Status: stack.Passed})
		}
	}
}

// unsettled returns the declared tests that have no result. A group has none until the file ends.
func (f *fileRun) unsettled() []string {
	var names []string
	for _, d := range f.file.Tests {
		if name := f.nameOf(d); f.status[name] == "" || d.Group && !f.ended {
			names = append(names, name)
		}
	}
	return names
}

func (f *fileRun) lacksTests() bool {
	return slices.ContainsFunc(f.file.Tests, func(d declaration) bool { return f.status[f.nameOf(d)] == "" })
}

// fail is for a file that did not load, or that failed outside its tests.
func (f *fileRun) fail(why string) {
	names := f.unsettled()
	if len(names) == 0 {
		names = []string{f.nameOf(declaration{Group: true})}
	}
	f.ended, f.broken = true, true
	why = f.results.build.doubts[f.results.suite.pkg.dir] + why
	for _, name := range names {
		f.emit(stack.Event{Test: name, Case: f.label, Status: stack.Unbuilt, Output: why})
	}
}

// cutShort is for a file whose process died. A test is left running, for the
// fence to blame, and the rest are failed, as a new process would run the whole file again.
func (f *fileRun) cutShort(process stack.Process) {
	const why = "The process that ran this file ended before the test could report."
	names := f.unsettled()
	if process.Completed {
		f.fail(why + "\n" + process.Output)
		return
	}
	if len(f.running) == 0 && len(names) > 0 {
		f.running = []stack.Event{{Test: names[0], Case: f.label, Status: stack.Running}}
	}
	for _, name := range names {
		if !slices.ContainsFunc(f.running, func(e stack.Event) bool { return e.Test == name }) {
			f.emit(stack.Event{Test: name, Case: f.label, Status: stack.Unbuilt, Output: why})
		}
	}
	for _, event := range f.running {
		f.emit(event)
	}
}

func (f *fileRun) emit(event stack.Event) {
	r := f.results
	failure := event.Status == stack.Failed || event.Status == stack.Unbuilt
	r.failures = r.failures || failure
	if !f.isWanted(event.Test) || !failure && (!f.own || len(f.file.Tests) == 0 && event.Case == f.label) {
		return
	}
	f.passes = f.passes || event.Status == stack.Passed
	event.Output = event.Output[:min(len(event.Output), 2*stack.MaxTestOutput)]
	if !r.report(event) && failure {
		r.stopped = true
	}
}

// isWanted counts what a file does not declare as wanted when all that it does declare is.
func (f *fileRun) isWanted(name string) bool {
	only := f.results.only
	if only == nil || only[name] {
		return true
	}
	_, plain := f.plain[name]
	_, group := f.groups[name]
	return !plain && !group && len(f.file.Tests) > 0 && !slices.ContainsFunc(f.file.Tests, func(d declaration) bool { return !only[f.nameOf(d)] })
}
