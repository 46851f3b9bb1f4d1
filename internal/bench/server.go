package main

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

//go:embed probot.mjs
var probotApp string

// world is a stand-in for GitHub with one repository, and a folder with what its App needs to run.
type world struct {
	*bench
	dir  string
	hub  *hub.Hub
	repo *hub.Repo
}

const operatorSettings = `holders:
  default: { harness: command, command: [sh, writer.sh] }
reviewer: none
app: { id: %d, private_key_file: key.pem, webhook_secret_file: secret, api_url: %q, client_id: %q, client_secret_file: client-secret }
public_url: %s
accounts: [%s]
listen: 127.0.0.1:0
server: { metrics_listen: "127.0.0.1:0" }
`

// newWorld's caller closes the hub.
func (b *bench) newWorld() (_ *world, err error) {
	w := &world{bench: b}
	if w.dir, err = os.MkdirTemp(b.scratch, "world-"); err != nil {
		return nil, err
	}
	if w.hub, err = hub.Start(hub.Options{Dir: filepath.Join(w.dir, "github")}); err != nil {
		return nil, err
	}
	if w.repo, err = w.hub.CreateRepo(hub.RepoOptions{Files: hub.Files{"README.md": "A mill.\n"}}); err == nil {
		app := w.hub.App()
		err = errors.Join(os.Symlink(filepath.Join(b.kept, "node", "node_modules"), filepath.Join(w.dir, "node_modules")), writeFiles(w.dir, map[string]string{
			"key.pem": string(app.PrivateKey), "secret": app.WebhookSecret, "client-secret": app.ClientSecret, "probot.mjs": probotApp,
			"config.yaml": fmt.Sprintf(operatorSettings, app.ID, w.hub.APIURL(), app.ClientID, publicURL, w.repo.Owner()),
		}))
	}
	if err != nil {
		return nil, errors.Join(err, w.hub.Close())
	}
	return w, nil
}

// server is a process that takes deliveries at URL/webhook.
type server struct {
	URL     string `json:"url"`
	Metrics string `json:"metrics_url"`
	process *exec.Cmd
	log     strings.Builder
	stored  int // how many deliveries it has said that it stored
}

// startFencepost runs `fencepost serve` on a new SQLite database.
func (w *world) startFencepost(ctx context.Context) (*server, error) {
	home, err := os.MkdirTemp(w.dir, "home-")
	if err != nil {
		return nil, err
	}
	program, err := w.install(w.fencepost)
	if err != nil {
		return nil, err
	}
	return w.serve(ctx, program, home)
}

func (w *world) serve(ctx context.Context, program, home string) (*server, error) {
	return start(shell{w.dir, []string{"FENCEPOST_HOME=" + home, "TMPDIR=" + w.scratch}}.command(ctx, program, "serve", "--json", "--config", "config.yaml"))
}

func (w *world) startProbot(ctx context.Context) (*server, error) {
	node, err := shell{}.run(ctx, "node", "--print", "process.execPath")
	if err != nil {
		return nil, err
	}
	program, err := w.install(strings.TrimSpace(node))
	if err != nil {
		return nil, err
	}
	return start(shell{w.dir, []string{"NODE_ENV=production"}}.command(ctx, program, "probot.mjs", fmt.Sprint(w.hub.App().ID), w.hub.APIURL()))
}

// install returns a copy of a program that has yet to be read from the disk, as after a reboot. Linux counts
// more of a file as resident when it is cached in larger pieces, as one is that the linker has just written.
func (w *world) install(program string) (string, error) {
	content, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	path := filepath.Join(w.dir, filepath.Base(program))
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o700)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return path, errors.Join(err, file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED), file.Close())
}

// start waits for the line in which a server gives its address.
func start(process *exec.Cmd) (*server, error) {
	s := &server{process: process}
	process.Stderr = &s.log
	output, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	if line, _ := bufio.NewReader(output).ReadBytes('\n'); json.Unmarshal(line, s) != nil || s.URL == "" {
		return nil, s.stop(fmt.Errorf("%s did not start: %s", process.Path, line))
	}
	return s, nil
}

// stop ends the server, and adds the end of its log to an error, if there is one.
func (s *server) stop(err error) error {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
	if log := s.log.String(); err != nil {
		return fmt.Errorf("%w\n%s", err, log[max(0, len(log)-4000):])
	}
	return nil
}

// memory reads one of the kernel's figures for the server, in MiB.
func (s *server) memory(figure string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), figure+":")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes / 1024, err
}

// worked is the server's CPU time so far, in seconds.
func (s *server) worked() (float64, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.process.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, fields, _ := strings.Cut(string(stat), ") ")
	var user, system float64 // in hundredths of a second
	_, err = fmt.Sscan(strings.Join(strings.Fields(fields)[11:], " "), &user, &system)
	return (user + system) / 100, err
}
