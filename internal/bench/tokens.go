package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/standin/model"
)

// writer is a holder, and how its scripted model runs a command and hands in its work.
type writer struct {
	name, harness string
	protocol      model.Protocol
	program       string // among those that scripts/tools/agents installs
	shell, field  string // the tool that runs a command, and its argument
	hostTools     string // what the names of the host's tools begin with
}

var (
	builtins = []writer{
		{name: "Messages", harness: "builtin", protocol: model.Messages, shell: "run", field: "command"},
		{name: "Responses", harness: "builtin", protocol: model.Responses, shell: "run", field: "command"},
		{name: "Chat Completions", harness: "builtin", protocol: model.Chat, shell: "run", field: "command"},
	}
	agents = []writer{
		{name: "Claude Code", harness: "claude-code", protocol: model.Messages, program: "claude", shell: "Bash", field: "command", hostTools: "mcp__fencepost__"},
		{name: "Codex", harness: "codex", protocol: model.Responses, program: "codex", shell: "exec_command", field: "cmd", hostTools: "mcp__fencepost."},
	}
)

func tokenTrials() []trial {
	return []trial{
		{"tokens-prefix", false, measurePrefixes(builtins)},
		{"tokens-agents", true, measurePrefixes(agents)},
		{"tokens-feedback-go", false, measureFeedback(golang)},
		{"tokens-feedback-python", false, measureFeedback(python)},
		{"tokens-rounds", false, measureRounds},
	}
}

// callsInARound is how many a scripted writer makes: a command, a run of the suite, and the handing in.
const callsInARound = 3

// scriptedJob is what the stand-in saw of a job.
type scriptedJob struct {
	requests []model.Request
	began    []time.Time // each round
}

// runJob has a writer run one command in each round. The last must get the work done, and none before it.
func (w writer) runJob(ctx context.Context, b *bench, repo, home string, commands []string) (job scriptedJob, err error) {
	server, err := model.Start(model.Script{Plays: []model.Play{{Respond: func(r model.Request) model.Step {
		round, call := min(r.Replies()/callsInARound, len(commands)-1), r.Replies()%callsInARound
		if call == 0 {
			job.began = append(job.began, time.Now())
		}
		return model.Step{Thinking: "What comes next?", Calls: []model.Call{[callsInARound]model.Call{
			model.Tool(w.shell, model.Args{w.field: commands[round]}),
			model.Tool(w.hostTools+"run_suite", nil),
			model.Tool(w.hostTools+"commit_ready", model.Args{"summary": "Tried again."}),
		}[call]}}
	}}}})
	if err != nil {
		return job, err
	}
	defer server.Close()
	dir, err := os.MkdirTemp(b.scratch, "job-")
	if err == nil {
		err = w.writeTerms(dir, server, len(commands))
	}
	if err != nil {
		return job, err
	}
	output, err := shell{dir: dir, env: []string{"FENCEPOST_HOME=" + home}}.run(ctx, b.fencepost,
		"run", "--repo", repo, "--config", "config.yaml", "--writ", "writ.yaml", "--statement", "statement.md", "--json")
	var ending struct{ Rounds []json.RawMessage }
	if err != nil || json.Unmarshal([]byte(output), &ending) != nil || len(ending.Rounds) != len(commands) {
		return job, errors.Join(fmt.Errorf("the job of %s was not done in round %d", w.name, len(commands)), err)
	}
	job.requests = server.Requests()
	return job, nil
}

func (w writer) writeTerms(dir string, server *model.Server, rounds int) error {
	holder, program := server.Holder(w.protocol), ""
	if w.program != "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return err
		}
		program = fmt.Sprintf(", program: %q", filepath.Join(cache, "fencepost-tests/agents/node_modules/.bin", w.program))
	}
	return writeFiles(dir, map[string]string{
		"statement.md": "Give the answers that the tests know.\n",
		"writ.yaml":    fmt.Sprintf("writ: bench\nmandate: Answer.\ngrants: [{shell: {commands: ['*']}}]\nbounds: {iterations: %d}\n", rounds),
		"config.yaml": fmt.Sprintf("reviewer: none\nholders: {default: {harness: %s, provider: %s, model: %s, base_url: %q, context_tokens: %d, price: {input: 0, output: 0}%s}}\n",
			w.harness, holder.Provider, holder.Model, holder.BaseURL, holder.ContextTokens, program),
	})
}

// answerIn runs a job of so many rounds in a new shellProject.
func (w writer) answerIn(ctx context.Context, b *bench, rounds int) (scriptedJob, error) {
	repo, err := os.MkdirTemp(b.scratch, "answer-")
	if err == nil {
		err = writeFiles(repo, shellProject(rounds-1))
	}
	if err == nil {
		_, err = shell{dir: repo}.run(ctx, "sh", "-c", "git init -q && git add -A && git -c user.name=bench -c user.email=bench@example.invalid commit -qm base")
	}
	if err != nil {
		return scriptedJob{}, err
	}
	commands := make([]string, rounds)
	for i := range commands {
		commands[i] = fmt.Sprintf("echo echo %d > answer.sh", i+1)
	}
	return w.runJob(ctx, b, repo, filepath.Join(b.scratch, "home"), commands)
}

// measurePrefixes finds the request that keeps the least of the one before it, in a job with four failing rounds.
func measurePrefixes(writers []writer) func(context.Context, *bench) ([]row, error) {
	return func(ctx context.Context, b *bench) (rows []row, err error) {
		for _, w := range writers {
			job, err := w.answerIn(ctx, b, 5)
			if err != nil {
				return rows, err
			}
			var repeated, sent, cached, billed int64
			kept := 1.0
			for i, r := range job.requests[1:] {
				same, all := r.Repeats(job.requests[i])
				_, before := job.requests[i].Repeats(r)
				repeated, sent, kept = repeated+same, sent+all, min(kept, float64(same)/float64(before))
				cached, billed = cached+r.Usage.CacheRead, billed+r.Usage.CacheRead+r.Usage.CacheWrite+r.Usage.Input
			}
			rows = append(rows, row{
				what: "the least of a prompt that begins the next, " + w.name,
				ours: fmt.Sprintf("%d%% of all bytes are repeats", 100*repeated/sent), theirs: fmt.Sprintf("the stand-in's cache served %d%%", 100*cached/billed),
				figure: 100 * kept, unit: "%", target: atLeast(100),
			})
		}
		return rows, nil
	}
}

// measureFeedback compares what the writer is told of a wrong delivery with what the suite prints for it.
func measureFeedback(l *language) func(context.Context, *bench) ([]row, error) {
	return func(ctx context.Context, b *bench) ([]row, error) {
		s, err := b.site(ctx, workload{language: l, packages: 40, scripts: 8})
		if err != nil {
			return nil, err
		}
		if err := errors.Join(copyFolder(ctx, s.path(warm, ownCache), s.path(ownCache)), s.resetToolchain(ctx), s.checkOut(ctx, wrong)); err != nil {
			return nil, err
		}
		bare, _ := s.developer(ctx, l.suite...) // it is to fail
		trees := s.trees(b.seed)
		job, err := builtins[0].runJob(ctx, b, s.path(repository), s.path(ownCache), []string{writing(trees[wrong]), writing(trees[right])})
		if err != nil {
			return nil, err
		}
		feedback, failed := job.requests[callsInARound].Last().Text, len(l.failedTest.FindAllString(bare, -1))
		if named := strings.Count(feedback, "\n- "); failed == 0 || named != failed {
			return nil, fmt.Errorf("%d tests failed, and the feedback names %d:\n%s", failed, named, feedback)
		}
		return []row{{
			what: fmt.Sprintf("feedback on %d failing tests, %s", failed, l.name), ours: fmt.Sprint(len(feedback), " bytes"),
			theirs: fmt.Sprint("bare suite ", len(bare), " bytes"), figure: float64(len(feedback)) / float64(len(bare)), unit: "× the size", target: atMost(1),
		}}, nil
	}
}

// writing returns a command that writes files.
func writing(files map[string]string) string {
	var command strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&command, "cat > %s <<'END'\n%s\nEND\n", name, files[name])
	}
	return command.String()
}

// measureRounds times the last two failing rounds of a long job against those of a short one.
func measureRounds(ctx context.Context, b *bench) ([]row, error) {
	lastRounds := func(rounds int) func() (float64, error) {
		return func() (float64, error) {
			job, err := builtins[0].answerIn(ctx, b, rounds)
			if err != nil {
				return 0, err
			}
			return job.began[rounds-1].Sub(job.began[rounds-3]).Seconds() / 2, nil
		}
	}
	medians, err := inTurns(b.runs, lastRounds(25), lastRounds(3))
	if err != nil {
		return nil, err
	}
	return []row{{
		what: "a late round in a job of 25", ours: milliseconds(medians[0]), theirs: "in a job of 3, " + milliseconds(medians[1]),
		figure: medians[0] / medians[1], unit: "× the time", target: atMost(1.25),
	}}, nil
}
