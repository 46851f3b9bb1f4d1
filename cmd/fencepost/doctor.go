package main

import (
	"fmt"
	"strings"

	"github.com/fencepost/fencepost/app/admin"
	"github.com/fencepost/fencepost/internal/doctor"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/terminal"
	"github.com/fencepost/fencepost/templates"
)

type doctorCommand struct {
	On   []admin.Repository `arg:"" optional:"" name:"owner/repo" help:"The repositories on GitHub to look at. The default is the first 30 that have the App."`
	Repo string             `placeholder:"DIR" help:"Also install, test and package this repository's HEAD and check its writs, with no model."`
}

type checkup struct {
	Subject string       `json:"subject"`
	State   string       `json:"state"`
	Summary string       `json:"summary,omitempty"`
	Fault   *fault.Fault `json:"fault,omitempty"`
}

func (c *doctorCommand) Run(in invocation) error {
	findings := doctor.Host(in, in.operator, c.On)
	if c.Repo != "" {
		findings = append(findings, c.examineRepository(in)...)
	}
	var checks []checkup
	var text strings.Builder
	var status error
	for _, finding := range findings {
		check := checkup{Subject: finding.Subject, State: "ok", Summary: finding.Summary}
		switch {
		case finding.Err != nil:
			check.State, check.Fault, status = "problem", terminal.Explain(finding.Err), refused
			finding.Summary = strings.ReplaceAll(strings.TrimSpace(templates.FaultText(check.Fault)), "\n", "\n"+strings.Repeat(" ", 25))
		case finding.Absent:
			check.State = "absent"
		}
		checks = append(checks, check)
		fmt.Fprintf(&text, "%-8s %-15s %s\n", check.State, check.Subject, finding.Summary)
	}
	if err := in.Result(map[string]any{"ready": status == nil, "checks": checks}, text.String()); err != nil {
		return err
	}
	return status
}

func (c *doctorCommand) examineRepository(in invocation) []doctor.Finding {
	repository, err := termFlags{Repo: c.Repo}.open(in, "HEAD")
	if err != nil {
		return []doctor.Finding{{Subject: "repository", Err: err}}
	}
	defer repository.Close()
	f, err := openFence(in, repository.Terms)
	if err != nil {
		return []doctor.Finding{{Subject: "repository", Err: err}}
	}
	defer f.Close()
	return append(doctor.Repository(in, f), doctor.Writs(in, repository))
}
