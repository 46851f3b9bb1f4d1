package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/scaffold"
)

type initCommand struct {
	Repo string `default:"." placeholder:"DIR" help:"The repository. The default is the current one."`
	Writ string `default:"bug-fix" placeholder:"NAME" help:"The ready writ: bug-fix, which is the default, feature or refactor."`
}

func (c *initCommand) Run(in invocation) error {
	repository, err := git.OpenLocal(in, c.Repo)
	if err != nil {
		return err
	}
	top := repository.Top(in)
	if top == "" {
		return fault.New("`%s` has no working tree to write to.", c.Repo).Then("Give `--repo` the folder of a clone.")
	}
	result, err := scaffold.Write(top, c.Writ)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, file := range result.Written {
		fmt.Fprintln(&text, "Wrote", file)
	}
	for _, file := range result.Kept {
		fmt.Fprintf(&text, "Kept  %s, which was already there\n", file)
	}
	if len(result.Obligations) > 0 {
		text.WriteString("\nProposed as obligations. Remove any that fails today, or it will fail every job.\n")
	}
	for _, p := range result.Obligations {
		if p.Off == "" {
			fmt.Fprintf(&text, "  on   %s\n", p.Command)
		} else {
			fmt.Fprintf(&text, "  off  %s, because %s\n", p.Command, p.Off)
		}
	}
	if slices.Contains(result.Written, config.RepositoryFile) {
		text.WriteString("\nCommit these files to the default branch. The label `fencepost` then starts a job under this writ.")
	} else {
		fmt.Fprintf(&text, "\nOnce the writ is on the default branch, the label `fencepost:%s` picks it. `writ: %[1]s` in %s makes it the default.", c.Writ, config.RepositoryFile)
	}
	return in.Result(result, text.String())
}
