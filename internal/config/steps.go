package config

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"

	"github.com/fencepost/fencepost/internal/yamlfile"
)

// CommandsStack is the name of the stack that Commands describes.
const CommandsStack = "commands"

// NamePlaceholder stands for a canary's fresh name.
const NamePlaceholder = "{name}"

// maxCommand is well below the kernel's limit on one argument.
const maxCommand = 32 << 10

// Commands is a stack that the repository describes itself. Without one, Test is empty.
type Commands struct {
	Test    string   `yaml:"test"`
	Report  string   `yaml:"report"` // a pattern of the JUnit XML files that Test writes
	Tests   []string `yaml:"tests"`  // patterns of the tests and their data
	Package string   `yaml:"package"`
	Canary  Canary   `yaml:"canary"`
	// Declaration, if set, is a regular expression for a test in its source. Its first group is the test's title.
	Declaration string `yaml:"declaration"`
}

// Canary is a test that must fail. Text is added to the end of File, which need not exist.
type Canary struct {
	File string `yaml:"file"`
	Text string `yaml:"text"`
}

// InEachFile reports whether File is a pattern, and every file that matches gets a canary.
func (c Canary) InEachFile() bool { return strings.Contains(c.File, "*") }

// ShellCommands returns every command that the settings hold, but for those that start the code under test.
func (r Repository) ShellCommands() []string {
	all := slices.Concat(r.Setup, []string{r.Commands.Test, r.Commands.Package})
	for _, service := range r.Services {
		if all = append(all, service.Ready); service.Product == "" {
			all = append(all, service.Command)
		}
	}
	return slices.DeleteFunc(all, func(command string) bool { return command == "" })
}

func (r *Repository) settleSteps(root *yamlfile.Node) error {
	for i, at := range root.Get("setup").Children() {
		if err := settleCommand(&r.Setup[i], at); err != nil {
			return err
		}
	}
	for i, at := range root.Get("stacks").Children() {
		r.Stacks[i] = strings.ToLower(strings.TrimSpace(r.Stacks[i]))
		if r.Stacks[i] == CommandsStack && !root.Get("commands").Present() {
			return at.Fault("names the configured stack, and there is no `commands` section.").Then("Add one, or remove the name.")
		}
	}
	at := root.Get("commands")
	switch {
	case !at.Present():
		return nil
	case len(r.Stacks) > 0 && !slices.Contains(r.Stacks, CommandsStack):
		return at.KeyFault("would never run, because `stacks` leaves it out.").Then("Add `%s` to `stacks`, or remove the section.", CommandsStack)
	}
	return r.Commands.settle(at)
}

// CheckStacks refuses a name under `stacks` that is not among the known ones, which only the fence can list.
func (r Repository) CheckStacks(known []string) error {
	i := slices.IndexFunc(r.Stacks, func(name string) bool { return !slices.Contains(known, name) })
	if i < 0 {
		return nil
	}
	root, err := yamlfile.Parse(RepositoryFile, []byte(r.Written))
	if err != nil {
		return err
	}
	at := root.Get("stacks")
	if i < len(at.Children()) {
		at = at.Children()[i]
	}
	return notAmong(at, r.Stacks[i], known...)
}

func (c *Commands) settle(at *yamlfile.Node) error {
	c.Report = strings.TrimPrefix(strings.TrimSpace(c.Report), "./")
	switch {
	case !at.Get("test").Present():
		return at.Get("test").Fault("is missing.").Then("Give the shell command that builds and runs all the tests.")
	case c.Report == "":
		return at.Get("report").Fault("is missing.").Then("Give the path of the JUnit XML that the test command writes, or a pattern such as `reports/*.xml`.")
	case len(c.Tests) == 0:
		return at.Get("tests").Fault("is missing.").Then("List the patterns of the tests and their data, as in `[\"tests/**\"]`.")
	case !at.Get("canary").Present():
		return at.Get("canary").Fault("is missing, and without a test that must fail, a forged report would pass.").
			Then("Give its `file` and `text`; docs/stacks/commands.md has them for several languages.")
	}
	if at.Get("package").Present() {
		if err := settleCommand(&c.Package, at.Get("package")); err != nil {
			return err
		}
	}
	if pattern, err := regexp.Compile(c.Declaration); err != nil || at.Get("declaration").Present() && pattern.NumSubexp() == 0 {
		return at.Get("declaration").Fault("must be a regular expression with a group for the test's title.").Then("Write it in single quotes, as in `'^check (\\w+)'`.")
	}
	return cmp.Or(
		settleCommand(&c.Test, at.Get("test")),
		settlePattern(&c.Report, at.Get("report")),
		settlePatterns(c.Tests, at.Get("tests")),
		c.Canary.settle(at.Get("canary")),
	)
}

func (c *Canary) settle(at *yamlfile.Node) error {
	c.File = strings.TrimPrefix(strings.TrimSpace(c.File), "./")
	top, _, _ := strings.Cut(c.File, "/")
	if c.File != path.Clean(c.File) || slices.Contains([]string{"", ".", "..", ".git"}, top) ||
		strings.ContainsAny(c.File, "\\\x00") || strings.Contains(path.Dir(c.File), NamePlaceholder) ||
		c.InEachFile() && (strings.Contains(c.File, NamePlaceholder) || !doublestar.ValidatePattern(c.File)) {
		return at.Get("file").Fault("must be the path of one file, or a pattern, from the repository's root.").
			Then("Name the test files to add the text to, or a new one such as `tests/%s_test.rb`.", NamePlaceholder)
	}
	if !strings.Contains(c.Text, NamePlaceholder) {
		return at.Get("text").Fault("must hold `%s`.", NamePlaceholder).Then("Write a test that always fails, with `%s` in its name.", NamePlaceholder)
	}
	return nil
}

func settleCommand(command *string, at *yamlfile.Node) error {
	*command = strings.TrimSpace(*command)
	switch {
	case *command == "":
		return at.Fault("is empty.").Then("Write a shell command, or remove it.")
	case len(*command) > maxCommand || strings.ContainsRune(*command, 0):
		return at.Fault("is over %d KiB or holds a NUL character.", maxCommand>>10).Then("Move it to a script in the repository.")
	}
	_, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(*command), "")
	if bash, ok := errors.AsType[syntax.LangError](err); ok {
		return at.Fault("uses syntax that `sh` lacks, at %s of the command.", bash.Pos).Then("Move it to a script, and run that with `bash`.")
	}
	if broken, ok := errors.AsType[syntax.ParseError](err); ok {
		return at.Fault("is not valid for `sh`, at %s of the command.", broken.Pos).Then("Check its quotes, brackets and keywords.")
	}
	return err
}
