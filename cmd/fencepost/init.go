package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/scaffold"
	"github.com/fencepost/fencepost/internal/writ"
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
	trial := obligationTrial{in: in, repo: c.Repo}
	defer trial.close()
	result, err := scaffold.Write(top, c.Writ, trial.try)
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
		text.WriteString("\nChecks that each delivery could be held to. Those that are on pass on HEAD, in the sandbox.\n")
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

// obligationTrial runs commands on HEAD. One that fails there would fail every job.
type obligationTrial struct {
	in         invocation
	repo       string
	repository *local.Repository
	fence      *fence.Fence
	err        error // once set, nothing more is tried
}

func (t *obligationTrial) try(command string) (why string, _ error) {
	if t.repository == nil && t.err == nil {
		if t.repository, t.err = (termFlags{Repo: t.repo}).open(t.in, "HEAD"); t.err == nil {
			t.fence, t.err = openFence(t.in, t.repository.Terms)
		}
	}
	var failure string
	if t.err == nil {
		failure, t.err = t.fence.TryOnBase(t.in, writ.CommandOf(command))
	}
	switch {
	case t.err != nil:
		why = "it could not be tried; `fencepost doctor --repo .` says why"
	case failure != "":
		why = "it fails on HEAD, and so would fail every job"
	}
	return why, t.in.Err()
}

func (t *obligationTrial) close() {
	if t.fence != nil {
		t.fence.Close()
	}
	if t.repository != nil {
		t.repository.Close()
	}
}
