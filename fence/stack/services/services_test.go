package services_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence/fencetest"
	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/services"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/testbed"
)

func TestCases(t *testing.T) { fencetest.Run(t, "testdata/*.txtar") }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func prepare(t testing.TB, settings string) (*stack.Host, error) {
	repository, err := config.ParseRepository([]byte(settings))
	must(t, err)
	box, err := sandbox.New(t.Context())
	must(t, err)
	host := &stack.Host{
		Holds:   &disk.Holds{},
		Sandbox: box, Cache: testbed.CacheDir(t), Env: repository.Env, Progress: func(string) {},
		History: sandbox.Mount{Source: t.TempDir(), Target: "/history"},
	}
	return host, services.Prepare(t.Context(), host, repository.Services)
}

func script(text string) (sandbox.Spec, *sandbox.Capture) {
	output := sandbox.NewCapture(1 << 16)
	return sandbox.Spec{Args: []string{"sh", "-ec", text}, Stdout: output, Stderr: output}, output
}

func TestEachSandboxHasFreshServersAndOnlyItsOwnOutput(t *testing.T) {
	t.Parallel()
	host, err := prepare(t, `
services:
  postgres: {database: shop-test, user: Shop, password: "it's @/ $ecret"}
  redis: {port: 6400, password: a b}
  schema: {command: "psql -c 'create table t (n int)'", ready: "psql -c 'table t'"}
env: {PGDATABASE: postgres}`)
	must(t, err)
	for range 2 {
		spec, output := script(`
			psql -Atqc "insert into t values (1); select count(*), current_database() from t"
			psql -Atqc 'select current_user, current_database()' "$DATABASE_URL"
			redis-cli --no-auth-warning -u "$REDIS_URL" incr n
			redis-cli -p 6400 ping | grep -c NOAUTH`)
		_, err := host.RunTests(t.Context(), t.TempDir(), spec)
		if want := "1|postgres\nShop|shop-test\n1\n1\n"; err != nil || output.String() != want {
			t.Fatalf("%v:\n%s", err, output)
		}
	}
}

// standIn puts a server of the test's own first on the PATH.
func standIn(t *testing.T, name, text string) {
	prefix := t.TempDir()
	testbed.Write(t, prefix, testbed.Files{"bin/" + name: testbed.Executable("#!/bin/sh\n" + text)})
	t.Setenv("PATH", filepath.Join(prefix, "bin")+":"+os.Getenv("PATH"))
}

func TestAHostServerThatDoesNotComeUpIsAFault(t *testing.T) {
	standIn(t, "redis-server", `[ "$1" = --version ] || { echo out of order; exit 3; }`)
	host, err := prepare(t, "services: [redis]")
	must(t, err)
	spec, _ := script("true")
	_, err = host.RunTests(t.Context(), t.TempDir(), spec)
	f, ok := errors.AsType[*fault.Fault](err)
	if !ok || !strings.Contains(f.Cause, "status 3") || !strings.Contains(f.Next, "repair Redis") || !strings.Contains(f.Detail, "out of order") {
		t.Errorf("%#v", err)
	}

	spec, output := script("echo ran")
	if _, err := host.RunBesideServices(t.Context(), t.TempDir(), spec); err != nil || !strings.HasSuffix(output.String(), "ran\n") || !strings.Contains(output.String(), "out of order") {
		t.Errorf("a writer's command ended with %v:\n%s", err, output)
	}
}

func TestAMissingServerNamesItsPackage(t *testing.T) {
	t.Setenv("PATH", "/usr/bin:/bin") // keeps out an installation that would be mounted
	host, err := prepare(t, "")
	must(t, err)
	root := t.TempDir()
	testbed.TinyRoot(t, root, "sh", "sort", "tail")
	host.Sandbox, err = host.Sandbox.WithRoot(t.Context(), root)
	must(t, err)
	err = services.Prepare(t.Context(), host, []config.Service{{Name: config.Postgres}})
	if f, ok := errors.AsType[*fault.Fault](err); !ok || !strings.Contains(f.Cause, "has no `postgres`") || !strings.Contains(f.Next, "`postgresql`") {
		t.Errorf("%#v", err)
	}
}

func TestTheCallersClockStopsWhileServicesStart(t *testing.T) {
	t.Parallel()
	host, err := prepare(t, "services: {slow: {command: sleep 0.2; touch up, ready: test -e up}}")
	must(t, err)
	dir, seen := t.TempDir(), ""
	look := func() {
		if _, err := os.Stat(filepath.Join(dir, "up")); err == nil {
			seen += "up "
		} else {
			seen += "down "
		}
	}
	spec, _ := script("true")
	_, err = host.RunTests(stack.WithPause(t.Context(), func() func() { look(); return look }), dir, spec)
	if err != nil || seen != "down up " {
		t.Errorf("the service was %q at the pause and the resumption: %v", seen, err)
	}
}

func BenchmarkStart(b *testing.B) {
	for _, list := range []string{"", "redis", "postgres"} {
		b.Run("["+list+"]", func(b *testing.B) {
			host, err := prepare(b, "services: ["+list+"]")
			must(b, err)
			for dir := b.TempDir(); b.Loop(); {
				_, err := host.RunTests(b.Context(), dir, sandbox.Spec{Args: []string{"true"}})
				must(b, err)
			}
		})
	}
}
