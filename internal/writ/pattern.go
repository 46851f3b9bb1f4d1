package writ

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const maxAlternatives = 100

// pattern is one entry of a shell grant.
type pattern struct {
	variables []string   // NAME=value, set for the command
	words     [][]string // each word's alternatives
}

// parsePattern's error finishes a sentence that starts with the pattern's name.
func parsePattern(text string) (pattern, error) {
	errNotSimple := errors.New("is not one simple command, so no command could match it")
	errExpands := errors.New("holds an expansion, so no command could match it")
	file, err := parseShell(text)
	if err != nil || len(file.Stmts) != 1 {
		return pattern{}, errNotSimple
	}
	statement := file.Stmts[0]
	call, simple := statement.Cmd.(*syntax.CallExpr)
	if !simple || len(call.Args) == 0 || len(statement.Redirs) > 0 || statement.Negated || statement.Background {
		return pattern{}, errNotSimple
	}
	var p pattern
	if p.variables, simple = variablesOf(call); !simple {
		return pattern{}, errExpands
	}
	for _, written := range call.Args {
		var alternatives []string
		syntax.SplitBraces(written)
		for alternative, err := range expand.BracesSeq(nil, written) {
			if err != nil || len(alternatives) == maxAlternatives {
				return pattern{}, errors.New("has too many alternatives in braces")
			}
			w := wordOf(alternative)
			if w.kind == unknown {
				return pattern{}, errExpands
			}
			alternatives = append(alternatives, w.text)
		}
		p.words = append(p.words, alternatives)
	}
	if slices.Contains(p.words[0], star) {
		return pattern{}, errors.New("has `*` for the program's name, where only a lone `*` can stand")
	}
	return p, nil
}

// variablesOf returns the variables that are set for a command, if all are plain text.
func variablesOf(call *syntax.CallExpr) (variables []string, plain bool) {
	for _, assign := range call.Assigns {
		var value word
		if assign.Value != nil {
			value = wordOf(assign.Value)
		}
		if assign.Append || assign.Index != nil || assign.Array != nil || value.kind != exact {
			return nil, false
		}
		variables = append(variables, assign.Name.Value+"="+value.text)
	}
	return variables, true
}

// matches reports whether the command fits, whatever its words expand to.
func (p pattern) matches(variables []string, words []word) bool {
	if !slices.Equal(p.variables, variables) || words[0].kind != exact || !fitsAny(p.words[0], words[0]) {
		return false
	}
	// reached[n] says that the pattern's words so far can take the first n arguments.
	arguments := words[1:]
	reached := make([]bool, len(arguments)+1)
	reached[0] = true
	for _, alternatives := range p.words[1:] {
		next := make([]bool, len(reached))
		anything := slices.Contains(alternatives, star)
		repeating := slices.DeleteFunc(slices.Clone(alternatives), func(a string) bool { return !strings.Contains(a, star) })
		next[0] = anything && reached[0]
		for i, argument := range arguments {
			if anything {
				next[i+1] = reached[i+1] || next[i]
			} else {
				next[i+1] = reached[i] && fitsAny(alternatives, argument) || next[i] && fitsAny(repeating, argument)
			}
		}
		reached = next
	}
	return reached[len(arguments)]
}

func fitsAny(alternatives []string, w word) bool {
	return w.kind <= starred && slices.ContainsFunc(alternatives, func(want string) bool { return fits(want, w.text) })
}

// fits matches one word. A star in the text can only be taken by a star in
// the pattern, so that all the files it names fit too.
func fits(want, text string) bool {
	pieces := strings.Split(want, star)
	if len(pieces) == 1 {
		return want == text
	}
	// Older versions of bash let `.*` name the folder above.
	if !climbs(want) && (climbs(text) || strings.Contains(text, "."+star)) {
		return false
	}
	rest, ok := strings.CutPrefix(text, pieces[0])
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, piece)
		}
	}
	return ok && strings.HasSuffix(rest, pieces[len(pieces)-1])
}
