package javascript

import (
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/stacktest"
	"github.com/fencepost/fencepost/internal/testbed"
)

const aTest = "test('works', () => {});\n"

func open(t *testing.T, files testbed.Files) *project {
	t.Helper()
	projects, err := find(t.Context(), stacktest.Source(t, files), &stack.Host{})
	if err != nil {
		t.Fatal(err)
	}
	return projects[0].(*project)
}

func TestClassify(t *testing.T) {
	p := open(t, testbed.Files{
		"package.json":               `{"main": "dist/index.js", "scripts": {"build": "node tools/build.js", "test": "vitest -c tools/unit.ts"}}`,
		"vitest.config.ts":           `import './tools/shared'; export default {test: {setupFiles: ['./src/boot/setup.ts'], alias: {x: './src/x.ts'}}}`,
		"tools/build.js":             "",
		"tools/unit.ts":              "",
		"tools/shared.ts":            "",
		"src/boot/setup.ts":          "",
		"src/x.ts":                   `import './commands/test/run'; import table from './table.json'`,
		"src/commands/test/run.ts":   "",
		"src/test-utils.ts":          "",
		"src/table.json":             "{}",
		"src/answers.json":           "{}",
		"src/x.test.ts":              "import './test-utils'; import a from './answers.json'; import b from './table.json';\n" + aTest,
		"checks/odd.js":              aTest,
		"src/rules.js":               "export const test = () => {};\ntest('a rule', () => {});\n",
		"examples/demo/package.json": `{"scripts": {"test": "mocha"}}`,
	})
	for role, names := range map[stack.Role]string{
		stack.Test:     "src/x.test.ts src/new.spec.jsx checks/odd.js test/helper.js __mocks__/fs.js src/test-utils.ts src/boot/setup.ts",
		stack.TestData: "test/data/a.txt src/__snapshots__/x.test.ts.snap src/answers.json",
		stack.Manifest: "package.json src/package.json yarn.lock .npmrc src/node_modules/vitest/index.js patches/a.patch",
		stack.Tooling:  "vitest.config.mjs jest.config.js .babelrc tsconfig.build.json .nvmrc postcss.config.cjs tools/build.js tools/unit.ts tools/shared.ts",
		stack.Script:   "src/x.ts src/latest.js src/contest/entry.js src/app.config.ts src/commands/test/run.ts src/rules.js src/types.d.ts",
		stack.Other:    "README.md src/table.json config/default.json",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := p.Classify(name); got.Role != role {
				t.Errorf("%s is %+v, want role %d", name, got, role)
			}
		}
	}
	for name, want := range map[string]bool{"dist/index.js": true, "coverage/lcov.info": true, "src/coverage/map.js": false, "lib/new.js": false} {
		if p.Leftover(name) != want {
			t.Errorf("Leftover(%s) is %t", name, !want)
		}
	}
}

func TestANewFileThatNodeWouldRunIsATest(t *testing.T) {
	for script, want := range map[string]stack.Class{"node --test": stack.ATest, "node --test test/": stack.AScript} {
		p := open(t, testbed.Files{"package.json": `{"scripts": {"test": "` + script + `"}}`, "test/a.js": "const test = require('node:test');\n" + aTest})
		for name, want := range map[string]stack.Class{"src/slug_test.js": want, "test-slug.mts": want, "src/latest.js": stack.AScript} {
			if got := p.Classify(name); got != want {
				t.Errorf("under %s, %s is %+v", script, name, got)
			}
		}
	}
}

func TestStrayManifestHasNoSuite(t *testing.T) {
	p := open(t, testbed.Files{"package.json": `{"scripts": {"test": "go test ./..."}}`, "static/app.js": "", "tests/page.js": "render();"})
	if len(p.Units()) > 0 || p.Classify("tests/input.txt").Role.Fenced() {
		t.Errorf("units %v, and tests/input.txt is %v", p.Units(), p.Classify("tests/input.txt"))
	}
}

func TestDeclared(t *testing.T) {
	const text = "\uFEFF" + `import { it as own, test } from './fixtures';
const limit = 3, other = 4;
describe('a', () => {
  it("caf\u00e9 \"q\"", () => limit);
  it('twice', () => {});
  it.skip('twice', () => {});
  it.each([1])('row %d', () => {});
  if (process.env.X) it('sometimes', () => {});
});
describe.skip('b', () => { it('inside', () => {}); });
describe('c', () => { if (other) return; it('after a return', () => {}); });
test('not the runner\'s own', () => {});
`
	declare := func(text string) []stack.Declared { return readTestFile("a.test.js", []byte(text)).declare(".", false) }
	var names, skippable, changed []string
	edited := declare(strings.NewReplacer("limit = 3", "limit = 5", "\n", " // a comment\r\n").Replace(text))
	for i, test := range declare(text) {
		name := strings.TrimPrefix(test.Name, "a.test.js > ")
		if names = append(names, name); test.MaySkip {
			skippable = append(skippable, name)
		}
		if edited[i].Digest != test.Digest {
			changed = append(changed, name)
		}
	}
	for _, c := range [][2][]string{
		{names, {`a > café "q"`, "a > twice", "a > twice #2", "a > *", "b > *", "c > *", "a.test.js"}},
		{skippable, {"a > twice #2", "b > *"}},
		{changed, {`a > café "q"`}},
	} {
		if !slices.Equal(c[0], c[1]) {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestNearestStartsWithTheTestsThatImportAScript(t *testing.T) {
	files := testbed.Files{"package.json": `{"scripts": {"test": "jest"}}`, "deep.js": "", "top.js": "require('./deep')"}
	for _, name := range strings.Fields("a b c d e") {
		files[name+".test.js"] = aTest
	}
	files["d.test.js"] += "require('./top')"
	parts := open(t, files).Nearest("deep.js")
	if len(parts) != 2 || len(parts[0].Tests)+len(parts[1].Tests) != 5 || !slices.ContainsFunc(parts[0].Tests, func(d stack.Declared) bool { return d.File == "d.test.js" }) {
		t.Errorf("got %v", parts)
	}
}
