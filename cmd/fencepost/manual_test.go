package main

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var repository = os.DirFS("../..")

// page is what there is to check in one Markdown file.
type page struct {
	text    string
	blocks  []sample // fenced or indented
	spans   []sample
	links   []sample
	anchors []string
}

type sample struct{ place, kind, text string }

func readManual(t *testing.T) map[string]page {
	pages := map[string]page{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		for _, name := range must(fs.Glob(repository, pattern)) {
			pages[name] = readPage(name, must(fs.ReadFile(repository, name)))
		}
	}
	if len(pages["README.md"].blocks) == 0 {
		t.Fatal("the README has no samples")
	}
	return pages
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	notInAnAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	aPath         = regexp.MustCompile(`^[\w.]+(/[\w.]+)+$`)
	imageSource   = regexp.MustCompile(`<img src="([^"]+)"`)
)

func readPage(name string, source []byte) page {
	p := page{text: string(source)}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		found := func(kind, text string) sample {
			return sample{name + ":" + strconv.Itoa(1+strings.Count(p.text[:max(0, node.Pos())], "\n")), kind, text}
		}
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, found(string(node.Language(source)), string(node.Lines().Value(source))))
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, found("", string(node.Lines().Value(source))))
		case *ast.CodeSpan:
			p.spans = append(p.spans, found("", plainText(node, source)))
		case *ast.Link:
			p.links = append(p.links, found("", string(node.Destination)))
		case *ast.Image:
			p.links = append(p.links, found("", string(node.Destination)))
		case *ast.Heading:
			p.anchors = append(p.anchors, strings.ReplaceAll(notInAnAnchor.ReplaceAllString(strings.ToLower(plainText(node, source)), ""), " ", "-"))
		}
		return ast.WalkContinue, nil
	})
	for _, image := range imageSource.FindAllStringSubmatch(p.text, -1) {
		p.links = append(p.links, sample{place: name, text: image[1]})
	}
	return p
}

func plainText(node ast.Node, source []byte) (all string) {
	if leaf, ok := node.(*ast.Text); ok {
		return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all += plainText(child, source)
	}
	return all
}

func TestTheManualsLinksResolve(t *testing.T) {
	pages, inReadme := readManual(t), map[string]bool{"README.md": true}
	for name, p := range pages {
		for _, link := range p.links {
			address := must(url.Parse(link.text))
			if address.IsAbs() {
				continue
			}
			target := name
			if address.Path != "" {
				target = path.Join(path.Dir(name), address.Path)
			}
			inReadme[target] = inReadme[target] || name == "README.md"
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s: %v", link.place, err)
			} else if address.Fragment != "" && !slices.Contains(pages[target].anchors, address.Fragment) {
				t.Errorf("%s: %s has no heading #%s", link.place, target, address.Fragment)
			}
		}
	}
	for _, span := range slices.Concat(pages["docs/architecture.md"].spans, pages["docs/contributing.md"].spans) {
		if _, err := fs.Stat(repository, span.text); err != nil && aPath.MatchString(span.text) {
			t.Errorf("%s: %v", span.place, err)
		}
	}
	for name := range pages {
		if !inReadme[name] {
			t.Errorf("the README does not link to %s", name)
		}
	}
}

func TestTheManualNamesTheNewestSchema(t *testing.T) {
	want := "database schema " + strconv.Itoa(len(must(fs.Glob(repository, "internal/store/migrations/*.sql")))) + ","
	if !strings.Contains(string(must(fs.ReadFile(repository, "CHANGELOG.md"))), want) {
		t.Errorf("CHANGELOG.md does not say %q", want)
	}
}

func TestTheManualHasEveryCommandAndFlag(t *testing.T) {
	pages, exists := readManual(t), map[string]bool{}
	reference := pages["docs/commands.md"]
	// A command's flags may be on the reference page, or on one that its row there links to.
	describes := func(command *kong.Node, flag string) bool {
		told := reference.text
		for line := range strings.Lines(reference.text) {
			for name, p := range pages {
				if strings.Contains(line, "`fencepost "+strings.Fields(command.Path() + " ?")[0]) && strings.Contains(line, "("+path.Base(name)) {
					told += p.text
				}
			}
		}
		return regexp.MustCompile(flag + `[^\w-]`).MatchString(told)
	}
	_ = kong.Visit(newParser(&commandLine{}).Model.Node, func(visited kong.Visitable, next kong.Next) error {
		if command, ok := visited.(*kong.Node); ok {
			if !strings.Contains(reference.text, command.Path()) {
				t.Errorf("docs/commands.md lacks `%s`", command.FullPath())
			}
			for _, flag := range command.Flags {
				if exists["--"+flag.Name] = true; !describes(command, "--"+flag.Name) {
					t.Errorf("docs/commands.md does not lead to `%s --%s`", command.FullPath(), flag.Name)
				}
			}
		}
		return next(nil)
	})
	for _, span := range reference.spans {
		if flag, _, _ := strings.Cut(span.text, " "); strings.HasPrefix(flag, "--") && !exists[flag] {
			t.Errorf("%s: there is no flag %s", span.place, flag)
		}
	}
}
