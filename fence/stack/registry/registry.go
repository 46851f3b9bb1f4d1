// Package registry is the proxy through which an install step reaches package
// registries. It runs on the host and holds the operator's credentials, which
// never enter a sandbox.
package registry

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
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
	if path.Clean(r.URL.Path) != strings.TrimSuffix(r.URL.Path, "/") {
		http.Error(w, "the path is not a plain one", http.StatusBadRequest)
		return
	}
	for i, upstream := range p.Upstreams {
		response := p.Fetch(w, r, strings.TrimSuffix(upstream.String(), "/")+r.URL.EscapedPath(), r.Header["Accept"]...)
		if response == nil {
			return
		}
		missing := response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone
		if !missing || i == len(p.Upstreams)-1 {
			Relay(w, response)
			return
		}
		_ = response.Body.Close()
	}
	http.NotFound(w, r)
}

// Fetch reads an address on behalf of r. It returns nil once it has answered r with an error.
func (p Proxy) Fetch(w http.ResponseWriter, r *http.Request, address string, accept ...string) *http.Response {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		http.Error(w, "the registry is read-only here", http.StatusMethodNotAllowed)
		return nil
	}
	if request, err := http.NewRequestWithContext(r.Context(), r.Method, address, nil); err == nil {
		request.Header["Accept"] = accept
		if p.Authorization != "" {
			request.Header.Set("Authorization", p.Authorization)
		}
		if response, err := cmp.Or(p.Client, http.DefaultClient).Do(request); err == nil {
			return response
		}
	}
	// The error's own text would show the address.
	http.Error(w, "the host could not reach the operator's registry", http.StatusBadGateway)
	return nil
}

// Transport trusts the certificates in a PEM text in place of the system's, if it holds any.
func Transport(certificates []byte) *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if pool := x509.NewCertPool(); pool.AppendCertsFromPEM(certificates) {
		transport.TLSClientConfig = &tls.Config{RootCAs: pool}
	}
	return transport
}

// Relay passes a response on, and closes it.
func Relay(w http.ResponseWriter, response *http.Response) {
	defer func() { _ = response.Body.Close() }()
	for _, name := range []string{"Content-Type", "Content-Length", "Retry-After"} {
		w.Header()[name] = response.Header[name]
	}
	w.WriteHeader(response.StatusCode)
	if _, err := io.Copy(w, response.Body); err != nil {
		panic(http.ErrAbortHandler) // so that a cut download does not look whole
	}
}
