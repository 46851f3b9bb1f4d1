package writ

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/fencepost/fencepost/internal/yamlfile"
)

// HasAnyCommand reports whether every command line is granted.
func (g Grants) HasAnyCommand() bool {
	patterns, _ := g.Patterns(Shell)
	return slices.Contains(patterns, AnyCommand)
}

// PermitsShell returns nil if bash may run the line. Its error is worded for the writer.
func (g Grants) PermitsShell(line string) error {
	granted, _ := g.Patterns(Shell)
	switch {
	case g.HasAnyCommand():
		return nil
	case len(granted) == 0:
		return errors.New("the writ grants no shell, so no command can run")
	}
	if err := checkLine(line, granted); err != nil {
		return fmt.Errorf("%w; the writ grants only these commands, where * stands for any arguments: %s", err, codeList(granted))
	}
	return nil
}

var (
	descriptor = regexp.MustCompile(`^[0-9]$`)
	// The parser and bash can disagree on a line that is continued inside a word.
	continuedInWord = regexp.MustCompile(`[^ \t]\\\n`)
)

// checkLine permits only the syntax that it knows to run nothing but the simple commands that it sees.
func checkLine(line string, granted []string) error {
	file, err := parseShell(line)
	if err != nil {
		return fmt.Errorf("the line cannot be read as bash (%w)", err)
	}
	if continuedInWord.MatchString(line) {
		return errors.New("a backslash that continues the line needs a space before it")
	}
	var patterns []pattern
	for _, text := range granted {
		if p, err := parsePattern(text); err == nil { // any other matches nothing
			patterns = append(patterns, p)
		}
	}
	for node := range syntax.Preorder(file) {
		if why := objection(node, patterns); why != "" {
			return fmt.Errorf("%s %s", yamlfile.Quote(line[node.Pos().Offset():min(int(node.End().Offset()), len(line))]), why)
		}
	}
	return nil
}

// objection says why a piece of syntax is not permitted, or returns "".
func objection(node syntax.Node, patterns []pattern) string {
	switch node := node.(type) {
	case *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block,
		*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.Assign:
	case *syntax.Comment:
		if strings.HasSuffix(strings.TrimSuffix(node.Text, "\n"), `\`) {
			return "is a comment that ends in a backslash"
		}
	case *syntax.CallExpr:
		return objectionToCall(node, patterns)
	case *syntax.Redirect:
		if !isHarmless(node) {
			return "is a redirection, and only those such as `2>&1` and to /dev/null are permitted"
		}
	case *syntax.CmdSubst:
		if node.Backquotes || node.TempFile || node.ReplyVar {
			return "is a substitution that must be written as `$(…)`"
		}
	case *syntax.ParamExp:
		// The other forms can set a variable, or run what one holds.
		if !node.Short && (node.Param == nil || int(node.End().Offset()-node.Pos().Offset()) != len("${}")+len(node.Param.Value)) {
			return "is more than a variable's plain value"
		}
	default:
		return "is shell syntax beyond simple commands joined by `|`, `&&`, `||` and `;`"
	}
	return ""
}

func objectionToCall(call *syntax.CallExpr, patterns []pattern) string {
	variables, plain := variablesOf(call)
	if !plain || len(call.Args) == 0 {
		return "sets a variable, which is not granted"
	}
	words := make([]word, len(call.Args))
	for i, written := range call.Args {
		words[i] = wordOf(written)
	}
	switch {
	case slices.ContainsFunc(patterns, func(p pattern) bool { return p.matches(variables, words) }):
		return ""
	case len(variables) > 0:
		return "is not granted with these variables set"
	case slices.ContainsFunc(words, func(w word) bool { return w.kind != exact }):
		return "is not granted (a word that the shell would expand matches only `*`; put it in single quotes if it is plain text)"
	}
	return "is not granted"
}

func isHarmless(r *syntax.Redirect) bool {
	if r.N != nil && !descriptor.MatchString(r.N.Value) {
		return false
	}
	target := wordOf(r.Word)
	switch r.Op {
	case syntax.DplOut, syntax.DplIn:
		return descriptor.MatchString(r.Word.Lit())
	case syntax.RdrOut, syntax.AppOut, syntax.RdrIn, syntax.RdrAll, syntax.AppAll:
		return target == word{"/dev/null", exact}
	}
	return false
}
