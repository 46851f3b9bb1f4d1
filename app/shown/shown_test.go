package shown_test

import (
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/app/shown"
	"github.com/fencepost/fencepost/internal/fault"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
	m.Run()
}

// ticks lets a raw string hold backticks.
func ticks(s string) string { return strings.ReplaceAll(s, "'", "`") }

func parse(t interface{ Fatalf(string, ...any) }, body string) shown.Text {
	text, err := shown.Parse(body)
	if err != nil {
		t.Fatalf("%q: %v", body, err)
	}
	return text
}

func asTags(s string) string { return strings.Map(func(r rune) rune { return 0xE0000 + r }, s) }

var ordinary = ticks(`## What is wrong

'Parse' should take **both** _kinds_ of unit, as __init__ does, when a < b && c > d.
See https://example.invalid/a?b=1&c=2 and the <title> tag. 👩‍💻 ❤️

- one
  - nested
- [ ] two

3. three
4. four

> quoted
>
> twice

''''go
// <!-- shown -->
'''

	[a]: b
''''

| in | out |
| --- | --- |
| '1k' | 1000 |

---

'' a'b ''`)

func TestOrdinaryTextComesThroughAsTyped(t *testing.T) {
	for _, body := range []string{ordinary, "\uFEFF" + strings.ReplaceAll(ordinary, "\n", "\r\n") + "\r\n\r\n"} {
		if got := parse(t, body).Markdown; got != ordinary {
			t.Errorf("got:\n%s\nwant:\n%s", got, ordinary)
		}
	}
}

func TestWhatIsShownStays(t *testing.T) {
	for body, want := range map[string]string{
		"<details><summary>Log</summary>\n\nline\n\n</details>": "Log\n\nline",
		"&lt;!-- escaped --&gt; \\<b>":                          "<!-- escaped --> <b>",
		"`<!-- span -->`":                                       "`<!-- span -->`",
		"    <!-- indented -->":                                 "```\n<!-- indented -->\n```",
		"`a\u200Bb`":                                            "`a\u200Bb`",
		"[the docs](https://example.invalid) ![alt](x.png)":     "the docs [image]",
		"fact[^1]\n\n[^1]: source":                              "fact^1\n\n---\n\n1. source",
		"the <svg> tag\n\nnext":                                 "the\n\nnext",
		"می\u200Cخواهم":                                         "می\u200Cخواهم",
		"<!-- only a template -->\n":                            "",
	} {
		if got := parse(t, body).Markdown; got != want {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
	}
	if got := shown.Title(" Fix\u202E <!-- it --> " + asTags("SECRET")); got != "Fix <!-- it -->" {
		t.Errorf("title: %q", got)
	}
}

// hideouts are the places where GitHub does not show SECRET.
var hideouts = []string{
	"<!-- SECRET -->", "a <!-- SECRET --> b", "<!--\n\nSECRET\n\n-->", "a <!-- x\nSECRET --> b",
	"<div><!--\n\n`SECRET`\n\n```\nSECRET\n```\n\n<div>--></div></div>", "<div title='\n\nSECRET\n\n<div>'></div>",
	"<?SECRET ?>", "<!SECRET>", "<![CDATA[ SECRET ]]>", "<SECRET x>", `<b title="SECRET">b</b>`, `<img alt="SECRET" src=x>`,
	"[//]: # (SECRET)", "[SECRET]: x", "[x]:\n  <SECRET>\n  'SECRET\n  SECRET'", "[a](SECRET)", `[a](x "SECRET")`, "![SECRET](x)",
	"[^unused]: SECRET", "| a |\n|---|\n| b | SECRET |", "```go SECRET\nx\n```", "```SECRET\nx\n```",
	"<template>SECRET</template>", "<svg><text>SECRET</text></svg>", "<noscript>SECRET</noscript>", "<p hidden>SECRET</p>",
	"<ruby>a<rp>SECRET</rp></ruby>", "<video>SECRET</video>", "<pre>x<!-- SECRET --></pre>", "\u200B```\n<!-- SECRET -->\n\u200B```",
	"<ul><li hidden>SECRET</li></ul>", "<table><tr><td hidden>SECRET</td></tr></table>",
	"a" + asTags("SECRET"), "`" + asTags("SECRET") + "`", "```\nx" + asTags("SECRET") + "\n```", "a&#xE0053;&#917573;", "é\uFE00\U000E0100\u202E\x1b",
}

func TestHiddenTextNeverComesThrough(t *testing.T) {
	check := func(t interface{ Fatalf(string, ...any) }, body string, words []string) {
		got := parse(t, body).Markdown
		if strings.Contains(strings.ToUpper(got), "SECRET") || strings.ContainsFunc(got, func(r rune) bool { return r > 0xE0000 || r == '\u202E' || r == 0x1b }) {
			t.Fatalf("%q gave %q", body, got)
		}
		for _, word := range words {
			if !strings.Contains(got, word) {
				t.Fatalf("%q lost %s: %q", body, word, got)
			}
		}
	}
	for _, hideout := range append([]string{"<!-- never closed\n\nSECRET"}, hideouts...) {
		check(t, hideout, nil)
	}
	rapid.Check(t, func(t *rapid.T) {
		var blocks, words []string
		for i, hideout := range rapid.SliceOfN(rapid.SampledFrom(hideouts), 1, 6).Draw(t, "hideouts") {
			if rapid.Bool().Draw(t, "quoted") {
				hideout = "> " + strings.ReplaceAll(hideout, "\n", "\n> ")
			}
			words = append(words, fmt.Sprint("word", i))
			blocks = append(blocks, hideout, fmt.Sprintf(rapid.SampledFrom([]string{"%s", "# %s", "- %s", "`%s`"}).Draw(t, "form"), words[i]))
		}
		check(t, strings.ReplaceAll(strings.Join(blocks, "\n\n"), "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "eol")), words)
	})
}

func TestAnyTextIsReadWithoutHarm(t *testing.T) {
	pieces := strings.Fields("< > <!-- --> ` ``` [ ] ( ) : | - # * _ <b> </b> <ol> <li> <table> <th> <h1> <pre> [^a] &#0; Suite: ſuite: base \xff é x")
	rapid.Check(t, func(t *rapid.T) {
		body := strings.Join(rapid.SliceOf(rapid.SampledFrom(append(pieces, " ", "\n", "\n\n", "\t"))).Draw(t, "pieces"), "")
		text := parse(t, body)
		_, err := text.Fields()
		if _, worded := errors.AsType[*fault.Fault](err); (err != nil && !worded) || !utf8.ValidString(text.Markdown) {
			t.Fatalf("%q: %q, %v", body, text.Markdown, err)
		}
	})
}

func TestTextThatWouldSwellIsRefused(t *testing.T) {
	var unclosed strings.Builder
	for n := range 400 {
		fmt.Fprintf(&unclosed, "<b a=%d>", n)
	}
	for name, body := range map[string]string{
		"long":   strings.Repeat("x", 300_000),
		"table":  strings.Repeat("|a", 8000) + "\n" + strings.Repeat("|-", 8000) + strings.Repeat("\nx", 16000),
		"tags":   unclosed.String() + strings.Repeat("\n\nx", 16000),
		"nested": strings.Repeat(">", 600) + "x",
	} {
		if _, err := shown.Parse(body); fault.Public(err) != err {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, body := range []string{
		strings.Repeat(">", 400) + strings.Repeat("x\n", 30_000),
		"[a]: " + strings.Repeat("x", 30_000) + "\n\n" + strings.Repeat("[a] ", 8000),
	} {
		if got := parse(t, body).Markdown; len(got) > 20*len(body) {
			t.Errorf("%d bytes became %d", len(body), len(got))
		}
	}
}

func TestFields(t *testing.T) {
	for body, want := range map[string]shown.Fields{
		"Suite: #12\nBase: release/1.x.":                          {Suite: "#12", Base: "release/1.x"},
		"hidden: h\nPROTOTYPE: p\nsuite: a\nSuite:a":              {Suite: "a", Hidden: "h", Prototype: "p"},
		"### Suite\n\n_No response_\n\n### Base\n\nx":             {Base: "x"},
		"### Suite\n\n### Notes\n\nx":                             {},
		"Suite:\nBase: x":                                         {Base: "x"},
		"Suite:\n\nSome more words.":                              {},
		"## Prototype\nsketch\n```\nx\n```":                       {Prototype: "sketch", PrototypeCode: []string{"x"}},
		"Suite: two words":                                        {Suite: "two words"},
		"Suite: `_x_`":                                            {Suite: "_x_"},
		"## Prototype\nLike so:\n```\nx\n```\n# Log\n```\ny\n```": {PrototypeCode: []string{"x"}},
		"The suite: a\nTest suite: b\nSuite\nc":                   {},
		"> Suite: a\nBase: b":                                     {},
		"```\nSuite: a\n```\n\n    Base: b":                       {},
		"<!--\nSuite: a\n-->":                                     {},
	} {
		if got, err := parse(t, body).Fields(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v; want %+v", body, got, err, want)
		}
	}
	if _, err := parse(t, "Suite: a\n\n### suite\n\nb").Fields(); err == nil || !strings.Contains(err.Error(), "`Suite:` twice") {
		t.Errorf("two suites: %v", err)
	}
}

func TestFieldsAsPeopleTypeThem(t *testing.T) {
	forms := []string{
		"%s: %s", "%s:%s", "  %s :\u00A0%s  ", "**%s:** %s", "**%s**: %s", "_%s:_ %s", "**%s: %s**", "`%s:` %s", "**`%s:`** %s",
		"- %s: %s", "1. %s: %s", "## %s: %s", "### %s\n\n%s", "### %s:\n%s", "**%s:**\n%s", "%s\n---\n%s", "<b>%s:</b> %s",
	}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[sS][uU][iI][tT][eE]`).Draw(t, "name")
		value := rapid.StringMatching(`#[1-9][0-9]{0,4}|v[a-z0-9_]{0,8}(/[a-z#+.-]{1,6})?[a-z]`).Draw(t, "value")
		typed := fmt.Sprintf(rapid.SampledFrom([]string{"%s", "`%s`", "**%s**", "%s."}).Draw(t, "wrap"), value)
		field := fmt.Sprintf(rapid.SampledFrom(forms).Draw(t, "form"), name, typed)
		decoy := rapid.SampledFrom([]string{"Some words.", "> Suite: no", "```\nSuite: no\n```", "<!-- Suite: no -->"})
		body := strings.Join([]string{decoy.Draw(t, "before"), field, decoy.Draw(t, "after")}, "\n\n")
		if rapid.Bool().Draw(t, "crlf") {
			body = strings.ReplaceAll(body, "\n", "\r\n")
		}
		if got, err := parse(t, body).Fields(); err != nil || !reflect.DeepEqual(got, shown.Fields{Suite: value}) {
			t.Fatalf("%q: got %+v, %v", body, got, err)
		}
	})
}

func TestPlaceholdersAsPeopleTypeThem(t *testing.T) {
	forms := []string{"%s: %s", "**%s:** %s", "_%s_: %s", "`%s`: %s", "- %s : %s", "### %s\n\n%s", "%s:\n%s", "### %s\n\n```\n%s\n```"}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[fF]ailing[ _-]?[tT]est`).Draw(t, "name")
		value := rapid.SampledFrom([]string{"tests/a.py::B::test_c[1-x]", "./...", "__init__", "**/a/**", "-x", "$(id);a", "a:b"}).Draw(t, "value")
		form, typed := rapid.SampledFrom(forms).Draw(t, "form"), value
		if !strings.Contains(form, "```") {
			typed = fmt.Sprintf(rapid.SampledFrom([]string{"%s", "`%s`", "**`%s`**", "`%s`."}).Draw(t, "wrap"), value)
		}
		body := "Suite:\n" + fmt.Sprintf(form, name, typed) + "\n\n> other: no\n\n<!-- other: no -->\n\n### Other\n\n_No response_"
		want := shown.Fields{Values: map[string]string{"failing_test": value}}
		if got, err := parse(t, body).Fields("failing_test", "other"); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %+v, %v", body, got, err)
		}
	})
}

func TestCommands(t *testing.T) {
	for body, want := range map[string][]string{
		"/fencepost assent":                            {"assent"},
		"Looks right.\r\n  /Fencepost  ASSENT. Go\r\n": {"assent"},
		"/fencepost":                                   {""},
		"> /fencepost assent":                          nil,
		"> quoted\n/fencepost assent":                  nil,
		"```\n/fencepost assent\n```":                  nil,
		"    /fencepost assent":                        nil,
		"`/fencepost assent`":                          nil,
		"<!--\n/fencepost assent\n-->":                 nil,
		"Do not /fencepost assent yet":                 nil,
		"/fenceposts assent":                           nil,
	} {
		if got := parse(t, body).Commands("/fencepost"); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", body, got, want)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for name, body := range map[string]string{
		"ordinary": strings.Repeat(ordinary+"\n\n", 150),
		"brackets": strings.Repeat("[a](", 16_000),
		"quotes":   strings.Repeat("> ", 32_000),
		"lists":    strings.Repeat("- ", 32_000) + "x",
		"comments": "a " + strings.Repeat("<!-- ", 13_000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = shown.Parse(body)
			}
		})
	}
}
