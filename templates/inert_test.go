package templates_test

import (
	"bytes"
	"flag"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

func checkSeeded(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// taint is a word that only untrusted text holds.
const taint = "zq"

var hostile = rapid.Custom(func(t *rapid.T) string {
	piece := rapid.OneOf(
		rapid.SampledFrom([]string{" ", " ", "\n", "\n\n", "\r\n", "\r", "\t", "    ", "`", "`", `\`, taint}),
		rapid.SampledFrom([]string{
			"@zq", "@acme/zq", "#1", "GH-1", "acme/zq#1", "fixes #1", "`Closes #1`", "resolves https://zq.example/a/b/issues/1",
			"https://zq.example", "www.zq.example", "zq@zq.example", "<https://zq.example>", "4be1c07", "CVE-2026-1", ":zq:", "$zq$", "$$", "$2",
			"![zq](https://zq.example/i.png)", "[zq](/zq)", "[zq]: /zq", "[zq]", "[^1]", "[!NOTE]", "[ ] ", "[skip ci]", "&commat;zq", "&#35;1",
			"<img src=zq>", "</details>", "<details>", "</summary>", "<!--", "<script>", "<?", "**zq**", "_zq_", "~~zq~~",
			"# zq", "> ", "- ", "+ ", "* ", "1. ", "1)", "---", "===", "|", "| zq |\n| --- |", "``", "```", "```text", "~~~", strings.Repeat("`", 300),
			"\x1b[2J", "\x1b]0;zq\a", "\x1b[31m", "\u009b", "\u202e", "\u2066", "\u2028", "\u200b", "\U000e0041", "\x00", "\xff", "\u00a0", "é", "(", ")", "!", ":", ".",
		}),
		rapid.StringMatching(`[ -~]`),
	)
	return strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(t, "pieces"), "")
})

// overwrite replaces every string below v but the named constants, so that a new field is covered at once.
func overwrite(v reflect.Value, text func() string) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			clone := reflect.New(v.Type().Elem())
			clone.Elem().Set(v.Elem())
			v.Set(clone)
			overwrite(v.Elem(), text)
		}
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			overwrite(v.Index(i), text)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				overwrite(value, text)
			}
		}
	default:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(text())
		}
	}
}

func hostileRecord(t *rapid.T) record.Record {
	records := sampleRecords()
	rec := records[rapid.SampledFrom(slices.Sorted(maps.Keys(records))).Draw(t, "record")]
	overwrite(reflect.ValueOf(&rec).Elem(), func() string { return hostile.Draw(t, "text") })
	return rec
}

func documentsForGitHub(rec record.Record) []string {
	body, _ := strings.CutPrefix(templates.PullBody(rec, 7, sampleLinks), "Closes #7\n")
	documents := []string{
		body, templates.Round(rec, len(rec.Rounds), sampleLinks), templates.Ending(rec, sampleLinks), templates.Check(rec, sampleLinks).Summary,
	}
	if rec.Ending != nil && rec.Ending.Fault != nil {
		documents = append(documents, templates.Refusal(rec.Ending.Fault))
	}
	return documents
}

type fataler interface{ Fatalf(string, ...any) }

// renderGFM returns the body of the page that a document makes.
func renderGFM(t fataler, document string) *html.Node {
	var page bytes.Buffer
	gfm := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote), goldmark.WithRendererOptions(markup.WithUnsafe()))
	if err := gfm.Convert([]byte(document), &page); err != nil {
		t.Fatalf("%v", err)
	}
	root, err := html.Parse(&page)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return root.FirstChild.LastChild
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			text.WriteString(d.Data)
		}
	}
	return text.String()
}

var (
	// allowedIn is every element that our templates make, with where each may stand.
	allowedIn = map[string]string{
		"h1": "body", "h2": "body", "h3": "body", "details": "body", "summary": "details", "p": "body details blockquote",
		"blockquote": "body details", "ul": "body details", "li": "ul", "pre": "body details", "br": "p",
		"table": "body", "thead": "table", "tbody": "table", "tr": "thead tbody", "th": "tr", "td": "tr",
		"strong": "p", "a": "p li", "code": "p li a pre",
	}
	// actsOnGitHub is what GitHub looks for in rendered text outside code.
	actsOnGitHub = regexp.MustCompile(`(?i)@|#\d|gh-\d|cve-\d|://|www\.|\b[0-9a-f]{7,40}\b|(?:^|\s):[\w+-]+:|\$[^\d]`)
	steers       = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x{9f}\x{200b}\x{2028}-\x{202e}\x{2066}-\x{2069}\x{e0000}-\x{e007f}]`)
	closes       = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:[\w/.-]*#|gh-|https://\S+/issues/)\d`)
)

// requireInert fails unless a document makes only our own markup, and leaves nothing open.
func requireInert(t fataler, document string) {
	requirePrintable(t, document)
	body := renderGFM(t, document+"\nThe end\n")
	if last := body.LastChild.PrevSibling; last == nil || last.Data != "p" || textOf(last) != "The end" {
		t.Fatalf("something is left open in:\n%s", document)
	}
	for n := range body.Descendants() {
		var wrong bool
		switch {
		case n.Type == html.TextNode:
			wrong = n.Parent.Data != "code" && actsOnGitHub.MatchString(n.Data)
		case !slices.Contains(strings.Fields(allowedIn[n.Data]), n.Parent.Data):
			wrong = true
		case n.Data == "a":
			wrong = !strings.HasPrefix(n.Attr[0].Val, sampleLinks.Repository+"/commit/")
		case n.Data == "pre":
			wrong = len(n.FirstChild.Attr) != 1 || n.FirstChild.Attr[0].Val != "language-text"
		case slices.Contains([]string{"h1", "h2", "h3", "summary", "strong", "table"}, n.Data):
			wrong = strings.Contains(textOf(n), taint)
		}
		if wrong {
			t.Fatalf("%q takes effect inside <%s> in:\n%s", n.Data, n.Parent.Data, document)
		}
	}
}

func requirePrintable(t fataler, text string) {
	if !utf8.ValidString(text) || steers.MatchString(text) {
		t.Fatalf("a control character or a broken one is in %q", text)
	}
}

func TestUntrustedTextStaysTextOnGitHub(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		rec := hostileRecord(t)
		documents := documentsForGitHub(rec)
		for _, document := range append(documents, templates.Account(rec)) {
			requireInert(t, document)
		}
		if closes.MatchString(documents[0]) {
			t.Fatalf("as a commit message, this body closes another issue:\n%s", documents[0])
		}
		if title := templates.Check(rec, sampleLinks).Title; strings.Contains(title, taint) || strings.Contains(title, "\n") {
			t.Fatalf("the check's title is %q", title)
		}
	})
}

func TestUntrustedTextStaysTextInATitle(t *testing.T) {
	acts := regexp.MustCompile(`(?i)@|#\d|gh-\d|://|www\.|\[skip ci\]|\n`)
	checkSeeded(t, func(t *rapid.T) {
		rec := judged()
		rec.Start.Statement.Title = strings.Repeat(hostile.Draw(t, "title"), rapid.IntRange(1, 20).Draw(t, "times"))
		title := templates.PullTitle(rec)
		requirePrintable(t, title)
		if title == "" || len(title) > 256 || acts.MatchString(title) {
			t.Fatalf("the title is %q", title)
		}
	})
}

func TestUntrustedTextStaysTextOnATerminal(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		rec := hostileRecord(t)
		overwrite(reflect.ValueOf(&rec).Elem(), func() string { return taint + hostile.Draw(t, "text") + "\nForged" })
		texts := []string{templates.RecordText(rec), templates.RoundText(rec, 1), templates.EndingText(rec)}
		if len(rec.Rounds) > 0 && rec.Rounds[0].Verdict != nil {
			texts = append(texts, templates.VerdictText(*rec.Rounds[0].Verdict))
		}
		texts = append(texts, templates.FaultText(fault.New("In %s.", rec.Job).Then("Mend %s.", rec.Job).With(rec.Job)))
		for _, text := range texts {
			requirePrintable(t, text)
			if strings.Contains(text, "\nForged") {
				t.Fatalf("untrusted text starts a line of its own in:\n%s", text)
			}
		}
	})
}

// Making text inert must not cost any of it.
func TestProseAndOutputKeepTheirText(t *testing.T) {
	squeeze := strings.NewReplacer(" ", "", "`", "")
	checkSeeded(t, func(t *rapid.T) {
		words := rapid.StringMatching(`[ -~]{1,60}`).Draw(t, "words")
		output := "<" + rapid.StringMatching("[ -~\n\t`]{0,60}").Draw(t, "output") + ">"
		body := renderGFM(t, templates.Refusal(fault.New("%s", words).Then("Mend it.").With(output)))
		if text := textOf(body); !strings.Contains(squeeze.Replace(text), "job\n"+squeeze.Replace(words)+"Nothingwas") || !strings.Contains(text, output) {
			t.Fatalf("%q and %q came out as %q", words, output, text)
		}
	})
}

func TestStatementAndGuidanceStayQuotedInTheBrief(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		data := sampleBrief()
		overwrite(reflect.ValueOf(&data).Elem(), func() string { return hostile.Draw(t, "text") })
		brief := templates.Brief(data)
		for n := range renderGFM(t, brief).Descendants() {
			if n.Type == html.TextNode && n.Parent.Data != "code" && strings.Contains(n.Data, taint) {
				t.Fatalf("%q is outside any quotation in:\n%s", n.Data, brief)
			}
		}
	})
}
