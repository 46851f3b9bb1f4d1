package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/fencepost/fencepost/app/admin"
	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/setup"
	"github.com/fencepost/fencepost/internal/config"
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
	if c.URL == "" && in.operator.PublicURL == "" && term.IsTerminal(int(os.Stdin.Fd())) {
		in.Warn(setup.TunnelAdvice(in.operator.Listen))
		c.URL = prompt(in, "The address: ", func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') })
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

// prompt returns what is typed, or nothing if the command is interrupted first.
func prompt(in invocation, question string, read func() (string, error)) string {
	fmt.Fprint(os.Stderr, question)
	typed := make(chan string, 1)
	go func() {
		answer, _ := read() // no answer is refused like an empty one
		typed <- strings.TrimSpace(answer)
	}()
	select {
	case answer := <-typed:
		return answer
	case <-in.Done():
		return ""
	}
}

type requireCommand struct {
	Repository admin.Repository `arg:"" name:"owner/repo" help:"The repository."`
	Off        bool             `help:"Stop requiring the check. Needs neither the server nor the App."`
	GitHub     string           `name:"github" placeholder:"HOST" help:"With --off, on a machine with no configuration: an Enterprise Server."`
}

func (c *requireCommand) Run(in invocation) error {
	if c.GitHub != "" {
		apiURL, err := setup.APIURL(c.GitHub)
		if err != nil {
			return err
		} else if !c.Off && apiURL != in.operator.App.APIURL {
			return fault.New("The configuration has no App on that GitHub.").Then("Run this where `fencepost setup` wrote it.")
		}
		in.operator.App.APIURL, in.operator.App.WebURL = apiURL, config.WebURL(apiURL)
	}
	token, err := adminToken(in)
	if err != nil {
		return err
	}
	change := admin.Require
	if c.Off {
		change = admin.Release
	}
	now, err := change(in, in.operator, token, c.Repository)
	if err != nil {
		return err
	}
	var status error
	text := fmt.Sprintf("%s is not required on %s of %s.", gh.CheckName, now.Branch, c.Repository)
	switch {
	case !c.Off:
		text = fmt.Sprintf("%s is required on %s of %s, from App %d alone. Changes now reach that branch through pull requests.\n"+
			"While the server is down nothing can merge: `fencepost require %[3]s --off` lifts the rule.", gh.CheckName, now.Branch, c.Repository, in.operator.App.ID)
	case len(now.Places) > 0:
		text, status = fmt.Sprintf("%s is still required on %s, by %s, which Fencepost did not write. Remove it there, in the settings on GitHub.", gh.CheckName, now.Branch, now.Where()), refused
	}
	return cmp.Or(in.Result(map[string]any{"repository": c.Repository.String(), "branch": now.Branch, "required": len(now.Places) > 0}, text), status)
}

// adminToken reads the variables that GitHub's own command line does, so that a token for one GitHub is not sent to another.
func adminToken(in invocation) (string, error) {
	kind := "_ENTERPRISE_TOKEN"
	if setup.Hosted(in.operator.App.APIURL) {
		kind = "_TOKEN"
	}
	token, stdin := strings.TrimSpace(cmp.Or(os.Getenv("GH"+kind), os.Getenv("GITHUB"+kind))), int(os.Stdin.Fd())
	if state, err := term.GetState(stdin); token == "" && err == nil {
		token = prompt(in, "A token of one of the repository's admins (not shown or stored): ", func() (string, error) {
			typed, err := term.ReadPassword(stdin)
			return string(typed), err
		})
		_ = term.Restore(stdin, state) // after an interruption, echo would stay off
		fmt.Fprintln(os.Stderr)
	}
	if token == "" {
		return "", fault.New("Changing a repository's rules takes a token of one of its admins.").
			Then("Put one in `GH%s`, as in `GH%[1]s=$(gh auth token) fencepost require ...`. It is not stored.", kind)
	}
	return token, nil
}
