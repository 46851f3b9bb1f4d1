package gh

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/google/go-github/v62/github"
	"golang.org/x/oauth2"

	"github.com/fencepost/fencepost/internal/config"
)

// ErrSignedOut means that GitHub does not take a sign-in's code, or no longer takes a visitor's token.
var ErrSignedOut = errors.New("the visitor is not signed in to GitHub")

// SignIn is the App's OAuth web flow.
type SignIn struct {
	app   *App
	oauth oauth2.Config
}

// SignIn returns the flow that ends at callback.
func (a *App) SignIn(settings config.App, callback string) *SignIn {
	return &SignIn{a, oauth2.Config{
		ClientID: settings.ClientID, ClientSecret: settings.ClientSecret, RedirectURL: callback,
		Endpoint: oauth2.Endpoint{
			AuthURL: settings.WebURL + "/login/oauth/authorize", TokenURL: settings.WebURL + "/login/oauth/access_token",
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}}
}

// URL is where a visitor is sent to sign in. GitHub takes a login as a suggestion of the account to use.
func (s *SignIn) URL(state, verifier, login string) string {
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	if login != "" {
		options = append(options, oauth2.SetAuthURLParam("login", login))
	}
	return s.oauth.AuthCodeURL(state, options...)
}

// Finish trades the code that a visitor came back with for their token.
func (s *SignIn) Finish(ctx context.Context, code, verifier string) (Visitor, error) {
	client := &http.Client{Transport: s.app.transport, Timeout: requestTimeout}
	token, err := s.oauth.Exchange(context.WithValue(ctx, oauth2.HTTPClient, client), code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode == "bad_verification_code" {
		return Visitor{}, ErrSignedOut
	} else if err != nil {
		return Visitor{}, err
	}
	visitor := Visitor{Token: token.AccessToken}
	var account Account
	_, err = s.get(ctx, visitor, "user", &account)
	visitor.Login = account.Login
	return visitor, err
}

// Visitor is someone who has signed in. Calls on their behalf count against their own rate limit, not the App's.
type Visitor struct {
	Login string `json:"login"`
	Token string `json:"token"`
}

func (s *SignIn) get(ctx context.Context, visitor Visitor, path string, reply any) (*github.Response, error) {
	client := s.app.newClient(transportFunc(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+visitor.Token)
		return s.app.transport.RoundTrip(r)
	}))
	response, err := send(ctx, client, http.MethodGet, path, nil, reply)
	if HasStatus(err, http.StatusUnauthorized) {
		err = ErrSignedOut
	}
	return response, err
}

// seenRepository is a repository as GitHub shows it to a visitor.
type seenRepository struct {
	ID          int64           `json:"id"`
	Private     bool            `json:"private"`
	Permissions map[string]bool `json:"permissions"`
}

// admits is the one rule of access to jobs. Anyone can read a public repository, so there it takes a role.
func (r seenRepository) admits() bool {
	return r.Permissions["triage"] || r.Permissions["push"] || r.Permissions["admin"] || r.Private && r.Permissions["pull"]
}

// Admits reports whether a visitor may see the jobs of a repository.
func (s *SignIn) Admits(ctx context.Context, visitor Visitor, place Place) (bool, error) {
	var seen seenRepository
	_, err := s.get(ctx, visitor, fmt.Sprintf("repos/%s/%s", place.Owner, place.Name), &seen)
	if _, refused := Refused(err); refused {
		return false, nil
	}
	// Another repository may have taken the name.
	return err == nil && seen.ID == place.ID && seen.admits(), err
}

// Repositories returns the IDs of those whose jobs a visitor may see.
func (s *SignIn) Repositories(ctx context.Context, visitor Visitor) (ids []int64, err error) {
	installations, err := visitorsList[struct {
		ID int64 `json:"id"`
	}](ctx, s, visitor, "user/installations", "installations")
	if err != nil {
		return nil, err
	}
	for _, installation := range installations {
		seen, err := visitorsList[seenRepository](ctx, s, visitor, fmt.Sprintf("user/installations/%d/repositories", installation.ID), "repositories")
		// A suspended installation, or one behind a single sign-on that has lapsed, must not hide the others.
		if _, refused := Refused(err); err != nil && !refused {
			return nil, err
		}
		for _, repository := range seen {
			if repository.admits() {
				ids = append(ids, repository.ID)
			}
		}
	}
	return ids, nil
}

// visitorsList gathers a list whose pages each hold it under member.
func visitorsList[T any](ctx context.Context, s *SignIn, visitor Visitor, path, member string) ([]T, error) {
	return everyPage(func(page github.ListOptions) (items []T, _ *github.Response, _ error) {
		var reply map[string]json.RawMessage
		response, err := s.get(ctx, visitor, paged(path, page), &reply)
		if err == nil {
			err = json.Unmarshal(reply[member], &items)
		}
		return items, response, err
	})
}
