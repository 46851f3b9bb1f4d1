package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/manifest"
	"github.com/fencepost/fencepost/internal/papers"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

type manifestCommand struct {
	Verify manifestVerifyCommand `cmd:"" help:"Verify a signed manifest, offline." example:"manifest verify manifest.json --repo . --agent KEY"`
	Key    manifestKeyCommand    `cmd:"" help:"Print the public key that this host signs manifests with." example:"manifest key"`
}

type manifestKeyCommand struct{}

func (manifestKeyCommand) Run(in invocation) error {
	return withStore(in, func(db *store.Store) error {
		agent, err := papers.Agent(in, db)
		if err != nil {
			return err
		}
		return in.Result(map[string]string{"agent": agent}, agent)
	})
}

type manifestVerifyCommand struct {
	File  string  `arg:"" help:"The manifest, or - for standard input."`
	Agent *string `placeholder:"KEY" help:"Accept only this signer. A server gives its key at /agent."`
	Repo  string  `placeholder:"DIR" help:"Also trace this repository's scripts to the manifest."`
	Rev   string  `placeholder:"REV" help:"The revision to trace. The default is HEAD with its working tree, or the delivery's branch while HEAD is the job's base."`
}

// verification is the command's result.
type verification struct {
	Valid  bool            `json:"valid"`
	Reason manifest.Reason `json:"reason,omitempty"`
	Why    string          `json:"why,omitempty"`
	// Manifest is set once the signature holds.
	Manifest     *manifest.Manifest `json:"manifest,omitempty"`
	AgentChecked bool               `json:"agent_checked"`
	Beside       []string           `json:"beside,omitempty"` // the papers that were checked
	Trace        *papers.Trace      `json:"trace,omitempty"`
}

func (c *manifestVerifyCommand) Run(in invocation) error {
	var result verification
	err := c.verify(in, &result)
	if refusal, ok := errors.AsType[*manifest.Refusal](err); ok {
		result.Reason, result.Why = refusal.Reason, refusal.Why
	} else if err != nil {
		return err
	}
	result.Valid = err == nil
	if err := in.Result(result, templates.VerificationText(result)); err != nil || result.Valid {
		return err
	}
	return refused
}

func (c *manifestVerifyCommand) verify(in invocation, result *verification) error {
	var agent string
	if result.AgentChecked = c.Agent != nil; result.AgentChecked {
		// An empty value, as from a download that failed, must not turn the check off. It may be a seed, so it is not repeated.
		if agent = strings.ToUpper(strings.TrimSpace(*c.Agent)); !manifest.IsAgent(agent) {
			return fault.New("`--agent` is not a public key.").Then("Give the 56 characters, starting with U, that `fencepost manifest key` prints and a server gives at /agent.")
		}
	}
	if c.Rev != "" && c.Repo == "" {
		return fault.New("`--rev` names a revision of no repository.").Then("Give `--repo` too.")
	}
	file, err := c.read()
	if err != nil {
		return fault.New("The manifest cannot be read: %v.", err).Then("Check the path. `git show refs/fencepost/JOB/record:manifest.json` prints a job's.")
	}
	if result.Manifest, err = manifest.Verify(file, agent); err != nil {
		return err
	}
	clone := papers.Clone{Dir: c.Repo, Rev: c.Rev}
	if c.File != "-" {
		clone.Manifest = c.File
		if result.Beside, err = papers.CheckBeside(result.Manifest, filepath.Dir(c.File)); err != nil {
			return err
		}
	}
	if c.Repo == "" {
		return nil
	}
	if result.Manifest.Offering != papers.Offering {
		return fault.New("The manifest is sound, but its offering is not `%s`, so it lists no scripts to trace.", papers.Offering).Then("Leave `--repo` out.")
	}
	if result.Trace, err = clone.Trace(in, result.Manifest); err != nil || len(result.Trace.Gaps) == 0 {
		return err
	}
	return manifest.Refuse(result.Trace.Gaps[0].Reason, "The signature holds, but %s is not that delivery.", result.Trace.Rev)
}

func (c *manifestVerifyCommand) read() (_ []byte, err error) {
	from := os.Stdin
	if c.File != "-" {
		if from, err = os.Open(c.File); err != nil {
			return nil, err
		}
		defer func() { _ = from.Close() }()
	}
	return io.ReadAll(io.LimitReader(from, manifest.MaxBytes+1))
}
