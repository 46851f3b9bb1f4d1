package app

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/runner"
	"github.com/fencepost/fencepost/webhook"
)

// The queues. Their names are stored with their tasks.
const (
	eventsQueue  = "events"  // labels, commands and closings
	checksQueue  = "checks"  // pull requests and merge groups
	publishQueue = "publish" // records on their way to GitHub
	writersQueue = "writers" // jobs
)

const (
	quickWorkers   = 8
	taskTimeout    = 10 * time.Minute
	maxConnections = 2048
	// stopGrace is how long a server that is stopping goes on telling GitHub of the jobs that it ended.
	stopGrace = 20 * time.Second
)

// App is a server for one GitHub App.
type App struct {
	accounts []string
	workers  int
	log      *slog.Logger
	store    *store.Store
	github   *gh.App
	runner   *runner.Runner
	intake   http.Handler
	mirrors  string // a folder
	locks    locks
	running  sync.Map // job ID to *run
}

// New checks that everything a job needs is in place, and opens the database. It does not call GitHub.
func New(ctx context.Context, cfg *config.Operator, log *slog.Logger) (*App, error) {
	a := &App{accounts: cfg.Accounts, workers: max(cfg.Workers, 1), log: log, mirrors: filepath.Join(cfg.Home, "mirrors")}
	var err error
	if a.github, err = connect(cfg); err != nil {
		return nil, err
	}
	if a.intake, err = webhook.New(cfg.App.WebhookSecret, intake{a}, log); err != nil {
		return nil, err
	}
	if a.runner, err = runner.New(ctx, cfg); err != nil {
		return nil, err
	}
	if a.store, err = store.Open(ctx, cfg.Database); err != nil {
		return nil, err
	}
	return a, nil
}

func connect(cfg *config.Operator) (*gh.App, error) {
	github, err := gh.New(cfg.App)
	if err == nil && cfg.App.WebhookSecret == "" {
		return nil, fault.New("The App has no webhook secret, so anyone could forge a delivery.").
			Then("Set one in the App's settings on GitHub, and give it to Fencepost in `app.webhook_secret_file` or FENCEPOST_WEBHOOK_SECRET.")
	}
	return github, err
}

// Serve answers POST /webhook and GET /healthz, and works the queues, until ctx
// ends. It then cancels the running jobs, says so on GitHub, and closes the
// listener and the database. An App serves once.
func (a *App) Serve(ctx context.Context, listener net.Listener) (err error) {
	defer func() {
		a.github.Close()
		err = errors.Join(err, a.store.Close())
	}()
	stopWork, err := a.store.Work(ctx, a.log, map[string]store.Worker{
		eventsQueue:  {Parallel: quickWorkers, Timeout: taskTimeout, Do: decoded(a.handle)},
		checksQueue:  {Parallel: quickWorkers, Timeout: taskTimeout, Do: decoded(a.handle)},
		publishQueue: {Parallel: quickWorkers, Timeout: taskTimeout, Do: decoded(a.publish)},
		writersQueue: {Parallel: a.workers, Do: decoded(a.runJob)},
	})
	if err != nil {
		_ = listener.Close()
		return err
	}

	server := a.server()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(listener, maxConnections)) }()
	a.log.Info("serving", "address", listener.Addr().String())
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	// Deliveries are stored to the last moment, and handled at the next start.
	a.log.Info("stopping")
	stopWork()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	a.publishEndings(ctx)
	if server.Shutdown(ctx) != nil {
		_ = server.Close()
	}
	return err
}

// decoded adapts a function to a queue whose payloads are its argument.
func decoded[T any](do func(context.Context, T) error) func(context.Context, []byte) error {
	return func(ctx context.Context, payload []byte) error {
		var argument T
		if err := json.Unmarshal(payload, &argument); err != nil {
			return err
		}
		return do(ctx, argument)
	}
}
