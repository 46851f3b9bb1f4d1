// Package admin is what an operator asks of GitHub from the command line: whether the App
// is in order, and that its check be required. It needs no database and no running server.
package admin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/webhook"
)

// maxExamined is how many repositories are looked at unasked. Each takes three calls.
const maxExamined = 30

const examinedAtOnce = 8

// Finding is the result of one of doctor's checks.
type Finding struct {
	Subject string
	Summary string
	Absent  bool // not set up, which is fine if it is not wanted
	Err     error
}

// checkup is the configured App, once GitHub has taken its key.
type checkup struct {
	cfg    *config.Operator
	github *gh.App
	self   *gh.Identity
}

func examineApp(ctx context.Context, cfg *config.Operator) (*checkup, error) {
	github, err := gh.Connect(cfg.App)
	if err != nil {
		return nil, err
	}
	self, err := github.Check(ctx)
	if err != nil {
		github.Close()
		return nil, err
	}
	return &checkup{cfg, github, self}, nil
}

// Doctor checks that GitHub takes the App's key, and that the App is registered
// with the permissions and events that it needs. It returns one line on what it found.
func Doctor(ctx context.Context, cfg *config.Operator) (summary string, err error) {
	c, err := examineApp(ctx, cfg)
	if err != nil {
		return "", err
	}
	defer c.github.Close()
	if missing := lacking(c.self.Permissions, c.self.Events); missing != "" {
		return "", fault.New("The App `%s` lacks %s.", c.self.Slug, missing).
			Then("Add that under \"Permissions & events\" in its settings on GitHub, then accept the change in each installation.")
	}
	return fmt.Sprintf("App %s has its permissions and events, and works for %s", c.self.Slug, strings.Join(c.self.Accounts(cfg.Accounts), ", ")), nil
}

func lacking(permissions map[string]string, events []string) string {
	var missing []string
	needed := gh.Permissions()
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		if held := permissions[name]; held != needed[name] && held != "write" {
			missing = append(missing, fmt.Sprintf("the permission `%s: %s`", name, needed[name]))
		}
	}
	for _, name := range webhook.Subscriptions() {
		if !slices.Contains(events, name) {
			missing = append(missing, "the event `"+name+"`")
		}
	}
	return strings.Join(missing, ", ")
}

// DoctorInstallations checks that webhooks arrive, and whether the check is required: in the
// repositories named or, if none is, in the first of those that have the App.
func DoctorInstallations(ctx context.Context, cfg *config.Operator, named []Repository) []Finding {
	c, err := examineApp(ctx, cfg)
	if err != nil {
		return []Finding{{Subject: "installations", Err: err}}
	}
	defer c.github.Close()
	findings := []Finding{c.webhooks(ctx)}
	if len(named) == 0 {
		var more []Finding
		named, more = c.installed(ctx)
		findings = append(findings, more...)
	}
	examined := make([]Finding, len(named))
	var group errgroup.Group
	group.SetLimit(examinedAtOnce)
	for i, repository := range named {
		group.Go(func() error {
			examined[i] = c.required(ctx, repository)
			return nil
		})
	}
	_ = group.Wait() // each failure is in its finding
	return append(findings, examined...)
}

func (c *checkup) webhooks(ctx context.Context) Finding {
	finding := Finding{Subject: "webhooks"}
	address, err := c.github.WebhookURL(ctx)
	var last gh.LastAttempt
	if err == nil && address != "" {
		last, err = c.github.LastAttempt(ctx)
	}
	switch at := last.At.UTC().Format(time.DateTime + " UTC"); {
	case err != nil:
		finding.Err = gh.Unreachable(c.cfg.App.APIURL, err)
	case address == "":
		finding.Err = fault.New("The App's webhook is off.").Then("Make it active in the App's settings on GitHub, then run `fencepost setup`.")
	case last.ID == 0:
		finding.Absent, finding.Summary = true, "GitHub has sent none lately to "+address
	case last.Arrived:
		finding.Summary = fmt.Sprintf("the newest reached %s at %s", address, at)
	default:
		finding.Err = fault.New("The newest webhook, at %s, was not taken at %s.", at, address).
			Then("Start `fencepost serve` if it is down. `fencepost setup` tests the way from GitHub.").With(last.Result)
	}
	return finding
}

// installed returns the repositories to look at, and what there is to say of the others.
func (c *checkup) installed(ctx context.Context) (repositories []Repository, findings []Finding) {
	installations, err := c.github.Installations(ctx)
	if err != nil {
		return nil, []Finding{{Subject: "installations", Err: gh.Unreachable(c.cfg.App.APIURL, err)}}
	} else if len(installations) == 0 {
		return nil, []Finding{{Subject: "installations", Absent: true, Summary: "none yet; install the App" + c.installAt(ctx)}}
	}
	for _, in := range installations {
		if !c.allows(in.Account.Login) {
			findings = append(findings, Finding{Subject: in.Account.Login, Absent: true, Summary: "has the App, and is ignored: it is not in `accounts`"})
			continue
		}
		var places []gh.Place
		if err = c.usable(&in); err == nil && len(repositories) <= maxExamined {
			places, err = c.github.Repositories(ctx, in.ID)
		}
		if err != nil {
			findings = append(findings, Finding{Subject: in.Account.Login, Err: err})
		}
		for _, place := range places {
			repositories = append(repositories, Repository{place.Owner, place.Name})
		}
	}
	if len(repositories) > maxExamined {
		repositories = repositories[:maxExamined]
		findings = append(findings, Finding{Subject: "installations", Summary: fmt.Sprintf("showing %d repositories; `fencepost doctor OWNER/REPO` shows any other", maxExamined)})
	}
	return repositories, findings
}

// installAt ends a sentence with the address at which to install the App, if GitHub gives it.
func (c *checkup) installAt(ctx context.Context) string {
	if address, err := c.github.InstallURL(ctx); err == nil {
		return " at " + address
	}
	return "."
}

func (c *checkup) allows(account string) bool {
	return c.self.WorksFor(c.cfg.Accounts, account)
}

func (c *checkup) usable(in *gh.Installation) error {
	account := in.Account.Login
	switch missing := lacking(in.Permissions, in.Events); {
	case !c.allows(account):
		return fault.New("Fencepost ignores %s, which is not in `accounts`.", account).Then("Add it there if it may spend your model key.")
	case in.Suspended():
		return fault.New("The App is suspended in %s.", account).Then("Unsuspend it in that account's settings, under the installed GitHub Apps.")
	case missing != "":
		return fault.New("In %s the App lacks %s.", account, missing).Then("Accept the App's request in that account's settings, under the installed GitHub Apps.")
	}
	return nil
}

// working returns the way to a repository, or says why its pull requests would get no check.
func (c *checkup) working(ctx context.Context, repository Repository) (*gh.Repo, error) {
	in, err := c.github.InstallationOn(ctx, repository.Owner, repository.Name)
	if err != nil {
		return nil, gh.Unreachable(c.cfg.App.APIURL, err)
	} else if in == nil {
		return nil, fault.New("The App `%s` is not installed on %s, so no pull request there would get its check.", c.self.Slug, repository).
			Then("Check the name, and install the App%s", c.installAt(ctx))
	}
	return c.github.Repo(gh.Place{Installation: in.ID, Owner: repository.Owner, Name: repository.Name}), c.usable(in)
}

func (c *checkup) required(ctx context.Context, repository Repository) Finding {
	finding := Finding{Subject: repository.String()}
	repo, err := c.working(ctx, repository)
	if err != nil {
		return Finding{Subject: finding.Subject, Err: err}
	}
	switch now, err := requirement(ctx, repo.Rules()); {
	case err != nil:
		finding.Err = gh.Unreachable(c.cfg.App.APIURL, err)
	case len(now.Places) == 0:
		finding.Absent, finding.Summary = true, fmt.Sprintf("the check is not required on %s; see `fencepost require %s`", now.Branch, repository)
	default:
		finding.Summary, finding.Err = fmt.Sprintf("the check is required on %s, from this App alone", now.Branch), now.flaw(repository, c.cfg.App.ID)
	}
	return finding
}
