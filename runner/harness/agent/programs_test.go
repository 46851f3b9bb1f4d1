package agent_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/runner/harness/agent"
	"github.com/fencepost/fencepost/runner/harness/claudecode"
	"github.com/fencepost/fencepost/runner/harness/codex"
	"github.com/fencepost/fencepost/runner/harness/harnesstest"
)

const (
	keyVariable = "AGENT_TEST_KEY"
	key         = "sk-made-up-for-this-test"
)

// program is one of the real programs, and how a model calls its tools.
type program struct {
	kind           harness.Kind
	dialect        agent.Dialect
	command, model string
	protocol       model.Protocol
	hostPrefix     string
	shell          func(command string) model.Call
	create         func(path, line string) model.Call
	search         func(pattern string) model.Call // with no shell
}

var programs = map[string]program{
	"claude-code": {
		kind: claudecode.Kind, dialect: claudecode.Dialect, command: "claude", model: "claude-sonnet-5-6", protocol: model.Messages, hostPrefix: "mcp__fencepost__",
		shell: func(command string) model.Call { return model.Tool("Bash", model.Args{"command": command}) },
		create: func(path, line string) model.Call {
			return model.Tool("Write", model.Args{"file_path": "/checkout/" + path, "content": line + "\n"})
		},
		search: func(pattern string) model.Call { return model.Tool("Grep", model.Args{"pattern": pattern}) },
	},
	// With this model, Codex has its tools called from JavaScript.
	"codex": {
		kind: codex.Kind, dialect: codex.Dialect, command: "codex", model: "gpt-6.2-sol", protocol: model.Responses, hostPrefix: "mcp__fencepost.",
		shell: func(command string) model.Call {
			return script("exec_command", "{yield_time_ms: 30000, cmd: "+strconv.Quote(command)+"}")
		},
		create: func(path, line string) model.Call {
			return script("apply_patch", strconv.Quote("*** Begin Patch\n*** Add File: "+path+"\n+"+line+"\n*** End Patch"))
		},
		search: func(pattern string) model.Call {
			return model.Tool("mcp__fencepost.search", model.Args{"pattern": pattern})
		},
	},
}

func script(tool, argument string) model.Call {
	return model.Call{Name: "exec", Arguments: "// @exec: {\"yield_time_ms\": 300000}\ntext(await tools." + tool + "(" + argument + "))"}
}

func eachProgram(t *testing.T, test func(*testing.T, program)) {
	t.Setenv(keyVariable, key)
	for name, p := range programs {
		t.Run(name, func(t *testing.T) { test(t, p) })
	}
}

func (p program) host(tool string, args model.Args) model.Call {
	return model.Tool(p.hostPrefix+tool, args)
}

func (p program) commit(summary string) model.Call {
	return p.host("commit_ready", model.Args{"summary": summary})
}

// job is a holder of one program, with its scripted model.
type job struct {
	harness.Harness
	kind     harness.Kind
	setup    harness.Setup
	server   *model.Server
	progress []string
}

// start makes a writer with $5 and any command, unless adjust says otherwise.
func (p program) start(t *testing.T, script model.Script, adjust ...func(*harness.Setup)) *job {
	t.Helper()
	if script.Key == "" {
		script.Key = key
	}
	server, err := model.Start(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	j := &job{kind: p.kind, server: server}
	j.setup = harness.Setup{
		Holder: server.Holder(p.protocol), Role: harness.Writer, AnyCommand: true, Meter: gateway.NewMeter(5),
		Progress: func(line string) { j.progress = append(j.progress, line) },
	}
	j.setup.Holder.Model, j.setup.Holder.APIKeyEnv, j.setup.Holder.Program = p.model, keyVariable, harnesstest.Installed(t, p.command)
	for _, f := range adjust {
		f(&j.setup)
	}
	j.renew(t)
	return j
}

// renew puts a new harness in the place of the last.
func (j *job) renew(t *testing.T) {
	t.Helper()
	var err error
	if j.Harness, err = j.kind.New(j.setup); err != nil {
		t.Fatal(err)
	}
}

func (j *job) turn(t *testing.T, ws harness.Workspace, turn harness.Turn) harness.Reply {
	t.Helper()
	reply, err := j.Turn(t.Context(), ws, turn)
	if err != nil {
		t.Fatalf("%v\n%+v\n%.300v", err, j.rejected(), reply.Transcript[max(0, len(reply.Transcript)-6):])
	}
	return reply
}

func (j *job) rejected() (reasons []string) {
	for _, r := range j.server.Requests() {
		if r.Rejected != "" {
			reasons = append(reasons, r.Rejected)
		}
	}
	return reasons
}

// told returns all that the model was told in answer to its nth reply, from 1.
func (j *job) told(n int) string {
	requests := j.server.Requests()
	return requests[len(requests)-1].Messages[2*n].String()
}

// everything returns all that any request held.
func (j *job) everything() string {
	var all strings.Builder
	for _, r := range j.server.Requests() {
		fmt.Fprintln(&all, r.System, r.Tools, r.Messages)
	}
	return all.String()
}

// oneByOne makes each call a reply of its own.
func oneByOne(role model.Role, calls ...model.Call) model.Script {
	play := model.Play{Role: role}
	for _, call := range calls {
		play.Steps = append(play.Steps, model.Do(call))
	}
	return model.Script{Plays: []model.Play{play}}
}
