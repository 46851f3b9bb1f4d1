// Package services readies the servers that a repository's tests need.
//
// PostgreSQL and Redis are the host's own installations. Any other service is
// a command of the repository's. Each starts afresh in the tests' sandbox.
package services

import (
	"context"
	"net"
	"net/url"
	"strconv"
	"time"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// patience is how long a service has to come up.
const patience = time.Minute

const loopback = "127.0.0.1"

// Prepare finds each server, and provides it and its variables to the host.
func Prepare(ctx context.Context, host *stack.Host, declared []config.Service) error {
	var ready []stack.Service
	for _, d := range declared {
		service := stack.Service{Service: sandbox.Service{Name: d.Name, Command: d.Command, Port: d.Port, Ready: d.Ready, Patience: patience}, UnderTest: d.Product != ""}
		var err error
		switch {
		case d.Command != "":
		case d.Name == config.Postgres:
			err = preparePostgres(ctx, host, d, &service)
		default:
			err = prepareRedis(ctx, host, d, &service)
		}
		if err != nil {
			return err
		}
		ready = append(ready, service)
	}
	host.Services = ready
	return nil
}

func address(scheme string, user *url.Userinfo, port int, database string) string {
	return (&url.URL{Scheme: scheme, User: user, Host: net.JoinHostPort(loopback, strconv.Itoa(port)), Path: "/" + database}).String()
}
