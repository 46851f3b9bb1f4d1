package writ

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/yamlfile"
)

// CommandOf returns the check that runs a script with no placeholders.
func CommandOf(script string) Command {
	return Command{Text: script, Args: []string{"bash", "-e", "-c", script, "writ"}}
}

// command reads a `run`. Values reach bash as arguments, which the script
// moves to variables so that its own `set`, `shift` and functions cannot lose them.
func (r *reader) command(at *yamlfile.Node) *Command {
	script := strings.TrimSpace(at.Text())
	found, slots := r.slotsIn(script, at)
	c := &Command{Text: r.fillCommand(script, found, slots)}
	var prelude strings.Builder
	var keys, values []string
	script = r.fill(script, found, func(i int, value string) string {
		name := "fencepost_" + found[i].key
		if !slices.Contains(keys, name) {
			keys, values = append(keys, name), append(values, value)
			fmt.Fprintf(&prelude, `readonly %s="$1"; shift; `, name)
		}
		return slots[i].quoting.reference(name)
	})
	c.Args = append(CommandOf(prelude.String()+script).Args, values...)
	return c
}

func (r *reader) commandPattern(at *yamlfile.Node) string {
	pattern := strings.TrimSpace(at.Text())
	if pattern == AnyCommand {
		return pattern
	}
	found, slots := r.slotsIn(pattern, at)
	if _, err := parsePattern(pattern); err != nil {
		r.check(at.Fault("%v.", err).Then("Write one command's words, as in `pytest *`. Each command of a line is matched on its own."))
	}
	for _, p := range found {
		r.requireNoClimb(p, r.values[p.key])
	}
	return r.fillCommand(pattern, found, slots)
}

var endsInVariable = regexp.MustCompile(`\$\w+$`)

// fillCommand writes the values into a command, quoted.
func (r *reader) fillCommand(text string, found []placeholder, slots []slot) string {
	return r.fill(text, found, func(i int, value string) string {
		r.requireOneLine(found[i], value)
		if slots[i].leads && strings.HasPrefix(value, "-") {
			r.refuse(found[i], "starts with `-`, so a command would take it for an option", "Give a value that starts otherwise; a file's name can start with `./`.")
		}
		if slots[i].quoting == doubleQuoted && endsInVariable.MatchString(text[:found[i].start]) {
			return `""` + doubleQuoted.literal(value)
		}
		return slots[i].quoting.literal(value)
	})
}

type quoting int

const (
	unquoted     quoting = iota
	besideSyntax         // unquoted, in a word whose `$` or braces could take in plain letters
	doubleQuoted
	singleQuoted
)

var plainWord = regexp.MustCompile(`^[\w./:@%+-]+$`)

func (q quoting) literal(value string) string {
	inSingleQuotes := strings.ReplaceAll(value, `'`, `'\''`)
	switch {
	case q == doubleQuoted:
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(value)
	case q == singleQuoted, q == unquoted && plainWord.MatchString(value):
		return inSingleQuotes
	}
	return "'" + inSingleQuotes + "'"
}

func (q quoting) reference(variable string) string {
	switch q {
	case doubleQuoted:
		return "${" + variable + "}"
	case singleQuoted:
		return `'"${` + variable + `}"'`
	}
	return `"${` + variable + `}"`
}
