package golang

import (
	"cmp"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// function is a declared function, or a literal in a package-level variable.
type function struct {
	name string
	code string
	node ast.Node
	kind *ast.FuncType
	body *ast.BlockStmt
}

// outline is what blanking compares between two versions of a script.
type outline struct {
	functions []function
	// effects is the code outside bodies that bears on behaviour: values,
	// imports for their side effects, and directives.
	effects []string
	imports map[string]string // by the name that each is known by
}

func (p *project) Blank(name string, before, after []byte) stack.Blank {
	file, err := parseScript(name, after)
	if err != nil {
		return stack.Blank{SyntaxError: err.Error()}
	}
	var old outline
	if base, err := parseScript(name, before); err == nil {
		old = outlineOf(base)
	}
	known := map[string]bool{}
	for _, fn := range old.functions {
		known[fn.name+fn.code] = true
	}
	for _, effect := range old.effects {
		known[effect] = true
	}

	now := outlineOf(file)
	blank := stack.Blank{Tidy: tidy}
	for name, imported := range now.imports {
		// The same code means something else once a name stands for another package.
		blank.PutBack = blank.PutBack || cmp.Or(old.imports[name], imported) != imported
	}
	for _, fn := range now.functions {
		switch {
		case known[fn.name+fn.code]:
		case isAlreadyBlank(fn.body):
			blank.PutBack = true
		default:
			blank.Bodies = append(blank.Bodies, stack.Body{Edits: emptying(file, fn), Function: stack.Function{
				Name:    fn.name,
				Line:    file.fset.PositionFor(fn.node.Pos(), false).Line,
				EndLine: file.fset.PositionFor(fn.node.End(), false).Line,
			}})
		}
	}
	blank.PutBack = blank.PutBack || slices.ContainsFunc(now.effects, func(effect string) bool { return !known[effect] })
	return blank
}

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

func tidy(text []byte) []byte {
	if formatted, err := format.Source(text); err == nil {
		return formatted
	}
	return text
}

func parseScript(name string, text []byte) (parsedFile, error) {
	file := parsedFile{name: name, text: text, fset: token.NewFileSet()}
	var err error
	// Given no text at all, the parser would open the name on the host.
	file.syntax, err = parser.ParseFile(file.fset, name, string(text), parser.ParseComments|parser.SkipObjectResolution)
	return file, err
}

func outlineOf(file parsedFile) outline {
	o := outline{imports: map[string]string{}}
	for _, decl := range file.syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			name := decl.Name.Name
			if decl.Recv != nil {
				name = receiverName(decl) + "." + name
			}
			if decl.Body == nil {
				o.effects = append(o.effects, file.tokens(decl))
			} else {
				o.functions = append(o.functions, function{name, file.tokens(decl), decl, decl.Type, decl.Body})
			}
		case *ast.GenDecl:
			o.addValues(file, decl)
		}
	}
	for _, group := range file.syntax.Comments {
		for _, comment := range group.List {
			if strings.HasPrefix(comment.Text, "//go:") && !strings.HasPrefix(comment.Text, "//go:generate") {
				o.effects = append(o.effects, strings.TrimSpace(comment.Text))
			}
		}
	}
	return o
}

func (o *outline) addValues(file parsedFile, decl *ast.GenDecl) {
	if decl.Tok == token.CONST && strings.Contains(file.tokens(decl), " iota\n") {
		o.effects = append(o.effects, file.tokens(decl)) // order gives the values
		return
	}
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.ImportSpec:
			switch {
			case spec.Name != nil && spec.Name.Name == "_":
				o.effects = append(o.effects, file.tokens(spec))
			case spec.Path.Value == `"C"`:
				o.effects = append(o.effects, decl.Doc.Text()+spec.Doc.Text())
			case spec.Name != nil:
				o.imports[spec.Name.Name] = spec.Path.Value
			default:
				o.imports[path.Base(majorVersion.ReplaceAllString(stringOf(spec.Path), ""))] = spec.Path.Value
			}
		case *ast.ValueSpec:
			if assertsType := spec.Names[0].Name == "_" && spec.Type != nil; !assertsType {
				o.effects = append(o.effects, file.tokens(spec))
			}
			ast.Inspect(spec, func(node ast.Node) bool {
				literal, ok := node.(*ast.FuncLit)
				if ok {
					o.functions = append(o.functions, function{spec.Names[0].Name, file.tokens(literal), literal, literal.Type, literal.Body})
				}
				return !ok
			})
		}
	}
}

// isAlreadyBlank reports whether a body only returns zero values, so that emptying it would change nothing.
func isAlreadyBlank(body *ast.BlockStmt) bool {
	if len(body.List) == 0 {
		return true
	}
	first, ok := body.List[0].(*ast.ReturnStmt)
	return ok && !slices.ContainsFunc(first.Results, func(result ast.Expr) bool {
		switch result := result.(type) {
		case *ast.Ident:
			return result.Name != "nil" && result.Name != "false"
		case *ast.BasicLit:
			return !slices.Contains([]string{"0", "0.0", `""`, "``"}, result.Value)
		case *ast.CompositeLit:
			return len(result.Elts) > 0
		}
		return true
	})
}

const returnAtOnce = "return;"

// emptying makes a function return at once. Its results are given names, so
// that a bare return yields their zero values whatever their types, and its body
// stays behind as dead code, so that every import is still used.
func emptying(file parsedFile, fn function) []stack.Edit {
	edits := []stack.Edit{stack.Insert(file.offset(fn.body.Lbrace)+1, returnAtOnce)}
	results := fn.kind.Results
	if results.NumFields() == 0 || len(results.List[0].Names) > 0 {
		return edits
	}
	if !results.Opening.IsValid() {
		edits = append(edits, stack.Insert(file.offset(results.Pos()), "("), stack.Insert(file.offset(results.End()), ")"))
	}
	for _, result := range results.List {
		edits = append(edits, stack.Insert(file.offset(result.Pos()), "_ "))
	}
	return edits
}
