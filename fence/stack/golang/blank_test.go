package golang

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/fence/stack"
)

func TestAnEmptiedFunctionCompilesAndReturnsAtOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kinds := rapid.SliceOfN(rapid.SampledFrom([]string{"int", "*T", "[]T", "func() int", "func(int) (T, error)", "struct{ a int }", "chan<- T", "[2]T"}), 0, 3).Draw(t, "results")
		results := "(" + strings.Join(kinds, ", ") + ")"
		switch form := rapid.IntRange(0, 2).Draw(t, "form"); {
		case form == 0 && len(kinds) == 1:
			results = kinds[0]
		case form == 1 && len(kinds) > 0:
			results = "(first, second " + kinds[0] + ")"
		}
		header := rapid.SampledFrom([]string{"func F", "func (r *T) F", "func F[K any]", "var F = func", "func (G[K]) F"}).Draw(t, "header")
		params := rapid.SampledFrom([]string{"", "T, new int", "nil bool"}).Draw(t, "params")
		after := fmt.Sprintf("package p\r\ntype T int\ntype G[K any] int\n%s(%s) %s {\n\tpanic(1) }\n", header, params, results)

		blank := (&project{}).Blank("p.go", nil, []byte(after))
		if len(blank.Bodies) != 1 {
			t.Fatalf("%+v for:\n%s", blank, after)
		}
		emptied := stack.Apply([]byte(after), blank.Bodies[0].Edits)
		file, err := parseScript("p.go", emptied)
		if err == nil {
			_, err = (&types.Config{}).Check("p", file.fset, []*ast.File{file.syntax}, nil)
		}
		if err != nil || !isAlreadyBlank(outlineOf(file).functions[0].body) {
			t.Fatalf("%v in:\n%s", err, emptied)
		}
	})
}

func TestWhatAChangeNeeds(t *testing.T) {
	const before = "package p\nimport \"html/template\"\nconst (A = iota; B)\nvar n = 1\nfunc F() int { return g(1, 2) }\nfunc Old() { println() }\n"
	for _, c := range []struct{ old, new, want string }{
		{"{ return g(1, 2) }", "{\n\t// why\n\treturn g(\n\t\t1,\n\t\t2,\n\t)\n}", "nothing"},
		{"func Old() { println() }", "", "nothing"},
		{"var n = 1", "var n = 1\ntype T struct{}\nvar _ error = (*T)(nil)", "nothing"},
		{"var n = 1", "var n = 2", "put back"},
		{"A = iota; B", "B = iota; A", "put back"},
		{"package p\n", "package p\nimport _ \"embed\"\n", "put back"},
		{"package p\n", "//go:build linux\n\npackage p\n", "put back"},
		{"html/template", "text/template", "put back"},
		{"var n = 1", "var n = 1\nvar _ bool = func() bool { return true }()", "_"},
		{"g(1, 2)", "0", "put back"},
		{"g(1, 2)", "g(2, 1)", "F"},
		{"F() int", "F() int64", "F"},
	} {
		blank, got := (&project{}).Blank("p.go", []byte(before), []byte(strings.Replace(before, c.old, c.new, 1))), "nothing"
		switch {
		case len(blank.Bodies) == 1:
			got = blank.Bodies[0].Name
		case blank.PutBack:
			got = "put back"
		}
		if got != c.want || blank.SyntaxError != "" {
			t.Errorf("%q to %q gives %+v, want %s", c.old, c.new, blank, c.want)
		}
	}
}
