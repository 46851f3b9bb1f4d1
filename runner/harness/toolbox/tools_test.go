package toolbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/harnesstest"
	"github.com/fencepost/fencepost/runner/harness/toolbox"
	"github.com/fencepost/fencepost/templates/prompts"
)

var wantIn = harnesstest.WantIn

func open(t *testing.T, ws harness.Workspace, role harness.Role) *toolbox.Box {
	t.Helper()
	box, err := toolbox.Open(t.Context(), ws, role, 200_000)
	if err != nil {
		t.Fatal(err)
	}
	return box
}

// perform makes one call, and returns what the model is told.
func perform(t *testing.T, box *toolbox.Box, call model.Call) string {
	t.Helper()
	result, err := box.Perform(t.Context(), gateway.Call(call))
	if err != nil || len(result.Text) > 31_000 {
		t.Fatalf("%s returned %d bytes, %v", call.Name, len(result.Text), err)
	}
	return result.Text
}

func use(t *testing.T, ws *harnesstest.Workspace, call model.Call) string {
	t.Helper()
	return perform(t, open(t, ws, harness.Writer), call)
}

func edit(path, oldText, newText string) model.Call {
	return model.Tool("edit", model.Args{"path": path, "old_text": oldText, "new_text": newText})
}

func write(path, content string) model.Call {
	return model.Tool("write", model.Args{"path": path, "content": content})
}

func TestLookingAround(t *testing.T) {
	ws := harnesstest.New(t, map[string]string{
		"main.go":     "package main\n\nfunc Add(a, b int) int\n",
		"lib/lib.go":  "\uFEFFpackage lib\r\n// add 12\r\n",
		"lib/-n":      "-rf",
		"lib/empty":   "",
		"bin/program": "func\x00",
	}, `mkdir many; (cd many; seq 1000 | xargs touch); seq 100000 > long; printf %09000d 7 > wide`)
	ws.Shell("mkfifo pipe; truncate -s 9M huge")

	for _, c := range []struct {
		tool string
		args model.Args
		want string // all of the result, or its parts between …
	}{
		{"list", model.Args{"path": "lib"}, "lib/-n\nlib/empty\nlib/lib.go"},
		{"list", model.Args{"glob": "*.go"}, "lib/lib.go\nmain.go"},
		{"list", model.Args{"path": "lib", "glob": "lib/**/*.go"}, "lib/lib.go"},
		{"list", nil, "bin/ (1 files)\nhuge\nlib/ (3 files)\nlong\nmain.go\nmany/ (1000 files)\npipe\nwide"},
		{"list", model.Args{"path": "main.go"}, "main.go"},
		{"list", model.Args{"path": "-delete"}, "…No such file"},
		{"list", model.Args{"glob": "*.rs"}, "No files."},
		{"search", model.Args{"pattern": `^func`}, "main.go:3:func Add(a, b int) int"},
		{"search", model.Args{"pattern": `(?i)ADD \d+`, "path": "lib/", "glob": "**/*.go"}, "lib/lib.go:2:// add 12"},
		{"search", model.Args{"pattern": "^5$", "path": "long", "context_lines": 1}, "long-4-4\nlong:5:5\nlong-6-6"},
		{"search", model.Args{"pattern": "-rf"}, "lib/-n:1:-rf"},
		{"search", model.Args{"pattern": "repositoryformatversion"}, "No matches."},
		{"search", model.Args{"pattern": "Add("}, "…missing closing parenthesis"},
		{"search", model.Args{"pattern": "a", "glob": "lib/*.go"}, "…Give the folder as path"},
		{"search", model.Args{"pattern": "1", "path": "long"}, "long:1:1\n…[There is more."},
		{"read", model.Args{"path": "lib/lib.go"}, "1\tpackage lib\n2\t// add 12"},
		{"read", model.Args{"path": "/checkout/lib/-n"}, "1\t-rf"},
		{"read", model.Args{"path": "long", "start_line": 5, "end_line": 6}, "5\t5\n6\t6\n[Lines 5 to 6 of 100000.]"},
		{"read", model.Args{"path": "long"}, "…[Lines 1 to 2000 of 100000.]"},
		{"read", model.Args{"path": "wide"}, "1\t" + strings.Repeat("0", 2000) + "…"},
		{"read", model.Args{"path": "main.go", "start_line": 4}, "…has lines 1 to 3"},
		{"read", model.Args{"path": "lib/empty"}, "[The file is empty.]"},
		{"read", model.Args{"path": "missing"}, "…no such file"},
		{"read", model.Args{"path": "lib"}, "…use list"},
		{"read", model.Args{"path": "pipe"}, "…not a regular file"},
		{"read", model.Args{"path": "bin/program"}, "…not a text file"},
		{"read", model.Args{"path": "huge"}, "…over 8 MiB"},
		{"read", model.Args{"path": "a\x00b"}, "…NUL"},
		{"read", model.Args{"file": "main.go"}, `…"path" is missing`},
		{"read", model.Args{"path": "main.go", "offset": 2}, `…takes no "offset"…"start_line": integer (optional)`},
		{"read", model.Args{"path": "main.go", "start_line": "two"}, `…"start_line" has the wrong type`},
	} {
		got := use(t, ws, model.Tool(c.tool, c.args))
		if strings.Contains(c.want, "…") {
			wantIn(t, got, strings.Split(c.want, "…")...)
		} else if got != c.want {
			t.Errorf("%s %v:\n%.2000s\nwant:\n%s", c.tool, c.args, got, c.want)
		}
	}
}

func TestEdit(t *testing.T) {
	ws := harnesstest.New(t, nil, "")
	const code = "func a() {\n\treturn 1\n}\n\nfunc b() {\n\treturn 1\n}\n"
	all := model.Tool("edit", model.Args{"path": "f", "old_text": "1", "new_text": "$1", "replace_all": true})
	for name, c := range map[string]struct {
		before      string
		call        model.Call
		after, told string
	}{
		"once":         {code, edit("f", "b() {\n\treturn 1", "b() {\n\treturn 2"), code[:len(code)-4] + "2\n}\n", "6\t\treturn 2"},
		"everywhere":   {code, all, strings.ReplaceAll(code, "1", "$1"), "Replaced 2"},
		"CRLF":         {"a\r\nb\r\nc\r\n", edit("f", "a\nb", "a\nx\ny"), "a\r\nx\r\ny\r\nc\r\n", "3\ty"},
		"other bytes":  {"\uFEFFcaf\xe9 a", edit("f", " a", ""), "\uFEFFcaf\xe9", "Edited f"},
		"ambiguous":    {code, edit("f", "return 1", "return 2"), code, "occurs 2 times, at lines [2 6]"},
		"white space":  {code, edit("f", "func b() {\n    return 1", "x"), code, "only in white space"},
		"misquoted":    {code, edit("f", "func b() {\n\treturn 3", "x"), code, "5\tfunc b() {\n6\t\treturn 1"},
		"absent":       {code, edit("f", "func c", "x"), code, "Read the file again"},
		"empty":        {code, edit("f", "", "x"), code, "use write"},
		"no change":    {code, edit("f", "a()", "a()"), code, "nothing would change"},
		"no new text":  {code, model.Tool("edit", model.Args{"path": "f", "old_text": "a()"}), code, `"new_text" is missing`},
		"another file": {code, edit("g", "a", "b"), code, "no such file"},
	} {
		t.Run(name, func(t *testing.T) {
			if err := os.WriteFile(filepath.Join(ws.Root, "f"), []byte(c.before), 0o600); err != nil {
				t.Fatal(err)
			}
			wantIn(t, use(t, ws, c.call), c.told)
			if got := ws.Shell("cat f"); got != c.after {
				t.Errorf("the file holds %q, want %q", got, c.after)
			}
		})
	}
}

func TestWrite(t *testing.T) {
	ws := harnesstest.New(t, map[string]string{"tool.sh": "old", "real.go": "old"}, "chmod 755 tool.sh; ln -s real.go link.go")
	const hostile = "$(touch made) `touch made`; '\"\n"
	for _, path := range []string{"tool.sh", "link.go", "/checkout/new/deep/a.go", "-rf", "$(touch made)"} {
		wantIn(t, use(t, ws, write(path, hostile)), "Wrote")
	}
	wantIn(t, use(t, ws, write("new", "")), "not a regular file")
	wantIn(t, use(t, ws, write("tool.sh/a", "")), "Cannot write")

	want := "644 ./$(touch made)\n644 ./-rf\n644 ./new/deep/a.go\n600 ./real.go\n755 ./tool.sh\n"
	if got := ws.Shell(`find . -name .git -prune -o -type f -printf '%m %p\n' | LC_ALL=C sort -k2`); got != want {
		t.Errorf("the files are:\n%s", got)
	}
	if got := ws.Shell("cat real.go tool.sh"); got != hostile+hostile {
		t.Errorf("they hold %q", got)
	}
}

func TestEditToolsKeepToTheFence(t *testing.T) {
	ws := harnesstest.New(t, map[string]string{"lib/a_test.go": "old", "lib/sub/a.go": "old"},
		"ln -s lib/a_test.go link.go; ln -s lib/b_test.go dangling.go; ln -s lib/sub sub; ln -s /tmp out; ln -s .git repo; ln lib/a_test.go hard.go")
	for path, why := range map[string]string{
		"lib/a_test.go":           "lib/a_test.go is a test",
		"new/new_test.go":         "is a test",
		"/checkout/lib/a_test.go": "is a test",
		"none/../lib/a_test.go":   "is a test",
		"link.go":                 "link.go leads to lib/a_test.go, which is a test",
		"dangling.go":             "leads to lib/b_test.go",
		"sub/../a_test.go":        "leads to lib/a_test.go",
		"../a.go":                 "not a file inside the checkout",
		"/checkout-2/a.go":        "not a file inside the checkout",
		"out/a.go":                "not a file inside the checkout",
		"":                        "not a file inside the checkout",
		".git/config":             "git's own",
		"repo/config":             "git's own",
		"lib/.GIT":                "git's own",
	} {
		wantIn(t, use(t, ws, write(path, "new")), "Refused", why)
		wantIn(t, use(t, ws, edit(path, "old", "new")), "Refused", why)
	}
	wantIn(t, use(t, ws, write("hard.go", "new")), "Wrote")
	if got := ws.Shell("git status --short"); got != " M hard.go\n" {
		t.Errorf("changed:\n%s", got)
	}
}

func TestRun(t *testing.T) {
	ws := harnesstest.New(t, map[string]string{"a_test.go": "old"}, "")
	run := func(command string) string { return use(t, ws, model.Tool("run", model.Args{"command": command})) }

	if got := run("pwd; cat; echo oops >&2; exit 3"); got != "/checkout\noops\n[Exit status 3.]" {
		t.Errorf("got %q", got)
	}
	wantIn(t, run("seq 1000000"), "1\n2\n", "left out", "\n1000000\n[Exit status 0.]")
	wantIn(t, run(strings.Repeat(" ", 110_000)), "must be under")
	wantIn(t, use(t, ws, model.Tool("run", model.Args{"command": "sleep 600", "timeout_seconds": 1})), "Stopped after 1 seconds")

	wantIn(t, run("echo new > a_test.go; touch scratch_test.go"), prompts.Breaches, "a_test.go", "scratch_test.go")
	if got := run("rm scratch_test.go; git checkout -q HEAD -- a_test.go"); got != "[Exit status 0.]" {
		t.Errorf("after undoing as advised: %q", got)
	}
}
