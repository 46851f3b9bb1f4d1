package app

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/ledger"
	"github.com/fencepost/fencepost/internal/fault"
)

// docket is a judged pull request: the terms that its heads answer to, and what has happened on it.
// The work of jobs that have no pull request is a docket too, under their issue's number.
type docket struct {
	number int
	// anchor holds the terms: the newest job that started writing, or a stand-in for a labelled
	// pull request, which has no row and no record. It is nil on an ordinary pull request.
	anchor *job
	jobs   []*job // that wrote, the newest first
	label  *labelling
	target string // the branch that its heads are judged against
	// labelledAt is when a maintainer last set the label, on a job's own pull request too.
	labelledAt time.Time

	pushes    []ledger.Push
	assents   []assent
	reviews   []reviewed // of heads; a job's own are in its record
	costs     []float64  // of each head that a model read
	takeover  *takeover
	questions []posed
	hasStatus bool
}

// note is one thing that happened on a pull request. Exactly one field is set.
type note struct {
	Label    *labelling   `json:"label,omitempty"`
	Labelled time.Time    `json:"labelled,omitzero"` // a job's own pull request, which keeps that job's terms
	Push     *ledger.Push `json:"push,omitempty"`
	Target   *retarget    `json:"target,omitempty"`
	Question *posed       `json:"question,omitempty"`
	Assent   *assent      `json:"assent,omitempty"`
	Review   *reviewed    `json:"review,omitempty"`
	Cost     *float64     `json:"cost_usd,omitempty"`
	Takeover *takeover    `json:"takeover,omitempty"`
	Status   bool         `json:"status,omitempty"` // the status comment was posted
}

// labelling is a maintainer's label on someone's pull request.
type labelling struct {
	ID      string       `json:"id"`
	Terms   terms        `json:"terms"`
	Head    string       `json:"head"`
	Refused *fault.Fault `json:"refused,omitempty"` // why the terms are not whole
}

// retarget is a maintainer's change of the target branch. It lasts as long as the anchor does.
type retarget struct {
	Branch string `json:"branch"`
	Anchor string `json:"anchor"`
}

// posed is a question as the status comment came to show it.
type posed struct {
	Digest string    `json:"digest"` // of the changes that wait for assent, or the head that waits for approval
	After  int64     `json:"after"`  // the newest comment by then
	At     time.Time `json:"at"`
}

type takeover struct {
	By      string    `json:"by"`
	At      time.Time `json:"at,omitzero"` // by GitHub's clock, which a button's event does not tell
	Dockets []int     `json:"dockets"`     // whose work the pull request held then
}

func (a *App) note(ctx context.Context, repo *gh.Repo, number int, name string, n note) error {
	body, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return a.store.AddNote(context.WithoutCancel(ctx), repo.ID, number, name, body)
}

// docket reads what is known of a pull request, with no call to GitHub.
func (a *App) docket(ctx context.Context, repo *gh.Repo, number int) (*docket, error) {
	dk := &docket{number: number}
	rows, err := a.store.JobsOfPull(ctx, repo.ID, number)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		j, err := a.load(ctx, row)
		if err != nil {
			return nil, err
		}
		if start := j.record.Start; start != nil && !start.Drafting {
			dk.jobs = append(dk.jobs, j)
		}
	}
	bodies, err := a.store.Notes(ctx, repo.ID, number)
	if err != nil {
		return nil, err
	}
	targets := map[string]string{}
	for _, body := range bodies {
		var n note
		if err := json.Unmarshal(body, &n); err != nil {
			return nil, err
		}
		if dk.take(n); n.Target != nil {
			targets[n.Target.Anchor] = n.Target.Branch
		}
	}
	switch {
	case dk.label != nil:
		dk.anchor = &job{App: a, terms: dk.label.Terms, repo: repo, log: a.log}
		dk.anchor.ID, dk.anchor.Repository = dk.label.ID, repo.ID
	case len(dk.jobs) > 0:
		dk.anchor = dk.jobs[0]
	default:
		return dk, nil
	}
	dk.target = cmp.Or(targets[dk.anchor.ID], dk.anchor.target())
	return dk, nil
}

func (dk *docket) take(n note) {
	switch {
	case n.Label != nil && !n.Label.Terms.LabelledAt.Before(dk.labelledAt):
		dk.label, dk.labelledAt = n.Label, n.Label.Terms.LabelledAt
		if dk.takeover != nil && !dk.labelledAt.Before(dk.takeover.At) {
			dk.takeover = nil
		}
	case n.Labelled.After(dk.labelledAt):
		dk.labelledAt = n.Labelled
	case n.Push != nil:
		dk.pushes = append(dk.pushes, *n.Push)
	case n.Question != nil:
		dk.questions = append(dk.questions, *n.Question)
	case n.Assent != nil:
		dk.assents = append(dk.assents, *n.Assent)
	case n.Review != nil:
		dk.reviews = append(dk.reviews, *n.Review)
	case n.Cost != nil:
		dk.costs = append(dk.costs, *n.Cost)
	case n.Takeover != nil:
		dk.takeover = n.Takeover
	case n.Status:
		dk.hasStatus = true
	}
}

// docketNumber is the docket that the job's work belongs to.
func (j *job) docketNumber() int { return cmp.Or(j.Pull, j.Issue) }

// origin is the head that the anchor vouches for, or at which the label was set. It may be "".
func (dk *docket) origin() string {
	if dk.label != nil {
		return dk.label.Head
	}
	return dk.anchor.tip()
}

// standsAsLeft reports whether nobody has moved the head or the target since the anchor left head there.
func (dk *docket) standsAsLeft(head, target string) bool {
	return dk.label == nil && head == dk.origin() && target == dk.anchor.target() && len(dk.pushesSinceOrigin()) == 0
}
