package hub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// checkedPulls lists the open pull requests whose head is a commit. GitHub leaves out those from forks.
func (r *Repo) checkedPulls(sha string) []object {
	end := func(branch, sha string) object {
		return object{"ref": branch, "sha": sha, "repo": object{"id": r.id, "name": r.name, "url": r.apiURL()}}
	}
	return each(filter(r.issues, func(i *issue) bool {
		return i.pull != nil && i.isOpen() && i.pull.headRepo == r && i.pull.headSHA == sha
	}), func(i *issue) object {
		p := i.pull
		return object{"id": p.id, "number": i.number, "url": i.pullURL(), "head": end(p.head, p.headSHA), "base": end(p.base, p.baseSHA)}
	})
}

func (r *Repo) checkRunJSON(run *checkRun) object {
	self, app := fmt.Sprintf("%s/check-runs/%d", r.apiURL(), run.ID), r.hub.botAppJSON(run.bot)
	return object{
		"id": run.ID, "node_id": nodeID("CR", run.ID), "name": run.Name, "head_sha": run.HeadSHA, "external_id": run.ExternalID,
		"url": self, "html_url": fmt.Sprintf("%s/runs/%d", r.htmlURL(), run.ID), "details_url": cmp.Or(orNull(run.DetailsURL), app["external_url"]),
		"status": run.Status, "conclusion": orNull(run.Conclusion),
		"started_at": timestamp(run.started), "completed_at": timestamp(run.completed),
		"output": object{
			"title": orNull(run.Title), "summary": orNull(run.Summary), "text": orNull(run.Text),
			"annotations_count": len(run.Annotations), "annotations_url": self + "/annotations",
		},
		"check_suite": object{"id": r.suiteID(run)}, "app": app, "pull_requests": r.checkedPulls(run.HeadSHA),
	}
}

func (c *call) checkRun() (*checkRun, error) {
	if run := c.repo.checkRun(c.id("id")); run != nil {
		return run, c.caller.mayRead(c.repo, scopeChecks)
	}
	return nil, errNotFound
}

func (c *call) checkUpdate() (ask checkUpdate, err error) {
	if c.caller.account != nil && c.caller.grant == nil {
		return ask, errNotAnApp
	}
	if err := c.caller.mayWrite(c.repo, scopeChecks, Write); err != nil {
		return ask, err
	}
	if err := c.decode(&ask); err != nil {
		return ask, err
	}
	return ask, ask.validate()
}

func (r *Repo) addCheckRun(bot *account, ask checkUpdate) (*checkRun, error) {
	switch {
	case ask.Name == "":
		return nil, badField("CheckRun", "name", "missing_field")
	case ask.Output != nil && ask.Output.Title == nil:
		return nil, badField("CheckRun", "title", "missing_field")
	case !r.hasObject(ask.HeadSHA, "commit"):
		return nil, errNoCommit(ask.HeadSHA)
	}
	run := &checkRun{CheckRun: CheckRun{ID: r.hub.nextID(), HeadSHA: ask.HeadSHA}, bot: bot}
	r.checkRuns = append(r.checkRuns, run)
	r.changeCheckRun(run, ask)
	return run, nil
}

func (r *Repo) changeCheckRun(run *checkRun, ask checkUpdate) {
	before := run.Conclusion
	if run.apply(ask); run.Conclusion != before {
		r.emitCheckRun(run.bot, run, statusCompleted, nil)
	}
}

func createCheckRun(c *call) (any, error) {
	ask, err := c.checkUpdate()
	if err != nil {
		return nil, err
	}
	run, err := c.repo.addCheckRun(c.caller.account, ask)
	if err != nil {
		return nil, err
	}
	return c.repo.checkRunJSON(run), nil
}

func updateCheckRun(c *call) (any, error) {
	run, err := c.checkRun()
	if err != nil {
		return nil, err
	}
	ask, err := c.checkUpdate()
	if err != nil {
		return nil, err
	}
	if run.bot != c.caller.account {
		return nil, refuse(http.StatusForbidden, "Invalid app_id `%d` - check run can only be modified by the GitHub App that created it.", c.hub.appID(c.caller.account))
	}
	c.repo.changeCheckRun(run, ask)
	return c.repo.checkRunJSON(run), nil
}

func getCheckRun(c *call) (any, error) {
	run, err := c.checkRun()
	if err != nil {
		return nil, err
	}
	return c.repo.checkRunJSON(run), nil
}

// listCheckRuns lists the newest first, and by default only the newest of each App and name.
func listCheckRuns(c *call, ref string) (any, error) {
	if err := c.caller.mayRead(c.repo, scopeChecks); err != nil {
		return nil, err
	}
	sha := c.repo.resolve(ref)
	if sha == "" {
		return nil, errNoCommit(ref)
	}
	var runs []*checkRun
	replaced := map[string]bool{}
	for _, run := range slices.Backward(c.repo.checkRuns) {
		app := strconv.FormatInt(c.hub.appID(run.bot), 10)
		if run.HeadSHA != sha || replaced[app+" "+run.Name] {
			continue
		}
		replaced[app+" "+run.Name] = c.query("filter", "latest") == "latest"
		if c.query("check_name", run.Name) == run.Name && c.query("status", run.Status) == run.Status && c.query("app_id", app) == app {
			runs = append(runs, run)
		}
	}
	return object{"total_count": len(runs), "check_runs": each(page(c, runs), c.repo.checkRunJSON)}, nil
}

func listAnnotations(c *call) (any, error) {
	run, err := c.checkRun()
	if err != nil {
		return nil, err
	}
	return each(page(c, run.Annotations), func(a Annotation) object {
		return object{
			"path": a.Path, "blob_href": c.repo.htmlURL() + "/blob/" + run.HeadSHA + "/" + escapePath(a.Path),
			"start_line": a.StartLine, "end_line": a.EndLine, "start_column": orNull(a.StartColumn), "end_column": orNull(a.EndColumn),
			"annotation_level": a.Level, "title": orNull(a.Title), "message": a.Message, "raw_details": orNull(a.RawDetails),
		}
	}), nil
}
