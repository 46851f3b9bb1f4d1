package shown_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/app/shown"
)

func TestTitledBlocks(t *testing.T) {
	const block = "\n```python\nassert f()\n```"
	want := []shown.File{{Path: "tests/test_f.py", Code: "assert f()"}}
	for _, title := range []string{
		"tests/test_f.py", "`tests/test_f.py`:", "**tests/test_f.py**\r\n", "**`tests/test_f.py`:**", "#### ./tests/test_f.py", "File: `tests/test_f.py`",
		"**File:** tests/test_f.py", "<details><summary>tests/test_f.py</summary>\n", "### Suite\n\n#### tests/test_f.py\n",
	} {
		text := parse(t, title+block)
		files, err := text.Files()
		if fields, _ := text.Fields(); !slices.Equal(files, want) || err != nil || fields.Suite != "" {
			t.Errorf("%q: got %+v, %v, and the suite %q", title, files, err, fields.Suite)
		}
	}
	for _, title := range []string{
		"It fails in tests/test_f.py", "../test_f.py", "/etc/test_f.py", ".git/hooks/a.sh", "> tests/test_f.py\n", "<!-- tests/test_f.py -->",
		"### Prototype\n\ntests/test_f.py", "### Prototype\n\n#### tests/test_f.py", "Example:", "1.2",
	} {
		if files, err := parse(t, title+block).Files(); files != nil || err != nil {
			t.Errorf("%q: got %+v, %v", title, files, err)
		}
	}
	for _, info := range []string{`python title="tests/test_f.py"`, "python:tests/test_f.py", "tests/test_f.py", "py filename=tests/test_f.py linenums=1"} {
		files, _ := parse(t, "```"+info+"\nassert f()\n```").Files()
		if len(files) != 1 || files[0].Path != want[0].Path || !files[0].Unseen {
			t.Errorf("%q: got %+v", info, files)
		}
	}
	if files, _ := parse(t, "```go\n// f_test.go\npackage f\n```").Files(); len(files) != 1 || files[0].Path != "f_test.go" {
		t.Errorf("a comment's title gave %+v", files)
	}
	if _, err := parse(t, "a.py"+block+"\na.py\n```\nother\n```").Files(); err == nil {
		t.Error("two blocks for one path were taken")
	}
}

func TestATitleNeverLeavesTheTree(t *testing.T) {
	parts := rapid.SampledFrom([]string{"a", ".", "..", "/", ".git", ".GIT", "t.py", "`", "*", ":", " ", "\\", "File: "})
	rapid.Check(t, func(t *rapid.T) {
		title := strings.Join(rapid.SliceOfN(parts, 1, 8).Draw(t, "title"), "")
		text, _ := shown.Parse(title + "\n```\nx\n```\n\n```" + title + "\ny\n```")
		files, _ := text.Files()
		for _, file := range files {
			if !fs.ValidPath(file.Path) || strings.Contains("/"+strings.ToLower(file.Path), "/.git/") || strings.Contains(file.Path, "\\") {
				t.Fatalf("got %q", file.Path)
			}
		}
	})
}

func TestWhatACommandComesWith(t *testing.T) {
	got := parse(t, "Nearly.\r\n/Fencepost revise: Use `int64`.\r\n\r\n- and say so <!-- unseen -->").Besides("/fencepost", "revise")
	if want := "Nearly.\nUse `int64`.\n\n- and say so"; got != want {
		t.Errorf("got %q", got)
	}
}
