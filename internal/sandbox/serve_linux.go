package sandbox

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"
)

// mostConnections bounds the host's files that a step can tie up on one port.
// Further connections wait their turn.
const mostConnections = 256

// serve answers on listeners that were opened inside the sandbox. The function
// that it returns closes them and waits for the handlers.
func serve(ctx context.Context, listeners map[int]net.Listener, handlers map[int]http.Handler) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var (
		servers   []*http.Server
		accepting sync.WaitGroup
		handling  sync.RWMutex // each request holds it for reading
	)
	for port, listener := range listeners {
		server := &http.Server{
			Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if handling.TryRLock() {
					defer handling.RUnlock()
					handlers[port].ServeHTTP(w, r)
				}
			}),
			BaseContext:       func(net.Listener) context.Context { return ctx },
			ReadHeaderTimeout: time.Minute,
			IdleTimeout:       time.Minute,
		}
		servers = append(servers, server)
		accepting.Go(func() { _ = server.Serve(netutil.LimitListener(listener, mostConnections)) })
	}
	return func() {
		cancel()
		for _, server := range servers {
			_ = server.Close()
		}
		accepting.Wait()
		handling.Lock() // for good: a request that comes in last is dropped
	}
}
