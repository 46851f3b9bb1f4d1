package pages_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/app/pages"
	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/templates"
)

var listed = regexp.MustCompile(`<li id="job-(job-\d+)"`)

func (r reply) jobs() (ids []string) {
	for _, match := range listed.FindAllStringSubmatch(r.body, -1) {
		ids = append(ids, match[1])
	}
	return ids
}

// sees makes sure that the list, the page and the record agree on whether the visitor may see a job.
func (v visitor) sees(id string, admitted bool) {
	v.Helper()
	if got := slices.Contains(v.want(http.StatusOK, "/jobs").jobs(), id); got != admitted {
		v.Errorf("%s is listed: %t", id, got)
	}
	if admitted {
		v.want(http.StatusOK, "/jobs/"+id)
		v.want(http.StatusOK, "/jobs/"+id+"/record.json")
		return
	}
	missing := v.want(http.StatusNotFound, "/jobs/no-such-job")
	missing.Header.Del("Date")
	for _, file := range []string{"", "?round=1", "/record.json", "/manifest.json"} {
		denied := v.want(http.StatusNotFound, "/jobs/"+id+file)
		if denied.Header.Del("Date"); denied.body != missing.body || url.Values(denied.Header).Encode() != url.Values(missing.Header).Encode() {
			v.Errorf("a job that is denied can be told from one that is missing:\n%v\n%s", denied.Header, denied.body)
		}
	}
}

func TestWhoSeesAJob(t *testing.T) {
	t.Parallel()
	s := newSite(t, 0)
	job := s.admit(placeOf(s.repo), templates.JobHead{Title: "A secret plan"})
	must(s.db.KeepManifest(t.Context(), s.admit(placeOf(s.repo), templates.JobHead{}), []byte("signed")))
	maintainer, triager, reader, stranger := s.signedIn("maintainer"), s.signedIn("triager"), s.signedIn("reader"), s.signedIn("stranger")

	reader.sees(job, true)
	stranger.sees(job, false)
	stranger.sees("job-002", false)
	if got := reader.want(http.StatusOK, "/jobs/job-002/manifest.json").body; got != "signed" {
		t.Errorf("the manifest is %q", got)
	}
	for _, path := range []string{"/jobs/%00", "/jobs/%ff", "/jobs?repository=999", "/jobs?before=soon", "/jobs?before=1.%00", "/jobs/" + job + "/manifest.json", "/elsewhere"} {
		maintainer.want(http.StatusNotFound, path)
	}

	s.repo.SetPublic(true)
	stranger.sees(job, false)
	reader.sees(job, false)
	triager.sees(job, true)

	predecessor := placeOf(s.repo)
	predecessor.ID += 1000
	maintainer.sees(s.admit(predecessor, templates.JobHead{}), false)

	s.repo.SetPermission("triager", hub.None)
	triager.sees(job, false)

	s.repo.As("maintainer").RevokeApp()
	maintainer.want(http.StatusUnauthorized, "/jobs/"+job, "Fencepost-Shown", "none")
	maintainer.want(http.StatusFound, "/jobs/"+job)
}

func TestSigningInAndOut(t *testing.T) {
	t.Parallel()
	s := newSite(t, time.Hour)
	path := "/jobs/" + s.admit(placeOf(s.repo), templates.JobHead{}) + "?round=2"
	v, other := s.visitor(), s.visitor()
	for _, guarded := range []string{"/jobs", "/jobs/no-such-job", "/jobs/job-001/record.json", "/jobs/job-001/manifest.json"} {
		other.want(http.StatusFound, guarded)
	}
	if key := v.want(http.StatusOK, "/agent").body; len(key) != 57 || key != other.want(http.StatusOK, "/agent").body {
		t.Errorf("the machines' key is %q", key)
	}

	callback, otherTab := v.authorize("maintainer", path), v.authorize("maintainer", "/jobs")
	other.want(http.StatusBadRequest, callback)
	v.want(http.StatusBadRequest, "/auth/callback?code=any")
	v.want(http.StatusBadRequest, strings.Replace(v.authorize("maintainer", path), "code=", "error=access_denied&was=", 1))
	v.want(http.StatusBadRequest, strings.Replace(v.authorize("maintainer", path), "code=", "code=wrong", 1))
	v.want(http.StatusSeeOther, otherTab)
	if got := v.want(http.StatusSeeOther, callback).Header.Get("Location"); got != s.url+path {
		t.Errorf("the visitor is sent on to %s", got)
	}
	v.want(http.StatusBadRequest, callback)
	v.want(http.StatusOK, path)

	address := must(url.Parse(s.url))
	cookies := v.client.Jar.Cookies(address)
	stored := string(must(os.ReadFile(s.file))) + string(must(os.ReadFile(s.file+"-wal")))
	if len(cookies) != 1 || strings.Contains(stored, cookies[0].Value) || strings.Contains(stored, "ghu_") {
		t.Errorf("the cookies are %v, or the database holds one or a token", cookies)
	}

	if got := v.send(http.MethodPost, "/auth/sign-out", "Sec-Fetch-Site", "cross-site").StatusCode; got != http.StatusForbidden {
		t.Errorf("another site's sign-out gave %d", got)
	}
	v.want(http.StatusOK, path)
	v.send(http.MethodPost, "/auth/sign-out")
	other.client.Jar.SetCookies(address, cookies)
	other.want(http.StatusFound, path)
	other.want(http.StatusFound, path)
}

func TestNoOneIsLetInWhileGitHubIsDown(t *testing.T) {
	t.Parallel()
	s := newSite(t, 0)
	path := "/jobs/" + s.admit(placeOf(s.repo), templates.JobHead{})
	v := s.signedIn("maintainer")
	v.want(http.StatusOK, path)
	v.want(http.StatusOK, path)
	must(0, s.hub.Close())
	v.want(http.StatusServiceUnavailable, path)
	v.want(http.StatusServiceUnavailable, "/jobs")
}

func TestOtherPublicAddresses(t *testing.T) {
	t.Parallel()
	s := newSite(t, 0)
	get := func(publicURL, path string) *httptest.ResponseRecorder {
		s.options.PublicURL = publicURL
		recorder := httptest.NewRecorder()
		pages.New(s.options).ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		return recorder
	}
	if got := get("", "/jobs").Body.String(); !strings.Contains(got, "public_url") || get("", "/agent").Code != http.StatusOK {
		t.Errorf("with no public address, the page is:\n%s", got)
	}
	const proxied = "https://example.invalid/bots"
	cookie := must(http.ParseSetCookie(get(proxied, "/jobs").Header().Get("Set-Cookie")))
	if !strings.HasPrefix(cookie.Name, "__Host-") || !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %v", cookie)
	}
	if got := get(proxied, "/elsewhere").Body.String(); !strings.Contains(got, `href="/bots/assets/style.css`) {
		t.Errorf("under a path, the page is:\n%s", got)
	}
}

func TestTheListIsPaged(t *testing.T) {
	t.Parallel()
	s := newSite(t, time.Hour)
	second := must(s.hub.CreateRepo(hub.RepoOptions{Name: "second"}))
	closed := must(s.hub.CreateRepo(hub.RepoOptions{Name: "closed", People: map[string]hub.Permission{"reader": hub.Read}}))
	var all, inSecond []string
	for i := range 64 {
		switch i % 16 {
		case 0:
			s.admit(placeOf(closed), templates.JobHead{})
		case 1:
			inSecond = slices.Insert(inSecond, 0, s.admit(placeOf(second), templates.JobHead{}))
			all = slices.Insert(all, 0, inSecond[0])
		default:
			all = slices.Insert(all, 0, s.admit(placeOf(s.repo), templates.JobHead{}))
		}
	}
	v, older := s.signedIn("maintainer"), regexp.MustCompile(`rel="next" href="([^"]+)"`)
	first := v.want(http.StatusOK, "/jobs")
	s.admit(placeOf(s.repo), templates.JobHead{})
	last := v.want(http.StatusOK, older.FindStringSubmatch(first.body)[1])
	if got := append(first.jobs(), last.jobs()...); !slices.Equal(got, all) || older.MatchString(last.body) {
		t.Errorf("the pages list %v", got)
	}
	if got := v.want(http.StatusOK, fmt.Sprint("/jobs?repository=", second.ID())).jobs(); !slices.Equal(got, inSecond) {
		t.Errorf("one repository's page lists %v", got)
	}
	v.want(http.StatusNotFound, fmt.Sprint("/jobs?repository=", closed.ID()))
}
