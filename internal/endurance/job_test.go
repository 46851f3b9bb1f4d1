package endurance

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/internal/store"
)

const solution = "echo $((2 * $1))\n"

// kind is how the model behaves in a job, and how that must end.
type kind struct {
	name    string
	outcome record.Outcome
	rounds  int
}

var (
	prompt   = kind{"prompt", fence.Done, 1}
	slow     = kind{"slow", fence.Done, 2}                  // right in its second round
	hopeless = kind{"hopeless", record.Ceiling, mostRounds} // never right
	spender  = kind{"spender", record.Ceiling, 0}           // talks until the money is gone
	curious  = kind{"curious", fence.Done, 2}               // slow, and looks around its sandbox first
)

// job is one labelled issue.
type job struct {
	kind
	world *world
	repo  *hub.Repo
	issue int

	billed atomic.Int64 // tokens
	// Until release ends held, the last round does not go on: the model is silent, or a curious writer sleeps.
	held    context.Context
	release func()
	idling  atomic.Bool
	ended   bool
}

func (j *job) String() string {
	return fmt.Sprintf("the %s job on %s#%d", j.name, j.repo.FullName(), j.issue)
}

func (w *world) label(owner string, k kind) *job { return w.labelHeld(owner, k, false) }

func (w *world) labelHeld(owner string, k kind, held bool) *job {
	w.mu.Lock()
	number := len(w.jobs)
	name := fmt.Sprint("calc-", number/jobsARepository)
	if w.repos[owner+name] == nil {
		w.repos[owner+name] = must(w.hub.CreateRepo(hub.RepoOptions{Owner: owner, Name: name, Files: project, Public: true}))
	}
	j := &job{kind: k, world: w, repo: w.repos[owner+name]}
	if j.held, j.release = context.WithCancel(w.Context()); !held {
		j.release()
	}
	maintainer := j.repo.As("maintainer")
	j.issue = must(maintainer.OpenIssue("Double numbers", fmt.Sprintf("Print twice the argument. This is case %d.", number)))
	w.jobs = append(w.jobs, j)
	w.mu.Unlock()
	w.ok(maintainer.Label(j.issue, "fencepost"))
	return j
}

func (j *job) branch() string { return fmt.Sprint("fencepost/issue-", j.issue) }

// records returns that of each job that the issue has had.
func (j *job) records() (records []record.Record) {
	db, ctx := j.world.records(), context.Background()
	for _, row := range must(db.JobsOn(ctx, j.repo.ID(), j.issue)) {
		records = append(records, must(db.Record(ctx, row.ID)))
	}
	return records
}

// record returns that of the issue's active job, or else of any.
func (j *job) record() record.Record {
	records := j.records()
	if i := slices.IndexFunc(records, func(r record.Record) bool { return r.Ending == nil }); len(records) > 0 {
		return records[max(i, 0)]
	}
	return record.Record{}
}

// page returns the job's, as a maintainer sees it after signing in.
func (j *job) page() string {
	browser := &http.Client{Jar: must(cookiejar.New(nil))}
	reply := must(browser.Get(j.world.url + "/jobs/" + j.record().Job))
	j.world.ok(reply.Body.Close())
	reply = must(browser.Get(reply.Request.URL.String() + "&login=maintainer"))
	defer func() { _ = reply.Body.Close() }()
	page := string(must(io.ReadAll(reply.Body)))
	if !strings.Contains(page, "double.sh") {
		j.world.Errorf("%s has the page:\n%s", j, page)
	}
	return page
}

func (j *job) over() bool {
	if !j.ended {
		rows := must(j.world.records().JobsOn(context.Background(), j.repo.ID(), j.issue))
		j.ended = len(rows) > 0 && !slices.ContainsFunc(rows, func(row store.IssueJob) bool { return row.Active })
	}
	return j.ended
}

var caseNumber = regexp.MustCompile(`This is case (\d+)\.`)

// answer finds a request's job, and either fails the request or bills the step that decide gives.
func (w *world) answer(request model.Request, decide func(*job) model.Step) model.Step {
	w.countRequest()
	w.mu.Lock()
	j := w.jobs[must(strconv.Atoi(caseNumber.FindStringSubmatch(request.Messages[0].Text)[1]))]
	if j.kind == curious {
		w.modelHeard = append(w.modelHeard, request.System, request.Last().String())
	}
	failure := -1
	if w.random.Float64() < w.modelFails {
		failure = w.random.IntN(3)
	}
	w.mu.Unlock()
	switch failure {
	case 0:
		return model.Step{Status: http.StatusTooManyRequests, RetryAfter: "0"}
	case 1:
		return model.Step{Status: 529}
	}
	step := decide(j)
	step.Usage = &model.Usage{Output: min(500, request.MaxTokens)}
	if j.kind == spender {
		step.Usage.Output = request.MaxTokens
	}
	if failure == 2 {
		// It is cut as soon as it has begun, so the model has had no time to write the rest.
		step.Break, step.Usage.Output = model.Cut, 1
	}
	j.billed.Add(step.Usage.Output)
	return step
}

// write goes by the conversation alone, so one that a restart has lost shows as a round that is paid for twice.
func (w *world) write(request model.Request) model.Step {
	return w.answer(request, func(j *job) (step model.Step) {
		round, wrote := 1, false
		for _, message := range request.Messages {
			for _, call := range message.Calls {
				wrote = wrote || call.Name == "write"
				if call.Name == "commit_ready" {
					round, wrote = round+1, false
				}
			}
		}
		if len(j.record().Rounds) >= round && !w.stalls {
			w.Errorf("%s: round %d is paid for again", j, round)
		}
		held := round == j.rounds && j.held.Err() == nil
		if held {
			j.idling.Store(true)
			if j.kind != curious {
				defer func() { step.Held = j.held.Done() }()
			}
		}
		switch {
		case j.kind == spender:
			return model.Do(model.Tool("read", model.Args{"path": "double.sh", "start_line": 1, "end_line": request.Replies() + 1}))
		case j.kind == curious && request.Replies() == 0:
			return model.Do(model.Tool("run", model.Args{"command": fmt.Sprintf(lookAround, w.dir)}))
		case j.kind == curious && held:
			return model.Do(model.Tool("run", model.Args{"command": "sleep 3600"}))
		case wrote:
			return model.Commit("Doubled.")
		case j.outcome == fence.Done && round == j.rounds:
			return model.Do(model.Tool("write", model.Args{"path": "double.sh", "content": solution}))
		}
		return model.Do(model.Tool("write", model.Args{"path": "double.sh", "content": fmt.Sprintf("echo %d\n", 10+round)}))
	})
}

// lookAround prints what a sandbox can see of the server's environment and of the folder with its secrets.
const lookAround = `echo "looked around"; env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline .git/config %s/* 2>/dev/null | tr '\0' '\n'`

func (w *world) review(request model.Request) model.Step {
	return w.answer(request, func(*job) model.Step { return model.Review("It does what the statement asks.") })
}
