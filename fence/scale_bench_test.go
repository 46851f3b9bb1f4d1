package fence_test

import (
	"crypto/rand"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/testbed"
)

// language spells a project in which each script has one function, and a test wants that to return 1.
type language struct {
	manifest     testbed.Files
	script, test string // file names, from a number
	function     string // from its number and its result
	comment      string
	testHead     string // from its function's number
	testCase     string // from its own number, its function's, and how many kilobytes it prints
}

var languages = map[string]language{
	"go": {
		manifest: testbed.Files{"go.mod": "module example.com/wide\n\ngo 1.22\n", "print.go": "package wide\n\nvar Line = \"" + strings.Repeat("x", 999) + "\"\n"},
		script:   "f%d.go", function: "package wide\n\nfunc F%d() int { return %d }\n", comment: "// changed\n",
		test: "f%d_test.go", testHead: "package wide\n\nimport \"testing\"\n\n// Of F%d.\n",
		testCase: "func Test%d(t *testing.T) { check(t, F%d(), %d) }\n",
	},
	"python": {
		manifest: testbed.Files{"setup.cfg": "", "wide/__init__.py": ""},
		script:   "wide/f%d.py", function: "def f%d():\n    return %d\n", comment: "# changed\n",
		test: "tests/test_f%d.py", testHead: "import unittest\nfrom wide.f%d import *\n\nclass Case(unittest.TestCase):\n",
		testCase: "    def test_%d(self):\n        got = f%d()\n        for _ in range(%d):\n            print('x' * 999)\n        self.assertEqual(got, 1)\n",
	},
}

const goCheck = `package wide

import ("fmt"; "testing")

func check(t *testing.T, got, lines int) {
	for range lines {
		fmt.Println(Line)
	}
	if got != 1 {
		t.Fail()
	}
}
`

// shape is how large a job is. Its first scripts are stubs, and the other changes are to comments.
type shape struct{ files, changes, stubs, tests, kilobytes int }

func (l language) job(s shape) (base, head testbed.Files) {
	base, head = maps.Clone(l.manifest), testbed.Files{}
	if base["go.mod"] != "" {
		base["check_test.go"] = goCheck
	}
	const perFile = 100
	for i := range max(s.changes, s.tests/perFile+1) {
		name := fmt.Sprintf(l.script, i)
		switch base[name] = fmt.Sprintf(l.function, i, 1); {
		case i < s.stubs:
			base[name], head[name] = fmt.Sprintf(l.function, i, 2), base[name]
		case i < s.changes:
			head[name] = base[name] + l.comment
		}
	}
	for i := range max(s.tests, s.stubs) {
		function := max(i/perFile, min(i, s.stubs-1))
		name := fmt.Sprintf(l.test, function)
		if base[name] == "" {
			base[name] = fmt.Sprintf(l.testHead, function)
		}
		base[name] += fmt.Sprintf(l.testCase, i, function, s.kilobytes)
	}
	addFiller(base, s.files)
	return base, head
}

func addFiller(files testbed.Files, count int) {
	for i := range count {
		files[fmt.Sprintf("notes/%d/%d/%d.txt", i/1000, i/20, i)] = fmt.Sprintln("note", i)
	}
}

// BenchmarkScale sets a job against one that is a tenth as large in one respect.
// Each starts with nothing known of its repository, and takes the verdict twice:
// on a commit, as check does, and on a writer's checkout, as run does.
func BenchmarkScale(b *testing.B) {
	for _, c := range []struct {
		name string
		at   func(tenths int) shape
	}{
		{"files=100000", func(n int) shape { return shape{files: 10_000 * n, changes: 1, stubs: 1} }},
		{"delivery=2000", func(n int) shape { return shape{changes: 200 * n, stubs: 2 * n} }},
		{"tests=50000", func(n int) shape { return shape{changes: 1, stubs: 1, tests: 5000 * n} }},
		{"output=100MB", func(n int) shape { return shape{changes: 1, stubs: 1, tests: 100, kilobytes: 100 * n} }},
	} {
		for _, name := range []string{"go", "python"} {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				l := languages[name]
				host := must(fence.NewHost(b.Context(), &config.Operator{CacheDir: testbed.CacheDir(b)}))
				defer func() { _, _ = disk.Sweep(disk.Find(filepath.Join(host.CacheDir, "checkouts"), git.KeptName)) }()
				costOf(b, host, l, shape{changes: 1, stubs: 1})
				var tenth, whole cost
				for b.Loop() {
					tenth.add(costOf(b, host, l, c.at(1)))
					whole.add(costOf(b, host, l, c.at(10)))
				}
				b.ReportMetric(float64(whole.time)/float64(tenth.time), "x-tenth")
				b.ReportMetric(float64(whole.allocated)/float64(tenth.allocated), "x-tenth-allocated")
				b.ReportMetric(whole.time.Seconds()/float64(b.N), "whole-s")
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}

type cost struct {
	time      time.Duration
	allocated uint64 // by the host
}

func (c *cost) add(more cost) { c.time, c.allocated = c.time+more.time, c.allocated+more.allocated }

func costOf(b *testing.B, host fence.Host, l language, s shape) cost {
	base, head := l.job(s)
	base["fresh.txt"] = rand.Text() // so that no run on the base is recalled
	repo := testbed.NewRepo(b)
	request := local.Request{Repo: repo.Dir, Base: repo.CommitPacked(base)}
	commit, work := repo.CommitPacked(head), b.TempDir()
	testbed.Write(b, work, head)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	started := time.Now()
	repository := must(local.Open(b.Context(), request))
	defer repository.Close()
	f := must(fence.Open(b.Context(), host, repository.Terms))
	checked := must(f.Judge(b.Context(), commit))
	w := must(f.NewWorkspace(b.Context()))
	must(w.Run(b.Context(), sandbox.Spec{Args: []string{"cp", "-r", "/work-done/.", "."}, Mounts: []sandbox.Mount{{Source: work, Target: "/work-done"}}}))
	delivered, _, err := w.Judge(b.Context())
	f.Close()
	took := time.Since(started)
	runtime.ReadMemStats(&after)
	if err != nil || checked.Outcome != fence.Done || delivered.Outcome != fence.Done || delivered.Tree != checked.Tree {
		b.Fatalf("%+v: %.3000s\n%.3000s\n%v", s, fmt.Sprintf("%+v", checked.Suite), delivered.Outcome, err)
	}
	return cost{took, after.TotalAlloc - before.TotalAlloc}
}
