package shown_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/fencepost/fencepost/app/shown"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/testbed"
)

func addBodies(f *testing.F) {
	for _, body := range testbed.Mutations(
		"Suite: tests/sizes\r\nBase: `main`\n\n### Prototype\n\n```go\npackage p\n```\n",
		"`a_test.go`\n```go title=\"b_test.go\"\n// c_test.go\n```\n",
		"> /fencepost cancel\n\n/Fencepost revise it\n- a\n  1. b\n\n| a | b |\n|---|---|\n| ![x](y \"z\") | [l][r] |\n\n[r]: /u",
		"<details><summary>a</summary>\n\n<pre>\u202e\u200b\x00\xff</pre></details><!-- b --><span hidden>c</span>&#x200b;[^1]\n\n[^1]: d",
	) {
		f.Add(body)
	}
}

func refusedInWords(t *testing.T, err error) bool {
	t.Helper()
	if _, worded := errors.AsType[*fault.Fault](err); err != nil && !worded {
		t.Fatalf("refused without a fault: %v", err)
	}
	return err != nil
}

func FuzzIssueText(f *testing.F) {
	addBodies(f)
	f.Fuzz(func(t *testing.T, body string) {
		const unseen = "kq7unseen"
		text, err := shown.Parse("<!-- " + unseen + " -->\n\n" + body)
		if refusedInWords(t, err) {
			return
		}
		for _, output := range []string{text.Markdown, shown.Title(body)} {
			// A lone zero-width character may stay in code.
			zeroWidth := strings.Contains(output, "\u200b\u200b") || strings.Contains(output, "\u200b") && !strings.ContainsAny(output, "`~")
			if zeroWidth || !utf8.ValidString(output) || strings.ContainsAny(output, "\x00\u202e\U000e0041") {
				t.Errorf("%q has what cannot be seen", output)
			}
		}
		if strings.Contains(text.Markdown, unseen) && !strings.Contains(body, "kq7") {
			t.Errorf("a comment shows in %q", text.Markdown)
		}
		_, err = text.Fields("module")
		refusedInWords(t, err)
		_, err = text.Files()
		refusedInWords(t, err)
	})
}

func FuzzCommands(f *testing.F) {
	addBodies(f)
	f.Fuzz(func(t *testing.T, body string) {
		fence := strings.Repeat("`", strings.Count(body, "`")+3)
		text, err := shown.Parse("/fencepost help\n\n" + fence + "\n/fencepost assent\n" + body + "\n" + fence)
		if refusedInWords(t, err) {
			return
		}
		if words := text.Commands("/fencepost"); !slices.Equal(words, []string{"help"}) {
			t.Errorf("the commands are %q; only the one outside the code counts", words)
		}
		if rest := text.Besides("/fencepost", "help"); !strings.HasPrefix(rest, "``") && !strings.HasPrefix(rest, "~~") {
			t.Errorf("the rest is %q", rest)
		}
	})
}
