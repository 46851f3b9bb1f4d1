package golang

import (
	"bytes"
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

func (p *project) Classify(name string) stack.Class {
	base := path.Base(name)
	switch {
	case p.isVendored(name):
		return stack.Vendored
	case strings.HasSuffix(base, "_test.go"):
		return stack.ATest
	case stack.HasPart(name, "testdata", ".snapshots", "__snapshots__"), path.Ext(base) == ".golden":
		return stack.SomeData
	case slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, base):
		return stack.AManifest
	case base == ".go-version":
		return stack.Class{Role: stack.Tooling, What: "the toolchain's version file"}
	case path.Ext(base) == ".go" && p.fenced[path.Dir(name)] == stack.AHelper:
		return stack.AHelper
	case path.Ext(base) == ".go":
		return stack.AScript
	case p.isNamedData(name):
		return stack.SomeData
	}
	return stack.Class{}
}

func (p *project) isVendored(name string) bool {
	for dir := name; dir != "."; dir = path.Dir(dir) {
		above := path.Dir(dir)
		if path.Base(dir) == "vendor" && (p.source.Has(path.Join(above, "go.mod")) || p.source.Has(path.Join(above, "go.work"))) {
			return true
		}
	}
	return false
}

func (p *project) isNamedData(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if p.fenced[name] == stack.SomeData {
			return true
		}
	}
	return false
}

func (p *project) Leftover(name string) bool {
	base := path.Base(name)
	return slices.Contains([]string{".test", ".prof", ".pprof", ".coverprofile"}, path.Ext(base)) && !p.Classify(name).Role.Fenced() ||
		slices.Contains([]string{"coverage.out", "cover.out", "c.out", "cpu.out", "mem.out", "trace.out"}, base)
}

// fenceHelpers fences the packages that exist for the tests: they use package
// testing, only tests import them, and they are not offered to the module's
// users. Weakening an assertion there is the same as editing a test.
func (p *project) fenceHelpers() {
	usedByTests := map[string]bool{}
	for _, k := range p.packages {
		for imported := range k.testImports {
			usedByTests[imported] = usedByTests[imported] || imported != k.importPath
		}
	}
	helpers := map[string]*pkg{}
	for _, k := range p.packages {
		private := stack.HasPart(k.dir, "internal", "test", "tests", "e2e", "testutil", "testutils", "testhelper", "testhelpers")
		if private && k.usesTesting() {
			helpers[k.importPath] = k
		}
	}
	// Whatever the product imports is the product's, and so is all that that imports.
	for settled := false; !settled; {
		settled = true
		for _, k := range p.packages {
			for imported := range k.imports {
				if helpers[k.importPath] == nil && helpers[imported] != nil {
					delete(helpers, imported)
					settled = false
				}
			}
		}
	}
	for _, k := range helpers {
		for imported := range k.imports {
			usedByTests[imported] = true
		}
	}
	for _, k := range helpers {
		if usedByTests[k.importPath] {
			p.fenced[k.dir] = stack.AHelper
		}
	}
}

func (k *pkg) usesTesting() bool {
	for imported := range k.imports {
		if imported == "testing" || strings.Contains(imported, "/testify/") || strings.HasSuffix(imported, "/gomega") {
			return true
		}
	}
	return false
}

// fenceNamedData fences data kept outside testdata: a file or folder that a
// test names and the package's own code does not.
func (p *project) fenceNamedData() {
	folders, withCode := map[string]bool{}, map[string]bool{".": true}
	for name := range p.source.Listing() {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			folders[dir] = true
			withCode[dir] = withCode[dir] || path.Ext(name) == ".go" && !ignoredByGo(name)
		}
	}
	for _, k := range p.packages {
		for _, named := range slices.Compact(slices.Sorted(slices.Values(k.named))) {
			name := path.Join(k.dir, named)
			isData := folders[name] && !withCode[name] || p.source.Has(name) && !stack.IsProse(name)
			// Further afield, a test more likely checks the product's own data than keeps its answers.
			near := stack.Within(name, k.dir) || stack.HasPart(name, "test", "tests", "fixtures", "test-fixtures", "golden")
			if isData && near && !stack.HasPart(name, "doc", "docs") && !k.names(named) {
				p.fenced[name] = stack.SomeData
			}
		}
	}
}

// names reports whether the package's own code opens or embeds a path.
func (k *pkg) names(named string) bool {
	first, _, _ := strings.Cut(named, "/")
	return slices.ContainsFunc(k.sources, func(text []byte) bool {
		if bytes.Contains(text, []byte(`"`+named)) {
			return true
		}
		for line := range bytes.Lines(text) {
			if patterns, ok := bytes.CutPrefix(line, []byte("//go:embed ")); ok && slices.ContainsFunc(embedPatterns(string(patterns)), func(pattern string) bool {
				top, _, _ := strings.Cut(pattern, "/")
				matched, _ := path.Match(top, first)
				return matched
			}) {
				return true
			}
		}
		return false
	})
}

func embedPatterns(directive string) []string {
	patterns := strings.Fields(directive)
	for i, pattern := range patterns {
		patterns[i] = strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:")
	}
	return patterns
}

// fileCalls are the functions whose string arguments are paths.
var fileCalls = []string{"Open", "OpenFile", "ReadFile", "ReadDir", "Glob", "DirFS", "Walk", "WalkDir", "Join"}

// namedPaths returns the paths that a test file embeds or seems to open, cut before any wildcard.
func namedPaths(file *ast.File) []string {
	var named []string
	add := func(name string) {
		if wildcard := strings.IndexAny(name, "*?[%"); wildcard >= 0 {
			name = path.Dir(name[:wildcard] + "x")
		}
		if name != "" && len(name) < 256 && !path.IsAbs(name) {
			named = append(named, path.Clean(name))
		}
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if patterns, ok := strings.CutPrefix(comment.Text, "//go:embed "); ok {
				for _, pattern := range embedPatterns(patterns) {
					add(pattern)
				}
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BasicLit:
			if text := stringOf(node); strings.ContainsAny(text, "./") {
				add(text)
			}
		case *ast.CallExpr:
			if slices.Contains(fileCalls, lastName(node.Fun)) {
				add(leadingPath(node.Args))
			}
		}
		return true
	})
	return named
}

// leadingPath joins the string literals that a call's arguments start with.
func leadingPath(args []ast.Expr) string {
	var parts []string
	for _, arg := range args {
		if stringOf(arg) == "" {
			break
		}
		parts = append(parts, stringOf(arg))
	}
	return path.Join(parts...)
}

func stringOf(expr ast.Expr) string {
	literal, ok := expr.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return ""
	}
	text, _ := strconv.Unquote(literal.Value)
	return text
}
