package app

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/webhook"
)

// The least that the App needs.
var (
	permissions = []struct{ name, level string }{
		{"checks", "write"}, {"contents", "write"}, {"issues", "write"}, {"pull_requests", "write"},
		{"statuses", "write"}, // without it, GitHub cannot pin a required check to the App
		{"merge_queues", "read"}, {"metadata", "read"},
	}
	events = []string{webhook.Issues, webhook.IssueComment, webhook.PullRequest, webhook.MergeGroup}
)

// Doctor checks that GitHub takes the App's key, and that the App is registered
// with the permissions and events that it needs. It returns one line on what it found.
func Doctor(ctx context.Context, cfg *config.Operator) (summary string, err error) {
	github, err := connect(cfg)
	if err != nil {
		return "", err
	}
	defer github.Close()
	self, err := github.Identity(ctx)
	if gh.HasStatus(err, http.StatusUnauthorized, http.StatusNotFound) {
		return "", fault.New("GitHub does not take the private key as that of App %d.", cfg.App.ID).
			Then("Check `app.id`, the key and this machine's clock.").With(err.Error())
	} else if err != nil {
		return "", fault.New("GitHub's API at %s does not answer.", cfg.App.APIURL).
			Then("Check `app.api_url` and this machine's network.").With(err.Error())
	}

	var missing []string
	for _, need := range permissions {
		if held := self.Permissions[need.name]; held != need.level && held != "write" {
			missing = append(missing, fmt.Sprintf("the permission `%s: %s`", need.name, need.level))
		}
	}
	for _, name := range events {
		if !slices.Contains(self.Events, name) {
			missing = append(missing, "the event `"+name+"`")
		}
	}
	if len(missing) > 0 {
		return "", fault.New("The App `%s` lacks %s.", self.Slug, strings.Join(missing, ", ")).
			Then("Add that under \"Permissions & events\" in its settings on GitHub, then accept the change in each installation.")
	}
	return fmt.Sprintf("App %s has its permissions and events, and works for %s", self.Slug, strings.Join(allowedAccounts(cfg.Accounts, self), ", ")), nil
}
