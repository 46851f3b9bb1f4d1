package hub_test

import (
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/hubtest"
)

func TestTheAppFindsItsInstallations(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx, apps := t.Context(), w.client(w.jwt()).Apps
	must(w.hub.CreateRepo(hub.RepoOptions{Owner: "other"}))
	must(w.hub.CreateRepo(hub.RepoOptions{Name: "private", NotInstalled: true}))

	app := got(apps.Get(ctx, ""))
	w.equal(app.GetSlug()+"[bot]", w.hub.App().Login)
	w.equal(app.GetPermissions().GetChecks(), "write")
	w.equal(len(got(apps.ListInstallations(ctx, nil))), 2)
	w.equal(got(apps.GetInstallation(ctx, w.repo.InstallationID())).GetAccount().GetLogin(), owner)
	w.equal(got(apps.FindRepositoryInstallation(ctx, owner, name)).GetID(), w.repo.InstallationID())
	w.refused(failure(apps.FindRepositoryInstallation(ctx, owner, "private")), 404, "")
	w.refused(failure(apps.CreateInstallationToken(ctx, 1, nil)), 404, "")

	repos := got(w.app.Apps.ListRepos(ctx, nil)).Repositories
	w.equal(len(repos), 1)
	w.equal(repos[0].GetID(), w.repo.ID())
}

func TestJWTsAreVerified(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	app, now := w.hub.App(), time.Now().Unix()
	key := must(jwt.ParseRSAPrivateKeyFromPEM(app.PrivateKey))
	for _, c := range []struct {
		name          string
		method        jwt.SigningMethod
		key           any
		iss, iat, exp int64
		status        int
	}{
		{"valid", jwt.SigningMethodRS256, key, app.ID, now - 60, now + 540, 200},
		{"another key", jwt.SigningMethodRS256, must(rsa.GenerateKey(rand.Reader, 1024)), app.ID, now, now + 540, 401},
		{"another algorithm", jwt.SigningMethodRS512, key, app.ID, now, now + 540, 401},
		{"another App", jwt.SigningMethodRS256, key, app.ID + 1, now, now + 540, 401},
		{"expired", jwt.SigningMethodRS256, key, app.ID, now - 60, now - 1, 401},
		{"too long a life", jwt.SigningMethodRS256, key, app.ID, now, now + 3600, 401},
		{"from the future", jwt.SigningMethodRS256, key, app.ID, now + 500, now + 540, 401},
	} {
		token := must(jwt.NewWithClaims(c.method, jwt.MapClaims{"iss": c.iss, "iat": c.iat, "exp": c.exp}).SignedString(c.key))
		if status, reply := w.send(http.MethodGet, w.hub.APIURL()+"/app", token, ""); status != c.status {
			t.Errorf("%s: got %d %v, want %d", c.name, status, reply["message"], c.status)
		}
	}
}

func TestEachKindOfCredentialHasItsOwnRoutes(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx := t.Context()
	w.refused(failure(w.app.Apps.Get(ctx, "")), 401, "JSON web token")
	w.refused(failure(w.client(w.jwt()).Repositories.Get(ctx, owner, name)), 401, "Bad credentials")
	w.refused(failure(w.client(w.network()).WithAuthToken("wrong").Repositories.Get(ctx, owner, name)), 401, "Bad credentials")
	w.refused(failure(w.app.Users.Get(ctx, "")), 403, "integration")
	w.refused(failure(w.as("maintainer").Apps.ListRepos(ctx, nil)), 403, "")
	w.equal(got(w.as("maintainer").Users.Get(ctx, "")).GetLogin(), "maintainer")
}

func TestInstallationTokensAreScoped(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	ctx := t.Context()
	must(w.hub.CreateRepo(hub.RepoOptions{Name: "second"}))
	must(w.hub.CreateRepo(hub.RepoOptions{Name: "public", Public: true}))
	foreign := must(w.hub.CreateRepo(hub.RepoOptions{Owner: "other"}))
	issue, pull := must(w.maintainer.OpenIssue("Add", "")), w.openPull("topic")
	comment := &github.IssueComment{Body: new("Hello")}

	scoped := w.client(w.installation(&github.InstallationTokenOptions{
		Repositories: []string{name},
		Permissions:  &github.InstallationPermissions{Issues: new("write"), PullRequests: new("read")},
	}))
	got(scoped.Issues.CreateComment(ctx, owner, name, issue, comment))
	got(scoped.PullRequests.Get(ctx, owner, name, pull))
	got(scoped.Repositories.Get(ctx, owner, "public"))
	w.refused(failure(scoped.Issues.CreateComment(ctx, owner, name, pull, comment)), 403, "integration")
	w.refused(failure(scoped.Git.GetRef(ctx, owner, name, "heads/main")), 403, "integration")
	w.refused(failure(scoped.Issues.Create(ctx, owner, "public", &github.IssueRequest{Title: new("Add")})), 403, "integration")
	w.refused(failure(scoped.Repositories.Get(ctx, owner, "second")), 404, "")
	w.refused(failure(w.app.Repositories.Get(ctx, "other", name)), 404, "")

	for _, tooWide := range []*github.InstallationTokenOptions{
		{RepositoryIDs: []int64{foreign.ID()}},
		{Repositories: []string{"missing"}},
		{Permissions: &github.InstallationPermissions{Administration: new("read")}},
		{Permissions: &github.InstallationPermissions{Metadata: new("write")}},
	} {
		w.refused(failure(w.client(w.jwt()).Apps.CreateInstallationToken(ctx, w.repo.InstallationID(), tooWide)), 422, "installation")
	}
}

func TestInstallationTokensExpire(t *testing.T) {
	t.Parallel()
	w := worldOn(t, hubtest.NewWith(t, hub.Options{TokenLife: -time.Second}), hub.RepoOptions{})
	w.refused(failure(w.app.Repositories.Get(t.Context(), owner, name)), 401, "Bad credentials")
	clone{w, t.TempDir()}.fails("Authentication failed", "ls-remote", w.cloneURL(w.token(nil)))
}

func TestPeopleHaveRoles(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{People: map[string]hub.Permission{
		"admin": hub.Admin, "maintainer": hub.Maintain, "writer": hub.Write, "triager": hub.Triage, "reader": hub.Read, "stranger": hub.None,
	}})
	ctx := t.Context()
	for login, want := range map[string]string{
		"admin": "admin", "maintainer": "write", "WRITER": "write", "triager": "read", "reader": "read", "stranger": "none",
	} {
		w.equal(got(w.app.Repositories.GetPermissionLevel(ctx, owner, name, login)).GetPermission(), want)
	}
	w.refused(failure(w.app.Repositories.GetPermissionLevel(ctx, owner, name, "nobody")), 404, "")
	w.refused(failure(w.as("stranger").Repositories.Get(ctx, owner, name)), 404, "")
	w.refused(failure(w.client(w.network()).Repositories.Get(ctx, owner, name)), 404, "")

	reader, triager := w.as("reader").Issues, w.as("triager").Issues
	issue := got(reader.Create(ctx, owner, name, &github.IssueRequest{Title: new("Add"), Labels: &[]string{"fencepost"}}))
	w.equal(len(issue.Labels), 0)
	w.refused(failure(reader.AddLabelsToIssue(ctx, owner, name, 1, []string{"fencepost"})), 403, "")
	got(triager.AddLabelsToIssue(ctx, owner, name, 1, []string{"fencepost"}))
	edit := &github.IssueRequest{Body: new("More")}
	w.refused(failure(triager.Edit(ctx, owner, name, 1, edit)), 403, "")
	got(reader.Edit(ctx, owner, name, 1, edit))

	w.repo.SetPermission("reader", hub.None)
	w.refused(failure(reader.Get(ctx, owner, name, 1)), 404, "")
}

func TestAnyoneReadsAPublicRepository(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{Public: true})
	ctx, nobody := t.Context(), w.client(w.network())
	w.equal(got(nobody.Repositories.Get(ctx, "ACME", "Calc")).GetFullName(), "acme/calc")
	w.refused(failure(nobody.Issues.Create(ctx, owner, name, &github.IssueRequest{Title: new("Add")})), 401, "")
	w.equal(got(w.as("stranger").Issues.Create(ctx, owner, name, &github.IssueRequest{Title: new("Add")})).GetAuthorAssociation(), "NONE")
	w.equal(got(w.app.Repositories.GetPermissionLevel(ctx, owner, name, "stranger")).GetPermission(), "read")
	w.clone(w.repo.CloneURL()).fails("could not read Username", "push", "origin", "HEAD:topic")
}
