package gateway_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner/gateway"
)

var tools = []gateway.Tool{
	{Name: "read", Description: "Reads.", Parameters: []gateway.Parameter{{Name: "path", Type: "string", Required: true}}},
	{Name: "finish", Description: "Finishes."},
}

var readCall = model.Tool("read", model.Args{"path": "naïve/<file>.go"})

func eachProtocol(t *testing.T, test func(*testing.T, model.Protocol)) {
	for name, protocol := range map[string]model.Protocol{"messages": model.Messages, "chat": model.Chat, "responses": model.Responses} {
		t.Run(name, func(t *testing.T) { test(t, protocol) })
	}
}

func steps(all ...model.Step) model.Script { return model.Script{Plays: []model.Play{{Steps: all}}} }

func serve(t *testing.T, script model.Script) *model.Server {
	t.Helper()
	server, err := model.Start(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func open(t *testing.T, holder config.Holder, meter *gateway.Meter) *gateway.Model {
	t.Helper()
	m, err := gateway.Open(holder, meter, nil)
	if err != nil {
		t.Fatal(err)
	}
	m.Hurry(time.Minute)
	return m
}

func converse(m *gateway.Model) *gateway.Conversation {
	c := m.Converse("You write code.", tools)
	c.Say("Fix it.")
	return c
}

func next(t *testing.T, c *gateway.Conversation) gateway.Reply {
	t.Helper()
	reply, err := c.Next(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func wantFault(t *testing.T, err error, words string) fault.Fault {
	t.Helper()
	f, ok := errors.AsType[*fault.Fault](err)
	if !ok || !strings.Contains(f.Error(), words) || f.Next == "" {
		t.Fatalf("got %v, want a fault with %q and a next step", err, words)
	}
	return *f
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

// billed is what the stand-in would charge at its holder's price.
func billed(server *model.Server) float64 {
	var total float64
	for _, r := range server.Requests() {
		total += r.Usage.Dollars()
	}
	return total
}
