package python

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
)

const (
	indexPath = "/simple/"
	filesPath = "/files/"
	// maxPage is several times the longest list of a package's files.
	maxPage = 64 << 20
)

// index serves the operator's package indexes to an install step. An index may
// keep its files on any host, so their links are rewritten to lead back here,
// and only an address that a page has listed is ever fetched.
type index struct {
	upstreams []*url.URL // each may hold a user and a password
	folders   []string   // of packages, on the host
	client    *http.Client
	files     sync.Map // of *url.URL, by digest
}

// openIndex takes the registries of the operator's pip, unless uv's variables name others.
func openIndex(ctx context.Context, programs string, python interpreter) (*index, error) {
	cmd := exec.CommandContext(ctx, python.program, filepath.Join(programs, "registries.py"))
	cmd.Dir = "/"
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	var settings struct {
		Indexes, Links []string
		Cert           string
	}
	if err != nil || json.Unmarshal(output, &settings) != nil {
		return nil, fault.New("The host's Python %s has no working pip.", python.version).Then("Install pip for it, and check `pip config list`.")
	}
	if main := cmp.Or(os.Getenv("UV_DEFAULT_INDEX"), os.Getenv("UV_INDEX_URL")); main != "" {
		settings.Indexes = append(settings.Indexes[:max(0, len(settings.Indexes)-1)], main)
	}
	x := &index{client: clientTrusting(settings.Cert)}
	for _, address := range slices.Concat(strings.Fields(os.Getenv("UV_EXTRA_INDEX_URL")), settings.Indexes) {
		if upstream, err := url.Parse(address); err == nil && strings.HasPrefix(upstream.Scheme, "http") {
			x.upstreams = append(x.upstreams, upstream)
		}
	}
	for _, link := range settings.Links {
		if info, err := os.Stat(link); err == nil && info.IsDir() && filepath.IsAbs(link) {
			x.folders = append(x.folders, link)
		}
	}
	return x, nil
}

func clientTrusting(certificates string) *http.Client {
	pool := x509.NewCertPool()
	if text, err := os.ReadFile(certificates); err != nil || !pool.AppendCertsFromPEM(text) {
		return http.DefaultClient
	}
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{RootCAs: pool}}}
}

var (
	pagePath = regexp.MustCompile(`^` + indexPath + `([A-Za-z0-9][\w.-]*)/$`)
	link     = regexp.MustCompile(`(?i)\bhref\s*=\s*("[^"]*"|'[^']*')`)
)

func (x *index) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		http.Error(w, "the registry is read-only here", http.StatusMethodNotAllowed)
	} else if page := pagePath.FindStringSubmatch(r.URL.Path); page != nil {
		x.servePage(w, r, page[1])
	} else {
		x.serveFile(w, r)
	}
}

// servePage answers from the first index that has the package, so that a private one cannot be outbid.
func (x *index) servePage(w http.ResponseWriter, r *http.Request, name string) {
	for _, upstream := range x.upstreams {
		response := x.fetch(w, r, upstream.JoinPath(name+"/"), "text/html")
		if response == nil {
			return
		}
		page, err := io.ReadAll(io.LimitReader(response.Body, maxPage+1))
		_ = response.Body.Close()
		switch {
		case response.StatusCode == http.StatusNotFound:
			continue
		case response.StatusCode != http.StatusOK:
			w.WriteHeader(response.StatusCode)
		case err != nil || len(page) > maxPage:
			http.Error(w, "the registry's page did not arrive whole", http.StatusBadGateway)
		default:
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = w.Write(link.ReplaceAllFunc(page, func(attribute []byte) []byte { return x.rewrite(attribute, response.Request.URL, upstream) }))
		}
		return
	}
	http.NotFound(w, r)
}

func (x *index) rewrite(attribute []byte, page, upstream *url.URL) []byte {
	quoted := link.FindSubmatch(attribute)[1]
	file, err := page.Parse(html.UnescapeString(string(quoted[1 : len(quoted)-1])))
	if err != nil {
		return nil
	}
	if file.Host == upstream.Host && file.Scheme == upstream.Scheme {
		file.User = upstream.User
	}
	digest := stack.Digest(file.Host, file.Path)
	x.files.Store(digest, file)
	own := url.URL{Path: filesPath + digest + "/" + path.Base(file.Path), Fragment: file.Fragment}
	return []byte(`href="` + html.EscapeString(own.String()) + `"`)
}

func (x *index) serveFile(w http.ResponseWriter, r *http.Request) {
	digest, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, filesPath), "/")
	listed, _ := x.files.Load(digest)
	known, ok := listed.(*url.URL)
	if !ok {
		http.NotFound(w, r)
		return
	}
	file := *known
	if strings.HasSuffix(r.URL.Path, ".metadata") {
		file.Path, file.RawPath = file.Path+".metadata", ""
	}
	response := x.fetch(w, r, &file, "*/*")
	if response == nil {
		return
	}
	defer func() { _ = response.Body.Close() }()
	w.Header()["Content-Length"] = response.Header["Content-Length"]
	w.WriteHeader(response.StatusCode)
	if _, err := io.Copy(w, response.Body); err != nil {
		panic(http.ErrAbortHandler) // so that a cut download does not look whole
	}
}

// fetch returns nil once it has answered with an error, whose own text would show the address.
func (x *index) fetch(w http.ResponseWriter, r *http.Request, address *url.URL, accept string) *http.Response {
	if request, err := http.NewRequestWithContext(r.Context(), r.Method, address.String(), nil); err == nil {
		request.Header.Set("Accept", accept)
		if response, err := x.client.Do(request); err == nil {
			return response
		}
	}
	http.Error(w, "the host could not reach the operator's registry", http.StatusBadGateway)
	return nil
}
