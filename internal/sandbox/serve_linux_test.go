package sandbox_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/sandbox"
)

func answer(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, text+r.URL.Path+"\n") })
}

func TestServe(t *testing.T) {
	// The ports are the sandbox's own: one may be in use on the host.
	onHost := httptest.NewServer(answer("host"))
	defer onHost.Close()
	port := int(netip.MustParseAddrPort(onHost.Listener.Addr().String()).Port())

	spec := probing(t, "get", "http://localhost:8080/modules", onHost.URL+"/messages")
	spec.Serve = map[int]http.Handler{8080: answer("registry"), port: answer("gateway")}
	expect(t, spec, "registry/modules\ngateway/messages\n")
}

func TestServeEndsItsRequestsWithTheStep(t *testing.T) {
	input, proceed := io.Pipe()
	returned := false
	spec := probing(t)
	spec.Args, spec.Stdin = shell(probePath+" get http://127.0.0.1:8080 & cat").Args, input
	spec.Serve = map[int]http.Handler{8080: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_ = proceed.Close()
		<-r.Context().Done()
		returned = true
	})}
	succeed(t, spec)
	if !returned {
		t.Error("Run returned before the handler")
	}
}

func TestServeOnAPortThatCannotBeOpened(t *testing.T) {
	spec := shell("")
	spec.Serve = map[int]http.Handler{8080: answer(""), 70000: answer("")}
	if _, err := box(t).Run(t.Context(), spec); err == nil || !strings.Contains(err.Error(), "70000") || errors.Is(err, sandbox.ErrNoProgram) {
		t.Errorf("got %v", err)
	}
}
