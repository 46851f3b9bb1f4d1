package pages

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/internal/manifest"
	"github.com/fencepost/fencepost/internal/papers"
	"github.com/fencepost/fencepost/internal/store"
	"github.com/fencepost/fencepost/templates"
)

const jobsOnAPage = 30

var jobID = regexp.MustCompile(`^[0-9a-z-]{1,64}$`)

func (s *server) list(v *visit) error {
	repositories, err := s.repositories.get(v.session.id, func() ([]int64, error) { return s.signIn.Repositories(v.context(), v.session.Visitor) })
	if err != nil {
		return err
	}
	query := v.request.URL.Query()
	list := templates.JobList{Newest: !query.Has("before")}
	if query.Has("repository") {
		if list.Repository, _ = strconv.ParseInt(query.Get("repository"), 10, 64); !slices.Contains(repositories, list.Repository) {
			return errNotFound
		}
		repositories = []int64{list.Repository}
	}
	var after store.Cursor
	if !list.Newest {
		at, job, _ := strings.Cut(query.Get("before"), ".")
		if after.AdmittedAt, err = strconv.ParseInt(at, 10, 64); err != nil || !jobID.MatchString(job) {
			return errNotFound
		}
		after.Job = job
	}
	glances, err := s.Store.Glances(v.context(), repositories, after, jobsOnAPage+1)
	if err != nil {
		return err
	}
	if len(glances) > jobsOnAPage {
		glances = glances[:jobsOnAPage]
		list.Older = fmt.Sprint(glances[jobsOnAPage-1].AdmittedAt, ".", glances[jobsOnAPage-1].ID)
	}
	for _, glance := range glances {
		_, head, err := s.Describe(glance)
		if err != nil {
			return err
		}
		list.Jobs = append(list.Jobs, head)
	}
	return v.page(v.site.List(list))
}

// admission is the question whether a session may see a repository's jobs.
type admission struct {
	session    string
	repository int64
}

// shownJob is a job that the visitor may see.
type shownJob struct {
	*store.Glance
	head templates.JobHead
}

// ofJob is the gate before everything that shows one job.
func (s *server) ofJob(serve func(*visit, shownJob) error) func(*visit) error {
	return func(v *visit) error {
		id := v.request.PathValue("id")
		if !jobID.MatchString(id) {
			return errNotFound
		}
		glance, err := s.Store.Glance(v.context(), id)
		if err != nil {
			return err
		} else if glance == nil {
			return errNotFound
		}
		place, head, err := s.Describe(*glance)
		if err != nil {
			return err
		}
		admitted, err := s.admitted.get(admission{v.session.id, place.ID}, func() (bool, error) { return s.signIn.Admits(v.context(), v.session.Visitor, place) })
		if err != nil {
			return err
		} else if !admitted {
			return errNotFound
		}
		return serve(v, shownJob{glance, head})
	}
}

// version changes with anything that the job's page shows, and costs no reading of its record.
func (j shownJob) version() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%d %d %t %v %s", j.Events, j.Pull, j.Signed, j.Spend, j.Progress)))
}

func (s *server) job(v *visit, job shownJob) (err error) {
	page := templates.JobPage{JobHead: job.head, Version: job.version()}
	if v.request.Header.Get(shownHeader) == page.Version {
		v.WriteHeader(http.StatusNoContent)
		return nil
	}
	if page.Record, err = s.Store.Record(v.context(), job.ID); err != nil {
		return err
	}
	if job.Ending == nil {
		page.Record.Ending = nil // it came after the glance, and the next poll shows it
	}
	if job.Signed {
		file, err := s.Store.Manifest(v.context(), job.ID)
		if err == nil {
			page.Manifest, err = manifest.Verify(file, "")
		}
		if err != nil {
			return err
		}
	}
	page.Open, _ = strconv.Atoi(v.request.URL.Query().Get("round"))
	return v.page(v.site.Job(page))
}

func (s *server) record(v *visit, job shownJob) error {
	rec, err := s.Store.Record(v.context(), job.ID)
	if err != nil {
		return err
	}
	return v.file(papers.RecordJSON(rec))
}

func (s *server) manifest(v *visit, job shownJob) error {
	if !job.Signed {
		return errNotFound
	}
	return v.file(s.Store.Manifest(v.context(), job.ID))
}

func (v *visit) file(body []byte, err error) error {
	if err == nil {
		v.send(http.StatusOK, "application/json", body)
	}
	return err
}
