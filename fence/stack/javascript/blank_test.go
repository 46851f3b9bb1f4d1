package javascript

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/fence/stack"
)

func TestWhatNeedsBlanking(t *testing.T) {
	const before = "import { a } from './a';\nexport const limit = 1;\nexport class Box { open(x) { return x; } }\n"
	for after, want := range map[string]string{
		strings.ReplaceAll(before, "\n", " // why\r\n"):                                                                 "",
		strings.Replace(before, "open(x)", "private open<T>(x: T): T", 1):                                               "",
		before + "export interface I { f(): void }\nexport type { T } from 'b'":                                         "",
		before + "export * from './b';\nexport { c as default } from './c';":                                            "",
		"'use strict';\nconst { a } = require('./a');\nmodule.exports = { a, b: require('./b').b, ...require('./c') };": "",
		"module.exports = { a: require('./a'), limit: 2 };":                                                             "put back",
		before + "export default limit;":                                                                                "put back",
		"export const limit = 1;":                                                                                       "",
		strings.Replace(before, "= 1", "= 2", 1):                                                                        "put back",
		strings.Replace(before, "return x;", "", 1):                                                                     "put back",
		strings.Replace(before, "return x", "return <number>x + 1", 1):                                                  "Box.open",
		before + "(function () { function inner() { return 1; } })();":                                                  "module.inner",
		before + "app.get('/', () => 1); const twice = memo((n) => 2 * n);":                                             "the function given to app.get, twice",
	} {
		if got := needs("a.ts", before, after); got != want {
			t.Errorf("got %q, want %q, for:\n%s", got, want, after)
		}
	}
}

func TestChangesThatNoTestCouldMiss(t *testing.T) {
	const code = "function a() { return 1 }\n"
	for _, c := range []struct{ file, before, after, want string }{
		{"a.js", code + "function b() { return 2 }\nmodule.exports = { a, b }", code + "module.exports = { a }", ""},
		{"a.js", code + "const b = 2\nexport { a, b }", code + "export { a }", ""},
		{"a.js", code + "module.exports = { a }", code + "module.exports = { a, b: a }", "put back"},
		{"a.js", code, code + "module.exports = { b() { return 2 } }", "exports.b"},
		{"a.js", code, "'use strict';\nconst b = require('./b').b;\n" + code, ""},
		{"a.js", code, "const b = require('./b')();\n" + code, "put back"},
		{"a.js", "const f = x => x + 'a' + ''", `const f = (x) => (x + "a" + "");`, ""},
		{"a.js", "const f = x => x", "const f = async x => x", "f"},
		{"a.js", "const f = x => x", "const f = (x = 1) => x", "f"},
		{"a.js", "const f = x => x", "const f = x => 'x'", "f"},
		{"a.js", "const n = (1 + 2) * 3", "const n = 1 + 2 * 3", "put back"},
		{"a.ts", "const n = [1]; function f(x) { return x.y }", "const n = [1] as const; function f(x?: T) { return (x as U)!.y }", ""},
		{"a.d.ts", "", "export const n: number;\nexport class A { f(): void }\nexport enum E { X }", ""},
		{"a.d.ts", "", code, "a"},
		{"a.js", "const b = require('./b').b\n" + code, "const b = require('./b').c\n" + code, "put back"},
		{"a.js", "import store from './memory'\n" + code, "import store from './disk'\n" + code, "put back"},
		{"a.js", "export { a } from './a'", "export { b as a } from './a'", "put back"},
		{"a.js", "module.exports = require('./a')", "module.exports = require('./b')", "put back"},
		{"a.js", "const fs = require('fs'), { b: c } = require('./b')\n" + code, "import * as fs from 'node:fs'\nimport { b as c } from '../lib/b/index.js'\n" + code, ""},
		{"a.ts", "import type { T } from './a'\n" + code, "import type { T } from './b'\n" + code, ""},
		{"a.js", "app.use(auth); app.use(pages)", "app.use(pages); app.use(auth)", "put back"},
		{"a.ts", "class A { constructor(x) { f() } }", "class A { constructor(readonly x?: T) { f() } }", "A.constructor"},
		{"eslint.config.mjs", "export default []", "export default [{ ignores: ['dist'] }]", ""},
	} {
		if got := needs(c.file, c.before, c.after); got != c.want {
			t.Errorf("got %q, want %q, for %s:\n%s", got, c.want, c.file, c.after)
		}
	}
}

// needs returns the functions that a change has emptied, or else "put back" or "".
func needs(file, before, after string) string {
	blank := (&project{}).Blank(file, []byte(before), []byte(after))
	var names []string
	for _, body := range blank.Bodies {
		names = append(names, body.Name)
	}
	if len(names) == 0 && blank.PutBack {
		return "put back"
	}
	return strings.Join(names, ", ")
}

// Node runs each blanked script: the functions that were chosen return nothing, and the rest what they did.
func TestBlankedScriptsRun(t *testing.T) {
	forms := [][2]string{
		{"function F(a = 1, ...b) { 'x'\n return 7 }", "F()"},
		{"async function F() { return await 7; }", "await F()"},
		{"function* F() { yield 7; }", "F().next().value"},
		{"const F = async function* () { yield 7; };", "(await F().next()).value"},
		{"const F = () => ({ n: 7 }) // note", "F()?.n"},
		{"const F = async (a) =>\n  (b) => 7;", "(await F())?.()"},
		{"const F = { get n() { return 7; } };", "F.n"},
		{"const F = { ['a b']() {return 7} };", "F['a b']()"},
		{"class F extends Object { constructor() { super()\n this.n = 7 } }", "new F().n"},
		{"class F extends Object { constructor(a) { if (a) super(a); else super(); this.n = 7 } }", "new F().n"},
		{"class F { static #n = () => `${7}`; static n = F.#n() }", "F.n && +F.n"},
		{"var F; (function () { F = function () { return 7; }; })();", "F()"},
	}
	type sample struct{ text, want string }
	samples := rapid.Custom(func(t *rapid.T) sample {
		text := rapid.SampledFrom([]string{"", "\uFEFF", "#!/usr/bin/env node\n"}).Draw(t, "start")
		var calls []string
		for i, form := range rapid.SliceOfN(rapid.SampledFrom(forms), 10, 30).Draw(t, "forms") {
			name := fmt.Sprint("f", i)
			text, calls = text+strings.ReplaceAll(form[0], "F", name)+"\n", append(calls, strings.ReplaceAll(form[1], "F", name))
		}
		text += "console.log([" + strings.Join(calls, ", ") + "].map(String).join(' '));\n"
		var edits []stack.Edit
		var want []string
		for _, body := range (&project{}).Blank("a.mjs", nil, []byte(text)).Bodies {
			if want = append(want, "7"); rapid.Bool().Draw(t, "blanked") {
				edits, want[len(want)-1] = append(edits, body.Edits...), "undefined"
			}
		}
		return sample{string(stack.Apply([]byte(text), edits)), strings.Join(want, " ") + "\n"}
	})
	for seed := range 12 {
		s := samples.Example(seed)
		node := exec.CommandContext(t.Context(), "node", "--input-type=module")
		node.Stdin = strings.NewReader(s.text)
		if output, err := node.CombinedOutput(); err != nil || string(output) != s.want {
			t.Errorf("got %s (%v), want %s from:\n%s", output, err, s.want, s.text)
		}
	}
}
