package hub

import (
	"fmt"
	"net/http"
	"slices"
)

const scopeAdministration = "administration"

// listedRulesetJSON is the short form, which has no rules or conditions.
func (r *Repo) listedRulesetJSON(set *ruleset) object {
	return object{
		"id": set.id, "node_id": nodeID("RRS", set.id), "name": set.Name, "target": set.Target, "enforcement": set.Enforcement,
		"source_type": "Repository", "source": r.FullName(), "_links": object{
			"self": object{"href": fmt.Sprintf("%s/rulesets/%d", r.apiURL(), set.id)},
			"html": object{"href": fmt.Sprintf("%s/rules/%d", r.htmlURL(), set.id)},
		},
	}
}

func (r *Repo) rulesetJSON(set *ruleset) object {
	refs := set.Conditions.Refs
	return r.listedRulesetJSON(set).with(object{
		"bypass_actors": orEmpty(set.Bypass), "rules": orEmpty(set.Rules),
		"conditions": object{"ref_name": object{"include": orEmpty(refs.Include), "exclude": orEmpty(refs.Exclude)}},
	})
}

func (r *Repo) checkPlan() error {
	if r.noRules {
		return refuse(http.StatusForbidden, "Upgrade to GitHub Pro or make this repository public to enable this feature.")
	}
	return nil
}

// mayAdminister hides the settings from a person who is no admin, as GitHub does.
func (c *call) mayAdminister() error {
	err := c.caller.mayWrite(c.repo, scopeAdministration, Admin)
	switch {
	case err == nil:
		return c.repo.checkPlan()
	case c.caller.grant == nil:
		return errNotFound
	}
	return err
}

func (c *call) ruleset() (*ruleset, error) {
	if c.Method != http.MethodGet {
		if err := c.mayAdminister(); err != nil {
			return nil, err
		}
	}
	if set := find(c.repo.rulesets, func(set *ruleset) bool { return set.id == c.id("id") }); set != nil {
		return set, nil
	}
	return nil, errNotFound
}

func listRulesets(c *call) (any, error) {
	return each(page(c, c.repo.rulesets), c.repo.listedRulesetJSON), c.repo.checkPlan()
}

func getRuleset(c *call) (any, error) {
	set, err := c.ruleset()
	if err != nil {
		return nil, err
	}
	return c.repo.rulesetJSON(set), nil
}

// decodeRuleset lays the request's fields over those of old.
func (c *call) decodeRuleset(old *ruleset) (*ruleset, error) {
	set := *old
	set.Rules, set.Bypass = nil, nil
	refs := &set.Conditions.Refs
	refs.Include, refs.Exclude = slices.Clone(refs.Include), slices.Clone(refs.Exclude)
	if err := c.decode(&set); err != nil {
		return nil, err
	}
	if set.Rules == nil {
		set.Rules = old.Rules
	}
	if set.Bypass == nil {
		set.Bypass = old.Bypass
	}
	if slices.ContainsFunc(c.repo.rulesets, func(other *ruleset) bool { return other != old && other.Name == set.Name }) {
		return nil, brokenRule("RepositoryRuleset", "Name must be unique")
	}
	for _, rule := range set.Rules {
		for _, check := range rule.checks() {
			if check.App == c.hub.app.ID && (c.repo.installation == nil || c.hub.options.Permissions[scopeStatuses] != "write") {
				return nil, brokenRule("RepositoryRuleset", "Invalid rule 'required_status_checks': Invalid parameter required_status_checks: Invalid integration ids")
			}
		}
	}
	return &set, nil
}

func createRuleset(c *call) (any, error) {
	if err := c.mayAdminister(); err != nil {
		return nil, err
	}
	set, err := c.decodeRuleset(&ruleset{id: c.hub.nextID(), Target: "branch"})
	if err != nil {
		return nil, err
	}
	c.repo.rulesets = append(c.repo.rulesets, set)
	return c.repo.rulesetJSON(set), nil
}

func updateRuleset(c *call) (any, error) {
	set, err := c.ruleset()
	if err != nil {
		return nil, err
	}
	changed, err := c.decodeRuleset(set)
	if err != nil {
		return nil, err
	}
	*set = *changed
	return c.repo.rulesetJSON(set), nil
}

func deleteRuleset(c *call) (any, error) {
	set, err := c.ruleset()
	if err == nil {
		c.repo.dropRuleset(set)
	}
	c.status = http.StatusNoContent
	return nil, err
}

func listBranchRules(c *call) (any, error) {
	var rules []object
	for _, set := range c.repo.rulesetsOn(branchPrefix + c.PathValue("branch")) {
		for _, rule := range set.Rules {
			o := object{"type": rule.Type, "ruleset_id": set.id, "ruleset_source_type": "Repository", "ruleset_source": c.repo.FullName()}
			if rule.Parameters != nil {
				o["parameters"] = rule.Parameters
			}
			rules = append(rules, o)
		}
	}
	return orEmpty(page(c, rules)), c.repo.checkPlan()
}
