package app

import (
	"context"
	"io"
	"net/http"
	"time"
)

const readinessTimeout = 3 * time.Second

// withHealth adds /healthz, which says that the process is alive, and /readyz, which says whether it can do its work.
func (a *App) withHealth(next http.Handler) http.Handler {
	routes := http.NewServeMux()
	routes.Handle("/", next)
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if why := a.unready(r.Context()); why != "" {
			http.Error(w, why, http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	return routes
}

// unready gives no detail, as anyone can ask.
func (a *App) unready(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, readinessTimeout)
	defer cancel()
	switch {
	case a.draining.Load():
		return "The server is stopping."
	case a.store.Ping(ctx) != nil:
		return "The database does not answer."
	case a.disk != nil && a.disk.ToStart() != nil:
		return "The disk is too full to start a job."
	}
	return ""
}
