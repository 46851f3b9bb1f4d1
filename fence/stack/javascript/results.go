package javascript

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// results turns the witness's messages from one run into events.
//
// Delivered code can write to the pipe too, but only after the sessions of the
// runner and of its own file have begun. So a session is believed if it was the
// first of its kind, and any other can add nothing but a failure.
type results struct {
	build *build
	suite *suite
	only  map[string]bool // nil for all
	// report returns false once the fence has seen enough.
	report  func(stack.Event) bool
	stopped bool

	runner   string // its token
	finished bool
	runs     []*fileRun
	byFile   map[[2]string]*fileRun
	failures bool
	forged   string
}

func newResults(ctx context.Context, b *build, s *suite, only []string, report func(stack.Event)) *results {
	r := &results{build: b, suite: s, byFile: map[[2]string]*fileRun{}}
	r.report = func(event stack.Event) bool {
		report(event)
		return ctx.Err() == nil
	}
	if only != nil {
		r.only = map[string]bool{}
		for _, name := range only {
			r.only[name] = true
		}
	}
	return r
}

func (r *results) wantedFiles() []*testFile {
	return slices.DeleteFunc(slices.Clone(r.suite.files), func(file *testFile) bool {
		return !r.only[relative(r.suite.pkg.dir, file.Path)] && len(r.wantedIn(file)) == 0
	})
}

func (r *results) wantedIn(file *testFile) []declaration {
	return slices.DeleteFunc(slices.Clone(file.Tests), func(d declaration) bool { return r.only != nil && !r.only[d.name(r.suite.pkg.dir, file.Path)] })
}

// maxPattern keeps a pattern of names far below the kernel's limit on one argument.
const maxPattern = 16 << 10

// patternFor returns a regular expression that the names of a file's wanted tests match, or "" to run them all.
func (r *results) patternFor(file *testFile) string {
	var titles []string
	for _, d := range r.wantedIn(file) {
		if len(d.Titles) == 0 {
			return ""
		}
		titles = append(titles, regexp.QuoteMeta(d.Titles[len(d.Titles)-1]))
	}
	pattern := "(" + strings.Join(titles, "|") + ")"
	if len(titles) == len(file.Tests) || len(pattern) > maxPattern || strings.Contains(pattern, "\x00") || r.suite.runner.filtersByName() {
		return ""
	}
	return pattern
}

func (r *results) take(m message) {
	switch m.Kind {
	case "started":
		r.runner = cmp.Or(r.runner, m.token)
	case "finished":
		r.finished = r.finished || m.token == r.runner
	case "replaced":
		if origin := inRepository(m.Origin); !r.isTrusted(origin) {
			r.forge("`%s` was replaced by code that is no part of the suite", m.Text)
		}
	case "overturned":
		r.forge("the test `%s` failed and was then reported as passing", m.Text)
	default:
		r.runOf(m).take(m)
	}
}

func (r *results) forge(format string, subject string) {
	r.forged = cmp.Or(r.forged, fmt.Sprintf(format, subject[:min(len(subject), 200)]))
}

// isTrusted reports whether code comes from Node, the witness, a dependency or the suite.
func (r *results) isTrusted(origin string) bool {
	p := r.build.project
	if !filepath.IsLocal(origin) || strings.HasPrefix(origin, "node:") {
		return strings.HasPrefix(origin, "node:") || strings.HasPrefix(origin, "/fencepost/")
	}
	if k := p.packageOf(origin); k != nil && k.mounted && stack.Within(origin, k.file("node_modules")) {
		return true
	}
	if !p.source.Has(origin) {
		// A build may have compiled it from the suite. One that came later is the delivery's, whatever its name.
		origin, _, _ = strings.Cut(origin, "?")
		if info, err := os.Lstat(filepath.Join(r.build.checkout, origin)); err != nil || info.ModTime().After(r.build.ready) {
			return false
		}
	}
	return p.Classify(origin).Role.Fenced() || r.sourceOf(origin) != nil
}

// inRepository takes a path or a URL in the checkout to the repository's own name for it.
func inRepository(file string) string {
	if address, err := url.Parse(file); err == nil && address.Scheme == "file" {
		file = address.Path
	}
	return strings.TrimPrefix(file, stack.Checkout+"/")
}

// sourceOf returns the test file that a file is, or was compiled from.
func (r *results) sourceOf(file string) *testFile {
	p := r.build.project
	if p.tests[file] != nil || p.source.Has(file) || slices.Contains(r.build.changed, file) {
		return p.tests[file]
	}
	var best *testFile
	most := 0
	parts := strings.Split(moduleOf(file), "/")
	for _, candidate := range r.suite.files {
		theirs, shared := strings.Split(moduleOf(candidate.Path), "/"), 0
		for shared < min(len(parts), len(theirs)) && parts[len(parts)-1-shared] == theirs[len(theirs)-1-shared] {
			shared++
		}
		if shared > most {
			best, most = candidate, shared
		}
	}
	return best
}

func (r *results) runOf(m message) *fileRun {
	key := [2]string{inRepository(m.File), m.Project}
	if r.byFile[key] == nil {
		file := r.sourceOf(key[0])
		if file == nil {
			file = &testFile{Path: key[0]}
		}
		r.byFile[key] = newFileRun(r, file, m.Project)
		r.runs = append(r.runs, r.byFile[key])
	}
	return r.byFile[key]
}

func (r *results) finish(result sandbox.Result, output string) stack.Process {
	process := stack.Process{Completed: r.finished && result.Exceeded == "", Exceeded: result.Exceeded, Output: output, Forged: r.forged, Canary: stack.Failed}
	for _, run := range r.runs {
		if !run.ended && !r.stopped {
			run.cutShort(process)
		}
		switch {
		case run.canary == stack.Passed:
			process.Canary = stack.Passed
		case run.canary != stack.Failed && run.passes && run.ended && !run.broken && process.Canary == stack.Failed:
			process.Canary = ""
		}
	}
	process.BadExit = result.ExitCode != 0 && !r.failures
	// A runner that fails before it opens a file, on its configuration say, has not gone through its tests.
	process.Completed = process.Completed && (len(r.runs) > 0 || result.ExitCode == 0)
	return process
}
