package setup

import (
	"context"
	"net"
	"net/http"
	"time"
)

// desk listens in the server's place while setup runs.
type desk struct {
	*http.ServeMux
	address string
	server  *http.Server
}

func openDesk(listen string) (*desk, error) {
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return nil, err
	}
	d := &desk{ServeMux: http.NewServeMux(), address: listener.Addr().String()}
	// GitHub logs a webhook that gets this as failed, so the server will ask for it again.
	d.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "Fencepost is being set up. Open the address that `fencepost setup` printed.", http.StatusServiceUnavailable)
	})
	d.server = &http.Server{Handler: d, ReadTimeout: 15 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 32 << 10}
	go func() { _ = d.server.Serve(listener) }() // ends with close
	return d, nil
}

// close lets the replies in hand go out. A browser's spare connection is not worth a longer wait.
func (d *desk) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if d.server.Shutdown(ctx) != nil {
		_ = d.server.Close()
	}
}
