package golang

import (
	"context"
	"go/ast"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

var (
	dataFolder = regexp.MustCompile(`(?i)(^|/)_?(test[-_]?)?(fixtures?|goldens?|snapshots)$|(^|/)test[-_]?(data|files|cases)$`)
	// productFolder holds what a test may read in order to check it, and the work may need to change.
	productFolder = regexp.MustCompile(`(^|/)(docs?|examples?|migrations?|templates?|static|assets|public|web|configs?|locales?|i18n|schemas?|proto|api|scripts|deploy|charts|man)(/|$)|\.(example|sample)(\.|$)`)
)

// fenceNamedData fences the data that is kept outside testdata: a folder that
// is named for it, or a file or folder near a test that names it. What the
// product's own code names is the product's.
func (p *project) fenceNamedData(ctx context.Context) error {
	folders, withCode := p.source.Listing().Folders(), map[string]bool{".": true}
	for name := range p.source.Listing() {
		if path.Ext(name) == ".go" && !withCode[path.Dir(name)] && !ignoredByGo(name) {
			for dir := path.Dir(name); !withCode[dir]; dir = path.Dir(dir) {
				withCode[dir] = true
			}
		}
	}
	candidates := map[string]bool{}
	for folder := range folders {
		if dataFolder.MatchString(folder) {
			candidates[folder] = true
		}
	}
	for _, k := range p.packages {
		for _, named := range k.Named {
			name := path.Join(k.dir, named)
			isData := folders[name] && !withCode[name] || p.source.Has(name) && !stack.IsProse(name)
			if isData && (helperFolder.MatchString(name) || stack.Within(name, k.dir) && !productFolder.MatchString(relative(k.dir, name))) {
				candidates[name] = true
			}
		}
	}
	above := map[*pkg][]string{}
	for name := range candidates {
		for dir := name; dir != "."; {
			dir = path.Dir(dir)
			if k := p.packages[dir]; k != nil && p.fenced[dir] != stack.AHelper {
				above[k] = append(above[k], name)
			}
		}
	}
	texts, err := p.sourcesOf(ctx, slices.Collect(maps.Keys(above)))
	for k, below := range above {
		names := namer(texts[k])
		for _, name := range below {
			candidates[name] = candidates[name] && !names(relative(k.dir, name))
		}
	}
	for name, isData := range candidates {
		if isData && p.fenced[name] != stack.AHelper {
			p.fenced[name] = stack.SomeData
		}
	}
	return err
}

// sourcesOf reads the packages' files other than their tests.
func (p *project) sourcesOf(ctx context.Context, packages []*pkg) (map[*pkg][][]byte, error) {
	var names []string
	for _, k := range packages {
		names = append(names, k.sources()...)
	}
	files, err := p.source.Read(ctx, names...)
	texts := map[*pkg][][]byte{}
	for name, text := range files {
		k := p.packages[path.Dir(name)]
		texts[k] = append(texts[k], text)
	}
	return texts, err
}

// namer returns a function that reports whether a package's code opens or embeds a path below it.
func namer(texts [][]byte) func(named string) bool {
	var embedded []string
	for _, text := range texts {
		for _, directive := range embedDirective.FindAllSubmatch(text, -1) {
			for _, pattern := range embedPatterns(string(directive[1])) {
				top, _, _ := strings.Cut(pattern, "/")
				embedded = append(embedded, top)
			}
		}
	}
	holds := stack.Searcher(texts)
	return func(named string) bool {
		first, _, _ := strings.Cut(named, "/")
		return holds(`"`+named+`"`) || holds(`"`+named+`/`) || slices.ContainsFunc(embedded, func(top string) bool {
			matched, _ := path.Match(top, first)
			return matched
		})
	}
}

var embedDirective = regexp.MustCompile(`//go:embed (.*)`)

func embedPatterns(directive string) []string {
	patterns := strings.Fields(directive)
	for i, pattern := range patterns {
		patterns[i] = strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:")
	}
	return patterns
}

// namedPaths returns the paths that a test file embeds or may open, cut before any wildcard.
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
			add(stringOf(node))
		case *ast.CallExpr:
			if lastName(node.Fun) == "Join" {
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
