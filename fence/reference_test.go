package fence_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/fence/fencetest"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/testbed"
)

var projects = flag.Int("projects", 1, "on how many seeded projects of each stack the fence is compared with the plain procedure")

// dialect generates projects in one stack. In its texts, # is a script's number, % another's, and RETURN a function's body.
type dialect struct {
	manifest         testbed.Files
	script, testFile [2]string // a path, and a text or its start
	blank            string
	// tests are the ways to test a script, each chosen to mislead a shortcut.
	tests []string
	// plainRun returns a way to run the whole suite as a person would.
	plainRun func(t *testing.T, f *fence.Fence) func(testbed.Files) bool
}

var dialects = map[string]dialect{
	"go": {
		manifest: testbed.Files{"go.mod": "module example.com/m\n\ngo 1.22\n"},
		script:   [2]string{"p#/f.go", "package p#\n\nfunc F() int { RETURN }\n"},
		testFile: [2]string{"p%/f#_test.go", "package p%_test\n\nimport (\n\t\"testing\"\n\n\tp \"example.com/m/p#\"\n)\n\n"},
		blank:    "return 0",
		tests: []string{
			"func Test#(t *testing.T) { if p.F() != 1# { t.Fail() } }",
			"func Test#(t *testing.T) { p.F() }",
			"var at# = p.F()\nfunc Test#(t *testing.T) { if p.F() != at# { t.Fail() } }",
			"var at# = p.F()\nfunc Test#(t *testing.T) { if at# != 1# { t.Fail() } }",
			"var ran# bool\nfunc Test#A(t *testing.T) { ran# = true }\nfunc Test#B(t *testing.T) { if !ran# || p.F() < 0 { t.Fail() } }",
			"func Test#(t *testing.T) { _ = 1 / (p.F() * (p.F() + 1)) }",
		},
		plainRun: func(t *testing.T, _ *fence.Fence) func(testbed.Files) bool {
			dir := t.TempDir()
			return func(files testbed.Files) bool {
				testbed.Write(t, dir, files)
				return exec.CommandContext(t.Context(), "go", "test", "-C", dir, "-vet=off", "./...").Run() == nil
			}
		},
	},
	"python": {
		manifest: testbed.Files{"pytest.ini": "", "tests/test_many.py": manyTests},
		script:   [2]string{"p#.py", "def f():\n    RETURN\n"},
		testFile: [2]string{"tests/test_%_#.py", "from p# import f\n\n"},
		blank:    "pass",
		tests: []string{
			"def test_it():\n    assert f() == 1#",
			"def test_it():\n    f()",
			"AT = f()\ndef test_it():\n    assert f() == AT",
			"AT = f() + 1\ndef test_it():\n    assert AT",
			"ran = []\ndef test_a():\n    ran.append(1)\ndef test_b():\n    assert ran and f() != -1",
			"import subprocess, sys\ndef test_it():\n    assert subprocess.check_output([sys.executable, '-c', 'import p#; print(p#.f())'], text=True) == f'{f()}\\n'",
		},
		plainRun: plainPython("pytest", "-x", "--assert=plain"),
	},
	"unittest": {
		manifest: testbed.Files{"setup.cfg": ""},
		script:   [2]string{"p#.py", "def f():\n    RETURN\n"},
		testFile: [2]string{"test_%_#.py", "import unittest\nfrom p# import f\n\nclass T(unittest.TestCase):\n"},
		blank:    "pass",
		tests: []string{
			"    def test_it(self): assert f() == 1#",
			"    at = f()\n    def test_it(self): assert f() == self.at",
			"    def test_a(self): assert f() != -1\n    def test_b(self): assert f()",
			"    ran = []\n    def test_a(self): self.ran.append(1)\n    def test_b(self): assert self.ran and f() != -1",
		},
		plainRun: plainPython("unittest"),
	},
}

// manyTests makes a suite large enough to be compiled ahead.
var manyTests = func() (text string) {
	for i := range 30 {
		text += fmt.Sprintf("def test_%d(): pass\n", i)
	}
	return text
}()

func plainPython(module ...string) func(*testing.T, *fence.Fence) func(testbed.Files) bool {
	return func(t *testing.T, f *fence.Fence) func(testbed.Files) bool {
		w := must(f.NewWorkspace(t.Context()))
		return func(files testbed.Files) bool {
			dir := t.TempDir()
			testbed.Write(t, dir, files)
			return must(w.Run(t.Context(), sandbox.Spec{
				Args: append([]string{"python", "-B", "-m"}, module...), Mounts: []sandbox.Mount{{Source: dir, Target: w.Dir(), Writable: true}},
			})).ExitCode == 0
		}
	}
}

// TestTheFenceAgreesWithThePlainProcedure compares it with running the whole suite afresh for each blank.
func TestTheFenceAgreesWithThePlainProcedure(t *testing.T) {
	for name, d := range dialects {
		for seed := range *projects {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				t.Parallel()
				c, blanks := d.project(rand.New(rand.NewPCG(uint64(seed), 0)), seed > 0)
				f, head, err := c.Open(t)
				if err != nil {
					t.Fatal(err)
				}
				verdict, passes := must(f.Judge(t.Context(), head)), d.plainRun(t, f)
				delivered := maps.Clone(c["base"])
				maps.Copy(delivered, c["head"])
				if !passes(delivered) {
					if verdict.Outcome != fence.Failed {
						t.Errorf("the suite fails, and the verdict is %+v", verdict)
					}
					return
				}
				if len(verdict.Blanking.Scripts) != len(blanks) {
					t.Fatalf("the suite passes, and the verdict is %+v", verdict)
				}
				for _, script := range verdict.Blanking.Scripts {
					blanked := maps.Clone(delivered)
					if blanked[script.Path] = blanks[script.Path]; script.Noticed == passes(blanked) {
						t.Errorf("the plain procedure does not agree with %+v, on %v", script, c["base"])
					}
				}
			})
		}
	}
}

// project tests each script in another way, from its own folder or another's. With mayErr, a script may be wrong.
func (d dialect) project(random *rand.Rand, mayErr bool) (c fencetest.Case, blanks testbed.Files) {
	c, blanks = fencetest.Case{"base": maps.Clone(d.manifest), "head": {}}, testbed.Files{}
	for i, way := range random.Perm(len(d.tests)) {
		home := i
		if random.IntN(4) == 0 {
			home = random.IntN(len(d.tests))
		}
		fill := strings.NewReplacer("#", fmt.Sprint(i), "%", fmt.Sprint(home)).Replace
		path, body := fill(d.script[0]), func(code string) string { return fill(strings.Replace(d.script[1], "RETURN", code, 1)) }
		c["base"][path], c["head"][path], blanks[path] = body("return -1"), body("return 1#"), body(d.blank)
		if mayErr && random.IntN(10) == 0 {
			c["head"][path] = body("return 7")
		}
		c["base"][fill(d.testFile[0])] = fill(d.testFile[1] + d.tests[way] + "\n")
	}
	return c, blanks
}
