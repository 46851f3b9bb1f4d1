package admin

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
)

// Repository names a repository on GitHub.
type Repository struct{ Owner, Name string }

var repositoryName = regexp.MustCompile(`^(?:https?://[^/]+/|git@[^:]+:)?([A-Za-z0-9][\w-]*)/(\.*[\w-][\w.-]*?)(?:\.git)?/?$`)

// UnmarshalText reads OWNER/REPO, or the address of a repository's page or clone.
func (r *Repository) UnmarshalText(text []byte) error {
	match := repositoryName.FindStringSubmatch(strings.TrimSpace(string(text)))
	if match == nil {
		return errors.New("expected a repository as OWNER/REPO")
	}
	r.Owner, r.Name = match[1], match[2]
	return nil
}

func (r Repository) String() string { return r.Owner + "/" + r.Name }

// Requirement is how the check stands on a repository's default branch.
type Requirement struct {
	Branch string
	Places []gh.Requirement // that require it
}

// Where names the places that require the check.
func (r Requirement) Where() string {
	var names []string
	for _, place := range r.Places {
		names = append(names, place.Where)
	}
	return strings.Join(names, " and ")
}

func (r Requirement) pinnedTo(app int64) bool {
	return slices.ContainsFunc(r.Places, func(place gh.Requirement) bool { return place.App == app })
}

// flaw says why a check that is required would let a false pass through, or would never pass.
func (r Requirement) flaw(repository Repository, app int64) error {
	for _, place := range r.Places {
		if place.App != 0 && place.App != app {
			return fault.New("In %s, `%s` must come from App %d, and this App is %d, so nothing can merge into `%s`.", place.Where, gh.CheckName, place.App, app, r.Branch).
				Then("Run `fencepost require %s`, and remove the check from any rule that is not Fencepost's.", repository)
		}
	}
	if len(r.Places) > 0 && !r.pinnedTo(app) {
		return fault.New("In %s, `%s` may come from any source, so a workflow or anyone with write access can pass it.", r.Where(), gh.CheckName).
			Then("Run `fencepost require %s` to pin it to the App.", repository)
	}
	return nil
}

func requirement(ctx context.Context, rules gh.Rules) (r Requirement, err error) {
	r.Branch, r.Places, err = rules.Requirements(ctx)
	return r, err
}

// Require makes the check required on a repository's default branch, with this App as its only source.
// The token is an admin's, as the App has no right to change rules. It refuses a repository that the App
// does not work for, where nothing could merge afterwards.
func Require(ctx context.Context, cfg *config.Operator, token string, repository Repository) (Requirement, error) {
	c, err := examineApp(ctx, cfg)
	if err != nil {
		return Requirement{}, err
	}
	defer c.github.Close()
	if _, err := c.working(ctx, repository); err != nil {
		return Requirement{}, err
	}
	now, err := changeRules(ctx, cfg, token, repository, func(rules gh.Rules) error { return rules.Require(ctx, cfg.App.ID) })
	switch {
	case err != nil:
		return now, err
	case !now.pinnedTo(cfg.App.ID):
		return now, fault.New("The check is in the ruleset `%s` of %s, but that is not active on `%s`.", gh.RulesetName, repository, now.Branch).
			Then("Someone has changed it. Make it active there, under Settings → Rules → Rulesets.")
	}
	return now, now.flaw(repository, cfg.App.ID)
}

// Release undoes Require. It needs neither the App nor the server. What it returns lists the rules,
// written by others, that still require the check.
func Release(ctx context.Context, cfg *config.Operator, token string, repository Repository) (Requirement, error) {
	return changeRules(ctx, cfg, token, repository, func(rules gh.Rules) error { return rules.Release(ctx) })
}

// changeRules makes a change, and then asks GitHub what holds.
func changeRules(ctx context.Context, cfg *config.Operator, token string, repository Repository, change func(gh.Rules) error) (Requirement, error) {
	rules, err := gh.AdminRules(cfg.App.APIURL, token, repository.Owner, repository.Name)
	if err == nil {
		err = change(rules)
	}
	var now Requirement
	if err == nil {
		now, err = requirement(ctx, rules)
	}
	switch words, refused := gh.Refused(err); {
	case err == nil:
		return now, nil
	case gh.NoRulesets(err):
		return now, fault.New("GitHub's plan for %s has no rulesets, so no check can be required there.", repository).
			Then("Make the repository public, or change the plan. The check is reported all the same.")
	case gh.HasStatus(err, http.StatusUnauthorized):
		return now, fault.New("GitHub does not take the token.").Then("Give one that is valid on %s.", cfg.App.WebURL)
	case gh.HasStatus(err, http.StatusForbidden, http.StatusNotFound):
		return now, fault.New("%s does not exist, or the token may not change its rules.", repository).
			Then("Give an admin's token: a classic one with `repo`, or a fine-grained one with `Administration: write`.").With(words)
	case refused:
		return now, fault.New("GitHub refuses the ruleset.").Then("Run `fencepost doctor %s`.", repository).With(words)
	}
	return now, gh.Unreachable(cfg.App.APIURL, err)
}
