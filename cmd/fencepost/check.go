package main

import (
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/templates"
)

// termFlags are the terms that check and run share.
type termFlags struct {
	Repo      string `default:"." placeholder:"DIR" help:"The repository. The default is the current one."`
	Suite     string `placeholder:"REV" help:"Take this revision's tests as the suite."`
	Hidden    string `placeholder:"DIR" help:"Lay this folder's tests over the tree, for the host alone to run."`
	Prototype string `placeholder:"DIR" help:"A prototype, whose files must not be delivered."`
}

func (t termFlags) open(in invocation, base string) (*local.Repository, error) {
	return local.Open(in, local.Request{Repo: t.Repo, Base: base, Suite: t.Suite, Hidden: t.Hidden, Prototype: t.Prototype})
}

func openFence(in invocation, terms fence.Terms) (*fence.Fence, error) {
	host, err := fence.NewHost(in, in.operator)
	if err != nil {
		return nil, err
	}
	host.Progress = in.Progress
	return fence.Open(in, host, terms)
}

type checkCommand struct {
	termFlags
	Base      string `required:"" placeholder:"REV" help:"The commit before the work."`
	Head      string `required:"" placeholder:"REV" help:"The commit to judge."`
	Functions bool   `help:"Also blank each changed function alone, and list those that no test notices."`
}

func (c *checkCommand) Run(in invocation) error {
	repository, err := c.open(in, c.Base)
	if err != nil {
		return err
	}
	defer repository.Close()
	head, err := repository.Commit(in, "head", c.Head)
	if err != nil {
		return err
	}
	f, err := openFence(in, repository.Terms)
	if err != nil {
		return err
	}
	defer f.Close()
	verdict, err := f.Judge(in, head)
	if err == nil && c.Functions {
		verdict, err = f.UnnoticedFunctions(in)
	}
	if err != nil {
		return err
	}
	result := struct {
		fence.Verdict
		Base     string         `json:"base"`
		Head     string         `json:"head"`
		Baseline fence.Baseline `json:"baseline"`
	}{verdict, repository.Terms.Base, head, f.Known()}
	if err := in.Result(result, templates.VerdictText(verdict)+"\n"+templates.BaselineText(result.Baseline)); err != nil {
		return err
	}
	return statusOf(verdict.Outcome)
}
