package hub

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Ruleset describes an active ruleset on branches.
type Ruleset struct {
	Name        string
	Branches    []string // patterns such as "fencepost/*", or "~ALL"; default: the default branch
	Rules       []Rule
	AppBypasses bool
}

// Rule is one rule of a ruleset, as the REST API spells it.
type Rule struct {
	Type       string          `json:"type"`
	Parameters json.RawMessage `json:"parameters,omitempty"`
}

// The rules that are enforced, with RequireCheck. Any other is only stored.
var (
	RequireSignatures  = Rule{Type: "required_signatures"}
	RestrictCreations  = Rule{Type: "creation"}
	RestrictUpdates    = Rule{Type: "update"}
	RestrictDeletions  = Rule{Type: "deletion"}
	BlockForcePushes   = Rule{Type: "non_fast_forward"}
	RequirePullRequest = Rule{Type: "pull_request"}
)

const ruleChecks = "required_status_checks"

type requiredCheck struct {
	Name string `json:"context"`
	App  int64  `json:"integration_id,omitempty"` // 0 for any source
}

// RequireCheck requires a check or status of that name: from one App, or from any source if app is 0.
func RequireCheck(name string, app int64) Rule {
	return Rule{Type: ruleChecks, Parameters: encode(object{
		"strict_required_status_checks_policy": false, ruleChecks: []requiredCheck{{name, app}},
	})}
}

func (rule Rule) checks() []requiredCheck {
	var parameters struct {
		Checks []requiredCheck `json:"required_status_checks"`
	}
	_ = json.Unmarshal(rule.Parameters, &parameters) // a rule without them requires none
	return parameters.Checks
}

type bypassActor struct {
	ID   int64  `json:"actor_id"`
	Type string `json:"actor_type"`
	Mode string `json:"bypass_mode,omitempty"`
}

type ruleset struct {
	id          int64
	Name        string        `json:"name"`
	Target      string        `json:"target"`
	Enforcement string        `json:"enforcement"`
	Bypass      []bypassActor `json:"bypass_actors"`
	Conditions  struct {
		Refs struct {
			Include []string `json:"include"`
			Exclude []string `json:"exclude"`
		} `json:"ref_name"`
	} `json:"conditions"`
	Rules []Rule `json:"rules"`
}

// AddRuleset adds a ruleset. The function it returns deletes it.
func (r *Repo) AddRuleset(ask Ruleset) (remove func()) {
	defer r.hub.change()()
	set := r.addRuleset(ask)
	return func() {
		defer r.hub.change()()
		r.dropRuleset(set)
	}
}

func (r *Repo) addRuleset(ask Ruleset) *ruleset {
	set := &ruleset{id: r.hub.nextID(), Name: cmp.Or(ask.Name, "Rules"), Target: "branch", Enforcement: "active", Rules: ask.Rules}
	if ask.Branches == nil {
		ask.Branches = []string{"~DEFAULT_BRANCH"}
	}
	set.Conditions.Refs.Include = each(ask.Branches, func(pattern string) string {
		if strings.HasPrefix(pattern, "~") {
			return pattern
		}
		return branchPrefix + pattern
	})
	if ask.AppBypasses {
		set.Bypass = []bypassActor{{ID: r.hub.app.ID, Type: "Integration", Mode: "always"}}
	}
	r.rulesets = append(r.rulesets, set)
	return set
}

func (r *Repo) dropRuleset(set *ruleset) {
	r.rulesets = filter(r.rulesets, func(other *ruleset) bool { return other != set })
}

// Protect gives a branch classic protection, which blocks forced pushes and requires the checks, from any source.
func (r *Repo) Protect(branch string, checks ...string) {
	defer r.hub.change()()
	r.protected[branch] = orEmpty(checks)
}

// rulesetsOn lists the active rulesets that cover a ref.
func (r *Repo) rulesetsOn(ref string) []*ruleset {
	matches := func(pattern string) bool {
		matched, _ := doublestar.Match(pattern, ref) // a bad pattern matches nothing
		return matched || pattern == "~ALL" || pattern == "~DEFAULT_BRANCH" && ref == branchPrefix+r.defaultBranch
	}
	return filter(r.rulesets, func(set *ruleset) bool {
		return strings.HasPrefix(ref, branchPrefix) && set.Target == "branch" && set.Enforcement == "active" &&
			slices.ContainsFunc(set.Conditions.Refs.Include, matches) && !slices.ContainsFunc(set.Conditions.Refs.Exclude, matches)
	})
}

// adminRole is the id by which a bypass list names the repository's admins.
const adminRole = 5

// rulesFor lists the rules that bind an account on a ref, classic protection among them.
func (r *Repo) rulesFor(who *account, ref string) []Rule {
	bypasses := func(actor bypassActor) bool {
		return actor.Type == "Integration" && who == r.hub.bot && actor.ID == r.hub.app.ID ||
			actor.Type == "RepositoryRole" && actor.ID == adminRole && r.permission(who) == Admin
	}
	var rules []Rule
	for _, set := range r.rulesetsOn(ref) {
		if !slices.ContainsFunc(set.Bypass, bypasses) {
			rules = append(rules, set.Rules...)
		}
	}
	checks, protected := r.protected[strings.TrimPrefix(ref, branchPrefix)]
	if protected {
		rules = append(rules, BlockForcePushes)
	}
	for _, name := range checks {
		rules = append(rules, RequireCheck(name, 0))
	}
	return rules
}
