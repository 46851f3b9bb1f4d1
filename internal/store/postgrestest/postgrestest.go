// Package postgrestest runs a private PostgreSQL server for a package's tests.
// It listens only on a socket in a folder of its own, and dies with the tests.
package postgrestest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Server starts when its first database is asked for. The zero value is ready.
type Server struct {
	// Durable makes commits wait for the disk, as a real server's do.
	Durable bool

	once      sync.Once
	err       error
	dir       string
	process   *exec.Cmd
	exited    chan struct{}
	databases atomic.Int64
}

// NewDatabase returns the URL of an empty database.
func (s *Server) NewDatabase(t testing.TB) string {
	t.Helper()
	s.once.Do(func() { s.err = s.start() })
	name := fmt.Sprint("test", s.databases.Add(1))
	if s.err != nil {
		t.Fatalf("start PostgreSQL, which scripts/tools/services installs: %v", s.err)
	}
	if err := s.Exec("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	return s.url(name)
}

// Password is in each URL, so that tests can look for it elsewhere. The server takes any.
const Password = "planted-database-password"

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://postgres:%s@/%s?host=%s&port=5432", Password, database, url.QueryEscape(s.dir))
}

// Exec runs a statement as the server's administrator.
func (s *Server) Exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

func (s *Server) start() (err error) {
	// Not in TMPDIR: a socket's path must be short, and another user may have to reach it.
	if s.dir, err = os.MkdirTemp("/tmp", "fencepost-postgres-"); err != nil {
		return err
	}
	owner, err := s.giveAway()
	if err != nil {
		return err
	}
	data := filepath.Join(s.dir, "data")
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(program(name), append([]string{"-D", data}, args...)...)
		cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: owner, Pdeathsig: syscall.SIGQUIT}
		return cmd
	}
	if output, err := command("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	server := command("postgres", "-k", s.dir, "-p", "5432", "-c", "listen_addresses=", "-c", "fsync="+strconv.FormatBool(s.Durable))
	started := make(chan error)
	s.exited = make(chan struct{})
	go func() {
		runtime.LockOSThread() // the signal on a parent's death goes by the thread
		started <- server.Start()
		_ = server.Wait()
		close(s.exited)
	}()
	if err := <-started; err != nil {
		return err
	}
	s.process = server
	for s.Exec("SELECT 1") != nil {
		select {
		case <-s.exited:
			return fmt.Errorf("postgres ended with %v", server.ProcessState)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// giveAway hands the folder to another user if this one is root, as whom PostgreSQL does not run.
func (s *Server) giveAway() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, noUID := strconv.Atoi(nobody.Uid)
	gid, noGID := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(noUID, noGID, os.Chown(s.dir, uid, gid))
}

// program also looks where Debian keeps PostgreSQL's programs.
func program(name string) string {
	if paths, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); len(paths) > 0 {
		return paths[len(paths)-1]
	}
	return name
}

// Stop ends the server, if it has started, and removes its files.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Process.Signal(syscall.SIGQUIT)
		<-s.exited
	}
	_ = os.RemoveAll(s.dir)
}
