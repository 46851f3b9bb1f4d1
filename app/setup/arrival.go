package setup

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/webhook"
)

const (
	firstPoll = 100 * time.Millisecond
	lastPoll  = 3 * time.Second
)

// arrivals notes what reaches the desk's webhook address.
type arrivals struct {
	secret            []byte
	signed, missigned atomic.Bool
}

func (a *arrivals) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, webhook.MaxPayload)
	if _, err := github.ValidatePayload(r, a.secret); err != nil {
		a.missigned.Store(true)
		http.Error(w, "The signature does not match the payload.", http.StatusUnauthorized)
		return
	}
	a.signed.Store(true)
	if github.WebHookType(r) != "ping" {
		http.Error(w, "Fencepost is being set up, and will ask for this again once it serves.", http.StatusServiceUnavailable)
	}
}

// testWebhooks has GitHub send its newest webhook again: for a new App, the ping that came before its secret was known.
// Only a signed arrival passes. When the server holds the address, its answer in GitHub's log stands for that.
// It reports false, with no error, if GitHub has nothing to send.
func (s *session) testWebhooks(ctx context.Context, app *gh.App) (bool, error) {
	if s.cfg.App.WebhookSecret == "" {
		return false, fault.New("The configuration has no webhook secret.").Then("Give the App's in `app.webhook_secret_file`, or run `fencepost setup --replace`.")
	}
	heard := &arrivals{secret: []byte(s.cfg.App.WebhookSecret)}
	if s.desk != nil {
		s.desk.Handle("POST "+webhookPath, heard)
	}
	s.Say("Testing that webhooks arrive.")
	var asked, last gh.LastAttempt
	for deadline, pause := time.Now().Add(s.Wait), firstPoll; time.Now().Before(deadline); pause = min(2*pause, lastPoll) {
		var err error
		if last, err = app.LastAttempt(ctx); err == nil && asked.ID == 0 && last.ID != 0 {
			asked, err = last, app.Redeliver(ctx, last.ID)
		}
		switch _, refused := gh.Refused(err); {
		case heard.signed.Load(), s.desk == nil && last.ID != asked.ID && last.Arrived:
			return true, nil
		case refused: // it is too old to send again
			return false, nil
		case err != nil:
			return false, gh.Unreachable(s.apiURL, err)
		case last.ID != asked.ID:
			return false, s.lost(last, heard)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
	if asked.ID == 0 || heard.signed.Load() {
		return heard.signed.Load(), nil
	}
	return false, s.lost(gh.LastAttempt{Result: fmt.Sprint("nothing, within ", s.Wait)}, heard)
}

func (s *session) lost(attempt gh.LastAttempt, heard *arrivals) error {
	const again = "Then run `fencepost setup` again, with `--url` if the address changes: it keeps the App."
	if heard.missigned.Load() {
		return fault.New("A webhook arrived, but its signature does not match the secret in the configuration.").
			Then("Set the same secret in the App's settings on GitHub, and let any proxy pass the request on unchanged. %s", again)
	}
	cause := "GitHub's webhook to %s did not reach this machine."
	if attempt.Arrived {
		cause = "GitHub's webhook to %s was answered by something other than Fencepost."
	} else if s.desk == nil {
		cause = "GitHub's webhook to %s did not reach the running server, or that refused it."
	}
	return fault.New(cause, s.publicURL+webhookPath).Then("%s %s", TunnelAdvice(s.cfg.Listen), again).With("GitHub reports: " + attempt.Result)
}
