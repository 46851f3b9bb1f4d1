package likeness

import (
	"path"
	"regexp"
	"slices"
)

// lexemes matches a comment (first group), a one-line string (second), a word or a mark.
func lexemes(comment string) *regexp.Regexp {
	return regexp.MustCompile(`(` + comment + `)|("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|[\pL\pN_$]+|[^\s;]`)
}

var (
	hashStyle  = lexemes(`#.*|"""(?s:.*?)"""`)
	slashStyle = lexemes(`//.*|/\*(?s:.*?)\*/`)
)

func tokenise(name string, text []byte) [][]byte {
	style := slashStyle
	if slices.Contains([]string{".py", ".rb", ".sh", ".bash", ".pl", ".r", ".jl", ".ex", ""}, path.Ext(name)) {
		style = hashStyle
	}
	var tokens [][]byte
	for _, at := range style.FindAllSubmatchIndex(text, -1) {
		switch {
		case at[2] >= 0:
		case at[4] >= 0:
			tokens = append(tokens, append([]byte{'"'}, text[at[0]+1:at[1]-1]...)) // either kind of quote
		default:
			tokens = append(tokens, text[at[0]:at[1]])
		}
	}
	return tokens
}
