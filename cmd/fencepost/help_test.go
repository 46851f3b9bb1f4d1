package main

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// calls returns the words of each simple command in a script. A word that only a shell could expand is VALUE.
func calls(script string) (all [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		var words []string
		for _, word := range call.Args {
			fields, err := expand.Fields(&expand.Config{NoUnset: true}, word)
			if err != nil {
				fields = []string{"VALUE"}
			}
			words = append(words, fields...)
		}
		all = append(all, words)
	}
	return all, nil
}

// parse puts arguments through the real grammar, and acts on none of them.
func parse(args []string) (*kong.Context, error) {
	parsed, err := kong.Trace(newParser(&commandLine{}), args)
	if err != nil {
		return nil, err
	}
	return parsed, parsed.Error
}

// parseWhole also wants all that the command requires.
func parseWhole(args []string) (*kong.Context, error) {
	parsed, err := parse(args)
	if err != nil {
		return nil, err
	}
	if err := parsed.Reset(); err != nil {
		return nil, err
	}
	if _, err := parsed.Apply(); err != nil {
		return nil, err
	}
	return parsed, parsed.Validate()
}

func TestEachCommandsHelpHasExamplesOfIt(t *testing.T) {
	for _, command := range newParser(&commandLine{}).Model.Leaves(true) {
		_, examples, _ := strings.Cut(command.Detail, "\n")
		all, err := calls(examples)
		if err != nil || len(all) == 0 {
			t.Errorf("%s: %d examples, %v", command.Path(), len(all), err)
		}
		for _, words := range all {
			if parsed, err := parseWhole(words[1:]); err != nil {
				t.Errorf("%q: %v", words, err)
			} else if parsed.Selected().Path() != command.Path() {
				t.Errorf("%q is no example of %s", words, command.Path())
			}
		}
	}
}
