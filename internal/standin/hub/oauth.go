package hub

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	codeLife      = 10 * time.Minute
	userTokenLife = 8 * time.Hour
)

// authorization is a person's consent, until the App trades its code for a token.
type authorization struct {
	account   *account
	challenge string
	callback  string
	expires   time.Time
}

// SetCallbackURL says where GitHub may send a person who has signed in to the App.
func (h *Hub) SetCallbackURL(address string) {
	defer h.change()()
	h.callbacks = []string{address}
}

// Authorize does what the person's browser does at an address under /login/oauth/authorize,
// and returns the address that GitHub sends it on to.
func (p *Person) Authorize(address string) (string, error) {
	defer p.repo.hub.change()()
	parsed, err := url.Parse(address)
	if err != nil {
		return "", err
	}
	return p.repo.hub.authorize(p.account, parsed.Query())
}

// RevokeApp ends every token that the App has for the person.
func (p *Person) RevokeApp() {
	defer p.repo.hub.change()()
	maps.DeleteFunc(p.repo.hub.callers, func(_ string, c *caller) bool { return c.viaApp && c.account == p.account })
}

func (h *Hub) authorize(who *account, ask url.Values) (string, error) {
	callback := ask.Get("redirect_uri")
	if callback == "" && len(h.callbacks) > 0 {
		callback = h.callbacks[0]
	}
	switch {
	case ask.Get("client_id") != h.app.ClientID:
		return "", errNotFound
	case !slices.Contains(h.callbacks, callback):
		return "", errors.New("the redirect_uri is not associated with this application")
	case ask.Has("code_challenge") && ask.Get("code_challenge_method") != "S256":
		return "", errors.New("code_challenge_method must be S256")
	}
	code := rand.Text()
	h.authorizations[code] = authorization{who, ask.Get("code_challenge"), callback, time.Now().Add(codeLife)}
	return withCode(callback, code, ask.Get("state")), nil
}

func withCode(address, code, state string) string {
	separator := "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	return address + separator + url.Values{"code": {code}, "state": {state}}.Encode()
}

// serveAuthorize asks for no password: a visitor picks an account.
func (h *Hub) serveAuthorize(w http.ResponseWriter, r *http.Request) {
	defer h.change()()
	who := h.visitor(w, r, "Sign in to "+h.appName, r.URL.Query())
	if who == nil {
		return
	}
	next, err := h.authorize(who, r.URL.Query())
	redirect(w, r, next, err)
}

// serveAccessToken answers as GitHub does: a failure is a 200 with "error", and JSON only comes on request.
func (h *Hub) serveAccessToken(w http.ResponseWriter, r *http.Request) {
	defer h.change()()
	reply := h.tradeCode(r)
	if strings.Contains(r.Header.Get("Accept"), "application/json") {
		writeJSON(w, http.StatusOK, encode(reply))
		return
	}
	form := url.Values{}
	for name, value := range reply {
		form.Set(name, strings.Trim(string(encode(value)), `"`))
	}
	w.Header().Set("Content-Type", "application/x-www-form-urlencoded; charset=utf-8")
	_, _ = w.Write([]byte(form.Encode())) // the client may have left
}

func (h *Hub) tradeCode(r *http.Request) object {
	id, secret, inHeader := r.BasicAuth()
	if !inHeader {
		id, secret = r.FormValue("client_id"), r.FormValue("client_secret")
	}
	if id != h.app.ClientID || secret != h.app.ClientSecret {
		return object{"error": "incorrect_client_credentials", "error_description": "The client_id and/or client_secret passed are incorrect."}
	}
	consent := h.authorizations[r.FormValue("code")]
	delete(h.authorizations, r.FormValue("code"))
	proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	switch callback := r.FormValue("redirect_uri"); {
	case time.Now().After(consent.expires), consent.challenge != "" && consent.challenge != base64.RawURLEncoding.EncodeToString(proof[:]):
		return object{"error": "bad_verification_code", "error_description": "The code passed is incorrect or expired."}
	case callback != "" && callback != consent.callback:
		return object{"error": "redirect_uri_mismatch", "error_description": "The redirect_uri MUST match the registered callback URL for this application."}
	}
	token := "ghu_" + rand.Text()
	h.callers[token] = &caller{account: consent.account, viaApp: true, expires: time.Now().Add(userTokenLife)}
	return object{"access_token": token, "token_type": "bearer", "scope": "", "expires_in": int(userTokenLife.Seconds())}
}

// sharedWith lists an installation's repositories in which a person has a role of their own.
func (h *Hub) sharedWith(who *account, in *installation) []*Repo {
	return filter(h.repos, func(r *Repo) bool { return r.installation == in && (r.owner == who || r.people[who] > None) })
}

var errNoUserToken = refuse(http.StatusForbidden, "You must authenticate with an access token authorized to a GitHub App in order to list installations")

func listUserInstallations(c *call) (any, error) {
	if !c.caller.viaApp {
		return nil, errNoUserToken
	}
	h := c.hub
	all := filter(h.installations, func(in *installation) bool { return len(h.sharedWith(c.caller.account, in)) > 0 })
	return object{"total_count": len(all), "installations": each(page(c, all), h.installationJSON)}, nil
}

func listUserRepos(c *call) (any, error) {
	if !c.caller.viaApp {
		return nil, errNoUserToken
	}
	in, err := c.installation()
	if err != nil {
		return nil, err
	}
	repos := c.hub.sharedWith(c.caller.account, in)
	if len(repos) == 0 {
		return nil, errNotFound
	}
	return object{"total_count": len(repos), "repository_selection": "selected", "repositories": each(page(c, repos), func(r *Repo) object {
		return r.json().with(object{"permissions": r.permission(c.caller.account).json()})
	})}, nil
}
