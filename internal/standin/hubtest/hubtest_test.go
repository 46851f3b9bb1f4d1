package hubtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if (err == nil) != (part == "") || err != nil && !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %q", err, part)
	}
}

// spy collects the failures that would fail a test.
type spy struct {
	testing.TB
	failures chan string
}

func (s spy) Errorf(format string, args ...any) { s.failures <- fmt.Sprintf(format, args...) }

func TestAWrongRequestFailsTheTest(t *testing.T) {
	s := spy{t, make(chan string, 10)}
	h := New(s)
	token := must(h.CreateRepo(hub.RepoOptions{})).As("maintainer").Token()
	for _, c := range []struct{ method, path, body, want string }{
		{"POST", "/issues", `{"title":"Add","labels":["a"]}`, ""},
		{"POST", "/issues/1/labels", `["b"]`, ""},
		{"GET", "/commits/a/b/check-runs?filter=all", "", ""},
		{"POST", "/issues", `{"body":"No title"}`, `"title" is missing`},
		{"POST", "/issues", `{"title":"Add","body":7}`, `"/body"`},
		{"POST", "/issues", `{"title":"Add","text":"x"}`, "names no field /text"},
		{"POST", "/issues", `{"title":`, "JSON"},
		{"POST", "/issues", "", "JSON"},
		{"POST", "/issues/1/labels", `[7]`, "/labels/0"},
		{"POST", "/check-runs", `{"name":"a","head_sha":"b","output":{"title":"","summary":"","body":""}}`, "names no field /output/body"},
		{"POST", "/check-runs", `{"name":"a","head_sha":"b","conclusion":"passed"}`, "/conclusion"},
		{"GET", "/pulls?branch=topic", "", `no query parameter "branch"`},
		{"GET", "/pulls?state=merged", "", `"state"`},
		{"GET", "/pulls/one", "", `"pull_number"`},
		{"GET", "/pulls", "{}", "takes no body"},
		{"GET", "/pull/1", "", "no such route"},
		{"PUT", "/issues/1", "", "no such route"},
	} {
		request := must(http.NewRequestWithContext(t.Context(), c.method, h.APIURL()+"/repos/acme/calc"+c.path, strings.NewReader(c.body)))
		request.Header.Set("Authorization", "Bearer "+token)
		if err := must(http.DefaultClient.Do(request)).Body.Close(); err != nil {
			t.Fatal(err)
		}
		var got string
		if len(s.failures) > 0 {
			got = <-s.failures
		}
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s %s %s: got the failure %q, want %q", c.method, c.path, c.body, got, c.want)
		}
	}
}

func TestAWrongReplyIsRejected(t *testing.T) {
	const ref = `{"ref":"refs/heads/a/b","node_id":"n","url":"u","object":{"type":"commit","sha":"0123456789012345678901234567890123456789","url":"u"}}`
	for _, c := range []struct {
		status                  int
		contentType, body, want string
	}{
		{200, jsonType, ref, ""},
		{304, "", "", ""},
		{401, jsonType, `{"message":"Bad credentials"}`, ""},
		{200, jsonType, strings.Replace(ref, `"node_id":"n",`, "", 1), `"node_id" is missing`},
		{200, jsonType, strings.Replace(ref, `"commit"`, "null", 1), "/object/type"},
		{200, jsonType, strings.Replace(ref, `"type"`, `"size":1,"type"`, 1), "names no field /object/size"},
		{200, "text/plain", ref, "Content-Type"},
		{201, jsonType, ref, "this status"},
		{500, jsonType, `{"message":"Broken"}`, "this status"},
		{304, jsonType, ref, "no body"},
		{401, jsonType, `{"error":"Bad credentials"}`, "names no field /error"},
	} {
		wantError(t, must(loadGitHub()).checkExchange(hub.Exchange{
			Request: httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/repos/acme/calc/git/ref/heads/a/b", nil),
			Status:  c.status, Header: http.Header{"Content-Type": {c.contentType}}, Body: []byte(c.body),
		}), c.want)
	}
}

func TestAWrongWebhookIsRejected(t *testing.T) {
	h := New(t)
	maintainer := must(h.CreateRepo(hub.RepoOptions{})).As("maintainer")
	must(maintainer.OpenIssue("Add", ""))
	must(maintainer.Commit(hub.Commit{Branch: "topic"}))
	must(maintainer.OpenPull(hub.NewPull{Head: "topic"}))
	github := must(loadGitHub())

	for i, subject := range []string{"issue", "pull_request"} {
		d := h.Deliveries()[i]
		for want, spoil := range map[string]func(payload, subject map[string]any){
			"":               func(_, _ map[string]any) {},
			"repository":     func(payload, _ map[string]any) { delete(payload, "repository") },
			"action":         func(payload, _ map[string]any) { payload["action"] = "closed" },
			"title":          func(_, subject map[string]any) { subject["title"] = nil },
			"body":           func(_, subject map[string]any) { subject["body"] = 7 },
			"milestone":      func(_, subject map[string]any) { subject["milestone"] = map[string]any{} },
			"created_at":     func(_, subject map[string]any) { subject["created_at"] = "yesterday" },
			"names no field": func(_, subject map[string]any) { subject["author"] = "maintainer" },
		} {
			var payload map[string]any
			if err := json.Unmarshal(d.Payload, &payload); err != nil {
				t.Fatal(err)
			}
			spoil(payload, payload[subject].(map[string]any))
			spoilt := d
			spoilt.Payload = must(json.Marshal(payload))
			wantError(t, github.checkDelivery(spoilt), want)
		}
		d.Header = d.Header.Clone()
		d.Header.Del("X-Hub-Signature-256")
		wantError(t, github.checkDelivery(d), "X-Hub-Signature-256")
		d.Action = "exploded"
		wantError(t, github.checkDelivery(d), "describes no")
	}
}

func TestAWrongWebhookFailsTheTest(t *testing.T) {
	failures := make(chan string, 10)
	t.Run("spoilt", func(t *testing.T) {
		h := New(spy{t, failures})
		must(must(h.CreateRepo(hub.RepoOptions{})).As("maintainer").OpenIssue("Add", ""))
		h.Deliveries()[0].Header.Del("X-GitHub-Delivery")
	})
	if len(failures) != 1 || !strings.Contains(<-failures, "the webhook issues opened") {
		t.Error("the spoilt webhook was not reported")
	}
}

func TestMissingDescriptionsNameTheScript(t *testing.T) {
	module := t.TempDir()
	if err := os.WriteFile(filepath.Join(module, "go.mod"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := load(module)
	wantError(t, err, "scripts/github-openapi")
}
