package gh

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v62/github"
)

const (
	pageSize   = 100
	maxCommits = 10_000
)

var (
	// ErrUntraceable means that GitHub will not list the commits between two, or that there are more than maxCommits.
	ErrUntraceable = errors.New("the commits between cannot be listed")
	// ErrUnrelated is the case of it in which the two share no history.
	ErrUnrelated = fmt.Errorf("%w: no common ancestor", ErrUntraceable)
)

// Place names a repository, and the installation that reaches it.
type Place struct {
	Installation int64  `json:"installation"`
	ID           int64  `json:"id"`
	Owner        string `json:"owner"`
	Name         string `json:"name"`
}

// Repo makes calls in one repository.
type Repo struct {
	Place
	app *App
}

// Repo returns the way to a repository.
func (a *App) Repo(place Place) *Repo { return &Repo{place, a} }

func (r *Repo) client() *github.Client { return r.app.installation(r.Installation) }

func (r *Repo) send(ctx context.Context, method, path string, body, reply any) error {
	_, err := send(ctx, r.client(), method, fmt.Sprintf("repos/%s/%s%s", r.Owner, r.Name, path), body, reply)
	return err
}

// Details is what GitHub says of a repository.
type Details struct {
	DefaultBranch string `json:"default_branch"`
	HTMLURL       string `json:"html_url"`
}

// Details asks GitHub.
func (r *Repo) Details(ctx context.Context) (Details, error) {
	var details Details
	err := r.send(ctx, http.MethodGet, "", nil, &details)
	return details, err
}

// Locate returns the repository's place under the name that it has now. It refuses if another repository has taken the old one.
func (r *Repo) Locate(ctx context.Context) (Place, Details, error) {
	var now struct {
		Details
		ID    int64   `json:"id"`
		Name  string  `json:"name"`
		Owner Account `json:"owner"`
	}
	err := r.send(ctx, http.MethodGet, "", nil, &now)
	if err == nil && now.ID != r.ID {
		err = &RefusalError{fmt.Sprintf("%s/%s is another repository now.", r.Owner, r.Name)}
	}
	return Place{Installation: r.Installation, ID: r.ID, Owner: now.Owner.Login, Name: now.Name}, now.Details, err
}

// CanWrite reports whether an account has write access.
func (r *Repo) CanWrite(ctx context.Context, login string) (bool, error) {
	if login == "" || strings.HasSuffix(login, "[bot]") {
		return false, nil
	}
	level, _, err := r.client().Repositories.GetPermissionLevel(ctx, r.Owner, r.Name, login)
	if notFound(err) {
		return false, nil
	}
	// GitHub rounds maintain, triage and custom roles down to these.
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err
}

// Branch returns the commit at the tip of a branch, or "" if there is no such branch.
func (r *Repo) Branch(ctx context.Context, name string) (string, error) {
	ref, _, err := r.client().Git.GetRef(ctx, r.Owner, r.Name, "heads/"+name)
	if HasStatus(err, http.StatusNotFound, http.StatusConflict) { // 409: the repository is empty
		return "", nil
	}
	return ref.GetObject().GetSHA(), err
}

// Branches returns the tips of the branches whose names start with prefix, by name.
func (r *Repo) Branches(ctx context.Context, prefix string) (map[string]string, error) {
	refs, _, err := r.client().Git.ListMatchingRefs(ctx, r.Owner, r.Name, &github.ReferenceListOptions{Ref: "heads/" + prefix})
	tips := make(map[string]string, len(refs))
	for _, ref := range refs {
		tips[strings.TrimPrefix(ref.GetRef(), "refs/heads/")] = ref.GetObject().GetSHA()
	}
	return tips, err
}

// MergeBase returns the newest commit that base and head share, or "" if they share none.
func (r *Repo) MergeBase(ctx context.Context, base, head string) (string, error) {
	diff, _, err := r.client().Repositories.CompareCommits(ctx, r.Owner, r.Name, base, head, &github.ListOptions{PerPage: 1})
	if unrelated(err) {
		return "", nil
	}
	return diff.GetMergeBaseCommit().GetSHA(), err
}

func unrelated(err error) bool {
	words, _ := Refused(err)
	return strings.Contains(words, "No common ancestor")
}

// Ahead lists the commits that head has and base lacks. It lists all of them or fails.
func (r *Repo) Ahead(ctx context.Context, base, head string) ([]string, error) {
	var commits []string
	for page := 1; ; page++ {
		diff, _, err := r.client().Repositories.CompareCommits(ctx, r.Owner, r.Name, base, head, &github.ListOptions{Page: page, PerPage: pageSize})
		switch _, refused := Refused(err); {
		case unrelated(err):
			return nil, ErrUnrelated
		case refused || diff.GetAheadBy() > maxCommits:
			return nil, ErrUntraceable
		case err != nil:
			return nil, err
		}
		for _, commit := range diff.Commits {
			commits = append(commits, commit.GetSHA())
		}
		if len(commits) >= diff.GetAheadBy() {
			return commits, nil
		}
		if len(diff.Commits) == 0 {
			return nil, ErrUntraceable
		}
	}
}
