package main

import (
	"fmt"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/terminal"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/internal/yamlfile"
	"github.com/fencepost/fencepost/templates"
)

type writCommand struct {
	Check  writCheckCommand  `cmd:"" help:"Validate a writ. Needs no network." example:"writ check .github/writs/bug-fix.yaml --explain"`
	Issue  writIssueCommand  `cmd:"" help:"Run a writ on a local repository, and deliver the work to a new branch." example:"writ issue upgrade.yaml --set package=left-pad"`
	Record writRecordCommand `cmd:"" help:"Show a writ's past jobs, each clause with its result." example:"writ record bug-fix"`
}

// readWrit returns the content of a writ's file, for writ.Parse.
func readWrit(path string) ([]byte, error) {
	data, err := yamlfile.ReadFile(path)
	if err != nil {
		return nil, fault.New("The writ cannot be read: %v.", err).Then("Name its YAML file; `fencepost init` writes one to start from.")
	}
	return data, nil
}

type writCheckCommand struct {
	File    string `arg:"" help:"The writ's YAML file."`
	Explain bool   `help:"Also say which defaults apply, and what the holder may do."`
}

type writCheckResult struct {
	Outcome      string         `json:"outcome"`
	Name         string         `json:"name,omitempty"`
	Placeholders []string       `json:"placeholders,omitempty"`
	Errors       []writ.Problem `json:"errors,omitempty"`
	Warnings     []writ.Problem `json:"warnings,omitempty"`
	Explanation  string         `json:"explanation,omitempty"`
}

func (c *writCheckCommand) Run(in invocation) error {
	data, err := readWrit(c.File)
	if err != nil {
		return err
	}
	file, err := writ.Parse(c.File, data)
	if err != nil {
		in.Warn(templates.FaultText(terminal.Explain(err)))
		if err := in.Result(writCheckResult{Outcome: "invalid", Errors: []writ.Problem{yamlfile.ProblemIn(c.File, err)}}, ""); err != nil {
			return err
		}
		return refused
	}
	result := writCheckResult{Outcome: "valid", Name: file.Name(), Placeholders: file.Placeholders(), Warnings: file.Warnings()}
	for _, warning := range result.Warnings {
		warning.Message = "warning: " + warning.Message
		in.Warn(warning.String())
	}
	text := fmt.Sprintf("The writ `%s` is valid.", result.Name)
	if len(result.Placeholders) > 0 {
		text += " A job needs a value for {" + strings.Join(result.Placeholders, "}, {") + "}."
	}
	if c.Explain {
		result.Explanation = file.Explain(writ.Setting{Limits: in.operator.Limits.Bounds, Harness: in.operator.Holders[file.Holder()].Harness})
		text += "\n\n" + result.Explanation
	}
	return in.Result(result, text)
}
