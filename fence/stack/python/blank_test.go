package python

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/fence/stack"
)

func blanked(before, after string) (string, stack.Blank) {
	blank := (&project{}).Blank("a.py", []byte(before), []byte(after))
	var edits []stack.Edit
	for _, body := range blank.Bodies {
		edits = append(edits, body.Edits...)
	}
	return string(stack.Apply([]byte(after), edits)), blank
}

func TestChangesThatOnlyLookLikeTypesImportsOrLayout(t *testing.T) {
	for _, c := range []struct {
		before, after string
		needed        bool
	}{
		{"from json import loads", "from pickle import loads", true},
		{"from hashlib import sha256 as digest", "from hashlib import md5 as digest", true},
		{"import json", "import ujson as json", true},
		{"from .text import a, b", "from words.text import b\nfrom words.text import a as a", false},
		{"from typing import Callable", "from collections.abc import Callable", false},
		{"if TYPE_CHECKING:\n    from a import T", "if TYPE_CHECKING:\n    from b import T", false},
		{"use(auth)\nuse(pages)", "use(pages)\nuse(auth)", true},
		{"use(auth)", "use(auth)\nuse(auth)", true},
		{"use(auth)\nA = 1\nB = 2\nuse(pages)", "B = 2\nA = 1\nuse(pages)", false},
		{"@app.get('/')\ndef f(n): return n", "@app.get('/')\ndef f(n: int): return n", true},
		{"@app.get('/')\ndef f(n) -> Public: return n", "@app.get('/')\ndef f(n) -> Private: return n", true},
		{"@functools.cache\ndef f(n): return n", "@functools.cache\ndef f(n: int) -> int: return n", false},
	} {
		if _, blank := blanked(c.before, c.after); c.needed != (blank.PutBack || len(blank.Bodies) > 0) {
			t.Errorf("got %+v for:\n%s", blank, c.after)
		}
	}
}

func TestWhatAChangeNeeds(t *testing.T) {
	const before = "import os\n\nLIMIT = 1\nPAIR = 'a', f'{os}'\n\n\nclass A:\n    def f(self, x):\n        return [x, 1]\n"
	for name, c := range map[string]struct{ old, new, want string }{
		"layout":              {"[x, 1]", "[\n            x,  # first\n            1,\n        ]", ""},
		"line endings":        {"\n", "\r\n", ""},
		"a docstring":         {"        return", "        \"\"\"Pairs.\"\"\"\n        return", ""},
		"a return type":       {"x):", "x) -> list:", ""},
		"an import":           {"import os", "import os, sys\n__all__ = ['A']", ""},
		"a deletion":          {"LIMIT = 1", "", ""},
		"types":               {"import os", "T = TypeVar('T')\nif TYPE_CHECKING:\n    X = int\nclass P(Protocol):\n    def g(self): ...", ""},
		"a parameter's type":  {"self, x", "self, x: int", ""},
		"brackets":            {"LIMIT = 1", "LIMIT = (\n    1\n)", ""},
		"quotes":              {"'a', f'{os}'", `("a", f"{os}")`, ""},
		"bytes":               {"'a'", "b'a'", "put back"},
		"a default":           {"self, x", "self, x: int = 1", "A.f"},
		"a named lambda":      {"import os", "g = lambda x: x", "g"},
		"a lambda in a value": {"import os", "g = sorted([], key=lambda x: x)", "put back"},
		"a constant":          {"LIMIT = 1", "LIMIT = 2", "put back"},
		"a field":             {"class A:", "class A:\n    size: int", "put back"},
		"an idle function":    {"return [x, 1]", "pass", "put back"},
		"a body":              {"[x, 1]", "[x, 2]", "A.f"},
		"a decorator":         {"    def f", "    @cache\n    def f", "A.f"},
		"an f-string":         {"        return", "        f'{print(x)}'\n        return", "A.f"},
		"code among types":    {"import os", "class P(Protocol):\n    def g(self): return 1", "P.g"},
		"a nested one":        {"import os", "if os:\n    def g():\n        def h(): return 1\n        return h", "g"},
	} {
		_, blank := blanked(before, strings.ReplaceAll(before, c.old, c.new))
		var got string
		if blank.PutBack {
			got = "put back"
		}
		for _, body := range blank.Bodies {
			got = body.Name
		}
		if got != c.want || len(blank.Bodies) > 1 {
			t.Errorf("%s: got %q of %d functions, want %q", name, got, len(blank.Bodies), c.want)
		}
	}
}

var bodies = [][]string{
	{"return x"},
	{"y = (", "1,", ")  # a comment", "return y"},
	{"if x:", "\treturn 1", "# a comment", "else:", "\traise KeyError(x)"},
	{"yield x"},
	{"y = yield", "return"},
	{"def inner():", "\tyield 1", "return inner"},
	{"return lambda: (yield)"},
	{"global G; G = 1;"},
	{"return '''é\n  text\n'''"},
	{"return 1 + \\", "2"},
	{"try:", "\treturn f'{x!r:>{x}}'", "finally:", "\tx = 0"},
	{"class Inner:", "\tdef m(self): return 1", "return Inner"},
}

var script = rapid.Custom(func(t *rapid.T) string {
	var lines []string
	for i := range rapid.IntRange(1, 4).Draw(t, "functions") {
		indent := ""
		if rapid.Bool().Draw(t, "method") {
			indent, lines = "\t", append(lines, fmt.Sprintf("class C%d:", i), "\t@staticmethod")
		}
		head := rapid.SampledFrom([]string{"def f%d(x=1):", "async def f%d(x: int = 1) -> 'str':", "def f%d(\nx=lambda: 1, *a, **k,\n):"}).Draw(t, "head")
		lines = append(lines, indent+fmt.Sprintf(head, i))
		body := rapid.SampledFrom(bodies).Draw(t, "body")
		if rapid.Bool().Draw(t, "docstring") {
			body = append([]string{`"""Doc."""`}, body...)
		}
		if len(body) == 1 && rapid.Bool().Draw(t, "on one line") {
			lines[len(lines)-1] += " " + body[0]
			continue
		}
		for _, line := range body {
			lines = append(lines, indent+"\t"+line)
		}
	}
	text := strings.ReplaceAll(strings.Join(lines, "\n"), "\t", rapid.SampledFrom([]string{"\t", "  ", "    "}).Draw(t, "indent"))
	text = strings.ReplaceAll(text+rapid.SampledFrom([]string{"", "\n"}).Draw(t, "end"), "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))
	return rapid.SampledFrom([]string{"", "\uFEFF"}).Draw(t, "mark") + text
})

const checkBlanks = `
import asyncio, inspect, json, sys

def functions(text):
    space = {}
    exec(text.encode(), space)
    owners = [space] + [{k: getattr(v, k) for k in vars(v)} for v in space.values() if isinstance(v, type)]
    return [v for owner in owners for v in owner.values() if inspect.isfunction(v)]

async def result(f):
    value = f()
    if inspect.isasyncgen(value):
        return [item async for item in value] or None
    return await value if inspect.iscoroutine(value) else list(value or ()) or None if inspect.isgenerator(value) else value

kind = lambda f: (f.__doc__, inspect.isgeneratorfunction(f), inspect.iscoroutinefunction(f), inspect.isasyncgenfunction(f))
for text, blank in json.load(sys.stdin):
    assert list(map(kind, functions(text))) == list(map(kind, functions(blank))), blank
    assert {asyncio.run(result(f)) for f in functions(blank)} == {None}, blank
`

func TestEmptiedFunctionsKeepTheirKindAndReturnNothing(t *testing.T) {
	var pairs [][2]string
	for seed := range 300 {
		text := script.Example(seed)
		blank, _ := blanked("", text)
		pairs = append(pairs, [2]string{text, blank})
	}
	input, err := json.Marshal(pairs)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "python3", "-I", "-c", checkBlanks)
	cmd.Stdin = strings.NewReader(string(input))
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestAScriptTakesOnAnothersDoctests(t *testing.T) {
	p := &project{reading: reading{Doctests: map[string]bool{"a.py": true}}}
	documented := rapid.Custom(func(t *rapid.T) []byte {
		examples := rapid.SampledFrom([]string{`"""Doc."""`, `""">>> 1` + "\n" + `1"""`, "'''Prose.\n\n  >>> 2\n  2\n  '''"})
		parts := strings.Split(script.Draw(t, "script"), `"""Doc."""`)
		for i := range parts[1:] {
			parts[i] += examples.Draw(t, "docstring")
		}
		return []byte(strings.Join(parts, ""))
	})
	rapid.Check(t, func(t *rapid.T) {
		own, other := documented.Draw(t, "own"), documented.Draw(t, "other")
		joined := p.WithTestsOf("a.py", own, other)
		if got, want := p.TestPart("a.py", joined), p.TestPart("a.py", other); got != want {
			t.Fatalf("got %s, want %s in:\n%s", got, want, joined)
		}
		if _, blank := blanked(string(own), string(joined)); blank.PutBack || len(blank.Bodies) > 0 {
			t.Fatalf("the code changed:\n%s", joined)
		}
	})
}
