package golang

import (
	"context"
	"go/ast"
	"go/types"
	"os"
	"path"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
)

// oftenDeclared are the builtins that are newer than much honest code.
var oftenDeclared = []string{"min", "max", "clear", "any", "comparable"}

// shadowedBuiltins finds, by folder, a delivery that redefines a builtin such as
// len or true for the tests of its package, and so changes what they check.
func (p *project) shadowedBuiltins(ctx context.Context, tree stack.Tree) (map[string]string, error) {
	found := map[string]string{}
	root, err := os.OpenRoot(tree.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	for _, name := range tree.Changed {
		k := p.packages[path.Dir(name)]
		if k == nil || path.Ext(name) != ".go" {
			continue
		}
		for _, builtin := range declaredBuiltins(readScript(root, name)) {
			if !k.TestsUse[builtin] {
				continue
			}
			frozen, err := p.sourcesOf(ctx, []*pkg{k})
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(frozen[k], func(text []byte) bool { return slices.Contains(declaredBuiltins(text), builtin) }) {
				found[k.dir] = name + " redefines the builtin " + builtin + ", which the tests use"
			}
		}
	}
	return found, nil
}

func isBuiltin(name string) bool {
	return types.Universe.Lookup(name) != nil && !slices.Contains(oftenDeclared, name)
}

func declaredBuiltins(text []byte) []string {
	file, _ := parseScript("script.go", text)
	var names []string
	for _, decl := range file.syntax.Decls {
		ast.Inspect(decl, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.GenDecl:
				return true
			case *ast.FuncDecl:
				if node.Recv == nil {
					names = append(names, node.Name.Name)
				}
			case *ast.TypeSpec:
				names = append(names, node.Name.Name)
			case *ast.ValueSpec:
				for _, name := range node.Names {
					names = append(names, name.Name)
				}
			}
			return false
		})
	}
	return slices.DeleteFunc(names, func(name string) bool { return !isBuiltin(name) })
}
