package main

import (
	"log/slog"
	"net"
	"os"

	"github.com/fencepost/fencepost/app"
	"github.com/fencepost/fencepost/internal/fault"
)

// operatorCommands run the App and look after it.
type operatorCommands struct {
	Serve serveCommand `cmd:"" help:"Run the GitHub App."`
}

type serveCommand struct{}

func (*serveCommand) Run(in invocation, line *commandLine) error {
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, nil)
	if line.JSON {
		handler = slog.NewJSONHandler(os.Stderr, nil)
	}
	listener, err := net.Listen("tcp", in.operator.Listen)
	if err != nil {
		return fault.New("The server cannot listen on `%s`.", in.operator.Listen).
			Then("Stop what is using that address, or set another as `listen`.").With(err.Error())
	}
	defer func() { _ = listener.Close() }()
	server, err := app.New(in, in.operator, slog.New(handler))
	if err != nil {
		return err
	}
	if err := in.Result(map[string]string{"webhook_url": "http://" + listener.Addr().String() + "/webhook"}, ""); err != nil {
		return err
	}
	return server.Serve(in, listener)
}
