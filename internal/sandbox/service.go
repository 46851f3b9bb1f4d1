package sandbox

import (
	"fmt"
	"time"
)

// ServiceFolder holds each service's log, as NAME.log, and is free for its data.
const ServiceFolder = "/tmp/fencepost-services"

// Service is a server that runs in a step's sandbox. It is up before the
// program starts, shares its limits, and dies with it.
type Service struct {
	Name    string
	Command string   // for sh; it may stay in the foreground, or leave a daemon and exit with zero
	Dir     string   // Home when empty
	Env     []string // it has none of the program's own variables
	// It is up once Port, if set, takes a connection, and then Ready, if set, exits with zero.
	Port     int
	Ready    string
	Patience time.Duration
	// Optional lets the program start without it, after a note on standard error.
	Optional bool
}

// ServiceError is in the error of a step whose program never started, for want of a service.
type ServiceError struct {
	Name   string
	Reason string // a phrase: "it exited with status 1"
	Output string // untrusted
}

func (e *ServiceError) Error() string {
	return fmt.Sprintf("the service %s did not come up: %s", e.Name, e.Reason)
}
