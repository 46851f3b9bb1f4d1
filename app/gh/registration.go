package gh

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/internal/fault"
)

// Permissions returns the least that the App needs. Setup asks for these, and doctor looks for them.
func Permissions() map[string]string {
	return map[string]string{
		"checks": "write", "contents": "write", "issues": "write", "pull_requests": "write",
		"actions":      "read",  // the log of a failed job
		"statuses":     "write", // without it, GitHub cannot pin a required check to the App
		"merge_queues": "read", "metadata": "read",
	}
}

// Registration is what GitHub hands over, once, for an App that was made from a manifest.
type Registration struct {
	ID            int64  `json:"id"`
	PrivateKey    string `json:"pem"`
	WebhookSecret string `json:"webhook_secret"`
	ClientID      string `json:"client_id"`
	ClientSecret  string `json:"client_secret"`
	Slug          string `json:"slug"`
	URL           string `json:"html_url"`
}

// plainClient acts as nobody.
func plainClient(apiURL string) (*github.Client, error) {
	base, err := url.Parse(apiURL + "/")
	if err != nil {
		return nil, err
	}
	return (&App{base: base}).newClient(http.DefaultTransport), nil
}

// Claim trades the code that ends the manifest flow for the App's secrets. Its error never holds the code.
func Claim(ctx context.Context, apiURL, code string) (Registration, error) {
	var registration Registration
	client, err := plainClient(apiURL)
	if err == nil {
		_, err = send(ctx, client, http.MethodPost, "app-manifests/"+url.PathEscape(code)+"/conversions", nil, &registration)
	}
	if reply, ok := errors.AsType[*github.ErrorResponse](err); ok {
		err = errors.New(reply.Response.Status + ": " + reply.Message)
	} else if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	} else if err != nil {
		err = errors.New("GitHub's answer was a rate limit, or could not be read")
	}
	return registration, err
}

const installPath = "/installations/new"

// InstallURL is where the App's owner chooses its repositories.
func (r Registration) InstallURL() string { return r.URL + installPath }

// InstallURL is where the App's owner chooses its repositories.
func (a *App) InstallURL(ctx context.Context) (string, error) {
	self, _, err := a.client.Apps.Get(ctx, "")
	return self.GetHTMLURL() + installPath, err
}

// WebhookURL is where GitHub sends the App's webhooks. It is empty when they are off.
func (a *App) WebhookURL(ctx context.Context) (string, error) {
	hook, _, err := a.client.Apps.GetHookConfig(ctx)
	if notFound(err) {
		return "", nil
	}
	return hook.GetURL(), err
}

// SetWebhookURL changes where GitHub sends the App's webhooks.
func (a *App) SetWebhookURL(ctx context.Context, address string) error {
	_, _, err := a.client.Apps.UpdateHookConfig(ctx, &github.HookConfig{URL: &address})
	return err
}

// LastAttempt is the newest entry of GitHub's log of deliveries.
type LastAttempt struct {
	ID      int64
	At      time.Time
	Arrived bool
	Result  string // in GitHub's words
}

// LastAttempt returns the zero value if the log is empty.
func (a *App) LastAttempt(ctx context.Context) (LastAttempt, error) {
	list, _, err := a.client.Apps.ListHookDeliveries(ctx, &github.ListCursorOptions{PerPage: 1})
	if len(list) == 0 {
		return LastAttempt{}, err
	}
	d := list[0]
	return LastAttempt{ID: d.GetID(), At: d.GetDeliveredAt().Time, Arrived: d.GetStatusCode()/100 == 2, Result: d.GetStatus()}, nil
}

// Unreachable words, for the operator, trouble that is no refusal.
func Unreachable(apiURL string, err error) error {
	return fault.New("GitHub's API at %s does not answer.", apiURL).Then("Check `app.api_url` and this machine's network.").With(err.Error())
}

// Check returns the App's identity, or says to the operator why GitHub does not know the App.
func (a *App) Check(ctx context.Context) (*Identity, error) {
	self, err := a.Identity(ctx)
	if HasStatus(err, http.StatusUnauthorized, http.StatusNotFound) {
		return nil, fault.New("GitHub does not take the private key as that of App %d.", a.id).
			Then("Check `app.id`, the key and this machine's clock. If the App was deleted, run `fencepost setup --replace`.").With(err.Error())
	} else if err != nil {
		return nil, Unreachable(strings.TrimSuffix(a.base.String(), "/"), err)
	}
	return self, nil
}
