package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/workdisk"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/runner"
	"github.com/fencepost/fencepost/webhook"
)

const (
	maxConnections = 2048
	// replyGrace is how long a server that has done its work waits for the requests that it is answering.
	replyGrace = 5 * time.Second
)

// Role is the part of the App that one process plays.
type Role string

// The roles. Any but All needs PostgreSQL.
const (
	All    Role = "all"
	Web    Role = "web"    // takes deliveries and shows pages
	Worker Role = "worker" // works the queues
)

// App is a server for one GitHub App.
type App struct {
	operator *config.Operator
	role     Role
	accounts []string
	log      *slog.Logger
	store    *store.Store
	github   *gh.App
	runner   *runner.Runner // nil in the role Web
	disk     *workdisk.Disk // likewise
	intake   http.Handler
	metrics  *metrics
	locks    locks
	running  sync.Map // job ID to *run
	draining atomic.Bool
}

// New is NewAs for a server that plays every role.
func New(ctx context.Context, cfg *config.Operator, log *slog.Logger) (*App, error) {
	return NewAs(ctx, All, cfg, log)
}

// NewAs checks that everything a role needs is in place, and opens the database. It does not call GitHub.
func NewAs(ctx context.Context, role Role, cfg *config.Operator, log *slog.Logger) (_ *App, err error) {
	if role != All && !store.IsURL(cfg.Database) {
		return nil, fault.New("The role `%s` shares its database with other processes, and SQLite serves only one.", role).
			Then("Leave `--role` out, or set `database` to PostgreSQL's URL.")
	}
	a := &App{operator: cfg, role: role, accounts: cfg.Accounts, log: log}
	a.metrics = newMetrics(a)
	if a.github, err = gh.Connect(cfg.App); err != nil {
		return nil, err
	}
	deliveries, err := webhook.New(cfg.App.WebhookSecret, intake{a}, log)
	if err != nil {
		return nil, err
	}
	deliveries.AlsoAccept(cfg.App.PreviousSecret)
	a.intake = a.metrics.countDeliveries(deliveries)
	if role != Web {
		if a.runner, err = runner.New(ctx, cfg); err != nil {
			return nil, err
		}
		if a.disk, err = workdisk.New(cfg); err != nil {
			return nil, err
		}
	}
	if a.store, err = store.Open(ctx, cfg.Database); err != nil {
		return nil, err
	}
	a.locks.store = a.store
	a.github.Coordinate(a.store, cfg.Server.WritesAnHour)
	return a, nil
}

// Serve plays the App's role until ctx ends. It then drains: a running job gets
// until the end of its round, or until the time to drain is up, and goes on at
// the next start or on another machine. Serve closes the listener and the
// database. An App serves once.
func (a *App) Serve(ctx context.Context, listener net.Listener) (err error) {
	defer func() {
		a.github.Close()
		err = errors.Join(err, a.store.Close())
	}()
	stopWork := func() {}
	if a.role != Web {
		if stopWork, err = a.store.Work(ctx, a.crew()); err != nil {
			_ = listener.Close()
			return err
		}
	}

	server := a.server()
	if a.role == Worker {
		server.Handler = http.NotFoundHandler()
	}
	server.Handler = a.withHealth(server.Handler)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(netutil.LimitListener(listener, maxConnections)) }()
	a.log.Info("serving", "role", a.role, "address", listener.Addr().String(), "database", store.Name(a.operator.Database))
	select {
	case err = <-failed:
	case <-ctx.Done():
	}

	// Deliveries are stored to the last moment.
	a.log.Info("draining")
	a.draining.Store(true)
	stopWork()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), replyGrace)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		_ = server.Close()
	}
	return err
}
