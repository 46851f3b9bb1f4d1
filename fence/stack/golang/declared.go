package golang

import (
	"go/ast"
	"go/doc"
	"go/scanner"
	"go/token"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fencepost/fencepost/fence/stack"
)

// entryPoint is a function that `go test` runs.
type entryPoint struct {
	decl    *ast.FuncDecl
	example *doc.Example // nil for a test or a fuzz target
}

func entryPoints(file *ast.File) []entryPoint {
	examples := map[string]*doc.Example{}
	for _, example := range doc.Examples(file) {
		if example.Output != "" || example.EmptyOutput {
			examples["Example"+example.Name] = example
		}
	}
	var found []entryPoint
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Recv != nil || fn.Body == nil {
			continue
		}
		if example := examples[fn.Name.Name]; example != nil || takes(fn, "Test", "T") || takes(fn, "Fuzz", "F") {
			found = append(found, entryPoint{fn, example})
		}
	}
	return found
}

// takes reports whether fn is named as `go test` wants and takes one pointer to a type called param.
func takes(fn *ast.FuncDecl, prefix, param string) bool {
	rest, ok := strings.CutPrefix(fn.Name.Name, prefix)
	if next, _ := utf8.DecodeRuneInString(rest); !ok || unicode.IsLower(next) || fn.Type.Params.NumFields() != 1 {
		return false
	}
	pointer, ok := fn.Type.Params.List[0].Type.(*ast.StarExpr)
	return ok && lastName(pointer.X) == param
}

// lastName returns the b of a.b, or of plain b.
func lastName(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr.Name
	case *ast.SelectorExpr:
		return expr.Sel.Name
	}
	return ""
}

// declaration is all the test code that goes by one name.
type declaration struct {
	digest string
	uses   map[string]bool
	skips  bool
}

// declaredTests lists a package's tests, each with what it reaches of the test files.
func declaredTests(files []parsedFile) []stack.Declared {
	declarations := map[string]*declaration{}
	for _, file := range files {
		for _, decl := range file.syntax.Decls {
			indexDeclaration(declarations, file, decl)
		}
	}
	var tests []stack.Declared
	for _, file := range files {
		for _, entry := range entryPoints(file.syntax) {
			test := stack.Declared{Name: entry.decl.Name.Name, File: file.name}
			var digests []string
			for _, name := range reach(declarations, test.Name) {
				digests = append(digests, declarations[name].digest)
				test.MaySkip = test.MaySkip || declarations[name].skips
			}
			if entry.example != nil {
				digests = append(digests, entry.example.Output)
			}
			test.Digest = stack.Digest(digests...)
			tests = append(tests, test)
		}
	}
	return tests
}

func indexDeclaration(index map[string]*declaration, file parsedFile, decl ast.Decl) {
	add := func(name string, node ast.Node) {
		if index[name] == nil {
			index[name] = &declaration{uses: map[string]bool{}}
		}
		d := index[name]
		d.digest = stack.Digest(d.digest, file.tokens(node))
		ast.Inspect(node, func(node ast.Node) bool {
			if ident, ok := node.(*ast.Ident); ok {
				d.uses[ident.Name] = true
			}
			// Besides t.Skip, helpers elsewhere go by such names as SkipIfShort.
			if call, ok := node.(*ast.CallExpr); ok && strings.HasPrefix(strings.ToLower(lastName(call.Fun)), "skip") {
				d.skips = true
			}
			return true
		})
	}
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil {
			add(decl.Name.Name, decl)
		} else {
			add(receiverName(decl), decl) // a suite's methods are run through its type
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				add(spec.Name.Name, spec)
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					add(name.Name, spec)
				}
			}
		}
	}
}

// reach returns, in order, the names that start uses, directly or not, and itself.
func reach(index map[string]*declaration, start string) []string {
	seen := map[string]bool{start: true}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		for name := range index[queue[0]].uses {
			if index[name] != nil && !seen[name] && name != "_" {
				seen[name] = true
				queue = append(queue, name)
			}
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

func receiverName(fn *ast.FuncDecl) string {
	name := ""
	for _, field := range fn.Recv.List {
		ast.Inspect(field.Type, func(node ast.Node) bool {
			if ident, ok := node.(*ast.Ident); ok && name == "" {
				name = ident.Name
			}
			return name == ""
		})
	}
	return name
}

// tokens returns a node's code with its comments and layout left out.
func (f parsedFile) tokens(node ast.Node) string {
	start := f.offset(node.Pos())
	text := f.text[start:max(start, f.offset(node.End()))]
	var lexer scanner.Scanner
	lexer.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	var code strings.Builder
	separator := ""
	for {
		_, tok, literal := lexer.Scan()
		switch tok {
		case token.EOF:
			return code.String()
		case token.COMMA, token.SEMICOLON:
			separator += tok.String()
			continue
		case token.RPAREN, token.RBRACE, token.RBRACK:
			separator = "" // one before a closing bracket comes and goes with line breaks
		}
		code.WriteString(separator + tok.String() + " " + literal + "\n")
		separator = ""
	}
}
