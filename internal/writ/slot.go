package writ

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/fencepost/fencepost/internal/yamlfile"
)

// slot is the place of a placeholder in a command.
type slot struct {
	quoting quoting
	leads   bool // it may be the start of an argument
}

// slotsIn finds a command's placeholders, and refuses one whose value would be anything but an argument.
func (r *reader) slotsIn(script string, at *yamlfile.Node) (found []placeholder, slots []slot) {
	file, err := parseShell(script)
	if err != nil {
		where := ""
		if broken, ok := errors.AsType[syntax.ParseError](err); ok {
			where = fmt.Sprintf(", at %s of the command", broken.Pos)
		}
		r.check(at.Fault("is not valid for bash%s.", where).Then("Check its quotes, brackets and keywords, and that it is plain text of ordinary length."))
		return nil, nil
	}
	if len(file.Stmts) == 0 {
		r.check(at.Fault("holds no command.").Then("Write one, or remove it."))
	}
	stretches, comments := argumentText(file)
	for _, p := range r.placeholdersIn(script, at) {
		holds := func(s stretch) bool { return s.start <= p.start && p.end <= s.end }
		if slices.ContainsFunc(comments, holds) {
			continue
		}
		i := slices.IndexFunc(stretches, holds)
		if i < 0 {
			r.check(at.Fault("has `{%s}` where its value would be a program or its code, and not an argument.", p.key).
				Then("Pass it as an argument, as in `pytest {%s}` or `sh -c 'pytest \"$1\"' sh {%[1]s}`.", p.key))
			return nil, nil
		}
		s := stretches[i]
		if before := strings.Trim(script[s.wordStart:p.start], `"'`); before == "-" || before == "--" {
			r.check(at.Fault("has `{%s}` where its value would name an option.", p.key).Then("Name the option in the writ, as in `--name={%s}`.", p.key))
		}
		// Brace expansion and a continued line can each leave nothing in front of the value.
		leads := !s.afterText
		if p.start > s.start {
			previous := script[p.start-1]
			leads = previous == '\n' || s.quoting == besideSyntax && strings.IndexByte("{,}", previous) >= 0
		}
		found, slots = append(found, p), append(slots, slot{s.quoting, leads})
	}
	return found, slots
}

// stretch is a run of literal text in a script, under one kind of quotes.
type stretch struct {
	start, end int
	wordStart  int
	quoting    quoting
	afterText  bool // the same argument has literal text just before it
}

// argumentText returns the stretches in which a value stays data: in a
// command's arguments, and in the variables that are set for one command.
func argumentText(file *syntax.File) (stretches, comments []stretch) {
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Comment:
			comments = append(comments, stretch{start: int(node.Pos().Offset()), end: int(node.End().Offset())})
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop, *syntax.ParamExp, *syntax.TestClause, *syntax.LetClause, *syntax.DeclClause:
			return false // bash may evaluate what these produce
		case *syntax.CmdSubst:
			return !node.Backquotes
		case *syntax.CallExpr:
			for _, assign := range node.Assigns {
				if assign.Value != nil && len(node.Args) > 0 {
					stretches = append(stretches, stretchesOf(assign.Value)...)
				}
			}
			for _, argument := range dataArguments(node.Args) {
				stretches = append(stretches, stretchesOf(argument)...)
			}
		}
		return true
	})
	return stretches, comments
}

var (
	// evaluators are builtins that read their arguments as code, or as names whose subscripts are code.
	evaluators = []string{"eval", "trap", "alias", "source", ".", "read", "unset", "mapfile", "readarray", "getopts", "wait", "compgen"}
	// launchers are builtins whose arguments are another command.
	launchers   = []string{"command", "builtin", "exec"}
	shells      = []string{"sh", "bash", "dash", "zsh", "ksh", "ash"}
	scriptFlag  = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	interpreter = regexp.MustCompile(`^(python[\d.]*|node|ruby|perl)$`)
	programFlag = regexp.MustCompile(`^(-[a-zA-Z]*[ce]|-p|--eval|--print)$`)
)

// dataArguments leaves out a command's name, and the arguments that a shell or an interpreter would run.
func dataArguments(words []*syntax.Word) (data []*syntax.Word) {
	if len(words) == 0 {
		return nil
	}
	name := wordOf(words[0]).text
	if slices.Contains(evaluators, name) {
		return nil
	}
	if slices.Contains(launchers, name) {
		return dataArguments(words[1:])
	}
	var inShell, inOptions, codeNext bool // inOptions: among an interpreter's own
	for i, written := range words {
		text := wordOf(written).text
		if i > 0 && !codeNext {
			data = append(data, written)
		}
		inShell = inShell || slices.Contains(shells, path.Base(text))
		isOption := strings.HasPrefix(text, "-")
		inOptions = inOptions && isOption || interpreter.MatchString(path.Base(text))
		codeNext = codeNext && isOption || inShell && scriptFlag.MatchString(text) || inOptions && programFlag.MatchString(text) ||
			text == "-v" && slices.Contains([]string{"printf", "test", "["}, name)
	}
	return data
}

func stretchesOf(word *syntax.Word) (stretches []stretch) {
	afterText := false
	var add func(parts []syntax.WordPart, q quoting)
	add = func(parts []syntax.WordPart, q quoting) {
		for _, part := range parts {
			s := stretch{int(part.Pos().Offset()), int(part.End().Offset()), int(word.Pos().Offset()), q, afterText}
			switch part := part.(type) {
			case *syntax.Lit:
				stretches, afterText = append(stretches, s), q != besideSyntax && part.Value != ""
			case *syntax.SglQuoted:
				if s.start, s.end, s.quoting = s.start+1, s.end-1, singleQuoted; !part.Dollar {
					stretches, afterText = append(stretches, s), afterText || part.Value != ""
				}
			case *syntax.DblQuoted:
				add(part.Parts, doubleQuoted)
			default:
				afterText = false
			}
		}
	}
	if wordOf(word).kind == unknown {
		add(word.Parts, besideSyntax)
	} else {
		add(word.Parts, unquoted)
	}
	return stretches
}
