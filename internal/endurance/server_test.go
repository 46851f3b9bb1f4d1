package endurance

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// machine is a disk that no other shares, and the settings of the servers that run on it.
type machine struct {
	*world
	home, role string
	variables  []string
	wrapper    []string // a command that sets the scene and then becomes the server
}

func (w *world) machine(role string, variables ...string) *machine {
	// The name is short because sockets are made below it.
	m := &machine{world: w, home: must(os.MkdirTemp("", "fp-")), role: role, variables: variables}
	w.Cleanup(func() { _ = sandbox.RemoveAll(m.home) })
	return m
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = slices.Concat([]string{
		"PATH=" + os.Getenv("PATH"), "TMPDIR=" + m.home, "FENCEPOST_HOME=" + m.home, "FENCEPOST_DATABASE=" + m.database,
		"FENCEPOST_CONFIG=" + filepath.Join(m.dir, "config.yaml"), "MODEL_KEY=" + modelKey, "BYSTANDER=" + bystander,
		"GORACE=atexit_sleep_ms=0",
	}, m.variables)
	return cmd
}

// fencepost runs a command as the operator, and makes sure of its exit status and of what it says.
func (m *machine) fencepost(status int, says string, args ...string) string {
	m.Helper()
	cmd := m.command(append([]string{*binary}, args...)...)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || !regexp.MustCompile(says).Match(output) {
		m.Fatalf("fencepost %v: want status %d and %q, got %v:\n%s", args, status, says, cmd.ProcessState, output)
	}
	m.noSecretIn("a command's output", string(output))
	return string(output)
}

// server is one run of `fencepost serve`.
type server struct {
	*machine
	process *exec.Cmd
	began   time.Time
	logFile string
	URL     string `json:"url"`
	Metrics string `json:"metrics_url"`
}

func (m *machine) start() *server {
	m.Helper()
	s := &server{machine: m, began: time.Now(), process: m.command(slices.Concat(m.wrapper, []string{*binary, "serve", "--json", "--verbose", "--role", m.role})...)}
	log := must(os.CreateTemp(m.TempDir(), "log"))
	defer func() { _ = log.Close() }()
	s.logFile, s.process.Stderr = log.Name(), log
	s.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output := must(s.process.StdoutPipe())
	m.ok(s.process.Start())
	m.servers = append(m.servers, s)
	m.Cleanup(func() {
		if s.process.ProcessState == nil {
			s.kill()
		}
		if m.Failed() && slices.Index(m.servers, s) >= len(m.servers)-5 {
			m.Logf("the log of a server in the role %s ends:\n%s", m.role, s.lastWords())
		}
	})
	line, _ := bufio.NewReader(output).ReadBytes('\n')
	if json.Unmarshal(line, s) != nil || s.URL == "" {
		m.Fatalf("the server did not start: %s", line)
	}
	if m.role != "worker" {
		m.front.Store(must(url.Parse(s.URL)))
	}
	return s
}

func (s *server) signal(signal syscall.Signal) { s.ok(s.process.Process.Signal(signal)) }

func (s *server) leaveFront() {
	if s.role != "worker" {
		s.front.Store(nil)
	}
}

func (s *server) kill() {
	s.leaveFront()
	s.signal(syscall.SIGKILL)
	s.fuse.Store(0)
	if err := s.process.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
		s.Errorf("the server had ended by itself: %v", err)
	}
}

// worked is the CPU time of the server and of its children that have ended: a clock that no load slows.
func (s *server) worked() (total time.Duration) {
	_, stat, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.process.Process.Pid)))), ") ")
	for _, ticks := range strings.Fields(stat)[11:15] {
		total += time.Duration(must(strconv.Atoi(ticks))) * 10 * time.Millisecond
	}
	return total
}

func (s *server) drain() {
	s.leaveFront()
	s.signal(syscall.SIGTERM)
	s.ok(s.process.Wait())
}

func (s *server) log() string { return string(must(os.ReadFile(s.logFile))) }

func (s *server) lastWords() string {
	lines := slices.DeleteFunc(strings.Split(s.log(), "\n"), func(line string) bool { return strings.Contains(line, `"DEBUG"`) })
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}

// resumedAfter is how long after its start the server first took up a job, if it did.
func (s *server) resumedAfter() (time.Duration, bool) {
	for line := range strings.Lines(s.log()) {
		var entry struct {
			Time time.Time
			Msg  string
		}
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Msg == "resuming" {
			return entry.Time.Sub(s.began), true
		}
	}
	return 0, false
}

func (s *server) untilLogged(words string) {
	s.Helper()
	s.until("the server logs "+words, func() bool { return strings.Contains(s.log(), words) })
}

func get(address string) (status int, body string) {
	reply := must(http.Get(address))
	defer func() { _ = reply.Body.Close() }()
	return reply.StatusCode, string(must(io.ReadAll(reply.Body)))
}

// metric returns zero for one that has not been counted yet.
func (s *server) metric(name string) float64 {
	_, text := get(s.Metrics)
	for line := range strings.Lines(text) {
		if value, found := strings.CutPrefix(line, name+" "); found {
			return must(strconv.ParseFloat(strings.TrimSpace(value), 64))
		}
	}
	return 0
}

// sandboxes counts the processes that have a checkout of this machine mounted.
func (m *machine) sandboxes() (n int) {
	for _, file := range must(filepath.Glob("/proc/[0-9]*/mountinfo")) {
		if mounts, _ := os.ReadFile(file); strings.Contains(string(mounts), filepath.Base(m.home)+"/cache/scratch") {
			n++
		}
	}
	return n
}

// leftovers lists what only a running job or a running server should have.
func (m *machine) leftovers() (paths []string) {
	for _, pattern := range []string{"cache/scratch/*", "*/" + disk.Partial + "*", "fencepost-serve-*/*"} {
		paths = append(paths, must(filepath.Glob(filepath.Join(m.home, pattern)))...)
	}
	return paths
}

func (m *machine) set(name string, value any) {
	m.variables = append(m.variables, fmt.Sprint("FENCEPOST_", name, "=", value))
}
