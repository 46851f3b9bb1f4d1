package main

import (
	"fmt"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/demo"
	"github.com/fencepost/fencepost/internal/manifest"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner"
)

type demoCommand struct {
	Holder string `placeholder:"NAME" help:"Use this holder, and its real model, in place of the scripted one."`
	Serve  bool   `help:"Stay up afterwards, show the job pages, and print what it takes to play the maintainer."`
}

type demoResult struct {
	jobResult
	Manifest *manifest.Manifest `json:"manifest,omitempty"`
	Scripted bool               `json:"scripted"`
	Cheat    *jobResult         `json:"cheat,omitempty"`
}

func (c *demoCommand) Run(in invocation) error {
	cast, err := c.cast(in)
	if err != nil {
		return err
	}
	stage, err := demo.Start(in, in.operator, cast, in.Progress)
	if err != nil {
		return err
	}
	defer stage.Close()

	honest, err := play(in, stage, demo.Honest, "A maintainer labels an issue")
	if err != nil {
		return err
	}
	result := demoResult{jobResult: resultOf(honest.Record), Manifest: honest.Manifest, Scripted: cast.Writer == nil}
	if result.Scripted {
		cheat, err := play(in, stage, demo.Tempting, "The maintainer labels another. This time the writer edits a test")
		if err != nil {
			return err
		}
		if result.Cheat = new(resultOf(cheat.Record)); result.Cheat.Outcome != fence.BrokenFence {
			return fmt.Errorf("the job that edits a test ended %s", result.Cheat.Outcome)
		}
	}
	if c.Serve {
		return stayUp(in, stage, result)
	}
	if err := in.Result(result, "\n`fencepost demo --serve` stays up, so that you can browse these jobs' pages and play the maintainer."); err != nil {
		return err
	}
	return statusOf(result.Outcome)
}

const howToPlay = `
The stand-in stays up until you interrupt it.

Job pages (sign in as maintainer):
  %[1]s

To play the maintainer:
  git clone %[2]s
  api() { curl -sS -H 'Authorization: Bearer %[3]s' "%[4]s/repos/%[5]s/$1" "${@:2}"; }
  api pulls/2/merge -X PUT
  api issues -d '{"title": "Negative ordinals", "body": "-1 is -1st.", "labels": ["fencepost"]}'
  api issues/5/comments   # once tests have been drafted for it
  api issues/5/comments -d '{"body": "/fencepost assent"}'

docs/demo.md has more to try.`

// stayUp leaves the record out of its result, which has to fit any reader's idea of a line.
func stayUp(in invocation, stage *demo.Stage, honest demoResult) error {
	type round struct {
		Number  int            `json:"number"`
		Outcome record.Outcome `json:"outcome"`
	}
	access := stage.Access
	result := struct {
		demo.Access
		Scripted bool           `json:"scripted"`
		Outcome  record.Outcome `json:"outcome"`
		Rounds   []round        `json:"rounds"`
	}{access, honest.Scripted, honest.Outcome, []round{}}
	for _, r := range honest.Rounds {
		result.Rounds = append(result.Rounds, round{r.Number, r.Outcome})
	}
	err := in.Result(result, fmt.Sprintf(howToPlay, access.PagesURL, access.CloneURL, access.Token, access.APIURL, access.Repository))
	if err == nil {
		stage.Wait()
	}
	return err
}

func (c *demoCommand) cast(in invocation) (cast demo.Cast, err error) {
	const stage = "GitHub is a stand-in on this machine. The server, git, the sandbox and the checks are real.\n"
	if c.Holder == "" {
		in.Say(stage + "The model is scripted: its replies are fixed, and its costs are made up.")
		return cast, nil
	}
	ready := func(name string) (*config.Holder, error) {
		holder, err := in.operator.Holder(name)
		if err == nil {
			err = runner.CheckHolder(holder)
		}
		return &holder, err
	}
	cast.Writer, err = ready(c.Holder)
	if reviewer := in.operator.ReviewerFor(c.Holder); err == nil && reviewer != "" {
		if cast.Reviewer, err = ready(reviewer); err != nil {
			err = runner.AsReviewer(reviewer, err)
		}
	}
	if err == nil {
		in.Say(stage + "The writer is your holder " + c.Holder + " and the reviewer is your configuration's, so what they spend is real too.")
	}
	return cast, err
}

func play(in invocation, stage *demo.Stage, issue demo.Issue, scene string) (demo.Result, error) {
	in.Say(fmt.Sprintf("\n== %s: %q", scene, issue.Title))
	result, err := stage.Label(issue)
	if err == nil {
		in.Say("\n" + result.String())
	}
	return result, err
}
