package python

import (
	"cmp"
	"context"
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
	"github.com/fencepost/fencepost/fence/stack/registry"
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
	proxy     registry.Proxy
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
	certificates, _ := os.ReadFile(settings.Cert) // with none, the system's are trusted
	x := &index{proxy: registry.Proxy{Client: &http.Client{Transport: registry.Transport(certificates)}}}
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

var (
	pagePath = regexp.MustCompile(`^` + indexPath + `([A-Za-z0-9][\w.-]*)/$`)
	link     = regexp.MustCompile(`(?i)\bhref\s*=\s*("[^"]*"|'[^']*')`)
)

func (x *index) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if page := pagePath.FindStringSubmatch(r.URL.Path); page != nil {
		x.servePage(w, r, page[1])
	} else {
		x.serveFile(w, r)
	}
}

// servePage answers from the first index that has the package, so that a private one cannot be outbid.
func (x *index) servePage(w http.ResponseWriter, r *http.Request, name string) {
	for _, upstream := range x.upstreams {
		response := x.proxy.Fetch(w, r, upstream.JoinPath(name+"/").String(), "text/html")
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
	if response := x.proxy.Fetch(w, r, file.String(), "*/*"); response != nil {
		registry.Relay(w, response)
	}
}
