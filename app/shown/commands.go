package shown

import (
	"regexp"
	"slices"
	"strings"
)

// Commands returns, in lower case and once each, the word after prefix on the lines that
// start with it, outside code and quotes. A prefix with nothing after it gives an empty word.
func (t Text) Commands(prefix string) []string {
	var words []string
	for _, l := range t.lines {
		parts := append(strings.Fields(strings.ToLower(l.text)), "")
		if l.kind != prose || parts[0] != prefix {
			continue
		}
		if word := strings.TrimRight(parts[1], ".!,:"); !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// Besides returns all that the text says but for one command's own two words.
func (t Text) Besides(prefix, word string) string {
	command := regexp.MustCompile(`(?im)^` + regexp.QuoteMeta(prefix) + `[\pZ\t]+` + regexp.QuoteMeta(word) + `\b[.!,:]*[\pZ\t]*`)
	return strings.TrimSpace(command.ReplaceAllString(t.Markdown, ""))
}
