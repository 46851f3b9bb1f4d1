package webhook_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/webhook"
)

const (
	secret = "a secret of the test's"
	// The custom property holds a list, which go-github's own types cannot take.
	labelled = `{"action":"labeled","installation":{"id":9007199254740993},"sender":{"login":"maintainer","type":"User"},
		"repository":{"id":2,"name":"sizes","owner":{"login":"acme"},"default_branch":"trunk","custom_properties":{"teams":["a","b"]}},
		"issue":{"number":7,"title":"Parse sizes\ud83d","body":null,"user":null},"label":{"name":"fencepost"}}`
)

type intake struct {
	store *store.Store
	mu    sync.Mutex
	last  webhook.Delivery
	count int
}

func (i *intake) Accept(ctx context.Context, d webhook.Delivery) (bool, error) {
	fresh, err := i.store.Accept(ctx, d.GUID, store.Task{Queue: "events", Payload: d})
	i.mu.Lock()
	defer i.mu.Unlock()
	if fresh {
		i.last = d
		i.count++
	}
	return fresh, err
}

func (i *intake) seen() (int, webhook.Delivery) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.count, i.last
}

func serve(t testing.TB) (*httptest.Server, *intake) {
	t.Helper()
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "fencepost.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	in := &intake{store: s}
	handler, err := webhook.New(secret, in, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server, in
}

func sign(key, body string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(body))
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

var guids atomic.Int64

func request(server *httptest.Server, kind, body string) *http.Request {
	r, _ := http.NewRequestWithContext(context.Background(), http.MethodPost, server.URL, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("X-GitHub-Event", kind)
	r.Header.Set("X-GitHub-Delivery", fmt.Sprint(guids.Add(1)))
	r.Header.Set("X-Hub-Signature-256", sign(secret, body))
	return r
}

func expect(t testing.TB, server *httptest.Server, r *http.Request, status int, words string) {
	t.Helper()
	resp, err := server.Client().Do(r)
	if err != nil {
		t.Error(err)
		return
	}
	text, err := io.ReadAll(resp.Body)
	if err := errors.Join(err, resp.Body.Close()); err != nil {
		t.Error(err)
	}
	if resp.StatusCode != status || !strings.Contains(string(text), words) || strings.Count(string(text), "\n") != 1 {
		t.Errorf("got %d %q, want %d and one line with %q", resp.StatusCode, text, status, words)
	}
}

func padded(body string, size int) string { return body + strings.Repeat(" ", size-len(body)) }

func TestStoresADeliveryOnce(t *testing.T) {
	server, in := serve(t)
	first, again := request(server, "issues", labelled), request(server, "issues", labelled)
	again.Header = first.Header
	expect(t, server, first, http.StatusAccepted, "Stored")
	expect(t, server, again, http.StatusOK, "already stored")
	count, d := in.seen()
	if e := d.Event; count != 1 || d.Kind != webhook.Issues || e.Installation.ID != 9007199254740993 ||
		e.Issue.Title != "Parse sizes\ufffd" || e.Label.Name != "fencepost" || e.Repository.DefaultBranch != "trunk" {
		t.Errorf("stored %d, the last %+v", count, d)
	}
	expect(t, server, request(server, "issues", padded(labelled, webhook.MaxPayload)), http.StatusAccepted, "Stored")
}

func TestStoresNothingElse(t *testing.T) {
	server, in := serve(t)
	comment := strings.Replace(labelled, `"labeled"`, `"created","comment":{"id":1,"body":"Thanks, acme/fencepost."}`, 1)
	for _, c := range []struct {
		name, kind, body, header, value string
		status                          int
		words                           string
	}{
		{"wrong secret", "issues", labelled, "X-Hub-Signature-256", sign("other", labelled), 401, "does not match"},
		{"other payload's signature", "issues", labelled, "X-Hub-Signature-256", sign(secret, "{}"), 401, "does not match"},
		{"empty signature", "issues", labelled, "X-Hub-Signature-256", "sha256=", 401, "does not match"},
		{"no signature", "issues", labelled, "X-Hub-Signature-256", "", 401, "Set a webhook secret"},
		{"wrong secret on a ping", "ping", "{}", "X-Hub-Signature-256", sign("other", "{}"), 401, "does not match"},
		{"form", "issues", "payload=" + url.QueryEscape(labelled), "Content-Type", "application/x-www-form-urlencoded", 415, "application/json"},
		{"no GUID", "issues", labelled, "X-GitHub-Delivery", "", 400, "X-GitHub-Delivery"},
		{"a GUID that is no text", "issues", labelled, "X-GitHub-Delivery", "\xff", 400, "X-GitHub-Delivery"},
		{"no kind", "", labelled, "Accept", "", 400, "X-GitHub-Event"},
		{"cut JSON", "issues", labelled[:50], "Accept", "", 400, "unexpected EOF"},
		{"empty", "issues", "", "Accept", "", 400, "unexpected EOF"},
		{"null", "issues", "null", "Accept", "", 400, "no action"},
		{"deep", "issues", `{"a":` + strings.Repeat("[", 1<<20), "Accept", "", 400, "depth"},
		{"no installation", "issues", `{"action":"labeled"}`, "Accept", "", 400, "no installation"},
		{"no pull request", "pull_request", strings.Replace(labelled, "labeled", "opened", 1), "Accept", "", 400, "no pull request"},
		{"ping", "ping", "{}", "Accept", "", 200, "no concern"},
		{"other action", "issues", strings.Replace(labelled, "labeled", "pinned", 1), "Accept", "", 200, "no concern"},
		{"comment on a pull request with no command", "issue_comment", strings.Replace(comment, `"number"`, `"pull_request":{},"number"`, 1), "Accept", "", 200, "no concern"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := request(server, c.kind, c.body)
			r.Header.Set(c.header, c.value)
			expect(t, server, r, c.status, c.words)
		})
	}
	if count, last := in.seen(); count != 0 {
		t.Errorf("stored %+v", last)
	}
	expect(t, server, request(server, "issue_comment", strings.Replace(comment, "Thanks,", `Read.\r\n /Fencepost assent`, 1)), 202, "Stored")
}

func TestOnlyFailuresOfCIAreStoredHoweverTheyAreWritten(t *testing.T) {
	server, _ := serve(t)
	for _, c := range []struct {
		kind, start string
		status      int
	}{
		{"status", `{"sha":"a","state":"success",`, 200},
		{"status", `{"sha":"a","state":"success","description":"no failure",`, 200},
		{"status", `{"sha":"a","state":"failure",`, 202},
		{"status", `{"sha":"a","state": "fail\u0075re",`, 202},
		{"check_run", `{"action":"completed","check_run":{"head_sha":"a","conclusion":"success"},`, 200},
		{"check_run", `{"action":"completed","check_run":{"head_sha":"a","conclusion":"failure"},`, 202},
		{"check_run", `{"check_run":{"head_sha":"a","conclusion":"\u0066ailure"},"action":"completed",`, 202},
		{"check_run", `{"action":"created","check_run":{"head_sha":"a","conclusion":"failure"},`, 200},
		{"check_run", `{"action":"rerequested","check_run":{"head_sha":"a"},`, 202},
		{"check_run", `{"action":"rerequeste\u0064","check_run":{"head_sha":"a"},`, 202},
	} {
		t.Run(c.start, func(t *testing.T) {
			expect(t, server, request(server, c.kind, strings.Replace(labelled, `{"action":"labeled",`, c.start, 1)), c.status, "")
		})
	}
}

// answer calls the handler with no socket between, which lets a test decide when each byte is read.
func answer(server *httptest.Server, body io.Reader, length int64) *httptest.ResponseRecorder {
	r, w := request(server, "issues", ""), httptest.NewRecorder()
	r.Body, r.ContentLength = io.NopCloser(body), length
	server.Config.Handler.ServeHTTP(w, r)
	return w
}

func TestOversizedPayload(t *testing.T) {
	server, _ := serve(t)
	for _, declared := range []int64{webhook.MaxPayload + 1, -1} {
		body := strings.NewReader(padded(labelled, webhook.MaxPayload+1))
		if w := answer(server, body, declared); w.Code != http.StatusRequestEntityTooLarge || !strings.Contains(w.Body.String(), "25 MB") {
			t.Errorf("length %d: %d %s", declared, w.Code, w.Body)
		}
		if declared > 0 && body.Len() != int(declared) {
			t.Error("a payload that is declared too large was read")
		}
	}
}

func TestLargePayloadsCannotShutOutSmallOnes(t *testing.T) {
	server, _ := serve(t)
	var stalled sync.WaitGroup
	var senders []*io.PipeWriter
	for range 2 {
		r, w := io.Pipe()
		senders = append(senders, w)
		stalled.Go(func() { answer(server, r, -1) })
		if _, err := w.Write(make([]byte, 20<<20)); err != nil {
			t.Fatal(err)
		}
	}
	large := padded(labelled, 1<<20)
	if w := answer(server, strings.NewReader(large), -1); w.Code != http.StatusServiceUnavailable {
		t.Errorf("a third large payload: %d %s", w.Code, w.Body)
	}
	expect(t, server, request(server, "issues", labelled), http.StatusAccepted, "Stored")
	for _, w := range senders {
		w.CloseWithError(io.ErrUnexpectedEOF)
	}
	stalled.Wait()
	expect(t, server, request(server, "issues", large), http.StatusAccepted, "Stored")
}

func TestFailureToStoreIsNoSuccess(t *testing.T) {
	server, in := serve(t)
	_ = in.store.Close()
	expect(t, server, request(server, "issues", labelled), http.StatusInternalServerError, "could not be stored")
}

func TestRefusesAnEmptySecret(t *testing.T) {
	if _, err := webhook.New("", &intake{}, slog.Default()); err == nil {
		t.Error("an empty secret was accepted")
	}
}
