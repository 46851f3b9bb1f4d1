// Package gh makes the few calls to GitHub that Fencepost needs, and is the one
// place that holds the App's key and its tokens.
//
// A call is repeated here only if it is known to have had no effect. An error is either a refusal (see Refused), which
// will not change, or trouble that the caller may try again after; a write
// that met trouble may have taken effect.
package gh

import (
	"context"
	"crypto/rsa"
	"errors"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-github/v62/github"
	"github.com/gregjones/httpcache"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
)

const requestTimeout = time.Minute

// App is a GitHub App's way to its installations.
type App struct {
	id        int64
	key       *rsa.PrivateKey
	base      *url.URL
	transport *http.Transport
	cache     *cache
	gitTokens *lru.Cache[gitAccess, *gitToken]
	client    *github.Client // acts as the App itself
	shared    Coordinator    // may be nil
	anHour    int
	identity  atomic.Pointer[Identity]

	mu            sync.Mutex
	installations map[int64]*github.Client
}

// New reads the App's key. It does not call GitHub.
func New(settings config.App) (*App, error) {
	if settings.ID == 0 || settings.PrivateKeyFile == "" {
		return nil, fault.New("The configuration names no GitHub App: `app.id` or `app.private_key_file` is missing.").
			Then("Run `fencepost setup`, or set both as docs/setup.md describes.")
	}
	pem, err := os.ReadFile(settings.PrivateKeyFile)
	if err != nil {
		return nil, fault.New("The App's private key cannot be read: %v.", err).
			Then("Point `app.private_key_file` at the .pem file from the App's settings on GitHub.")
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM(pem)
	if err != nil {
		return nil, fault.New("%s does not hold an RSA private key.", settings.PrivateKeyFile).
			Then("Generate a private key in the App's settings on GitHub, and use that .pem file as it is.")
	}
	base, err := url.Parse(settings.APIURL + "/")
	if err != nil || base.Host == "" {
		return nil, fault.New("`app.api_url` is not an address.").Then("Give the base of GitHub's REST API.")
	}
	a := &App{
		id: settings.ID, key: key, base: base, cache: newCache(), installations: map[int64]*github.Client{},
		transport: http.DefaultTransport.(*http.Transport).Clone(),
	}
	a.gitTokens, _ = lru.New[gitAccess, *gitToken](keptGitTokens) // fails only for a size below one
	a.client = a.newClient(a.asApp(&gate{app: a}))
	return a, nil
}

// Close drops the idle connections.
func (a *App) Close() { a.transport.CloseIdleConnections() }

func (a *App) asApp(next http.RoundTripper) *ghinstallation.AppsTransport {
	transport := ghinstallation.NewAppsTransportFromPrivateKey(buffered(next), a.id, a.key)
	transport.BaseURL = a.base.String()
	return transport
}

func (a *App) newClient(transport http.RoundTripper) *github.Client {
	client := github.NewClient(&http.Client{
		Transport: buffered(transport),
		// A renamed repository redirects. The transport adds a token to every request, so none may leave the host.
		CheckRedirect: func(next *http.Request, before []*http.Request) error {
			if next.URL.Scheme != a.base.Scheme || next.URL.Host != a.base.Host || len(before) > 5 {
				return errors.New("a redirect leads away from the API")
			}
			return nil
		},
	})
	client.BaseURL, client.UploadURL, client.UserAgent = a.base, a.base, "fencepost"
	return client
}

func (a *App) installation(id int64) *github.Client {
	a.mu.Lock()
	defer a.mu.Unlock()
	if client, ok := a.installations[id]; ok {
		return client
	}
	// A token can be revoked before its hour is up. The next client takes a new one.
	forget := func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.installations, id)
	}
	signedIn := ghinstallation.NewFromAppsTransport(a.asApp(&signedInTransport{next: &gate{app: a, installation: id}, forget: forget}), id)
	client := a.newClient(&httpcache.Transport{Cache: a.cache.of(id), Transport: revalidated(signedIn)})
	a.installations[id] = client
	return client
}

// Identity is the App as it is registered.
type Identity struct {
	Slug        string            `json:"slug"`
	Owner       Account           `json:"owner"`
	Permissions map[string]string `json:"permissions"`
	Events      []string          `json:"events"`
}

// Account is a user, an organisation or a bot. A deleted one has no login.
type Account struct {
	Login string `json:"login"`
}

// Login is the name under which the App acts.
func (i *Identity) Login() string { return i.Slug + "[bot]" }

// Accounts returns those that may use the App: the ones that the operator has listed, or else its owner.
func (i *Identity) Accounts(listed []string) []string {
	if len(listed) == 0 {
		return []string{i.Owner.Login}
	}
	return listed
}

// WorksFor reports whether an account is among Accounts.
func (i *Identity) WorksFor(listed []string, account string) bool {
	return slices.ContainsFunc(i.Accounts(listed), func(allowed string) bool { return strings.EqualFold(allowed, account) })
}

// Identity asks GitHub who the App is, once.
func (a *App) Identity(ctx context.Context) (*Identity, error) {
	if known := a.identity.Load(); known != nil {
		return known, nil
	}
	var identity Identity
	if _, err := send(ctx, a.client, http.MethodGet, "app", nil, &identity); err != nil {
		return nil, err
	}
	a.identity.Store(&identity)
	return &identity, nil
}

// send is for the calls whose replies hold a repository. go-github's own type
// for one fails on a custom property with several values.
func send(ctx context.Context, client *github.Client, method, path string, body, reply any) (*github.Response, error) {
	request, err := client.NewRequest(method, path, body)
	if err != nil {
		return nil, err
	}
	return client.Do(ctx, request, reply)
}

// Connect is New for an App that is to take deliveries.
func Connect(settings config.App) (*App, error) {
	app, err := New(settings)
	if err == nil && settings.WebhookSecret == "" {
		return nil, fault.New("The App has no webhook secret, so anyone could forge a delivery.").
			Then("Set one in the App's settings on GitHub, and give it to Fencepost in `app.webhook_secret_file` or FENCEPOST_WEBHOOK_SECRET.")
	}
	return app, err
}
