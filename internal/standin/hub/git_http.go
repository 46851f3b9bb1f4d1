package hub

import (
	"errors"
	"io"
	"net/http"
	"net/http/cgi" //nolint:gosec // the flaw that the linter fears was fixed in Go 1.6.3
	"os"
	"path/filepath"
	"regexp"
)

var gitRoute = regexp.MustCompile(`^/([^/]+)/([^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)$`)

// updateHook refuses an App's new commits that add or change a workflow, on any ref.
const updateHook = `#!/bin/sh
[ -n "$HUB_GUARD_WORKFLOWS" ] || exit 0
case $3 in *[!0]*) ;; *) exit 0 ;; esac
file=$(git log --format= --name-only --no-renames --diff-filter=d "$3" --not --all -- .github/workflows | head -n 1)
[ -n "$file" ] || exit 0
echo "refusing to allow a GitHub App to create or update workflow \` + "`$file\\` without \\`workflows\\`" + ` permission" >&2
exit 1
`

func (h *Hub) hooksDir() string { return filepath.Join(h.options.Dir, "hooks") }

func (h *Hub) installUpdateHook() error {
	if err := os.MkdirAll(h.hooksDir(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(h.hooksDir(), "update"), []byte(updateHook), 0o700) //nolint:gosec // git runs it
}

func (h *Hub) serveGit(w http.ResponseWriter, r *http.Request) {
	route := gitRoute.FindStringSubmatch(r.URL.Path)
	if route == nil {
		http.Error(w, "The GitHub stand-in has no web pages here. Its REST API is at "+h.APIURL()+".", http.StatusNotFound)
		return
	}
	isPush := route[3] == "git-receive-pack"
	repo, who, err := h.admitGit(r, route[1], route[2], isPush || r.URL.Query().Get("service") == "git-receive-pack")
	if err != nil {
		refusal := asRefusal(err)
		if refusal.status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		}
		http.Error(w, refusal.message, refusal.status)
		return
	}

	env := append(h.gitEnv(), "GIT_PROJECT_ROOT="+repo.GitDir(), "GIT_HTTP_EXPORT_ALL=1")
	if who.grant != nil && who.grant.permissions[scopeWorkflows] != "write" {
		env = append(env, "HUB_GUARD_WORKFLOWS=1")
	}
	inner := r.Clone(r.Context())
	inner.URL.Path = "/" + route[3]
	inner.Header.Del("Authorization")
	if isPush {
		// With the state locked, each push is put down to its own pusher.
		defer h.change()()
		if declined, err := repo.declinePush(w, inner, who.account); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		} else if declined {
			return
		}
	}
	backend := cgi.Handler{Path: h.gitPath, Args: []string{"http-backend"}, Dir: repo.GitDir(), Env: env, Stderr: io.Discard}
	backend.ServeHTTP(w, inner)
	if isPush {
		if err := repo.sync(who.account, ""); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

func (h *Hub) admitGit(r *http.Request, owner, name string, writes bool) (*Repo, *caller, error) {
	defer h.read()()
	// Unlike the REST API, git takes a token only as a password.
	_, _, isBasic := r.BasicAuth()
	who, err := h.authenticate(r)
	if errors.Is(err, errSuspended) {
		return nil, nil, err
	} else if err != nil || who.account != nil && !isBasic {
		return nil, nil, refuse(http.StatusUnauthorized, "Invalid username or token.")
	}
	repo := h.repo(owner, name)
	switch {
	case who.account == nil && (writes || repo == nil || !repo.public):
		return nil, nil, errAnonymous
	case repo == nil || !who.sees(repo):
		return nil, nil, refuse(http.StatusNotFound, "Repository not found.")
	case who.mayRead(repo, scopeContents) != nil, writes && who.mayWrite(repo, scopeContents, Write) != nil:
		return nil, nil, refuse(http.StatusForbidden, "Permission to %s.git denied to %s.", repo.FullName(), who.login())
	}
	return repo, who, nil
}
