package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fencepost/fencepost/internal/testbed"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"fencepost": main})
}

func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "state")
			env.Vars = append(env.Vars, "FENCEPOST_HOME="+home, "HOME="+env.WorkDir, "GORACE=atexit_sleep_ms=0",
				"GIT_AUTHOR_NAME=maintainer", "GIT_AUTHOR_EMAIL=maintainer@example.invalid",
				"GIT_COMMITTER_NAME=maintainer", "GIT_COMMITTER_EMAIL=maintainer@example.invalid")
			testbed.Write(t, env.WorkDir, project)
			testbed.Write(t, filepath.Join(env.WorkDir, "shell"), shellProject)
			return errors.Join(os.Mkdir(home, 0o700), os.Symlink(testbed.CacheDir(t), filepath.Join(home, "cache")))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "field": field, "typing": typing},
	})
}

// project is in every script's work folder, not yet committed.
var project = testbed.Files{
	"repo/go.mod":       "module example.com/calc\n\ngo 1.22\n",
	"repo/STATEMENT.md": "# Add two numbers\n\nAdd returns the sum.\n",
	"repo/add.go":       "package calc\n\nfunc Add(a, b int) int { return -1 }\n",
	"repo/add_test.go":  "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif got := Add(2, 3); got != 5 {\n\t\tt.Errorf(\"2 + 3 gave %d\", got)\n\t}\n}\n",
}

// shellProject is there too.
var shellProject = testbed.ShellProject(testbed.Files{"STATEMENT.md": project["repo/STATEMENT.md"]})

// typing KEYS STATUS COMMAND... is exits on a terminal, where | in KEYS is the enter key. The screen becomes standard output.
func typing(ts *testscript.TestScript, _ bool, args []string) {
	command := exec.Command(args[2], args[3:]...)
	command.Dir, command.Env = ts.MkAbs("."), []string{"TERM=xterm"}
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "GORACE", "FENCEPOST_HOME", "FENCEPOST_CONFIG", "NO_COLOR"} {
		command.Env = append(command.Env, name+"="+ts.Getenv(name))
	}
	terminal, err := pty.Start(command)
	ts.Check(err)
	defer func() { _ = terminal.Close() }()
	const endOfInput = "\x04" // so that one question too many fails the test, and does not hang it
	_, err = terminal.WriteString(strings.ReplaceAll(args[0], "|", "\n") + endOfInput)
	ts.Check(err)
	_, _ = io.Copy(ts.Stdout(), terminal) // ends in an error when the command does
	if _ = command.Wait(); strconv.Itoa(command.ProcessState.ExitCode()) != args[1] {
		ts.Fatalf("the exit status is %d, want %s", command.ProcessState.ExitCode(), args[1])
	}
}

// exits STATUS COMMAND... runs a command that must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", status, args[0])
	}
}

// field NAME sets $NAME from standard output, which must be one JSON object.
func field(ts *testscript.TestScript, _ bool, args []string) {
	var object map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &object))
	ts.Setenv(args[0], fmt.Sprint(object[args[0]]))
}
