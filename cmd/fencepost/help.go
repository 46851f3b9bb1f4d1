package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/fencepost/fencepost/internal/fault"
)

const description = "Label an issue, get a pull request that is checked rather than claimed.\n\n" +
	"Exit status: 0 for done, 1 for a refusal, 2 when Fencepost could not judge."

func newParser(line *commandLine) *kong.Kong {
	return kong.Must(line, kong.Name("fencepost"), kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true, WrapUpperBound: 120}),
		kong.PostBuild(func(parser *kong.Kong) error {
			for _, command := range parser.Model.Children {
				addExamples(command)
			}
			return nil
		}))
}

func ownExamples(command *kong.Node) []string {
	if !command.Tag.Has("example") {
		return nil
	}
	return strings.Split(command.Tag.Get("example"), "; ")
}

// addExamples puts in a command's help its own examples and those of the commands below it.
func addExamples(command *kong.Node) (examples []string) {
	examples = ownExamples(command)
	for _, child := range command.Children {
		examples = append(examples, addExamples(child)...)
	}
	command.Detail = "For example:\n\n\tfencepost " + strings.Join(examples, "\n\tfencepost ")
	return examples
}

// asFlags reads `fencepost help COMMAND` and `fencepost version` as those flags, and nothing at all as asking for help.
func asFlags(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help" || args[0] == "version":
		return slices.Concat(args[1:], []string{"--" + args[0]})
	}
	return args
}

// usageFault points to the help of the command that was meant.
func usageFault(err error) error {
	command := "fencepost"
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context != nil && parse.Context.Selected() != nil {
		command = parse.Context.Selected().FullPath()
	}
	problem := err.Error()
	if !strings.HasSuffix(problem, "?") {
		problem += "."
	}
	return fault.New("Wrong usage: %s", problem).Then("See `%s --help`.", command)
}
