// Package hub is a stateful stand-in for GitHub, for tests and the demo.
//
// It listens on loopback and is laid out like GitHub Enterprise Server: REST
// under /api/v3, GraphQL at /api/graphql, and git at /OWNER/NAME.git. One App
// is registered, and the manifest flow replaces it. Where a client could go wrong (caching, paging, limits,
// permissions, stale values) the stand-in behaves as GitHub does.
//
// The Go API sets the scene and reads the result: [Hub.CreateRepo] makes a
// repository, [Repo.As] acts in it, and the other methods of [Repo] return
// snapshots. Everything is safe for concurrent use.
package hub

import (
	"cmp"
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
)

// Options configures a stand-in. Only Dir is required.
type Options struct {
	Dir         string            // holds the bare repositories; the caller removes it
	Permissions map[string]string // the App's, such as "checks": "write"; default: DefaultPermissions
	Events      []string          // those the App subscribes to; default: all that the stand-in sends
	TokenLife   time.Duration     // of installation tokens; default: an hour
	Inspect     func(Exchange)    // sees each REST exchange before its reply is sent
}

// Hub is a running stand-in.
type Hub struct {
	options Options
	url     string
	gitPath string
	started time.Time
	rest    *http.ServeMux
	web     *http.ServeMux // all but the two APIs
	server  *http.Server

	stop    context.CancelFunc
	running context.Context
	busy    sync.RWMutex // read-locked by all that Close must outwait

	mu      sync.Mutex
	changed chan struct{} // closed and replaced at each change
	lastID  int64

	app            App
	appName        string
	appOwner       *account
	appIsPublic    bool
	bot            *account
	keys           []*rsa.PrivateKey
	callbacks      []string
	manifestCode   string                   // empty once traded
	authorizations map[string]authorization // by code

	accounts      map[string]*account // by lower-case login
	callers       map[string]*caller  // by token
	installations []*installation
	repos         []*Repo
	requests      []Request
	failures      []*Failure
	chaos         *chaos
	outbox        outbox
	signatures    map[string]*signature // by commit
	attachments   map[string][]byte     // by address
	loans         map[string]loan       // by path and query
}

// Start starts a stand-in on a free loopback port.
func Start(options Options) (*Hub, error) {
	if options.Dir == "" {
		return nil, errors.New("the GitHub stand-in needs a folder: set Options.Dir")
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	options.Dir = dir
	options.TokenLife = cmp.Or(options.TokenLife, time.Hour)
	if options.Permissions == nil {
		options.Permissions = DefaultPermissions()
	}
	if options.Events == nil {
		options.Events = []string{"check_run", "check_suite", "issue_comment", "issues", "merge_group", "pull_request", "pull_request_review", "pull_request_review_comment", "repository", "status"}
	}
	h := &Hub{
		options:  options,
		started:  time.Now(),
		changed:  make(chan struct{}),
		lastID:   1 << 32, // GitHub's ids have outgrown 32 bits
		accounts: map[string]*account{},
		callers:  map[string]*caller{},

		appIsPublic:    true,
		authorizations: map[string]authorization{},
		signatures:     map[string]*signature{},
		attachments:    map[string][]byte{},
		loans:          map[string]loan{},
	}
	if h.gitPath, err = exec.LookPath("git"); err != nil {
		return nil, fmt.Errorf("the GitHub stand-in needs git: %w", err)
	}
	if err := h.installUpdateHook(); err != nil {
		return nil, err
	}
	h.registerApp("Fencepost", h.account("operator", kindUser))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the GitHub stand-in: %w", err)
	}
	h.url = "http://" + listener.Addr().String()
	h.rest, h.web = h.routes(), h.webRoutes()
	h.running, h.stop = context.WithCancel(context.Background())
	h.server = &http.Server{Handler: http.HandlerFunc(h.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = h.server.Serve(listener) }() // ends with Close
	go h.sendWebhooks()
	return h, nil
}

// Close stops the stand-in and waits for the requests in hand. Webhooks still
// queued are dropped. Snapshots can be read afterwards.
func (h *Hub) Close() error {
	h.stop()
	err := h.server.Close()
	h.busy.Lock()
	defer h.busy.Unlock()
	return err
}

// URL is the stand-in's counterpart of https://github.com.
func (h *Hub) URL() string { return h.url }

// APIURL is the base of the REST API, with no slash at its end.
func (h *Hub) APIURL() string { return h.url + restPrefix }

// GraphQLURL is the address of the GraphQL API.
func (h *Hub) GraphQLURL() string { return h.url + graphQLPath }

// Wait returns once holds does, asking again after each change to the stand-in.
func (h *Hub) Wait(ctx context.Context, holds func() bool) error {
	for {
		h.mu.Lock()
		changed := h.changed
		h.mu.Unlock()
		if holds() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-h.running.Done():
			return errors.New("the GitHub stand-in was closed")
		}
	}
}

// change locks the state. The function it returns unlocks it and wakes Wait.
func (h *Hub) change() func() {
	h.mu.Lock()
	return func() {
		close(h.changed)
		h.changed = make(chan struct{})
		h.mu.Unlock()
	}
}

// read locks the state. The function it returns unlocks it.
func (h *Hub) read() func() {
	h.mu.Lock()
	return h.mu.Unlock
}

func (h *Hub) nextID() int64 {
	h.lastID++
	return h.lastID
}
