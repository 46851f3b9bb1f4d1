package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/fencepost/fencepost/app/setup"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/console"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/terminal"
	"github.com/fencepost/fencepost/templates"
)

type setupCommand struct {
	URL     string        `placeholder:"ADDRESS" help:"Where GitHub reaches this machine, such as https://fencepost.example.com. The default is public_url."`
	Org     string        `placeholder:"NAME" help:"The organization that owns the App and its repositories. The default is your own account."`
	GitHub  string        `name:"github" placeholder:"HOST" help:"An Enterprise Server. The default is the configuration's, or github.com."`
	Replace bool          `help:"Register a new App, though the configuration has one."`
	Wait    time.Duration `default:"90s" help:"How long to wait for a webhook."`

	file       string
	unwritable error
}

// AfterApply runs before the configuration is loaded, which for this command need not exist yet.
func (c *setupCommand) AfterApply(parsed *kong.Context) error {
	c.file, c.unwritable = config.Ensure(parsed.Model.Target.Addr().Interface().(*commandLine).Config)
	return nil
}

func (c *setupCommand) Run(in invocation) error {
	if c.unwritable != nil {
		return c.unwritable
	}
	if c.URL == "" && in.operator.PublicURL == "" && console.InputIsTerminal() {
		in.Warn(setup.TunnelAdvice(in.operator.Listen))
		c.URL, _ = in.Ask(in, "The address: ") // no answer is refused like an empty one
	}
	result, err := setup.Run(in, in.operator, setup.Options{
		File: c.file, PublicURL: c.URL, GitHub: c.GitHub, Organization: c.Org, Replace: c.Replace, Wait: c.Wait, Say: in.Say,
	})
	if result == nil || in.Err() != nil {
		return err
	}
	report := struct {
		*setup.Result
		Fault *fault.Fault `json:"fault,omitempty"`
	}{Result: result}
	if err != nil {
		report.Fault = terminal.Explain(err)
		in.Warn(templates.FaultText(report.Fault))
		return cmp.Or(in.Result(report, ""), error(refused))
	}
	text := "Webhooks arrive at " + result.WebhookURL + ".\n"
	if !result.Webhooks {
		text = "Webhooks are not tested: GitHub has no recent one to send again. After the next event, `fencepost doctor` tells whether it arrived.\n"
	}
	text += "\nWhat is left:\n"
	for i, step := range result.Remaining {
		text += fmt.Sprintf("%d. %s\n", i+1, strings.ReplaceAll(step, "\n", "\n     "))
	}
	return in.Result(report, text)
}
