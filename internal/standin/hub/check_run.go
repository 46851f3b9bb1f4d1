package hub

import (
	"cmp"
	"slices"
	"time"
	"unicode/utf8"
)

const (
	maxOutputBytes = 65535
	maxAnnotations = 50 // in one request
	maxActions     = 3

	statusCompleted = "completed"
)

// CheckRun is a snapshot of a check run.
type CheckRun struct {
	ID          int64
	Name        string
	HeadSHA     string
	Status      string // queued, in_progress or completed
	Conclusion  string // empty until completed
	Title       string
	Summary     string
	Text        string
	DetailsURL  string
	ExternalID  string
	Annotations []Annotation
	Actions     []Action
	Log         string // of a job of GitHub Actions
}

// Annotation is a check run's note on some lines of a file.
type Annotation struct {
	Path        string `json:"path"`
	StartLine   int    `json:"start_line"`
	EndLine     int    `json:"end_line"`
	StartColumn int    `json:"start_column"`
	EndColumn   int    `json:"end_column"`
	Level       string `json:"annotation_level"`
	Title       string `json:"title"`
	Message     string `json:"message"`
	RawDetails  string `json:"raw_details"`
}

// Action is a button on a check run.
type Action struct {
	Label       string `json:"label"`
	Description string `json:"description"`
	Identifier  string `json:"identifier"`
}

type checkRun struct {
	CheckRun
	bot       *account // of the App that made it
	started   time.Time
	completed time.Time
}

// checkUpdate is the body of a request that creates or updates a check run.
type checkUpdate struct {
	Name        string       `json:"name"`
	HeadSHA     string       `json:"head_sha"`
	Status      string       `json:"status"`
	Conclusion  string       `json:"conclusion"`
	DetailsURL  string       `json:"details_url"`
	ExternalID  string       `json:"external_id"`
	StartedAt   time.Time    `json:"started_at"`
	CompletedAt time.Time    `json:"completed_at"`
	Output      *checkOutput `json:"output"`
	Actions     []Action     `json:"actions"`
}

type checkOutput struct {
	Title       *string      `json:"title"`
	Summary     *string      `json:"summary"`
	Text        *string      `json:"text"`
	Annotations []Annotation `json:"annotations"`
}

var conclusions = []string{"", "action_required", "cancelled", "failure", "neutral", "skipped", "success", "timed_out"}

func (u checkUpdate) validate() error {
	switch {
	case !slices.Contains([]string{"", "queued", "in_progress", statusCompleted}, u.Status):
		return badField("CheckRun", "status", "invalid")
	case !slices.Contains(conclusions, u.Conclusion):
		return badField("CheckRun", "conclusion", "invalid")
	case u.Conclusion == "" && (u.Status == statusCompleted || !u.CompletedAt.IsZero()):
		return badField("CheckRun", "conclusion", "missing_field")
	case len(u.Actions) > maxActions || slices.ContainsFunc(u.Actions, Action.isTooLong):
		return badField("CheckRun", "actions", "invalid")
	case u.Output != nil:
		return u.Output.validate()
	}
	return nil
}

func (a Action) isTooLong() bool {
	count := utf8.RuneCountInString
	return count(a.Label) > 20 || count(a.Description) > 40 || count(a.Identifier) > 20
}

func (o *checkOutput) validate() error {
	switch {
	case o.Summary == nil:
		return badField("CheckRun", "summary", "missing_field")
	case len(*o.Summary) > maxOutputBytes:
		return brokenRule("CheckRun", "summary exceeds a maximum bytesize of %d", maxOutputBytes)
	case o.Text != nil && len(*o.Text) > maxOutputBytes:
		return brokenRule("CheckRun", "text exceeds a maximum bytesize of %d", maxOutputBytes)
	case len(o.Annotations) > maxAnnotations:
		return unprocessable("Invalid request.\n\nNo more than %d items are allowed; %d were supplied.", maxAnnotations, len(o.Annotations))
	case slices.ContainsFunc(o.Annotations, Annotation.isInvalid):
		return badField("CheckRun", "annotations", "invalid")
	}
	return nil
}

func (a Annotation) isInvalid() bool {
	hasColumns := a.StartColumn != 0 || a.EndColumn != 0
	return a.Path == "" || a.Message == "" || !slices.Contains([]string{"notice", "warning", "failure"}, a.Level) ||
		a.EndLine < a.StartLine || hasColumns && a.StartLine != a.EndLine ||
		utf8.RuneCountInString(a.Title) > 255 || max(len(a.Message), len(a.RawDetails)) > 64<<10
}

// apply takes a valid update. Annotations add up. A completed run can get another
// conclusion, but a request to start it again succeeds and leaves it completed.
func (run *checkRun) apply(u checkUpdate) {
	run.Name = cmp.Or(u.Name, run.Name)
	run.DetailsURL = cmp.Or(u.DetailsURL, run.DetailsURL)
	run.ExternalID = cmp.Or(u.ExternalID, run.ExternalID)
	run.started = cmp.Or(u.StartedAt, run.started, time.Now())
	if u.Conclusion != "" {
		run.Status, run.Conclusion, run.completed = statusCompleted, u.Conclusion, cmp.Or(u.CompletedAt, time.Now())
	} else if run.Status != statusCompleted {
		run.Status = cmp.Or(u.Status, run.Status, "queued")
	}
	if u.Actions != nil {
		run.Actions = u.Actions
	}
	if o := u.Output; o != nil {
		run.Title, run.Summary, run.Text = *cmp.Or(o.Title, &run.Title), *o.Summary, *cmp.Or(o.Text, &run.Text)
		run.Annotations = append(run.Annotations, o.Annotations...)
	}
}
