package shown

import (
	"strings"
	"unicode"
)

// visible drops the characters that take no ink. A few stay where they stand
// alone, since one at a time spells nothing: a joiner inside an emoji or a
// Persian word, and in code a stray one, which may be the very bug.
func visible(text string, code bool) string {
	var out strings.Builder
	previous := ' '
	for _, r := range text {
		switch {
		case !inkless(r):
			out.WriteRune(r)
		case inkless(previous):
		case code && harmlessAlone(r), isJoiner(r) && previous > unicode.MaxASCII:
			out.WriteRune(r)
		}
		previous = r
	}
	return out.String()
}

func inkless(r rune) bool {
	if r == '\n' || r == '\t' || unicode.Is(unicode.Prepended_Concatenation_Mark, r) {
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Zl, unicode.Zp, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point, unicode.Noncharacter_Code_Point)
}

func isJoiner(r rune) bool { return r == '\u200C' || r == '\u200D' || r == '\uFE0F' }

// harmlessAlone leaves out what mirrors an alphabet, such as tags, and what reorders its neighbours.
func harmlessAlone(r rune) bool {
	return isJoiner(r) || r == '\u00AD' || r == '\u200B' || r == '\u2060' || r == '\uFEFF'
}
