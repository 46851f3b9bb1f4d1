package gh

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/go-github/v62/github"
)

// CheckName is the check to require.
const CheckName = "fencepost/verified"

const (
	maxAnnotations = 50 // in one request
	maxActions     = 3
)

// Conclusion is how a check ended. GitHub's `neutral` and `skipped` count as a pass, and so are not among them.
type Conclusion string

// The states of the check.
const (
	InProgress     Conclusion = ""
	Success        Conclusion = "success"
	Failure        Conclusion = "failure"
	ActionRequired Conclusion = "action_required"
)

// Check is one run of the check.
type Check struct {
	ID          int64  // zero until GitHub has it
	Source      string // what the run speaks for; GitHub keeps it as the external ID
	Conclusion  Conclusion
	Title       string
	Summary     string
	DetailsURL  string
	Annotations []Annotation // the first 50 are shown
	Actions     []Action     // the first 3 are shown
}

// Action is a button on a check. GitHub takes 20 characters for Identifier and Label, and 40 for Description.
type Action = github.CheckRunAction

// Annotation is a warning or an error on some lines of a file.
type Annotation struct {
	Path          string
	Line, EndLine int
	Message       string
	Error         bool
}

func (r *Repo) checkRuns(ctx context.Context, commit string, which github.ListCheckRunsOptions) ([]*github.CheckRun, error) {
	return everyPage(func(page github.ListOptions) ([]*github.CheckRun, *github.Response, error) {
		which.ListOptions = page
		list, reply, err := r.client().Checks.ListCheckRunsForRef(ctx, r.Owner, r.Name, commit, &which)
		if err != nil {
			return nil, nil, err
		}
		return list.CheckRuns, reply, nil
	})
}

// LatestCheck returns the run that counts on a commit, without its summary
// and annotations. It is the zero Check if the App has made none.
func (r *Repo) LatestCheck(ctx context.Context, commit string) (Check, error) {
	runs, err := r.checkRuns(ctx, commit, github.ListCheckRunsOptions{CheckName: new(CheckName), AppID: &r.app.id, Filter: new("all")})
	if err != nil {
		return Check{}, err
	}
	var latest Check
	for _, run := range runs {
		if run.GetID() > latest.ID {
			latest = Check{ID: run.GetID(), Source: run.GetExternalID(), Conclusion: Conclusion(run.GetConclusion()), Title: run.GetOutput().GetTitle()}
		}
	}
	return latest, nil
}

// PutCheck updates the run with the check's ID, or makes a new run on the commit if it has none.
func (r *Repo) PutCheck(ctx context.Context, commit string, c Check) error {
	output := &github.CheckRunOutput{Title: &c.Title, Summary: &c.Summary}
	for _, a := range c.Annotations[:min(len(c.Annotations), maxAnnotations)] {
		level := "warning"
		if a.Error {
			level = "failure"
		}
		output.Annotations = append(output.Annotations, &github.CheckRunAnnotation{
			Path: &a.Path, StartLine: &a.Line, EndLine: &a.EndLine, AnnotationLevel: &level, Message: &a.Message,
		})
	}
	status := "in_progress"
	var conclusion, details *string
	if c.Conclusion != InProgress {
		status, conclusion = "completed", new(string(c.Conclusion))
	}
	if c.DetailsURL != "" {
		details = &c.DetailsURL
	}
	actions := []*github.CheckRunAction{}
	for _, action := range c.Actions[:min(len(c.Actions), maxActions)] {
		actions = append(actions, &action)
	}
	if c.ID == 0 {
		_, _, err := r.client().Checks.CreateCheckRun(ctx, r.Owner, r.Name, github.CreateCheckRunOptions{
			Name: CheckName, HeadSHA: commit, ExternalID: &c.Source, Status: &status, Conclusion: conclusion, DetailsURL: details, Output: output, Actions: actions,
		})
		return err
	}
	// go-github would leave out an empty list, and the old buttons would stay.
	return r.send(ctx, http.MethodPatch, fmt.Sprint("/check-runs/", c.ID), struct {
		github.UpdateCheckRunOptions
		Actions []*github.CheckRunAction `json:"actions"`
	}{github.UpdateCheckRunOptions{Name: CheckName, ExternalID: &c.Source, Status: &status, Conclusion: conclusion, DetailsURL: details, Output: output}, actions}, nil)
}
