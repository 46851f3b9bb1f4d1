package main

import (
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/runner"
	"github.com/fencepost/fencepost/templates"
)

// termFlags are the terms that check and run share.
type termFlags struct {
	Repo      string            `default:"." placeholder:"DIR" help:"The repository. The default is the current one."`
	Suite     string            `placeholder:"REV" help:"Take this revision's tests as the suite."`
	Hidden    string            `placeholder:"DIR" help:"Lay this folder's tests over the tree, for the host alone to run."`
	Prototype string            `placeholder:"DIR" help:"A prototype, whose files must not be delivered."`
	Set       map[string]string `placeholder:"KEY=VALUE" mapsep:"none" help:"A value for one of the writ's placeholders. May be repeated."`
}

func (t termFlags) open(in invocation, base string) (*local.Repository, error) {
	return local.Open(in, local.Request{Repo: t.Repo, Base: base, Suite: t.Suite, Hidden: t.Hidden, Prototype: t.Prototype})
}

func (t termFlags) useWrit(in invocation, repository *local.Repository, file string) error {
	data, err := readWrit(file)
	if err != nil {
		return err
	}
	return repository.UseWrit(in, file, data, t.Set)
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
	Writ      string `placeholder:"FILE" help:"Hold the commit to this writ's grants, edit bounds and clauses too."`
	Functions bool   `help:"Also blank each changed function alone, and list those that no test notices."`
}

func (c *checkCommand) Run(in invocation) error {
	repository, err := c.open(in, c.Base)
	if err != nil {
		return err
	}
	defer repository.Close()
	head, err := repository.Head(in, c.Head)
	if err != nil {
		return err
	}
	if c.Writ == "" {
		err = local.RefuseValues(c.Set)
	} else {
		err = c.holdToWrit(in, repository)
	}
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

// holdToWrit takes the giving of the writ as assent to all its grants.
func (c *checkCommand) holdToWrit(in invocation, repository *local.Repository) (err error) {
	if err := c.useWrit(in, repository, c.Writ); err != nil {
		return err
	}
	terms := &repository.Terms
	terms.Writ.Grants = (&jobFlags{Assent: true}).askForGrants(in, terms.Writ.Grants)
	statement, _ := terms.Repo.ReadFile(in, terms.Base, "STATEMENT.md") // without one, the mandate is all there is
	terms.Judge, err = runner.NewJudge(in.operator, terms.Writ, string(statement))
	return err
}
