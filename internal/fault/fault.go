// Package fault marks the errors that are written for users.
//
// A fault names its cause and the next step and holds nothing private to the
// host, so it may appear in a public comment. Any other error is for the
// operator's eyes only.
package fault

import (
	"errors"
	"fmt"
)

// Fault is a problem that its reader can act on.
type Fault struct {
	Cause  string `json:"cause"`            // a sentence: where, and what is wrong
	Next   string `json:"next"`             // a sentence: what to do about it
	Detail string `json:"detail,omitempty"` // a program's output; untrusted and possibly long
}

// New returns a fault whose cause is formatted as by fmt.Sprintf.
func New(format string, args ...any) *Fault {
	return &Fault{Cause: fmt.Sprintf(format, args...)}
}

// Then sets the next step.
func (f *Fault) Then(format string, args ...any) *Fault {
	f.Next = fmt.Sprintf(format, args...)
	return f
}

// With attaches the output that shows the problem.
func (f *Fault) With(detail string) *Fault {
	f.Detail = detail
	return f
}

func (f *Fault) Error() string { return f.Cause + " " + f.Next }

// Public returns what anyone may be told about err.
func Public(err error) *Fault {
	if f, ok := errors.AsType[*Fault](err); ok {
		return f
	}
	return New("Fencepost failed on its own side, through no fault of the work.").
		Then("Ask its operator to look this job up in the log.")
}
