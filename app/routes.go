package app

import (
	"log/slog"
	"net/http"
	"time"
)

func (a *App) server() *http.Server {
	routes := http.NewServeMux()
	routes.Handle("POST /webhook", a.intake)
	routes.Handle("/", a.pages())
	return &http.Server{
		Handler:           routes,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       15 * time.Second, // GitHub gives up after ten
		WriteTimeout:      time.Minute,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(a.log.Handler(), slog.LevelWarn),
	}
}
