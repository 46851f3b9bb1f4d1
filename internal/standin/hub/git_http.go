package hub

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/http/cgi" //nolint:gosec // the flaw that the linter fears was fixed in Go 1.6.3
	"regexp"
)

var gitRoute = regexp.MustCompile(`^/([^/]+)/([^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)$`)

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
	if who.lacksWorkflows() {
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
	repo := cmp.Or(h.repo(owner, name), h.renamedFrom(owner, name))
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
