package main

import (
	"strings"

	"github.com/alecthomas/kong"
	"github.com/spf13/cobra"
)

// Kong has no completion of its own, so its model is mirrored in Cobra, whose scripts ask the program at each Tab.

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash (with bash-completion installed), zsh or fish."`
}

func (c *completionCommand) Run(in invocation, parsed *kong.Context) error {
	var script strings.Builder
	var err error
	switch root := completer(parsed.Model.Node); c.Shell {
	case "bash":
		err = root.GenBashCompletionV2(&script, true)
	case "zsh":
		err = root.GenZshCompletion(&script)
	case "fish":
		err = root.GenFishCompletion(&script, true)
	}
	if err != nil {
		return err
	}
	return in.Result(map[string]string{"script": script.String()}, script.String())
}

// isTab reports whether a completion script is asking.
func isTab(args []string) bool { return len(args) > 0 && args[0] == cobra.ShellCompRequestCmd }

func answerTab(parser *kong.Kong, args []string) error {
	root := completer(parser.Model.Node)
	root.SetArgs(args)
	return root.Execute()
}

func completer(node *kong.Node) *cobra.Command {
	command := &cobra.Command{Use: node.Name, Short: node.Help, Run: func(*cobra.Command, []string) {}}
	command.ValidArgsFunction = func(_ *cobra.Command, before []string, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(before) >= len(node.Positional) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		argument := node.Positional[len(before)]
		return choices(argument, strings.ToUpper(argument.Name))(command, before, word)
	}
	flags := node.Flags
	if node.DefaultCmd != nil {
		flags = append(flags, node.DefaultCmd.Flags...)
	}
	set := command.Flags()
	if node.Parent == nil {
		set = command.PersistentFlags()
	}
	for _, flag := range flags {
		if flag.IsBool() {
			set.Bool(flag.Name, false, flag.Help)
			continue
		}
		set.StringArray(flag.Name, nil, flag.Help)
		_ = command.RegisterFlagCompletionFunc(flag.Name, choices(flag.Value, flag.PlaceHolder)) // fails only for a flag that is not there
	}
	for _, child := range node.Children {
		command.AddCommand(completer(child))
	}
	return command
}

func choices(value *kong.Value, kind string) cobra.CompletionFunc {
	switch {
	case value.Enum != "":
		return cobra.FixedCompletions(value.EnumSlice(), cobra.ShellCompDirectiveNoFileComp)
	case kind == "FILE":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case kind == "DIR":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	}
	return cobra.NoFileCompletions
}
