package pages

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/templates"
)

const (
	callbackPath = "/auth/callback"
	// A sign-in's cookie is named for its state, so that several tabs can sign in at once.
	signInCookie = "fencepost-sign-in-"
	signInLife   = 10 * time.Minute
	maxNextBytes = 200
	// shownHeader marks a request from a page that is already open, and gives its version.
	shownHeader = "Fencepost-Shown"
)

// guarded serves a page to those who are signed in, and sends the others to GitHub.
func (s *server) guarded(serve func(*visit) error) http.Handler {
	return s.open(func(v *visit) (err error) {
		if s.signIn == nil {
			return errOff
		}
		if v.session, err = s.sessionOf(v); err == nil {
			v.site.Visitor = v.session.Login
			if err = serve(v); errors.Is(err, gh.ErrSignedOut) {
				if err := s.Store.EndSession(v.context(), v.session.id); err != nil {
					return err
				}
			}
		}
		switch {
		case !errors.Is(err, gh.ErrSignedOut):
			return err
		case v.request.Header.Get(shownHeader) != "":
			v.WriteHeader(http.StatusUnauthorized)
		default:
			s.startSignIn(v)
		}
		return nil
	})
}

func (s *server) startSignIn(v *visit) {
	asked, query := *v.request.URL, v.request.URL.Query()
	login := query.Get("login")
	query.Del("login")
	asked.RawQuery = query.Encode()
	state, verifier, next := rand.Text(), oauth2.GenerateVerifier(), asked.RequestURI()
	if len(next)+len(login) > maxNextBytes {
		next, login = "", ""
	}
	s.setCookie(v, signInCookie+state, url.Values{"verifier": {verifier}, "next": {next}}.Encode(), signInLife)
	http.Redirect(v, v.request, s.signIn.URL(state, verifier, login), http.StatusFound)
}

func (s *server) finishSignIn(v *visit) error {
	if s.signIn == nil {
		return errOff
	}
	query := v.request.URL.Query()
	name := signInCookie + query.Get("state")
	begun, _ := url.ParseQuery(s.cookie(v, name))
	if !begun.Has("verifier") {
		return errSignInFailed
	}
	s.dropCookie(v, name)
	if query.Get("code") == "" {
		return errSignInFailed
	}
	visitor, err := s.signIn.Finish(v.context(), query.Get("code"), begun.Get("verifier"))
	if errors.Is(err, gh.ErrSignedOut) {
		return errSignInFailed
	} else if err != nil {
		return err
	}
	if err := s.startSession(v, visitor); err != nil {
		return err
	}
	next := begun.Get("next")
	if !strings.HasPrefix(next, "/jobs") {
		next = "/jobs"
	}
	http.Redirect(v, v.request, s.PublicURL+next, http.StatusSeeOther)
	return nil
}

func (s *server) signOut(v *visit) error {
	if secret := s.cookie(v, sessionCookie); secret != "" {
		if err := s.Store.EndSession(v.context(), sessionID(secret)); err != nil {
			return err
		}
	}
	s.dropCookie(v, sessionCookie)
	return v.page(v.site.Notice(templates.SignedOutPage))
}
