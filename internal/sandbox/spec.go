package sandbox

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// Home is the step's home folder. It starts empty and ends with the step.
const Home = "/home/sandbox"

// ErrNoProgram is in the error of a step whose program is missing from the
// sandbox or cannot be executed there.
var ErrNoProgram = errors.New("the program cannot be started in the sandbox")

// Spec describes one step. Beyond what it names, the step sees only the
// system's programs and libraries, read-only, and an empty /tmp and home.
type Spec struct {
	Args   []string
	Dir    string   // inside the sandbox; Home when empty
	Env    []string // KEY=VALUE; a later entry replaces an earlier one or a default
	Path   []string // folders put ahead of the system's on PATH
	Mounts []Mount  // applied in order
	Limits Limits

	// Stdin need not end: Run does not wait for a Read that blocks.
	Stdin io.Reader
	// Stdout and Stderr share one pipe, and so keep their order, when they are the same writer.
	Stdout, Stderr io.Writer

	// Serve maps ports on the sandbox's own loopback to handlers that run on
	// the host. They are the only way out. When the step ends, their requests are
	// cancelled, and Run waits for them to return.
	Serve map[int]http.Handler

	Services []Service
	// ServicesUp, if set, is called when the wait for Services is over and the program has started.
	ServicesUp func()
}

// Mount shows a file or folder of the host at Target. Links in Source are
// followed, so it must not be a path that an earlier step could have replaced.
type Mount struct {
	Source, Target string
	Writable       bool
	// Unmetered leaves a writable mount out of the disk limit. It is for a large
	// cache that several steps share and that only a trusted program writes.
	Unmetered bool
}

// Limits bound one step. A zero field takes its value from DefaultLimits.
type Limits struct {
	Time      time.Duration
	Memory    int64 // bytes
	Processes int   // threads count
	Disk      int64 // bytes added to the writable mounts, /tmp and home
	Output    int64 // bytes on standard output and error together
}

// DefaultLimits are far above what honest builds and suites use.
var DefaultLimits = Limits{
	Time:      10 * time.Minute,
	Memory:    8 << 30,
	Processes: 2048,
	Disk:      8 << 30,
	Output:    256 << 20,
}

// Limit names the limit that ended a step.
type Limit string

// The limits that can end a step.
const (
	TimeLimit    Limit = "time"
	MemoryLimit  Limit = "memory"
	ProcessLimit Limit = "processes"
	DiskLimit    Limit = "disk"
	OutputLimit  Limit = "output"
)

// Result is how a step ended. None of its processes is still alive.
type Result struct {
	ExitCode int   // never zero when Exceeded is set
	Exceeded Limit // empty when the step ended by itself
	Elapsed  time.Duration
}
