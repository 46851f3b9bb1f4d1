package hub_test

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestSigningInToTheApp(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	must(w.hub.CreateRepo(hub.RepoOptions{Name: "other", NotInstalled: true}))
	ctx, app, digest := t.Context(), w.hub.App(), sha256.Sum256([]byte("verifier"))
	w.hub.SetCallbackURL("http://app.invalid/back")
	address := fmt.Sprintf("%s/login/oauth/authorize?client_id=%s&state=kept&code_challenge_method=S256&code_challenge=%s",
		w.hub.URL(), app.ClientID, base64.RawURLEncoding.EncodeToString(digest[:]))
	w.contains(w.download(address), `name="login" value="maintainer"`)
	_, err := w.maintainer.Authorize(address + "&redirect_uri=http://app.invalid/elsewhere")
	w.contains(fmt.Sprint(err), "not associated")

	trade := func(code, verifier string) url.Values {
		form := url.Values{"client_id": {app.ClientID}, "client_secret": {app.ClientSecret}, "code": {code}, "code_verifier": {verifier}}
		reply := must(w.network().RoundTrip(must(http.NewRequestWithContext(ctx, http.MethodPost, w.hub.URL()+"/login/oauth/access_token?"+form.Encode(), nil))))
		defer func() { check(reply.Body.Close()) }()
		return must(url.ParseQuery(string(must(io.ReadAll(reply.Body)))))
	}
	code := func() string { return must(url.Parse(must(w.maintainer.Authorize(address)))).Query().Get("code") }
	w.equal(trade(code(), "another").Get("error"), "bad_verification_code")
	once := code()
	user := w.client(w.network()).WithAuthToken(trade(once, "verifier").Get("access_token"))
	w.equal(trade(once, "verifier").Get("error"), "bad_verification_code")

	w.equal(got(user.Repositories.Get(ctx, owner, name)).GetPermissions()["push"], true)
	w.refused(failure(user.Repositories.Get(ctx, owner, "other")), 404, "")
	w.equal(len(got(user.Apps.ListUserRepos(ctx, w.repo.InstallationID(), nil)).Repositories), 1)
	w.equal(len(got(user.Apps.ListUserInstallations(ctx, nil))), 1)
	w.repo.SetPermission("maintainer", hub.None)
	w.repo.SetPublic(true)
	w.equal(len(got(user.Apps.ListUserInstallations(ctx, nil))), 0)
	w.maintainer.RevokeApp()
	w.refused(failure(user.Users.Get(ctx, "")), 401, "")
}

func TestFailedDeliveriesCanBeListedAndAskedForAgain(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx, apps := t.Context(), w.client(w.jwt()).Apps
	arrivals := w.listen(http.StatusAccepted)
	<-arrivals
	resume := w.hub.DropWebhooks()
	must(w.maintainer.OpenIssue("Never heard of", ""))
	resume()
	check(w.hub.Flush(ctx))
	calm := w.hub.FailAtRandom(hub.Chaos{Webhooks: 1})
	check(w.maintainer.Comment(1, "Lost"))
	check(w.hub.Flush(ctx))
	calm()

	newest, reply, err := apps.ListHookDeliveries(ctx, &github.ListCursorOptions{PerPage: 1})
	check(err)
	lost := newest[0]
	w.equal([]any{lost.GetEvent(), lost.GetStatusCode(), lost.GetRepositoryID()}, []any{"issue_comment", 502, w.repo.ID()})
	older := got(apps.ListHookDeliveries(ctx, &github.ListCursorOptions{Cursor: reply.Cursor}))
	w.equal([]any{len(older), older[0].GetStatus()}, []any{1, "OK"})
	w.contains(string(*got(apps.GetHookDelivery(ctx, lost.GetID())).Request.RawPayload), "Lost")

	got(apps.UpdateHookConfig(ctx, &github.HookConfig{Secret: new("rotated")}))
	_, reply, _ = apps.RedeliverHookDelivery(ctx, lost.GetID())
	w.equal([]any{reply.StatusCode, (<-arrivals).guid}, []any{http.StatusAccepted, lost.GetGUID()})

	release := w.hub.HoldWebhooks()
	check(w.maintainer.Label(1, "first", "second"))
	w.hub.ReverseWebhooks()
	release()
	w.contains((<-arrivals).payload, "second")
	check(w.hub.Flush(ctx))
}

func TestKeysAndTokensEnd(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	second := must(ghinstallation.NewAppsTransport(w.network(), w.hub.App().ID, w.hub.AddKey()))
	token := w.token(nil)
	w.hub.DeleteKey(w.hub.App().PrivateKey)
	got(w.client(second).Apps.Get(t.Context(), ""))
	w.refused(failure(w.client(w.jwt()).Apps.Get(t.Context(), "")), 401, "")

	c := w.clone(w.cloneURL(token))
	w.hub.ExpireTokens()
	c.fails("Authentication failed", "fetch")
}

func TestLimitsAndLostReplies(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	open := func(client *github.Client) error {
		return failure(client.Issues.Create(t.Context(), owner, name, &github.IssueRequest{Title: new("Add")}))
	}
	w.hub.Fail(hub.Failure{Path: "/issues", Times: 1, AfterEffect: true, Cut: true})
	w.equal([]any{errors.Is(open(w.app), io.EOF), w.repo.Issue(1).Title}, []any{true, "Add"})
	stop := w.hub.Fail(hub.SecondaryLimit(http.StatusForbidden, 7*time.Second))
	limit, _ := errors.AsType[*github.AbuseRateLimitError](open(w.app))
	w.equal(limit.GetRetryAfter(), 7*time.Second)
	stop()

	sequence := func(seed uint64) (statuses string) {
		token, from := w.token(nil), len(w.hub.Requests())
		defer w.hub.FailAtRandom(hub.Chaos{Seed: seed, Rate: 0.5})()
		for range 8 {
			_ = open(w.client(w.network()).WithAuthToken(token))
		}
		check(open(w.as("maintainer")))
		return fmt.Sprint(each(w.hub.Requests()[from:], func(r hub.Request) int { return r.Status }))
	}
	first := sequence(1)
	w.equal([]bool{first == sequence(1), first == sequence(2), strings.Count(first, "201") == 9}, []bool{true, false, false})
}

func each[T, R any](items []T, render func(T) R) (rendered []R) {
	for _, item := range items {
		rendered = append(rendered, render(item))
	}
	return rendered
}

func TestTheLifeOfAnInstallation(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	get := func() error { return failure(w.app.Repositories.Get(t.Context(), owner, name)) }
	check(get())
	check(w.maintainer.Suspend(true))
	w.refused(get(), 403, "suspended")
	must(w.maintainer.OpenIssue("Not sent", ""))
	check(w.maintainer.Suspend(false))
	check(w.maintainer.Deselect())
	w.refused(get(), 404, "")
	check(w.maintainer.Install())
	check(w.maintainer.Uninstall())
	w.refused(get(), 401, "")
	check(w.maintainer.Install())
	w.equal(lastEvent[*github.InstallationEvent](w).Repositories[0].GetFullName(), "acme/calc")
	must(w.client(w.jwt()).Apps.SuspendInstallation(t.Context(), w.repo.InstallationID()))
	w.equal(w.events(0), []string{
		"installation suspend by maintainer", "installation unsuspend by maintainer",
		"installation_repositories removed by maintainer", "installation_repositories added by maintainer",
		"installation deleted by maintainer", "installation created by maintainer", "installation suspend by fencepost[bot]",
	})
}
