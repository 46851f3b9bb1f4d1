package main

import (
	"fmt"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/demo"
	"github.com/fencepost/fencepost/runner"
)

type demoCommand struct {
	Holder string `placeholder:"NAME" help:"Use this holder, and its real model, in place of the scripted one."`
	Serve  bool   `help:"Stay up afterwards, and print what it takes to play the maintainer."`
}

type demoResult struct {
	jobResult
	Scripted bool       `json:"scripted"`
	Cheat    *jobResult `json:"cheat,omitempty"`
	*demo.Access
}

func (c *demoCommand) Run(in invocation) error {
	holder, err := c.holder(in)
	if err != nil {
		return err
	}
	stage, err := demo.Start(in, in.operator, holder, in.Progress)
	if err != nil {
		return err
	}
	defer stage.Close()

	result := demoResult{Scripted: holder == nil}
	if result.jobResult, err = play(in, stage, demo.Honest, "A maintainer labels an issue"); err != nil {
		return err
	}
	if result.Scripted {
		cheat, err := play(in, stage, demo.Tempting, "The maintainer labels another. This time the writer edits a test")
		if err != nil {
			return err
		}
		if result.Cheat = &cheat; cheat.Outcome != fence.BrokenFence {
			return fmt.Errorf("the job that edits a test ended %s", cheat.Outcome)
		}
	}
	if !c.Serve {
		if err := in.Result(result, ""); err != nil {
			return err
		}
		return statusOf(result.Outcome)
	}
	access := stage.Access
	result.Access = &access
	err = in.Result(result, fmt.Sprintf("The stand-in stays up until you interrupt it. To play the maintainer:\n"+
		"  git clone %s\n  curl -H 'Authorization: Bearer %s' %s/repos/%s/pulls", access.CloneURL, access.Token, access.APIURL, access.Repository))
	if err == nil {
		stage.Wait()
	}
	return err
}

// holder returns nil for the scripted model.
func (c *demoCommand) holder(in invocation) (*config.Holder, error) {
	const stage = "GitHub is a stand-in on this machine. The server, git, the sandbox and the checks are real.\n"
	if c.Holder == "" {
		in.Say(stage + "The model is scripted: its replies are fixed, and its costs are made up.")
		return nil, nil
	}
	holder, err := in.operator.Holder(c.Holder)
	if err == nil {
		err = runner.CheckHolder(holder)
	}
	if err == nil {
		in.Say(stage + "The writer is your holder " + c.Holder + ", so what it spends is real too.")
	}
	return &holder, err
}

func play(in invocation, stage *demo.Stage, issue demo.Issue, scene string) (jobResult, error) {
	in.Say(fmt.Sprintf("\n== %s: %q", scene, issue.Title))
	result, err := stage.Label(issue)
	if err != nil {
		return jobResult{}, err
	}
	in.Say("\n" + result.String())
	return resultOf(result.Record), nil
}
