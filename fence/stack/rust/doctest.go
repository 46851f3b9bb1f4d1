package rust

import (
	"bytes"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	markdown "github.com/yuin/goldmark/text"

	"github.com/fencepost/fencepost/fence/stack"
)

// doctest is a code block that rustdoc compiles. It is known by what it holds,
// so it may move within its script, as when its function is renamed.
type doctest struct {
	doc  *documentation
	tags []string
	code []docLine
	// block is all its lines, the fences too; first is the place of the first in doc.
	block []docLine
	first int
	// indented is set when it has no fences. Markdown readers differ on those.
	indented bool
}

func (t doctest) text() string {
	var code strings.Builder
	for _, line := range t.code {
		code.WriteString(strings.TrimRight(line.text, " \t") + "\n")
	}
	return code.String()
}

func (t doctest) digest() string { return stack.Digest(strings.Join(t.tags, ","), t.text()) }

// doctestsOf returns those of a script or a Markdown file.
func doctestsOf(docs []*documentation) []doctest {
	var tests []doctest
	for _, d := range docs {
		tests = append(tests, d.doctests()...)
	}
	return tests
}

var (
	markdownParser = goldmark.DefaultParser()
	codeMark       = regexp.MustCompile("```|~~~|    |\t")
	fenceLine      = regexp.MustCompile("^[ \t>]*(```|~~~)")
)

func (d *documentation) doctests() []doctest {
	lines := d.unindented()
	var source []byte
	starts := make([]int, len(lines))
	for i, line := range lines {
		starts[i], source = len(source), append(append(source, line.text...), '\n')
	}
	if !codeMark.Match(source) {
		return nil
	}
	var tests []doctest
	_ = ast.Walk(markdownParser.Parse(markdown.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		fenced, hasFences := node.(*ast.FencedCodeBlock)
		if !entering || !hasFences && node.Kind() != ast.KindCodeBlock || node.Lines().Len() == 0 {
			return ast.WalkContinue, nil
		}
		t := doctest{doc: d, indented: !hasFences}
		end := 0
		for i := range node.Lines().Len() {
			start := node.Lines().At(i).Start
			end = sort.SearchInts(starts, start+1)
			line := lines[end-1]
			line.drop(start - starts[end-1])
			t.code = append(t.code, line)
		}
		t.first = end - len(t.code)
		if hasFences {
			if t.first--; end < len(lines) && fenceLine.MatchString(lines[end].text) {
				end++
			}
			if fenced.Info != nil {
				t.tags = strings.FieldsFunc(string(fenced.Info.Segment.Value(source)), func(r rune) bool { return strings.ContainsRune(", \t", r) })
			}
		}
		if t.block = lines[t.first:end]; isCompiled(t.tags) {
			t.tags = slices.DeleteFunc(t.tags, named("rust"))
			t.tags = slices.DeleteFunc(t.tags, func(tag string) bool { return !rustTag.MatchString(tag) })
			tests = append(tests, t)
		}
		return ast.WalkContinue, nil
	})
	return tests
}

var rustTag = regexp.MustCompile(`^(rust|should_panic|no_run|compile_fail|test_harness|standalone_crate|edition\d+|E\d{4}|ignore(-.+)?)$`)

// isCompiled reports whether rustdoc takes a block with these tags for a test that it does not ignore.
func isCompiled(tags []string) bool {
	// From Rust 1.88, naming the targets on which it is ignored overrides a plain `ignore`.
	if slices.Contains(tags, "ignore") && !slices.ContainsFunc(tags, ignoresATarget) || slices.Contains(tags, "custom") {
		return false
	}
	return !slices.ContainsFunc(tags, func(tag string) bool { return !rustTag.MatchString(tag) }) || slices.Contains(tags, "rust")
}

func ignoresATarget(tag string) bool { return strings.HasPrefix(tag, "ignore-") }

// certain reports whether rustdoc is sure to run the doctest, given that its script is compiled.
func (t doctest) certain(c configuration) bool {
	return !t.doc.unsure && !t.doc.conditional && !t.indented && c.compiles(t.doc.attributes) == yes &&
		!slices.ContainsFunc(t.tags, ignoresATarget)
}

// lineNumbers returns the lines by which rustdoc may name the doctest: where it
// is, or where it would be if the documentation had nothing between its lines.
func (t doctest) lineNumbers(script []byte) []int {
	lineOf := func(line docLine) int { return bytes.Count(script[:line.start], []byte("\n")) + 1 }
	return []int{lineOf(t.block[0]), lineOf(t.doc.lines[0]) + t.first}
}

// written returns the doctest as lines of Markdown.
func (t doctest) written() []string {
	fence := "```"
	for strings.Contains(t.text(), fence) {
		fence += "`"
	}
	return strings.Split(fence+strings.Join(t.tags, ",")+"\n"+t.text()+fence, "\n")
}
