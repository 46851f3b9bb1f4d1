package templates

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// GitHub finds mentions, references and emoji after it has rendered the
// Markdown, so a backslash does not stop them. Only code does. Whatever is not
// plainly a word therefore goes into a code span.
//
// None of this holds inside a table's cell or a fold's summary: keep untrusted text out of both.

const (
	maxCodeBytes  = 300
	maxProseBytes = 2000
	maxQuoteBytes = 6000
)

// code shows a name, a path or a command.
func (f form) code(text string) string {
	text = f.shorten(maxCodeBytes, line(text))
	return f.either(codeSpan(text), text)
}

// prose shows sentences on one line, and keeps their `code spans`.
func (f form) prose(text string) string {
	text = f.shorten(maxProseBytes, sentence(text))
	return f.either(inertWords(text), text)
}

// quote sets someone else's paragraphs apart from ours.
func (f form) quote(text string) string {
	text = f.excerpt(maxQuoteBytes, lines(text))
	if f.plain {
		return gutter(text)
	}
	var paragraphs []string
	for _, paragraph := range blankLines.Split(strings.TrimSpace(text), -1) {
		rows := strings.Split(paragraph, "\n")
		for i, row := range rows {
			rows[i] = "> " + inertWords(sentence(row))
		}
		paragraphs = append(paragraphs, strings.Join(rows, "\\\n"))
	}
	return strings.Join(paragraphs, "\n>\n")
}

// output shows text exactly, within about limit bytes. It must start a line, outside any list or quote.
func (f form) output(limit int, text string) string {
	text = f.excerpt(limit, lines(text))
	if f.plain {
		return gutter(text)
	}
	text, fence := delimit(text, 3)
	return fence + fenceInfo + "\n" + text + "\n" + fence
}

// gutter marks each line as someone else's, so that none can pass for the host's.
func gutter(text string) string {
	return "  │ " + strings.ReplaceAll(text, "\n", "\n  │ ")
}

var (
	colour     = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	blankLines = regexp.MustCompile(`\n[\s\pZ]*\n`)
)

// visible drops colour codes, and spells out any other character that would
// steer a terminal, reorder text or hide. Those in keep stay.
func visible(text, keep string) string {
	const joiners = "\u200c\u200d" // some scripts and emoji need them
	var out strings.Builder
	for _, r := range colour.ReplaceAllString(text, "") {
		if unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && !strings.ContainsRune(keep+joiners, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func line(text string) string { return visible(text, "") }

func sentence(text string) string { return line(strings.Join(strings.Fields(text), " ")) }

func lines(text string) string {
	text = visible(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t")
	return strings.TrimLeft(strings.TrimRightFunc(text, unicode.IsSpace), "\n")
}

// GitHub's parser miscounts very long runs of backticks, so no longer fence would hold one in.
var (
	backticks     = regexp.MustCompile("`+")
	manyBackticks = regexp.MustCompile("(`{16})`+")
)

// delimit returns text, and a run of at least so many backticks that cannot occur in it.
func delimit(text string, least int) (safe, delimiter string) {
	text = manyBackticks.ReplaceAllString(text, "$1…")
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return text, strings.Repeat("`", least)
}

func codeSpan(text string) string {
	text, delimiter := delimit(cmp.Or(text, " "), 1)
	if strings.Trim(text, "` ") != text && strings.Trim(text, " ") != "" {
		text = " " + text + " "
	}
	return delimiter + text + delimiter
}

const letter = `(?:[[:alnum:]]|[^\x00-\x7f])`

var (
	wordOrSpan  = regexp.MustCompile("(?:`[^`]+`|[^ ])+")
	punctuated  = regexp.MustCompile(`^([("'“‘]*)(.*?)((?:['’]s)?[.,;:!?)"'”’%…]*)$`)
	wholeSpan   = regexp.MustCompile("^`[^`]+`$")
	plainWord   = regexp.MustCompile(`^(?:|\$\d[\d.,]*|` + letter + `+(?:[-'.,/]` + letter + `+)*)$`)
	linkedWord  = regexp.MustCompile(`(?i)www|(?:gh|cve)-\d|ghsa-|\b[0-9a-f]{7,}\b`)
	loneSign    = regexp.MustCompile(`^[-+*=&/<>]$`)
	listsNumber = regexp.MustCompile(`^(\d+)([.)])( |$)`)
)

// inertWords turns one visible line into Markdown that holds only text and code spans.
func inertWords(text string) string {
	return listsNumber.ReplaceAllString(wordOrSpan.ReplaceAllStringFunc(text, inertWord), `$1\$2$3`)
}

func inertWord(word string) string {
	parts := punctuated.FindStringSubmatch(word)
	before, core, after := parts[1], parts[2], parts[3]
	switch {
	case loneSign.MatchString(word):
		return `\` + word
	case wholeSpan.MatchString(core):
		return before + codeSpan(strings.Trim(core, "`")) + after
	case plainWord.MatchString(core) && !linkedWord.MatchString(core):
		return word
	}
	if strings.Contains(core, "(") { // a call keeps its closing bracket
		end := strings.LastIndex(after, ")") + 1
		core, after = core+after[:end], after[end:]
	}
	return before + codeSpan(core) + after
}

var closingKeyword = regexp.MustCompile(`(?i)\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?) +([^\s\x60]*(?:#|gh-|/issues/)\d)`)

// closingNothing parts each closing keyword from its issue with a no-break space. A squash
// merge can copy a pull request's body into a commit message, where a code span protects nothing.
func closingNothing(body string) string { return closingKeyword.ReplaceAllString(body, "$1\u00a0$2") }

// A title has no escapes, and becomes a commit's subject in a squash merge.
// So the signs that act there give way to ones that look the same.
var titleSigns = []struct {
	acts  *regexp.Regexp
	inert string
}{
	{regexp.MustCompile(`@`), "＠"},
	{regexp.MustCompile(`#(\d)`), "＃$1"},
	{regexp.MustCompile(`(?i)(gh)-(\d)`), "$1\u2011$2"},
	{regexp.MustCompile(`://`), "∶//"},
	{regexp.MustCompile(`(?i)(www)\.`), "$1\u2024"},
	{regexp.MustCompile(`(?i)\[([^\[\]]*(?:skip|no ci)[^\[\]]*)\]`), "($1)"},
}

func inertTitle(text string) string {
	const maxTitleBytes = 250
	text = sentence(text)
	for _, sign := range titleSigns {
		text = sign.acts.ReplaceAllString(text, sign.inert)
	}
	if len(text) > maxTitleBytes {
		return head(text, maxTitleBytes) + "…"
	}
	return text
}
