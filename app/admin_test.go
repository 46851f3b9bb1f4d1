package app_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/app/admin"
	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestRequiringTheCheckKeepsOtherRules(t *testing.T) {
	w := newIdleWorld(t, hub.RepoOptions{})
	w.repo.SetPermission("admin", hub.Admin)
	ctx, token, calc := t.Context(), w.repo.As("admin").Token(), admin.Repository{Owner: "acme", Name: "calc"}
	doctor := func(words string) {
		t.Helper()
		findings := admin.DoctorInstallations(ctx, w.cfg, []admin.Repository{calc})
		w.says("doctor", fmt.Sprint(findings[len(findings)-1]), words)
	}
	wantRules := func(want string) {
		t.Helper()
		client := must(github.NewClient(nil).WithEnterpriseURLs(w.hub.APIURL(), w.hub.APIURL()))
		var rules []hub.Rule
		must(client.Do(ctx, must(client.NewRequest(http.MethodGet, "repos/acme/calc/rules/branches/trunk", nil)), &rules))
		if got := strings.ReplaceAll(string(must(json.Marshal(rules))), `"`, ""); got != want {
			t.Errorf("the rules are\n%s, want\n%s", got, want)
		}
	}
	doctor("not required on trunk")

	// People have added to Fencepost's ruleset, and it was written for an earlier App.
	theirs := hub.Rule{Type: "required_status_checks", Parameters: json.RawMessage(`{"strict_required_status_checks_policy":true,` +
		`"required_status_checks":[{"context":"ci","integration_id":15368},{"context":"fencepost/verified","integration_id":7}]}`)}
	w.repo.AddRuleset(hub.Ruleset{Name: "Fencepost", Rules: []hub.Rule{hub.RequireSignatures, theirs}})
	doctor("must come from App 7")
	const kept = "[{type:required_signatures},{type:required_status_checks,parameters:{required_status_checks:[{context:ci,integration_id:15368}%s],strict_required_status_checks_policy:true}}]"
	for range 2 {
		must(admin.Require(ctx, w.cfg, token, calc))
		wantRules(fmt.Sprintf(kept, fmt.Sprintf(",{context:fencepost/verified,integration_id:%d}", w.cfg.App.ID)))
	}
	doctor("from this App alone")
	must(admin.Release(ctx, w.cfg, token, calc))
	wantRules(fmt.Sprintf(kept, ""))

	w.repo.Protect("trunk", checkName)
	doctor("may come from any source")
	w.says("what still requires the check", must(admin.Release(ctx, w.cfg, token, calc)).Where(), "protection rule")
}

func TestRequireRefusesWhatWouldBlockEveryMerge(t *testing.T) {
	w := newIdleWorld(t, hub.RepoOptions{})
	admins := map[string]hub.Permission{"admin": hub.Admin}
	for words, options := range map[string]hub.RepoOptions{
		"not installed on acme/bare": {Name: "bare", NotInstalled: true, People: admins},
		"not in `accounts`":          {Owner: "elsewhere", People: admins},
		"has no rulesets":            {Name: "free", NoRules: true, People: admins},
		"may not change its rules":   {Name: "closed", People: map[string]hub.Permission{"admin": hub.Maintain}},
		"not active on `main`":       {Name: "narrowed", People: admins},
	} {
		repo := must(w.hub.CreateRepo(options))
		if options.Name == "narrowed" {
			repo.AddRuleset(hub.Ruleset{Name: "Fencepost", Branches: []string{"release"}})
		}
		_, err := admin.Require(t.Context(), w.cfg, repo.As("admin").Token(), admin.Repository{Owner: repo.Owner(), Name: repo.Name()})
		wantFault(t, err, words)
	}
	_, err := admin.Release(t.Context(), w.cfg, "expired", admin.Repository{Owner: "acme", Name: "calc"})
	wantFault(t, err, "does not take the token")
	w.says("doctor", fmt.Sprint(admin.DoctorInstallations(t.Context(), w.cfg, nil)), "acme/free the check is not required", "elsewhere has the App, and is ignored")
}
