package gh

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/git"
)

const (
	keptGitTokens = 1024
	// gitTokenMargin is the life that a token must have left for a transfer to start with it.
	gitTokenMargin = 10 * time.Minute
	mostPushTries  = 3
)

// gitAccess is what a token is good for: one repository's contents, and nothing else.
type gitAccess struct {
	installation, repository int64
	level                    string
}

type gitToken struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
	newness
}

// What git reports. A rate limit can be a 403 too, so that is a refusal only when GitHub gives another reason.
var (
	denied   = regexp.MustCompile(`Repository not found|Authentication failed|could not read Username|returned error: 40[13]`)
	declined = regexp.MustCompile(`(?s)\[remote rejected\]|remote: .*returned error: 403`)
	passing  = regexp.MustCompile(`(?i)Internal Server Error|fatal error in commit_refs|rate limit`)
	// The winner of a race for a ref may be this same push, from a git that outlived its server.
	undecided = regexp.MustCompile(`cannot lock ref|failed to update ref|atomic transaction failed|reference already exists|Unable to determine if workflow`)
)

// Fetch calls transfer with the repository's address and a token that reads it.
func (r *Repo) Fetch(ctx context.Context, transfer func(git.Remote) error) error {
	return r.withGitToken(ctx, "read", transfer)
}

// Push is Fetch for a transfer that writes, and may be repeated. A rule that blocks it is a refusal.
func (r *Repo) Push(ctx context.Context, transfer func(git.Remote) error) (err error) {
	for range mostPushTries {
		if err = r.withGitToken(ctx, "write", transfer); err == nil || !undecided.MatchString(err.Error()) {
			break
		}
	}
	if failed, ok := errors.AsType[*git.Error](err); ok && declined.MatchString(err.Error()) && !passing.MatchString(err.Error()) {
		return &RefusalError{Words: strings.TrimSpace(failed.Stderr + strings.TrimPrefix(err.Error(), failed.Error()))}
	}
	return err
}

func (r *Repo) withGitToken(ctx context.Context, level string, transfer func(git.Remote) error) (err error) {
	access := gitAccess{r.Installation, r.ID, level}
	address := fmt.Sprintf("%s/%s/%s.git", config.WebURL(strings.TrimSuffix(r.app.base.String(), "/")), r.Owner, r.Name)
	token, kept := r.app.gitTokens.Get(access)
	if kept = kept && time.Until(token.ExpiresAt) > gitTokenMargin; !kept {
		if token, err = r.app.newGitToken(ctx, access); err != nil {
			return err
		}
	}
	for {
		// git has connections of its own, which nothing else keeps from a process that was taken for dead.
		if shared := r.app.shared; shared != nil {
			if err := shared.Standing(ctx); err != nil {
				return err
			}
		}
		switch err := transfer(git.Remote{URL: address, Token: token.Token}); {
		case err == nil:
			token.end()
			return nil
		case !denied.MatchString(err.Error()) || passing.MatchString(err.Error()):
			return err
		case token.outwait(ctx):
			continue
		case !kept:
			return err
		}
		// It may have been revoked. If the App has been removed, the request for another says so.
		if token, err = r.app.newGitToken(ctx, access); err != nil {
			return err
		}
		kept = false
	}
}

func (a *App) newGitToken(ctx context.Context, access gitAccess) (*gitToken, error) {
	token := &gitToken{}
	ask := &github.InstallationTokenOptions{RepositoryIDs: []int64{access.repository}, Permissions: &github.InstallationPermissions{Contents: &access.level}}
	if _, err := send(ctx, a.client, http.MethodPost, fmt.Sprintf("app/installations/%d/access_tokens", access.installation), ask, token); err != nil {
		return nil, err
	}
	token.begin()
	a.gitTokens.Add(access, token)
	return token, nil
}
