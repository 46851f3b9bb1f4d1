package fence

import (
	"context"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// Exhibit is a test that the host saw fail, as a person needs it to settle a conflict.
type Exhibit struct {
	Failure
	Path string `json:"path,omitempty"` // of the file that holds it, if that is known
	Line int    `json:"line,omitempty"` // where Text starts
	Text string `json:"text,omitempty"` // its source; bounded
}

// The reasons why there is no exhibit. A hidden test is no such test.
var (
	ErrNoSuchTest = errors.New("the suite has no such test")
	ErrNotFailing = errors.New("the test does not fail")
)

// Exhibit finds the test that a writer means by name, among failures.
func (f *Fence) Exhibit(ctx context.Context, name string, failures []Failure) (*Exhibit, error) {
	meant := closest(f.knownTests(failures), name)
	if len(meant) == 0 {
		return nil, ErrNoSuchTest
	}
	// Of a test's subtests, the one that was named comes first.
	named := func(failure Failure) bool { return failure.Test != "" && strings.HasSuffix(name, failure.Test) }
	if i := slices.IndexFunc(failures, named); i > 0 {
		failures = slices.Concat(failures[i:i+1], failures)
	}
	for _, failure := range failures {
		i := slices.IndexFunc(meant, func(test knownTest) bool { return test.covers(failure) })
		if i < 0 {
			continue
		}
		if failure.Test == "" {
			failure.Test = meant[i].test
		}
		return f.withSource(ctx, failure, meant[i])
	}
	return nil, ErrNotFailing
}

// withSource adds a test's text. One that only a report shows is looked for in every file of the suite.
func (f *Fence) withSource(ctx context.Context, failure Failure, test knownTest) (*Exhibit, error) {
	files := f.visible.source.Files(func(name string) bool {
		return name == test.file || test.file == "" && test.test != "" && f.Class(name) == stack.ATest
	})
	texts, err := f.visible.source.Read(ctx, files...)
	for _, file := range files {
		if line, text, found := excerpt(string(texts[file]), test.test); found || file == test.file {
			return &Exhibit{failure, file, line, text}, err
		}
	}
	return &Exhibit{Failure: failure}, err
}

// knownTest is a visible test that the suite declares, or that a run has shown.
type knownTest struct {
	testID
	file string
}

func (f *Fence) knownTests(failures []Failure) []knownTest {
	var tests []knownTest
	for _, u := range f.visible.units {
		for _, test := range u.Tests {
			tests = append(tests, knownTest{testID{u.name, test.Name}, test.File})
		}
		if e := f.visible.expectations[u.name]; e != nil {
			for _, name := range slices.Sorted(maps.Keys(e.before)) {
				if _, declared := e.declared[name]; !declared {
					tests = append(tests, knownTest{testID: testID{u.name, name}})
				}
			}
		}
	}
	for _, failure := range failures {
		if !slices.ContainsFunc(tests, func(test knownTest) bool { return test.covers(failure) }) {
			tests = append(tests, knownTest{testID: testID{failure.Unit, failure.Test}})
		}
	}
	return tests
}

var nameWord = regexp.MustCompile(`[\pL\pN_]+`)

// closest returns the tests that fit a name best. Each runner has its own way to join a file, a
// group, a test and a case, and a writer may give more or fewer of them than the host does.
func closest(tests []knownTest, name string) []knownTest {
	said := nameWord.FindAllString(name, -1)
	within := func(some, all []string) bool {
		return len(some) > 0 && !slices.ContainsFunc(some, func(word string) bool { return !slices.Contains(all, word) })
	}
	var best []knownTest
	bestFit := 1
	for _, test := range tests {
		own, fit := nameWord.FindAllString(test.test, -1), 0
		switch {
		case name == test.test || name == TestName(test.unit, test.test):
			fit = 4
		case within(own, said):
			fit = 3
		case len(own) > 0 && within(own[len(own)-1:], said) && strings.ContainsAny(test.test, ":#") && !strings.Contains(test.test, " "):
			fit = 2 // a function's own name
		case within(said, nameWord.FindAllString(test.unit+" "+test.file+" "+test.test, -1)):
			fit = 1
		}
		if fit > bestFit {
			best, bestFit = nil, fit
		}
		if fit == bestFit {
			best = append(best, test)
		}
	}
	return best
}

// ownName is the last part of a test's name: its function or title.
func ownName(test string) string {
	for _, joint := range []string{"::", " > ", "#", "."} {
		if i := strings.LastIndex(test, joint); i >= 0 {
			return test[i+len(joint):]
		}
	}
	return test
}

const (
	maxExhibitLines = 80
	maxExhibitBytes = 8000
)

var (
	commentLine = regexp.MustCompile(`^\s*(//|/?\*|# )`)
	// goesOn matches a line that belongs to the one above, though it is indented no further.
	goesOn = regexp.MustCompile(`^\s*[{})\]]`)
)

// excerpt returns the lines of source that hold a test, going by their indentation, or else its first lines.
func excerpt(source, test string) (line int, text string, found bool) {
	lines := strings.Split(strings.ReplaceAll(source, "\r\n", "\n"), "\n")
	depth := func(i int) int { return len(lines[i]) - len(strings.TrimLeft(lines[i], " \t")) }
	blank := func(i int) bool { return strings.TrimSpace(lines[i]) == "" }
	names := regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(ownName(test), "")) + `(["'\x60]?\s*[(,)]|["'] (do|\{))`)
	start, end := 0, len(lines)
	at := slices.IndexFunc(lines, func(l string) bool { return names.MatchString(l) && !commentLine.MatchString(l) })
	if at >= 0 {
		for end = at + 1; end < len(lines) && (blank(end) || depth(end) > depth(at) || depth(end) == depth(at) && goesOn.MatchString(lines[end])); {
			end++
		}
		// Its comment and its decorators, which may hold the cases, stand above it.
		start = at
		for i := at - 1; i >= 0 && !blank(i) && depth(i) >= depth(at); i-- {
			if above := strings.TrimSpace(lines[i]); depth(i) == depth(at) && (above[0] == '@' || above[0] == '#' || commentLine.MatchString(above)) {
				start = i
			} else if depth(i) == depth(at) && above != ")" && above != "])" {
				break
			}
		}
	}
	text = strings.TrimRight(strings.Join(lines[start:min(end, start+maxExhibitLines)], "\n"), " \t\n")
	if end > start+maxExhibitLines || len(text) > maxExhibitBytes {
		text = text[:min(len(text), maxExhibitBytes)] + "\n…"
	}
	return start + 1, strings.ToValidUTF8(text, ""), at >= 0
}

// NamesHidden reports whether text, such as a log of the repository's own CI, names a hidden test or its file.
func (f *Fence) NamesHidden(text string) bool {
	if f.hidden == nil {
		return false
	}
	var names []string
	for _, change := range slices.Concat(f.concealed, f.revealed) {
		names = append(names, path.Base(change.Path))
	}
	for _, u := range f.hidden.units {
		for _, test := range u.Tests {
			names = append(names, ownName(test.Name))
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(text, name) })
}
