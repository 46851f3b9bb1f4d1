package hub

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"
)

const maxAppName = 34

// manifest is what a form posts to register an App.
type manifest struct {
	Name        string `json:"name"`
	URL         string `json:"url"`
	Description string `json:"description"`
	Public      bool   `json:"public"`
	Hook        struct {
		URL    string `json:"url"`
		Active *bool  `json:"active"`
	} `json:"hook_attributes"`
	RedirectURL  string            `json:"redirect_url"`
	CallbackURLs []string          `json:"callback_urls"`
	Events       []string          `json:"default_events"`
	Permissions  map[string]string `json:"default_permissions"`
}

// eventScopes names the permission that each event needs. Every App gets those of its installations unasked.
var eventScopes = map[string]string{
	"check_run": scopeChecks, "check_suite": scopeChecks, "issue_comment": scopeIssues, "issues": scopeIssues,
	"merge_group": "merge_queues", "pull_request": scopePulls, "pull_request_review": scopePulls, "status": scopeStatuses,
	"pull_request_review_comment": scopePulls, "repository": scopeMetadata,
}

func parseManifest(text string) (m manifest, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&m); err != nil {
		return m, fmt.Errorf("invalid GitHub App configuration: %w", err)
	}
	problem := ""
	for _, event := range m.Events {
		if m.Permissions[eventScopes[event]] == "" {
			problem = "Default events are not supported by permissions: " + event
		}
	}
	switch {
	case m.URL == "" || m.RedirectURL == "" || m.Hook.URL == "":
		problem = "url, redirect_url and hook_attributes.url must be supplied"
	case m.Name == "" || utf8.RuneCountInString(m.Name) > maxAppName:
		problem = fmt.Sprintf("Name cannot be blank or longer than %d characters", maxAppName)
	}
	if problem != "" {
		return m, fmt.Errorf("invalid GitHub App configuration: %s", problem)
	}
	return m, nil
}

var notInSlug = regexp.MustCompile(`[^a-z0-9_]+`)

// serveNewApp registers an App from a manifest, in place of the one that the stand-in has.
func (h *Hub) serveNewApp(w http.ResponseWriter, r *http.Request) {
	defer h.change()()
	m, err := parseManifest(r.FormValue("manifest"))
	if err != nil {
		redirect(w, r, "", err)
		return
	}
	owner := h.visitor(w, r, "Create the GitHub App "+m.Name, r.Form)
	if owner == nil {
		return
	}
	if organization := r.PathValue("organization"); organization != "" {
		owner = h.account(organization, kindOrganization)
	}
	h.registerApp(m.Name, owner)
	h.appIsPublic, h.callbacks, h.manifestCode = m.Public, m.CallbackURLs, rand.Text()
	h.options.Permissions, h.options.Events = m.Permissions, m.Events
	if *cmp.Or(m.Hook.Active, new(true)) {
		h.setWebhookURL(m.Hook.URL)
	}
	redirect(w, r, withCode(m.RedirectURL, h.manifestCode, r.FormValue("state")), nil)
}

// convertManifest hands over the App's secrets, once.
func convertManifest(c *call) (any, error) {
	h := c.hub
	if c.PathValue("code") != h.manifestCode {
		return nil, errNotFound
	}
	h.manifestCode = ""
	return h.appJSON().with(object{"client_secret": h.app.ClientSecret, "webhook_secret": h.app.WebhookSecret, "pem": string(h.app.PrivateKey)}), nil
}
