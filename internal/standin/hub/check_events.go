package hub

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Actions is the login under which GitHub Actions reports.
const Actions = "github-actions[bot]"

// RunCheck reports a check run from another App, whose bot the person must be. It returns the run's id,
// which for [Actions] is its job's too. Without a conclusion the run is in progress.
func (p *Person) RunCheck(ask CheckRun) (int64, error) {
	r := p.repo
	defer r.hub.change()()
	if p.account.kind != kindBot {
		return 0, errNotAnApp
	}
	update := checkUpdate{
		Name: ask.Name, HeadSHA: r.resolve(ask.HeadSHA), Status: "in_progress", Conclusion: ask.Conclusion,
		DetailsURL: ask.DetailsURL, ExternalID: ask.ExternalID,
		Output: &checkOutput{Title: &ask.Title, Summary: &ask.Summary, Text: &ask.Text, Annotations: ask.Annotations},
	}
	if err := update.validate(); err != nil {
		return 0, err
	}
	run, err := r.addCheckRun(p.account, update)
	if err != nil {
		return 0, err
	}
	run.Log = ask.Log
	return run.ID, nil
}

// Press presses a button on one of the App's check runs.
func (p *Person) Press(checkRun int64, identifier string) error {
	defer p.repo.hub.change()()
	run := p.repo.checkRun(checkRun)
	if run == nil || !slices.ContainsFunc(run.Actions, func(a Action) bool { return a.Identifier == identifier }) {
		return fmt.Errorf("check run %d has no button %q", checkRun, identifier)
	}
	p.repo.emitCheckRun(p.account, run, "requested_action", object{"requested_action": object{"identifier": identifier}})
	return nil
}

// Rerun presses "Re-run" on a completed check run.
func (p *Person) Rerun(checkRun int64) error {
	defer p.repo.hub.change()()
	return p.repo.rerun(p.account, p.repo.checkRun(checkRun))
}

// RerunAll presses "Re-run all checks" for the App's runs on a commit.
func (p *Person) RerunAll(sha string) error {
	r := p.repo
	defer r.hub.change()()
	run := find(r.checkRuns, func(run *checkRun) bool { return run.HeadSHA == sha && run.bot == r.hub.bot })
	if run == nil {
		return errors.New("the App has no check run on " + sha)
	}
	commit, err := r.readCommit(sha)
	if err != nil {
		return err
	}
	suite, app := r.checkSuiteJSON(run), r.hub.appJSON()
	delete(app, "events") // this event's description has not heard of merge_group
	r.emit(p.account, "check_suite", "rerequested", object{"check_suite": suite.with(object{
		"node_id": nodeID("CS", run.ID), "app": app, "head_commit": commit.eventJSON(), "before": nil, "after": sha,
		"status": "queued", "conclusion": nil, "latest_check_runs_count": 1, "created_at": timestamp(run.started), "updated_at": timestamp(time.Now()),
		"url": fmt.Sprintf("%s/check-suites/%d", r.apiURL(), run.ID), "check_runs_url": fmt.Sprintf("%s/check-suites/%d/check-runs", r.apiURL(), run.ID),
	})})
	return nil
}

func (r *Repo) checkRun(id int64) *checkRun {
	return find(r.checkRuns, func(run *checkRun) bool { return run.ID == id })
}

func (r *Repo) rerun(sender *account, run *checkRun) error {
	if run == nil || run.Status != statusCompleted {
		return unprocessable("This check run is not rerequestable")
	}
	r.emitCheckRun(sender, run, "rerequested", nil)
	return nil
}

// emitCheckRun tells the App of every run that completes, and of presses on its own runs alone.
func (r *Repo) emitCheckRun(sender *account, run *checkRun, action string, more object) {
	if action == statusCompleted || run.bot == r.hub.bot {
		r.emit(sender, "check_run", action, object{"check_run": r.checkRunJSON(run).with(object{"check_suite": r.checkSuiteJSON(run)})}.with(more))
	}
}

// suiteID is that of the first run that the same App made on the same commit.
func (r *Repo) suiteID(run *checkRun) int64 {
	return find(r.checkRuns, func(other *checkRun) bool { return other.HeadSHA == run.HeadSHA && other.bot == run.bot }).ID
}

func (r *Repo) checkSuiteJSON(run *checkRun) object {
	var branch string
	for ref, sha := range r.refs {
		if name, ok := strings.CutPrefix(ref, branchPrefix); ok && sha == run.HeadSHA {
			branch = min(cmp.Or(branch, name), name)
		}
	}
	return object{"id": r.suiteID(run), "head_sha": run.HeadSHA, "head_branch": orNull(branch), "pull_requests": r.checkedPulls(run.HeadSHA)}
}

func rerequestCheckRun(c *call) (any, error) {
	run, err := c.checkRun()
	if err := cmp.Or(err, c.caller.mayWrite(c.repo, scopeChecks, Write)); err != nil {
		return nil, err
	}
	return object{}, c.repo.rerun(c.caller.account, run)
}

// getJobLog sends the caller to a link that lasts a minute. Each line begins with its time.
func getJobLog(c *call) (any, error) {
	run := c.repo.checkRun(c.id("id"))
	if run == nil || run.bot.login != Actions {
		return nil, errNotFound
	}
	if err := c.caller.mayRead(c.repo, scopeActions); err != nil {
		return nil, err
	}
	log := []byte("\ufeff")
	for line := range strings.Lines(run.Log) {
		log = fmt.Appendf(log, "%s %s", run.started.UTC().Format("2006-01-02T15:04:05.0000000Z"), line)
	}
	c.status = http.StatusFound
	c.header.Set("Location", c.hub.lend(fmt.Sprintf("/actions-results/%d/job-logs.txt", run.ID), "sig", log, time.Minute))
	return nil, nil
}
