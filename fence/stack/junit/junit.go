// Package junit reads reports in JUnit XML, as the common test runners write it.
//
// A report is written by untrusted code, so its size, depth and place are all bounded or checked.
package junit

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// The limits on all the reports of one run.
const (
	MaxBytes = 256 << 20
	MaxCases = 500_000
	MaxFiles = 20_000
	MaxDepth = 100
)

const maxName = 1000

// Case is one test's result.
type Case struct {
	Name         string // with its class, or else its suite
	Class, Title string // its two parts, as the report has them
	Status       stack.Status
	Output       string // why it did not pass
	// Disabled is set on a skip that the runner decided before running anything of the test.
	Disabled bool
}

// reader gathers the cases of any number of reports.
type reader struct {
	room  int64 // bytes
	cases []Case

	open    []string // the elements that are open
	suites  []string // the names of those that are suites
	current *Case
	depth   int // of its element
	notRun  bool
	output  *sandbox.Capture
}

func (r *reader) parse(report io.Reader) error {
	decoder := xml.NewDecoder(wellFormedText(report))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	for seen := false; ; seen = seen || len(r.open) > 0 {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && seen:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("it holds no XML")
		case err == nil:
			err = r.take(token)
		}
		if err != nil {
			return err
		}
	}
}

func (r *reader) take(token xml.Token) error {
	switch token := token.(type) {
	case xml.StartElement:
		return r.enter(token)
	case xml.CharData:
		if r.current != nil && strings.TrimSpace(string(token)) != "" {
			_, _ = fmt.Fprintf(r.output, "%s\n", token)
		}
	case xml.EndElement:
		r.leave(token.Name.Local)
	}
	return nil
}

func (r *reader) enter(element xml.StartElement) error {
	kind := element.Name.Local
	attribute := func(name string) string {
		if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
			return element.Attr[i].Value
		}
		return ""
	}
	switch {
	case len(r.open) == 0 && kind != "testsuites" && kind != "testsuite":
		return fmt.Errorf("it starts with <%.50s>, not <testsuites> or <testsuite>", kind)
	case len(r.open) == MaxDepth:
		return fmt.Errorf("it nests over %d deep", MaxDepth)
	case kind == "testcase" && r.current != nil:
		return errors.New("one <testcase> is inside another")
	case kind == "testcase" && len(r.cases) >= MaxCases:
		return fmt.Errorf("the reports hold over %d tests", MaxCases)
	case kind == "testsuite":
		r.suites = append(r.suites, attribute("name"))
	case kind == "testcase":
		r.begin(cmp.Or(attribute("classname"), attribute("class"), r.suite()), attribute("name"))
		r.weighAttributes(attribute("status"), attribute("result"))
	case kind == "failure" || kind == "error" || kind == "skipped":
		r.weighElement(kind, attribute("message"))
	}
	r.open = append(r.open, kind)
	return nil
}

func (r *reader) suite() string {
	if len(r.suites) == 0 {
		return ""
	}
	return r.suites[len(r.suites)-1]
}

func (r *reader) begin(class, name string) {
	title := fmt.Sprintf("%.*s", maxName, cmp.Or(name, class))
	if class != "" && class != name {
		name = strings.TrimSuffix(class+"."+name, ".")
	}
	name = strings.Join(strings.FieldsFunc(name, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }), " ")
	r.current = &Case{Name: fmt.Sprintf("%.*s", maxName, cmp.Or(name, "(unnamed)")), Class: class, Title: title, Status: stack.Passed}
	r.depth, r.output = len(r.open)+1, sandbox.NewCapture(stack.MaxTestOutput)
}

// weighAttributes reads what CTest and GoogleTest say with no element.
func (r *reader) weighAttributes(status, result string) {
	status = strings.ToLower(status)
	switch r.notRun = status == "notrun" && result == ""; {
	case strings.HasPrefix(status, "fail") || status == "error":
		r.current.Status = stack.Failed
	case status == "disabled" || result == "suppressed":
		r.current.Status, r.current.Disabled = stack.Skipped, true
	case status == "notrun" || status == "skipped" || result == "skipped":
		r.current.Status = stack.Skipped
	}
}

func (r *reader) weighElement(kind, message string) {
	if r.current == nil {
		if kind == "skipped" {
			return
		}
		// A failure outside any test, as of a suite's own set-up, counts as a test of that name.
		r.begin(r.suite(), "")
	}
	// CTest writes a test whose program was not built as a skip, though it counts it as failed.
	if kind != "skipped" || r.notRun && !strings.HasPrefix(message, "SKIP_") {
		r.current.Status, r.current.Disabled = stack.Failed, false
	} else if r.current.Status != stack.Failed {
		r.current.Status = stack.Skipped
	}
	if message != "" {
		_, _ = fmt.Fprintln(r.output, message)
	}
}

func (r *reader) leave(kind string) {
	if kind == "testsuite" {
		r.suites = r.suites[:len(r.suites)-1]
	}
	if r.current != nil && len(r.open) == r.depth {
		if r.current.Status != stack.Passed {
			r.current.Output = strings.TrimSpace(r.output.String())
		}
		r.cases, r.current = append(r.cases, *r.current), nil
	}
	r.open = r.open[:len(r.open)-1]
}
