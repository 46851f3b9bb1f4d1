package writ

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxLine     = 64 << 10
	maxBrackets = 1000 // the parser recurses, and these are what nests
)

var errNotPlain = errors.New("it is over 64 KiB, nests too deeply, or holds a control character")

// parseShell refuses control characters, on which the parser and bash differ: to bash a carriage return is a letter.
func parseShell(text string) (*syntax.File, error) {
	if len(text) > maxLine || strings.Count(text, "(")+strings.Count(text, "{") > maxBrackets ||
		!utf8.ValidString(text) || strings.ContainsFunc(text, isControl) {
		return nil, errNotPlain
	}
	return syntax.NewParser(syntax.Variant(syntax.LangBash), syntax.KeepComments(true)).Parse(strings.NewReader(text), "")
}

// word is what can be known of a shell word before it runs.
type word struct {
	text string // with its quotes removed, and each unquoted `*` as star
	kind wordKind
}

type wordKind int

const (
	exact   wordKind = iota // one argument, which is text
	starred                 // its only expansion is `*`
	globbed                 // it has `?`, `[…]` or `~`, which a pattern takes as they are
	unknown                 // any number of any arguments
)

// star cannot come from a line's own text, which holds no control character.
const star = "\x00"

var (
	braceExpansion = regexp.MustCompile(`(?s)\{.*(,|\.\.).*\}`)
	otherGlob      = regexp.MustCompile(`(?s)\?|\[.*\]|(^|[=:])~`)
	quotedEscape   = regexp.MustCompile("\\\\([$`\"\\\\])")
)

func wordOf(written *syntax.Word) word {
	// bare is the word with all that is quoted blotted out.
	var text, bare strings.Builder
	expands := false
	for _, part := range written.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			for i := 0; i < len(part.Value); i++ {
				c := part.Value[i]
				switch {
				case c == '\\' && i+1 < len(part.Value):
					i++
					text.WriteByte(part.Value[i])
					bare.WriteByte('_')
					continue
				case c == '*':
					text.WriteString(star)
				default:
					text.WriteByte(c)
				}
				bare.WriteByte(c)
			}
			continue
		case *syntax.SglQuoted:
			expands = expands || part.Dollar
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			expands = expands || part.Dollar
			for _, inner := range part.Parts {
				if lit, ok := inner.(*syntax.Lit); ok {
					text.WriteString(quotedEscape.ReplaceAllString(lit.Value, "$1"))
				} else {
					expands = true
				}
			}
		default:
			expands = true
		}
		bare.WriteByte('_')
	}
	w := word{text: text.String()}
	switch {
	case expands || braceExpansion.MatchString(bare.String()):
		w.kind = unknown
	case otherGlob.MatchString(bare.String()):
		w.kind = globbed
	case strings.Contains(w.text, star):
		w.kind = starred
	}
	return w
}
