package runner_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/internal/testbed"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/runner"
)

// calculator is for what only a stack with a parser can show.
var calculator = testbed.Files{
	"go.mod": "module example.com/calc\n\ngo 1.22\n",
	"add.go": "package calc\n\nfunc Add(a, b int) int { return -1 }\n",
	"add_test.go": `package calc

import "testing"

func TestAdd(t *testing.T) {
	if got := Add(2, 3); got != 5 {
		t.Errorf("2 + 3 gave %d", got)
	}
}
`,
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// trial is a job that a test may adjust before it runs.
type trial struct {
	runner.Job
	operator config.Operator
	observer runner.Observer
}

func newTrial(t *testing.T, holder config.Holder, history ...testbed.Files) *trial {
	t.Parallel()
	repo := testbed.NewRepo(t)
	for _, files := range append(history, adder) {
		repo.Commit(files)
	}
	return trialOn(t, holder, local.Request{Repo: repo.Dir, Base: "HEAD"})
}

func trialOn(t *testing.T, holder config.Holder, request local.Request) *trial {
	repository := must(local.Open(t.Context(), request))
	t.Cleanup(repository.Close)
	statement := record.Statement{Title: "Add two numbers", Body: "Add returns the sum."}
	return &trial{
		Job: runner.Job{
			ID: "job-1", Statement: statement,
			Restate: func(context.Context) (record.Statement, error) { return statement, nil },
			Terms:   fence.Terms{Repo: repository.Terms.Repo, Base: repository.Terms.Base, Suite: repository.Terms.Suite, Settings: repository.Terms.Settings, Writ: writ.BuiltIn()},
		},
		operator: config.Operator{CacheDir: testbed.CacheDir(t), Holders: map[string]config.Holder{"default": holder}},
		observer: runner.Observer{Event: func(context.Context, record.Event) error { return nil }},
	}
}

func script(text string) config.Holder {
	return config.Holder{Harness: "command", Command: []string{"bash", "-c", text}}
}

// run checks the outcome of each round, and last the job's.
func (tr *trial) run(ctx context.Context, t *testing.T, want ...record.Outcome) record.Record {
	t.Helper()
	rec, err := must(runner.New(ctx, &tr.operator)).Run(ctx, tr.Job, tr.observer)
	var got []record.Outcome
	for i, round := range rec.Rounds {
		if got = append(got, round.Outcome); round.Last && i != len(rec.Rounds)-1 {
			t.Errorf("round %d is marked as the last", round.Number)
		}
	}
	if got = append(got, rec.Ending.Outcome); !slices.Equal(got, want) {
		t.Fatalf("the outcomes are %v, want %v (%v)\n%+v", got, want, err, rec)
	}
	if delivered := rec.Ending.Delivery != ""; delivered != (rec.Ending.Outcome == fence.Done) {
		t.Errorf("a job that ended %s has the delivery %q", rec.Ending.Outcome, rec.Ending.Delivery)
	}
	return rec
}

func scripted(t *testing.T, steps ...model.Step) *model.Server {
	server := must(model.Start(model.Script{Plays: []model.Play{{Steps: steps}}}))
	t.Cleanup(server.Close)
	return server
}

func command(text string) model.Step { return model.Do(model.Tool("run", model.Args{"command": text})) }

var commitReady = model.Commit("Wrote Add.")

func TestFailuresGoBackToTheSameConversation(t *testing.T) {
	server := scripted(t, command(adding("$1 * $2")), commitReady, command(adding(sum)), model.Do(model.Tool("run_suite", model.Args{})), commitReady)
	tr := newTrial(t, server.Holder(model.Messages))
	var suiteRuns atomic.Int32
	tr.observer.Progress = func(line string) {
		if line == "Running the suite on the delivery" {
			suiteRuns.Add(1)
		}
	}
	rec := tr.run(t.Context(), t, fence.Failed, fence.Done, fence.Done)

	// The writer asked for three. A verdict takes over a run that failed, and never one that passed.
	if suiteRuns.Load() != 4 {
		t.Errorf("the suite ran %d times", suiteRuns.Load())
	}
	requests := server.Requests()
	if brief := requests[0].Messages[0].String(); !strings.Contains(brief, "Add returns the sum.") || !strings.Contains(brief, "Prefer short names.") {
		t.Errorf("the brief lacks the statement or the guidance:\n%s", brief)
	}
	if feedback := requests[2].Last().String(); !strings.Contains(feedback, "got 6, want 5") {
		t.Errorf("the feedback lacks the failure:\n%s", feedback)
	}
	for i, r := range requests[1:] {
		if before := requests[i].Usage; r.Usage.CacheRead != before.Input+before.CacheRead+before.CacheWrite {
			t.Errorf("prompt %d does not begin with all of the one before: %+v after %+v", i+2, r.Usage, before)
		}
	}
	if tree := must(tr.Repo.TreeOf(t.Context(), rec.Ending.Delivery)); tree != rec.Rounds[1].Verdict.Tree {
		t.Errorf("the delivery's tree is %s, not the one that was judged", tree)
	}
	if first, all := rec.Rounds[0].Spend, rec.Ending.Spend; first.Cost <= 0 || all.Cost <= first.Cost || all.WallClock <= first.WallClock {
		t.Errorf("spent %+v and then %+v", first, all)
	}
}

func TestASuiteGivenApartIsItsOwnCommit(t *testing.T) {
	t.Parallel()
	repo := testbed.NewRepo(t)
	testbed.Write(t, repo.Dir, adder)
	base := repo.Commit(testbed.Files{"tests/add.sh": testbed.Removed})
	suite := repo.Commit(adder)
	tr := trialOn(t, script(adding(sum)), local.Request{Repo: repo.Dir, Base: base, Suite: suite})
	rec := tr.run(t.Context(), t, fence.Done, fence.Done)
	for parent, want := range map[string]string{base: "tests/add.sh", rec.Start.SuiteCommit: "lib/add.sh"} {
		child := map[string]string{base: rec.Start.SuiteCommit, rec.Start.SuiteCommit: rec.Ending.Delivery}[parent]
		changes := must(tr.Repo.Diff(t.Context(), parent, child))
		if must(tr.Repo.Resolve(t.Context(), child+"^")) != parent || len(changes) != 1 || changes[0].Path != want {
			t.Errorf("want a commit of %s alone, got %+v", want, changes)
		}
	}
}

func TestFunctionsThatNoTestNeedsAreNoted(t *testing.T) {
	t.Parallel()
	repo := testbed.NewRepo(t)
	holder := script("sed -i 's/-1/a + b/' add.go; echo 'func Sub(a, b int) int { return a - b }' >> add.go")
	tr := trialOn(t, holder, local.Request{Repo: repo.Dir, Base: repo.Commit(calculator)})
	if noted := tr.run(t.Context(), t, fence.Done, fence.Done).Ending.Scripts[0].Unnoticed; len(noted) != 1 || noted[0].Name != "Sub" {
		t.Errorf("got %+v", noted)
	}
}

func TestAWriterCanAskForADependency(t *testing.T) {
	ask := model.Do(model.Tool("report_conflict", model.Args{"test": "test_sum", "why": "It is hard.", "dependency": "example.com/sum v1.0.0"}))
	tr := newTrial(t, scripted(t, ask).Holder(model.Responses))
	if got := tr.run(t.Context(), t, record.Conflict, record.Conflict).Rounds[0].Conflict.Dependency; got != "example.com/sum v1.0.0" {
		t.Errorf("got %q", got)
	}
}

func TestEndings(t *testing.T) {
	const conflict = `echo '{"event":"conflict","test":"test_sum","why":"it disagrees"}' > "$FENCEPOST_REPLY"`
	type outcomes = []record.Outcome
	for name, c := range map[string]struct {
		script string
		limits writ.Bounds
		want   outcomes
		bound  record.Bound
	}{
		"rounds":             {adding("7") + `; echo "# $FENCEPOST_ROUND" >> lib/add.sh`, writ.Bounds{Rounds: 2}, outcomes{fence.Failed, fence.Failed, record.Ceiling}, record.RoundsBound},
		"the same tree":      {adding("7"), writ.Bounds{}, outcomes{fence.Failed, fence.Failed, record.Ceiling}, record.RepeatedTree},
		"wall clock":         {"sleep 600", writ.Bounds{WallClock: time.Second}, outcomes{record.Ceiling}, record.WallClockBound},
		"done, then a hang":  {adding(sum) + "; sleep 600", writ.Bounds{WallClock: 5 * time.Second}, outcomes{fence.Done, fence.Done}, ""},
		"done, then a crash": {adding(sum) + "; exit 3", writ.Bounds{}, outcomes{fence.Done, fence.Done}, ""},
		"conflict":           {conflict, writ.Bounds{}, outcomes{record.Conflict, record.Conflict}, ""},
		"an edited test":     {"sed -i s/5/0/ tests/add.sh", writ.Bounds{}, outcomes{fence.BrokenFence, fence.BrokenFence}, ""},
		"both":               {"rm tests/add.sh; " + conflict, writ.Bounds{}, outcomes{fence.BrokenFence, fence.BrokenFence}, ""},
		"dead code":          {adding(sum) + "; echo 'x() { echo x; }' > lib/x.sh", writ.Bounds{}, outcomes{fence.Unnoticed, fence.Unnoticed}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t, script(c.script))
			tr.operator.Limits.Bounds = c.limits
			if rec := tr.run(t.Context(), t, c.want...); rec.Ending.Bound != c.bound {
				t.Errorf("the bound is %q, want %q", rec.Ending.Bound, c.bound)
			}
		})
	}
}

func TestTheCostBoundEndsAJobWithinIt(t *testing.T) {
	costly := command(adding("7"))
	costly.Usage = &model.Usage{Input: 1000, Output: 2000}
	tr := newTrial(t, scripted(t, costly, costly, costly, costly).Holder(model.Chat))
	tr.Writ.Bounds.Cost = 0.1
	if ending := tr.run(t.Context(), t, fence.Failed, record.Ceiling).Ending; ending.Bound != record.CostBound || ending.Spend.Cost > 0.1 {
		t.Errorf("%+v", ending)
	}
}

func TestAnEditedStatementBreaksTheFence(t *testing.T) {
	tr := newTrial(t, script(adding(sum)))
	tr.Restate = func(context.Context) (record.Statement, error) { return record.Statement{Body: "Subtract."}, nil }
	tr.run(t.Context(), t, fence.BrokenFence, fence.BrokenFence)
}

func TestAStatementThatCannotBeReadAgainIsNoPass(t *testing.T) {
	tr := newTrial(t, script(adding(sum)))
	tr.Restate = func(context.Context) (record.Statement, error) { return tr.Statement, errors.New("/a/private/path") }
	if problem := tr.run(t.Context(), t, record.Error).Ending.Fault; strings.Contains(problem.Error()+problem.Detail, "private") {
		t.Errorf("the public fault is %+v", problem)
	}
}

func TestCancelling(t *testing.T) {
	tr := newTrial(t, script("sleep 600"))
	ctx, cancel := context.WithCancel(t.Context())
	tr.observer.Progress = func(line string) {
		if strings.HasPrefix(line, "Round 1") {
			time.AfterFunc(100*time.Millisecond, cancel)
		}
	}
	ended := context.Canceled
	tr.observer.Event = func(ctx context.Context, event record.Event) error {
		if event.Ending != nil {
			ended = ctx.Err()
		}
		return nil
	}
	if tr.run(ctx, t, record.Cancelled); ended != nil {
		t.Error("the ending did not arrive with a live context")
	}
}

func TestRefusalsSpendNothing(t *testing.T) {
	for name, c := range map[string]struct {
		files   testbed.Files
		adjust  func(*trial, *config.Holder)
		outcome record.Outcome
		says    string
	}{
		"green":    {files: testbed.Files{"lib/add.sh": rightSum}, outcome: record.Error, says: "green before any work"},
		"no tests": {files: testbed.Files{"tests/add.sh": testbed.Removed}, outcome: fence.Failed, says: "no tests"},
		"no stack": {files: testbed.Files{".github/fencepost.yml": testbed.Removed}, outcome: record.Error, says: "no stack"},
		"empty":    {adjust: func(tr *trial, _ *config.Holder) { tr.Statement = record.Statement{Body: " \r\n"} }, outcome: record.Error, says: "empty"},
		"no key":   {adjust: func(_ *trial, h *config.Holder) { h.APIKeyEnv = "NO_SUCH_KEY" }, outcome: record.Error, says: "NO_SUCH_KEY"},
		"no price": {adjust: func(_ *trial, h *config.Holder) { h.Price = nil }, outcome: record.Error, says: "price"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, repo := scripted(t, commitReady), testbed.NewRepo(t)
			repo.Commit(adder)
			holder := server.Holder(model.Messages)
			tr := trialOn(t, holder, local.Request{Repo: repo.Dir, Base: repo.Commit(c.files)})
			if c.adjust != nil {
				c.adjust(tr, &holder)
				tr.operator.Holders["default"] = holder
			}
			rec := tr.run(t.Context(), t, c.outcome)
			if rec.Start != nil || len(server.Requests()) > 0 || !strings.Contains(rec.Ending.Fault.Error(), c.says) {
				t.Errorf("%+v, after %d calls to the model", rec.Ending.Fault, len(server.Requests()))
			}
		})
	}
}

func TestATitleCannotActFromACommit(t *testing.T) {
	t.Parallel()
	repo := testbed.NewRepo(t)
	repo.Commit(adder)
	repository := must(local.Open(t.Context(), local.Request{Repo: repo.Dir, Base: "HEAD"}))
	defer repository.Close()
	tr := trialOn(t, script(adding(sum)), local.Request{Repo: repo.Dir, Base: "HEAD"})
	tr.Statement.Title = "Fixes #1 for @everyone [skip ci]"
	tr.Restate = func(context.Context) (record.Statement, error) { return tr.Statement, nil }
	rec := tr.run(t.Context(), t, fence.Done, fence.Done)
	if err := repository.Receive(t.Context(), tr.Repo, tr.Base, rec.Ending.Delivery, "refs/heads/out"); err != nil {
		t.Fatal(err)
	}
	if message := repo.Git("log", "-1", "--format=%B", "out"); strings.ContainsAny(message, "#@[") {
		t.Errorf("the message is %q", message)
	}
}
