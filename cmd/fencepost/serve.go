package main

import (
	"log/slog"
	"net"
	"net/http"
	"os"
	"regexp"
	"time"

	"github.com/fencepost/fencepost/app"
	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/fault"
)

type serveCommand struct {
	Role    app.Role `enum:"all,web,worker" default:"all" env:"FENCEPOST_ROLE" help:"all, web (takes deliveries, shows pages) or worker (runs jobs). The last two need PostgreSQL."`
	Verbose bool     `help:"Log each step of every job too."`
}

func (c *serveCommand) Run(in invocation, line *commandLine) error {
	log := c.logger(line.JSON)
	listener, err := listen(in.operator.Listen, "listen")
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	addresses := map[string]string{"url": "http://" + listener.Addr().String()}
	if c.Role != app.Worker {
		addresses["webhook_url"] = addresses["url"] + "/webhook"
	}
	removeTemp, err := ownTempDir()
	if err != nil {
		return err
	}
	defer removeTemp()
	server, err := app.NewAs(in, c.Role, in.operator, log)
	if err != nil {
		return err
	}
	if address := in.operator.Server.MetricsListen; address != "" {
		private, err := listen(address, "server.metrics_listen")
		if err != nil {
			return err
		}
		routes := http.NewServeMux()
		routes.Handle("GET /metrics", server.Metrics())
		metrics := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
		go func() { _ = metrics.Serve(private) }()
		defer func() { _ = metrics.Close() }()
		addresses["metrics_url"] = "http://" + private.Addr().String() + "/metrics"
	}
	if err := in.Result(addresses, ""); err != nil {
		return err
	}
	return server.Serve(in, listener)
}

func (c *serveCommand) logger(asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{}
	if c.Verbose {
		options.Level = slog.LevelDebug
	}
	if asJSON {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

func listen(address, setting string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fault.New("The server cannot listen on `%s`.", address).
			Then("Stop what is using that address, or set another as `%s`.", setting).With(err.Error())
	}
	return listener, nil
}

const tempPrefix = "fencepost-serve-"

// ownTempDir gives this process a temporary folder of its own, and removes those of servers that were killed.
func ownTempDir() (remove func(), err error) {
	// Another user's cannot be removed, and are not this server's concern.
	_, _ = disk.Sweep(disk.Find(os.TempDir(), regexp.MustCompile(`^`+tempPrefix)))
	holds := &disk.Holds{}
	dir, err := holds.MakeTemp(os.TempDir(), tempPrefix)
	if err != nil {
		return nil, fault.New("The server cannot make a temporary folder: %v.", err).Then("Make room there, or set TMPDIR to another.")
	}
	return func() {
		holds.Release()
		_, _ = disk.Remove(dir)
	}, os.Setenv("TMPDIR", dir)
}
