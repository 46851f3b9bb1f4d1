package toolbox

import (
	"context"
	"fmt"
	"slices"

	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
)

type tool struct {
	name, description string
	parameters        []gateway.Parameter
	// edits is set when it can change the checkout.
	edits bool
	// run returns a mistake for the model to correct; any other error ends the job.
	run func(*Box, context.Context, arguments) (string, error)
}

func required(name, kind, description string) gateway.Parameter {
	return gateway.Parameter{Name: name, Type: kind, Description: description, Required: true}
}

func optional(name, kind, description string) gateway.Parameter {
	return gateway.Parameter{Name: name, Type: kind, Description: description}
}

var filePath = required("path", "string", "The file, relative to the checkout.")

var tools = []tool{
	{
		name:        "list",
		description: "List the files under a folder. In a large one, folders are shown with a count of their files.",
		parameters: []gateway.Parameter{
			optional("path", "string", "The folder. Default: the whole checkout."),
			optional("glob", "string", "Only files that match, such as *.go (by name, at any depth) or cmd/**/main.go."),
		},
		run: (*Box).list,
	},
	{
		name:        "search",
		description: "Find the lines that match a regular expression. Returns path:line:text.",
		parameters: []gateway.Parameter{
			required("pattern", "string", "A Perl-style regular expression. Start it with (?i) to ignore case."),
			optional("path", "string", "A file or folder. Default: the whole checkout."),
			optional("glob", "string", "Only files whose name matches, such as *.go."),
			optional("context_lines", "integer", "Lines to show around each match."),
		},
		run: (*Box).search,
	},
	{
		name:        "read",
		description: "Read a text file. Each line starts with its number and a tab, which are not part of the file.",
		parameters: []gateway.Parameter{
			filePath,
			optional("start_line", "integer", "The first line, from 1."),
			optional("end_line", "integer", "The last line. Default: as many as fit."),
		},
		run: (*Box).read,
	},
	{
		name:        "edit",
		description: "Replace text in a file. The file's line endings are kept. Fenced files are refused.",
		parameters: []gateway.Parameter{
			filePath,
			required("old_text", "string", "The exact text, with its indentation and no line numbers. It must occur just once."),
			required("new_text", "string", "What takes its place; empty to delete it."),
			optional("replace_all", "boolean", "Replace every occurrence instead."),
		},
		run: (*Box).edit, edits: true,
	},
	{
		name:        "write",
		description: "Create a file, and any folders it needs, or replace all of one. To change part of a file, use edit. Fenced files are refused.",
		parameters:  []gateway.Parameter{filePath, required("content", "string", "The whole text of the file.")},
		run:         (*Box).write, edits: true,
	},
	{
		name: "run",
		description: "Run a shell command in the checkout, with no network and no input. Each command starts afresh: " +
			"only changes to the checkout last, and not the folder, variables, background processes or files in /tmp.",
		parameters: []gateway.Parameter{
			required("command", "string", "The command line."),
			optional("timeout_seconds", "integer", fmt.Sprintf("Default %d, at most %d.", defaultRunSeconds, maxRunSeconds)),
		},
		run: (*Box).run, edits: true,
	},
	{
		name:        "run_suite",
		description: "Run the whole suite on the checkout as the host will, and see which tests fail and why.",
		run:         (*Box).runSuite,
	},
}

// toolsOf leaves a reviewer no way to edit. It keeps run, as its checkout is its own.
func toolsOf(role harness.Role) []tool {
	own := slices.Concat(tools, endings[role])
	if role == harness.Reviewer {
		return slices.DeleteFunc(own, func(t tool) bool { return t.name == "edit" || t.name == "write" })
	}
	return own
}

// Definitions describes a role's tools to a model.
func Definitions(role harness.Role) []gateway.Tool {
	var all []gateway.Tool
	for _, t := range toolsOf(role) {
		all = append(all, gateway.Tool{Name: t.name, Description: t.description, Parameters: t.parameters})
	}
	return all
}
