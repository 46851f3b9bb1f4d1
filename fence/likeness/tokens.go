package likeness

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// lexemes matches a comment (first group), a one-line string (second), a word or a mark.
func lexemes(comment string) *regexp.Regexp {
	return regexp.MustCompile(`(` + comment + `)|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|[\pL\pN_$]+|[^\s;]`)
}

var (
	hashStyle  = lexemes(`#.*|"""(?s:.*?)"""`)
	slashStyle = lexemes(`//.*|/\*(?s:.*?)\*/`)
)

type token struct {
	text   string
	name   bool
	member bool // it follows a dot, and so is renamed apart from a variable that is spelled alike
}

var keywords = strings.Fields(`if else elif for while in range return switch case match break continue try catch except throw raise and or not new func function def fn class`)

func tokenise(name string, text []byte) []token {
	style := slashStyle
	if slices.Contains([]string{".py", ".rb", ".sh", ".bash", ".pl", ".r", ".jl", ".ex", ""}, path.Ext(name)) {
		style = hashStyle
	}
	var tokens []token
	for _, at := range style.FindAllSubmatchIndex(text, -1) {
		switch lexeme := string(text[at[0]:at[1]]); {
		case at[2] >= 0:
		case at[4] >= 0:
			tokens = append(tokens, token{text: `"` + lexeme[1:len(lexeme)-1]}) // either kind of quote
		default:
			tokens = append(tokens, token{lexeme, isName(lexeme), len(tokens) > 0 && tokens[len(tokens)-1].text == "."})
		}
	}
	return tokens
}

func isName(word string) bool {
	letter := word[0] | 0x20
	return (letter >= 'a' && letter <= 'z' || word[0] == '_' || word[0] == '$' || word[0] >= 0x80) && !slices.Contains(keywords, word)
}
