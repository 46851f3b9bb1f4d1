package rust

import (
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
)

// defaultIndex asks cargo for the index that is built into it. No command
// prints that, so cargo is given a proxy that notes where it wants to go and lets it go nowhere.
func defaultIndex() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	wanted := make(chan string, 1)
	proxy := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case wanted <- r.Host:
		default:
		}
		w.WriteHeader(http.StatusForbidden)
	})}
	go func() { _ = proxy.Serve(listener) }()
	defer func() { _ = proxy.Close() }()
	home, err := os.MkdirTemp("", "fencepost-cargo-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(home) }()

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "cargo", "search", "anything")
	cmd.Dir = home
	cmd.Env = append(os.Environ(), "CARGO_HOME="+home, "CARGO_HTTP_PROXY=http://"+listener.Addr().String(), "no_proxy=", "NO_PROXY=",
		"CARGO_NET_RETRY=0", "CARGO_NET_OFFLINE=false", "CARGO_REGISTRY_DEFAULT=crates-io", "CARGO_REGISTRIES_CRATES_IO_PROTOCOL=sparse")
	_ = cmd.Run() // it is refused
	select {
	case host := <-wanted:
		return "sparse+https://" + strings.TrimSuffix(host, ":443") + "/", nil
	default:
		return "", fault.New("The host's `cargo` did not say which registry it uses.").Then("Check that `cargo search serde` works on the host.")
	}
}
