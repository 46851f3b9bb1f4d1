package gh

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

const (
	// RulesetName names the ruleset in which Fencepost requires its check.
	RulesetName = "Fencepost"

	checksRule = "required_status_checks"
)

// Rules is the way to one repository's rules.
type Rules struct {
	client *github.Client
	path   string
}

// Rules reads the repository's rules as the App.
func (r *Repo) Rules() Rules { return Rules{r.client(), fmt.Sprintf("repos/%s/%s", r.Owner, r.Name)} }

// AdminRules reads and changes a repository's rules with a person's token.
func AdminRules(apiURL, token, owner, name string) (Rules, error) {
	client, err := plainClient(apiURL)
	if err != nil {
		return Rules{}, err
	}
	return Rules{client.WithAuthToken(token), fmt.Sprintf("repos/%s/%s", owner, name)}, nil
}

func (r Rules) send(ctx context.Context, method, path string, body, reply any) error {
	_, err := send(ctx, r.client, method, r.path+path, body, reply)
	return err
}

// Requirement is one place where the check is required.
type Requirement struct {
	Where string // such as "ruleset 7 of acme/calc"
	App   int64  // the only source that counts; zero if any does
}

// Requirements lists the places that require the check on the default branch, which it also returns.
func (r Rules) Requirements(ctx context.Context) (branch string, found []Requirement, err error) {
	var details Details
	if err := r.send(ctx, http.MethodGet, "", nil, &details); err != nil {
		return "", nil, err
	}
	branch = details.DefaultBranch
	inPath := strings.ReplaceAll(url.PathEscape(branch), "%2F", "/")
	rules, err := listAll[struct {
		rule
		Ruleset int64  `json:"ruleset_id"`
		Source  string `json:"ruleset_source"`
	}](ctx, r.client, r.path+"/rules/branches/"+inPath)
	if err != nil && !NoRulesets(err) {
		return branch, nil, err
	}
	for _, rule := range rules {
		for _, check := range rule.checks() {
			if check.Name == CheckName {
				found = append(found, Requirement{fmt.Sprintf("ruleset %d of %s", rule.Ruleset, rule.Source), check.App})
			}
		}
	}

	var classic struct {
		Protection struct {
			Checks github.RequiredStatusChecks `json:"required_status_checks"`
		} `json:"protection"`
	}
	// An empty repository has no branch. A token may have the right to administer and none to read contents.
	if err := r.send(ctx, http.MethodGet, "/branches/"+inPath, nil, &classic); err != nil && !HasStatus(err, http.StatusNotFound, http.StatusForbidden) {
		return branch, nil, err
	}
	for _, check := range classic.Protection.Checks.GetChecks() {
		if check.Context == CheckName {
			found = append(found, Requirement{"the branch's protection rule", max(check.GetAppID(), 0)}) // -1 is any source
		}
	}
	return branch, found, nil
}

// NoRulesets reports whether err says that the repository's plan has no rulesets.
func NoRulesets(err error) bool {
	words, _ := Refused(err)
	return strings.Contains(words, "Upgrade to GitHub")
}

// rule and ruleset keep what they do not understand, since an update replaces every rule.
type rule struct {
	Type       string                     `json:"type"`
	Parameters map[string]json.RawMessage `json:"parameters,omitempty"`
}

type ruleset struct {
	ID          int64  `json:"id,omitempty"`
	Name        string `json:"name,omitempty"`
	SourceType  string `json:"source_type,omitempty"`
	Enforcement string `json:"enforcement"`
	Rules       []rule `json:"rules"`
}

type requiredCheck struct {
	Name string `json:"context"`
	App  int64  `json:"integration_id,omitempty"`
}

func (r rule) checks() (checks []requiredCheck) {
	_ = json.Unmarshal(r.Parameters[checksRule], &checks) // other kinds of rule have none
	return checks
}

// replaceCheck puts ours, which may be none, in place of Fencepost's check. It reports whether the ruleset holds anything else.
func (s *ruleset) replaceCheck(ours ...requiredCheck) (shared bool) {
	at := slices.IndexFunc(s.Rules, func(r rule) bool { return r.Type == checksRule })
	if at < 0 {
		at = len(s.Rules)
		s.Rules = append(s.Rules, rule{checksRule, map[string]json.RawMessage{"strict_required_status_checks_policy": []byte("false")}})
	}
	others := slices.DeleteFunc(s.Rules[at].checks(), func(c requiredCheck) bool { return c.Name == CheckName })
	shared = len(s.Rules) > 1 || len(others) > 0
	if checks := append(others, ours...); len(checks) > 0 {
		s.Rules[at].Parameters[checksRule], _ = json.Marshal(checks) // names and numbers always encode
	} else {
		s.Rules = slices.Delete(s.Rules, at, at+1)
	}
	return shared
}

// own returns Fencepost's ruleset, whose ID is zero if the repository does not have it.
func (r Rules) own(ctx context.Context) (set ruleset, err error) {
	listed, err := listAll[ruleset](ctx, r.client, r.path+"/rulesets")
	if at := slices.IndexFunc(listed, func(s ruleset) bool { return s.Name == RulesetName && s.SourceType == "Repository" }); at >= 0 {
		err = r.send(ctx, http.MethodGet, fmt.Sprint("/rulesets/", listed[at].ID), nil, &set)
	}
	return set, err
}

// update leaves the ruleset's branches and its list of those who may bypass it as they are.
func (r Rules) update(ctx context.Context, set ruleset) error {
	return r.send(ctx, http.MethodPut, fmt.Sprint("/rulesets/", set.ID), ruleset{Enforcement: set.Enforcement, Rules: set.Rules}, nil)
}

// Require requires the check, from one App, in Fencepost's own ruleset. It changes nothing that people have added there.
func (r Rules) Require(ctx context.Context, app int64) error {
	set, err := r.own(ctx)
	if err != nil {
		return err
	}
	if shared := set.replaceCheck(requiredCheck{CheckName, app}); !shared {
		set.Enforcement = "active"
	}
	if set.ID != 0 {
		return r.update(ctx, set)
	}
	return r.send(ctx, http.MethodPost, "/rulesets", map[string]any{
		"name": RulesetName, "target": "branch", "enforcement": set.Enforcement, "rules": set.Rules,
		"conditions": map[string]any{"ref_name": map[string][]string{"include": {"~DEFAULT_BRANCH"}, "exclude": {}}},
	}, nil)
}

// Release takes the check out of Fencepost's ruleset, and deletes that if nothing is left in it.
func (r Rules) Release(ctx context.Context) error {
	set, err := r.own(ctx)
	switch {
	case NoRulesets(err):
		return nil
	case err != nil || set.ID == 0:
		return err
	case set.replaceCheck():
		return r.update(ctx, set)
	}
	return r.send(ctx, http.MethodDelete, fmt.Sprint("/rulesets/", set.ID), nil, nil)
}
