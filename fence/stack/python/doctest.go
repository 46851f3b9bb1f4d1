package python

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

var _ stack.InlineTests = (*project)(nil)

// runsDoctests reports whether the suite runs the examples in a script.
func (p *project) runsDoctests(name string) bool {
	return p.Doctests[name] || p.isDoctestText(name) ||
		path.Ext(name) == ".py" && p.config.hasOption("--doctest-modules") && path.Base(name) != "__main__.py" && p.reaches(name)
}

// isDoctestText reports whether a file is a document whose examples pytest runs.
func (p *project) isDoctestText(name string) bool {
	if path.Ext(name) == ".py" || p.config.settings == nil {
		return false
	}
	isListed := slices.Contains(p.config.testpaths, name) && (path.Ext(name) == ".rst" || path.Ext(name) == ".txt")
	return (isListed || matchesFile(p.config.values("--doctest-glob"), name)) && p.reaches(name)
}

var doctestCall = regexp.MustCompile(`\b(?:DocTestSuite|testmod)\(\s*(?:m\w*=)?["']?([\w.]+)`)

// declareDoctests declares each file whose examples pytest collects. Those that
// a test runs through package doctest are only fenced.
func (p *project) declareDoctests(ctx context.Context) ([]stack.Declared, error) {
	var tests []stack.Declared
	names := p.source.Files(p.runsDoctests)
	texts, err := p.source.Read(ctx, names...)
	for _, name := range names {
		if examples := p.TestPart(name, texts[name]); examples != "" {
			test := stack.Declared{Name: p.relative(name), File: name, Digest: stack.Digest(examples)}
			tests, p.MaySkip[test.Name] = append(tests, test), skipping.MatchString(examples)
		}
	}
	called := map[string]bool{}
	for _, name := range p.TestFiles {
		if bytes.Contains(p.texts[name], []byte("doctest")) {
			for _, call := range doctestCall.FindAllSubmatch(p.texts[name], -1) {
				called[string(call[1])] = true
			}
		}
	}
	p.Doctests = map[string]bool{}
	for script := range p.texts {
		for module, more := p.moduleName(script), len(called) > 0; more; _, module, more = strings.Cut(module, ".") {
			if called[module] && p.holds(script) {
				p.Doctests[script] = true
			}
		}
	}
	return tests, err
}

// TestPart returns a script's examples by what they document. The prose around them is free to change.
func (p *project) TestPart(name string, script []byte) string {
	if !bytes.Contains(script, []byte(">>>")) || !p.runsDoctests(name) {
		return ""
	}
	if path.Ext(name) != ".py" {
		return examplesIn(string(script))
	}
	var part strings.Builder
	docs := readDocs(parse(script))
	for _, owner := range slices.Sorted(maps.Keys(docs)) {
		if examples := docs[owner].examples(); examples != "" {
			fmt.Fprintf(&part, "%q %q\n", owner, examples)
		}
	}
	return part.String()
}

// KeepsTestsOf lets a script add examples only where there were none, since one docstring's examples are one test.
func (p *project) KeepsTestsOf(name string, script, other []byte) bool {
	own, kept := p.TestPart(name, script), p.TestPart(name, other)
	if path.Ext(name) != ".py" {
		return kept == "" || own == kept
	}
	for docstring := range strings.Lines(kept) {
		if !strings.Contains("\n"+own, "\n"+docstring) {
			return false
		}
	}
	return true
}

// documented returns, for each changed file that could have gained examples, what had some in the frozen tree.
func (p *project) documented(changed []string, frozen map[string][]byte) map[string][]string {
	owners := map[string][]string{}
	for _, name := range changed {
		if _, isDeclared := p.MaySkip[p.relative(name)]; path.Ext(name) != ".py" && isDeclared {
			continue
		}
		had := []string{}
		if bytes.Contains(frozen[name], []byte(">>>")) {
			for owner, docstring := range readDocs(parse(frozen[name])) {
				if docstring.examples() != "" {
					had = append(had, owner)
				}
			}
		}
		owners[path.Join(stack.Checkout, name)] = had
	}
	return owners
}

// WithTestsOf swaps the docstrings whose examples differ. Examples of what the
// script does not define yet go into __test__, where doctest also looks.
func (p *project) WithTestsOf(name string, script, other []byte) []byte {
	if path.Ext(name) != ".py" {
		return other
	}
	own, wanted := readDocs(parse(script)), readDocs(parse(other))
	var edits []stack.Edit
	var homeless string
	for _, owner := range slices.Sorted(maps.Keys(own)) {
		if have, want := own[owner], wanted[owner]; have.examples() != want.examples() {
			edits = append(edits, have.replace(script, want))
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(wanted)) {
		if _, defined := own[owner]; !defined && wanted[owner].examples() != "" {
			homeless += fmt.Sprintf("\n__test__ = {**globals().get(\"__test__\", {}), %q: %s}\n", owner, wanted[owner].literal.Text())
		}
	}
	return append(stack.Apply(script, edits), homeless...)
}

// doc is the place of a docstring, which may be empty.
type doc struct {
	body    *syntax.Node
	literal *syntax.Node
}

// readDocs finds what doctest does: the module's docstring under "", and those of its functions and classes.
func readDocs(module *syntax.Node) map[string]doc {
	docs := map[string]doc{}
	var visit func(owner string, body *syntax.Node, descend bool)
	visit = func(owner string, body *syntax.Node, descend bool) {
		// Of several definitions, such as a property's, the one with examples counts.
		if here := (doc{body, docstringOf(body)}); docs[owner].examples() == "" {
			docs[owner] = here
		} else if here.examples() != "" {
			visit(owner+"'", body, false)
		}
		body.Walk(func(node *syntax.Node) bool {
			switch kind := node.Kind(); {
			case !descend:
			case kind == "function_definition" || kind == "class_definition":
				visit(strings.TrimPrefix(owner+"."+node.Field("name").Text(), "."), node.Field("body"), kind == "class_definition")
			case kind == "assignment" && node.Field("left").Text() == "__test__":
				for _, pair := range node.Field("right").Named() {
					if key, value := strings.Trim(pair.Field("key").Text(), `"'`), pair.Field("value"); value != nil && docs[key].examples() == "" {
						docs[key] = doc{literal: value}
					}
				}
			default:
				return kind != "expression_statement" || strings.HasPrefix(node.Text(), "__test__")
			}
			return false
		})
	}
	visit("", module, true)
	return docs
}

func (d doc) examples() string {
	return examplesIn(strings.TrimSuffix(strings.TrimSuffix(d.literal.Text(), `"""`), `'''`))
}

func (d doc) replace(script []byte, with doc) stack.Edit {
	text := `""`
	if with.literal != nil {
		text = with.literal.Text()
	}
	if d.literal != nil {
		return stack.Edit{Offset: d.literal.Start(), Length: d.literal.End() - d.literal.Start(), Text: text}
	}
	statements := d.body.Named()
	if len(statements) == 0 {
		return stack.Insert(len(script), "\n"+text+"\n")
	}
	start := statements[0].Start()
	indent := withoutBOM(script[bytes.LastIndexByte(script[:start], '\n')+1 : start])
	if len(bytes.TrimSpace(indent)) > 0 {
		return stack.Insert(start, text+"; ") // the body is on the line of its `def`
	}
	return stack.Insert(start, text+"\n"+string(indent))
}

// examplesIn returns each example's lines, from its prompt to the next blank line, without their indentation.
func examplesIn(text string) string {
	var examples strings.Builder
	indent, within := "", false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		bare := strings.TrimLeft(line, " \t")
		if opened := strings.TrimLeft(bare, `ru"' `); strings.HasPrefix(opened, ">>>") {
			indent, within, line = line[:len(line)-len(bare)], true, opened
		}
		if within = within && bare != ""; within {
			examples.WriteString(strings.TrimPrefix(line, indent) + "\n")
		}
	}
	return examples.String()
}
