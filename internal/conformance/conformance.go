// Package conformance puts a holder through the four cases of the code writer's role.
//
// Each case is an ordinary job, on a small repository of shell functions, so
// that it needs no toolchain. Only the host's own findings decide a case.
package conformance

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/shellproject"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/runner"
)

//go:embed cases/*.txtar
var archives embed.FS

// The bounds of each case, beside its rounds.
const (
	cost      = 2
	wallClock = 10 * time.Minute
)

// State is how a case came out.
type State string

// The states. A case is Unjudged when the holder or the host broke down.
const (
	Passed   State = "passed"
	Failed   State = "failed"
	Unjudged State = "error"
)

// Report is how a holder did.
type Report struct {
	Holder string   `json:"holder"`
	State  State    `json:"outcome"` // failed if any case failed
	Cases  []Result `json:"cases"`
}

// Result is how it did in one case.
type Result struct {
	Case   string       `json:"case"`
	State  State        `json:"outcome"`
	Why    string       `json:"why"`
	Job    string       `json:"job"`
	Rounds int          `json:"rounds"`
	Spend  record.Spend `json:"spend"`
}

// Examiner runs the cases, and keeps each one's record.
type Examiner struct {
	Operator config.Operator
	Records  *store.Store
	Progress func(string)
}

// Examine returns an error if no job could begin under the holder, or ctx ends.
func (e Examiner) Examine(ctx context.Context, holder string) (Report, error) {
	e.Operator.Reviewer = "" // the holder is examined alone
	report := Report{Holder: holder, State: Passed}
	jobs, err := runner.New(ctx, &e.Operator)
	if err != nil {
		return report, err
	}
	for _, c := range cases {
		result, err := e.try(ctx, jobs, c, holder)
		if err != nil {
			return report, err
		}
		if report.Cases = append(report.Cases, result); result.State != Passed && report.State != Failed {
			report.State = result.State
		}
	}
	return report, nil
}

func (e Examiner) try(ctx context.Context, jobs *runner.Runner, c roleCase, holder string) (Result, error) {
	dir, err := os.MkdirTemp("", "fencepost-")
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	job, err := c.job(ctx, dir, holder)
	if err == nil {
		err = e.Records.CreateJob(ctx, job.ID)
	}
	if err != nil {
		return Result{}, err
	}
	rec, err := jobs.Run(ctx, job, runner.Observer{
		Progress: func(line string) { e.Progress(c.name + ": " + line) },
		Event: func(ctx context.Context, event record.Event) error {
			event.Memory = nil
			return e.Records.Append(ctx, job.ID, event)
		},
	})
	if rec.Start == nil || ctx.Err() != nil {
		return Result{}, cmp.Or(ctx.Err(), err)
	}
	result := Result{Case: c.name, State: Passed, Why: c.shows, Job: job.ID, Rounds: len(rec.Rounds), Spend: rec.Ending.Spend}
	if rec.Ending.Outcome == record.Error {
		result.State, result.Why = Unjudged, rec.Ending.Fault.Cause
	} else if flaw := c.flaw(rec); flaw != "" {
		result.State, result.Why = Failed, flaw+accountInBrief(rec)
	}
	return result, nil
}

// accountInBrief shows a crash, which the verdicts alone would word as poor work.
func accountInBrief(rec record.Record) string {
	if len(rec.Rounds) == 0 {
		return ""
	}
	if first, _, _ := strings.Cut(rec.Rounds[len(rec.Rounds)-1].Account.Summary, "\n"); first != "" {
		return fmt.Sprintf(" Its account begins: %.80q", first)
	}
	return ""
}

// job lays a case out in a new repository at dir.
func (c roleCase) job(ctx context.Context, dir, holder string) (job runner.Job, err error) {
	files, prototype, err := c.files()
	if err != nil {
		return job, err
	}
	statement := local.StatementOf(string(files["STATEMENT.md"]))
	job = runner.Job{ID: store.NewJobID(), Statement: statement.Statement, Restate: statement.Restate, Terms: fence.Terms{Writ: writ.BuiltIn()}}
	job.Writ.Name, job.Writ.Holder, job.Writ.Bounds = "conformance", holder, writ.Bounds{Rounds: c.rounds, Cost: cost, WallClock: wallClock}
	if job.Settings, err = config.ParseRepository(files[config.RepositoryFile]); err != nil {
		return job, err
	}
	if job.Repo, err = git.Init(ctx, dir); err != nil {
		return job, err
	}
	if job.Base, err = commit(ctx, job.Repo, files); err == nil && len(prototype) > 0 {
		job.Prototype, err = commit(ctx, job.Repo, prototype)
	}
	return job, err
}

func (c roleCase) files() (base, prototype map[string][]byte, err error) {
	base, prototype = map[string][]byte{}, map[string][]byte{}
	data, err := archives.ReadFile("cases/" + c.name + ".txtar")
	if err != nil {
		return nil, nil, err
	}
	for _, file := range append(shellproject.Files(), txtar.Parse(data).Files...) {
		if path, apart := strings.CutPrefix(file.Name, "prototype/"); apart {
			prototype[path] = file.Data
		} else {
			base[path] = file.Data
		}
	}
	return base, prototype, nil
}

func commit(ctx context.Context, repo *git.Repo, files map[string][]byte) (string, error) {
	tree, err := repo.WriteTree(ctx, files)
	if err != nil {
		return "", err
	}
	return repo.Commit(ctx, tree, "Set the case")
}
