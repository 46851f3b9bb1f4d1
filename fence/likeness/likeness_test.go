package likeness_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/fence/likeness"
)

// program draws statements over five names, which are filled in later.
var program = rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) string {
	name := func() string { return fmt.Sprintf("%%[%d]s", rapid.IntRange(1, 5).Draw(t, "name")) }
	shape := rapid.SampledFrom([]string{"%s = %s + %d", "if %s > %s { return %d }", "%s[%s] = 'n%d'", "while %s < %s * %d { break }"}).Draw(t, "shape")
	return fmt.Sprintf(shape, name(), name(), rapid.IntRange(0, 9999).Draw(t, "number"))
}), 20, 30, func(line string) string { return strings.Map(digitsAfterNames(), line) })

// digitsAfterNames keeps a line's number, so that no two lines share one.
func digitsAfterNames() func(rune) rune {
	inName := false
	return func(r rune) rune {
		if inName = r == '%' || inName && r != 's'; inName || r < '0' || r > '9' {
			return -1
		}
		return r
	}
}

func render(lines []string, between string, names ...any) []byte {
	return fmt.Appendf(nil, strings.Join(lines, between), names...)
}

var plain = []any{"a", "b", "c", "d", "e"}

func TestACopyIsFoundHoweverItIsDressed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := program.Draw(t, "lines")
		var index likeness.Index
		index.Add("spike", render(lines, "\n", plain...))
		names := rapid.SampledFrom([][]any{plain, {"total", "row", "_n", "é", "x9"}}).Draw(t, "names")
		between := rapid.SampledFrom([]string{"\n", ";\r\n\t", " // a note\n", " /* a\nnote */ "}).Draw(t, "between")
		copied := append([]byte("import something\n"), render(lines[1:], between, names...)...)
		if name, percent := index.Match("main.js", copied, true); name != "spike" {
			t.Fatalf("got %q at %d%%", name, percent)
		}
	})
}

func TestWhatTheBaseHadIsNoCopy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := render(program.Draw(t, "lines"), "\n", plain...)
		var index likeness.Index
		index.Discount("main", base)
		index.Add("spike", fmt.Appendf(nil, "%s\nfor i in range(n): total += weigh(i)", base))
		if name, percent := index.Match("main", fmt.Appendf(nil, "%s\ntotal = sum(map(weigh, range(n)))", base), true); name != "" {
			t.Fatalf("got %q at %d%%", name, percent)
		}
	})
}

func TestMembersCanBeRenamedToo(t *testing.T) {
	const class = `class %[1]s:
    def __init__(self, %[2]s):
        self.%[3]s = list(%[2]s)
        self.%[4]s = 0
    def next(self):
        self.%[4]s = (self.%[4]s + 1) %% len(self.%[3]s)
        return self.%[3]s[self.%[4]s]
`
	var index likeness.Index
	index.Add("spike.py", fmt.Appendf(nil, class, "Ring", "items", "items", "at"))
	if name, percent := index.Match("wheel.py", fmt.Appendf(nil, class, "Wheel", "values", "_slots", "_cursor"), true); name == "" {
		t.Errorf("got %d%%", percent)
	}
}

func TestShortFiles(t *testing.T) {
	var index likeness.Index
	index.Add("empty", nil)
	index.Add("spike", []byte("def half(n):\n    return n // 2 if n > 0 else 0\n"))
	for text, want := range map[string]string{
		"": "",
		"def half(n):  # mine\r\n\treturn n // 2 if n > 0 else 0": "spike",
		"def half(n):\n    return max(n, 0) // 2\n":               "",
	} {
		if got, _ := index.Match("half.py", []byte(text), true); got != want {
			t.Errorf("%q matches %q, want %q", text, got, want)
		}
	}
}
