// Package registry is the proxy through which an install step reaches package
// registries. It runs on the host and holds the operator's credentials, which
// never enter a sandbox.
package registry

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
)

// Port is where an install step finds the proxy, on its own loopback.
const Port = 3141

// Address is the proxy's URL inside that step.
const Address = "http://127.0.0.1:3141"

// Proxy serves reads from the first of its upstreams that has the path.
type Proxy struct {
	// Upstreams are base URLs. Each may hold a user and a password.
	Upstreams []*url.URL
	// Authorization, if set, is sent to them as that header.
	Authorization string
	// Client, if set, makes the requests.
	Client *http.Client
}

func (p Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		http.Error(w, "the registry is read-only here", http.StatusMethodNotAllowed)
		return
	}
	if path.Clean(r.URL.Path) != strings.TrimSuffix(r.URL.Path, "/") {
		http.Error(w, "the path is not a plain one", http.StatusBadRequest)
		return
	}
	for i, upstream := range p.Upstreams {
		response, err := p.fetch(r, upstream)
		if err != nil {
			// The error's own text would show the upstream's address.
			http.Error(w, "the host could not reach the operator's registry", http.StatusBadGateway)
			return
		}
		missing := response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone
		if !missing || i == len(p.Upstreams)-1 {
			relay(w, response)
			return
		}
		_ = response.Body.Close()
	}
	http.NotFound(w, r)
}

func (p Proxy) fetch(r *http.Request, upstream *url.URL) (*http.Response, error) {
	address := strings.TrimSuffix(upstream.String(), "/") + r.URL.EscapedPath()
	request, err := http.NewRequestWithContext(r.Context(), r.Method, address, nil)
	if err != nil {
		return nil, errors.New("bad address")
	}
	request.Header["Accept"] = r.Header["Accept"]
	if p.Authorization != "" {
		request.Header.Set("Authorization", p.Authorization)
	}
	return cmp.Or(p.Client, http.DefaultClient).Do(request)
}

func relay(w http.ResponseWriter, response *http.Response) {
	defer func() { _ = response.Body.Close() }()
	w.Header()["Content-Type"] = response.Header["Content-Type"]
	w.WriteHeader(response.StatusCode)
	if _, err := io.Copy(w, response.Body); err != nil {
		panic(http.ErrAbortHandler) // so that a cut download does not look whole
	}
}
