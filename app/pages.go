package app

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/pages"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

func (a *App) pages() http.Handler {
	return pages.New(pages.Options{
		Store: a.store, GitHub: a.github, Log: a.log, PublicURL: a.operator.PublicURL, App: a.operator.App,
		Recheck: time.Minute, Describe: a.describeJob,
	})
}

// describeJob picks what a page may show of a job's terms and progress. The terms also name the hidden tests' commit.
func (a *App) describeJob(glance store.Glance) (gh.Place, templates.JobHead, error) {
	j := &job{App: a, IssueJob: glance.IssueJob, record: record.Record{Ending: glance.Ending}}
	if err := errors.Join(json.Unmarshal(glance.Terms, &j.terms), json.Unmarshal(glance.Progress, &j.progress)); err != nil {
		return gh.Place{}, templates.JobHead{}, err
	}
	head := templates.JobHead{
		ID: j.ID, Title: j.Statement.Title, Repository: j.Place.Owner + "/" + j.Place.Name, RepositoryID: j.Repository,
		Links: j.links(), Issue: j.Issue, Pull: cmp.Or(j.Pull, j.Thread), Labeller: j.Labeller, Admitted: time.UnixMicro(glance.AdmittedAt),
		AwaitsAssent: j.waiting() || glance.Ending == nil && j.awaitsGrants(),
		AssentedBy:   j.AssentedBy, OverruledBy: j.OverruledBy, Held: cmp.Or(j.Withdrawn, j.Undelivered),
		Ending: glance.Ending, Begun: glance.Events > 0, Spend: glance.Spend,
	}
	head.Follows = j.Depth > 0
	if j.Judged != nil {
		head.Judged, head.Group, head.Issue, head.Pull = j.Judged.Head, j.Judged.Group, j.Judged.Pull, j.Judged.Pull
	}
	if glance.Ending != nil {
		head.Delivery = j.signed(glance.Ending.Delivery)
		head.Refused = glance.Events == 1 && glance.Ending.Outcome != record.Cancelled
	}
	return j.Place, head, nil
}
