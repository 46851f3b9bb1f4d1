package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/fencepost/fencepost/app/admin"
	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/setup"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
)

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
	token := strings.TrimSpace(cmp.Or(os.Getenv("GH"+kind), os.Getenv("GITHUB"+kind)))
	if token == "" {
		token = in.AskSecret(in, "A token of one of the repository's admins (not shown or stored): ")
	}
	if token == "" {
		return "", fault.New("Changing a repository's rules takes a token of one of its admins.").
			Then("Put one in `GH%s`, as in `GH%[1]s=$(gh auth token) fencepost require ...`. It is not stored.", kind)
	}
	return token, nil
}
