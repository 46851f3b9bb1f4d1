package main

import (
	"cmp"
	"encoding/json"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/internal/terminal"
	"github.com/fencepost/fencepost/runner"
)

// jobFlags are what `run` and `writ issue` share.
type jobFlags struct {
	termFlags
	Holder string `placeholder:"NAME" help:"The holder that writes, in place of the writ's."`
	Assent bool   `help:"Assent to every grant that asks for it, and to the draft that --from names or --draft makes."`
	Draft  bool   `help:"Have tests drafted from the statement first. On a terminal, that is the default when no test fails."`
	From   string `placeholder:"JOB" help:"Go on from that job's work or draft, with fresh bounds."`
	Revise string `placeholder:"TEXT" help:"With --from: amend the statement, or ask for changes to the draft."`
}

type runCommand struct {
	jobFlags
	Statement string `required:"" placeholder:"FILE" help:"What is wanted, or - for standard input. Its first line is the title."`
	Writ      string `placeholder:"FILE" help:"The writ. The default is the repository's, or else the built-in one."`
}

func (c *runCommand) Run(in invocation) error { return c.runJob(in, c.Statement, c.Writ) }

// jobResult is a record with its outcome at the top.
type jobResult struct {
	Outcome  record.Outcome  `json:"outcome,omitempty"` // none while the job runs
	Branch   string          `json:"branch,omitempty"`
	Papers   string          `json:"papers,omitempty"`
	Manifest json.RawMessage `json:"manifest,omitempty"`
	record.Record
}

func resultOf(rec record.Record) jobResult { return jobResult{Outcome: rec.Result(), Record: rec} }

func (f *jobFlags) runJob(in invocation, statementFile, writFile string) error {
	if f.Revise != "" && f.From == "" {
		return fault.New("`--revise` amends no job.").Then("Name the job with `--from`, or put the text in the statement.")
	}
	repository, err := f.open(in, "HEAD")
	if err != nil {
		return err
	}
	defer repository.Close()
	if err := repository.CheckHidden(in, f.Hidden); err != nil {
		return err
	}
	front := terminal.Front{Console: in.Console, Repository: repository, From: f.From, Revise: f.Revise, Draft: f.Draft, Assent: f.Assent}
	if front.Statement, err = f.settleTerms(in, repository, statementFile, writFile); err != nil {
		return err
	}
	if front.Runner, err = runner.New(in, in.operator); err != nil {
		return err
	}
	if front.Records, err = store.Open(in, in.operator.Database); err != nil {
		return err
	}
	defer func() { _ = front.Records.Close() }()

	if paths, _ := repository.Uncommitted(in); len(paths) > 0 { // a bare repository has none
		in.Progress("The job starts from HEAD; changes that are not committed are no part of it")
	}
	ended, err := front.Run(in)
	if err != nil {
		return err
	}
	result := resultOf(ended.Record)
	result.Branch, result.Papers, result.Manifest = ended.Branch, ended.Papers, ended.Manifest
	if err := in.Result(result, ended.Text); err != nil {
		return err
	}
	return statusOf(result.Outcome)
}

// settleTerms gives the repository's terms their writ, and returns the statement.
func (f *jobFlags) settleTerms(in invocation, repository *local.Repository, statementFile, writFile string) (statement local.Statement, err error) {
	if writFile == "" {
		err = repository.UseDefaultWrit(in, f.Set)
	} else {
		err = f.useWrit(in, repository, writFile)
	}
	terms := &repository.Terms
	statement = local.StatementOf(terms.Writ.Mandate)
	if err == nil && statementFile != "" {
		statement, err = local.ReadStatement(statementFile)
		terms.StatementFile = repository.PathOf(in, statementFile)
	}
	if err == nil {
		terms.Writ.Holder, terms.Writ.Grants = cmp.Or(f.Holder, terms.Writ.Holder), f.askForGrants(in, terms.Writ.Grants)
	}
	return statement, err
}
