package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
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

	pushes    []push
	assents   []assent
	overruled []string
	takeover  *takeover
	questions []posed
	hasStatus bool
}

// note is one thing that happened on a pull request. Exactly one field is set.
type note struct {
	Label    *labelling `json:"label,omitempty"`
	Push     *push      `json:"push,omitempty"`
	Target   *retarget  `json:"target,omitempty"`
	Question *posed     `json:"question,omitempty"`
	Assent   *assent    `json:"assent,omitempty"`
	Overrule *overrule  `json:"overrule,omitempty"`
	Takeover *takeover  `json:"takeover,omitempty"`
	Status   bool       `json:"status,omitempty"` // the status comment was posted
}

// labelling is a maintainer's label on someone's pull request.
type labelling struct {
	ID      string       `json:"id"`
	Terms   terms        `json:"terms"`
	Head    string       `json:"head"`
	Refused *fault.Fault `json:"refused,omitempty"` // why the terms are not whole
}

// push is one move of the head. By is empty when nobody knows who made it.
type push struct {
	Before     string `json:"before"`
	After      string `json:"after"`
	By         string `json:"by,omitempty"`
	Maintainer bool   `json:"maintainer,omitempty"`
}

// retarget is a maintainer's change of the target branch. It lasts as long as the anchor does.
type retarget struct {
	Branch string `json:"branch"`
	Anchor string `json:"anchor"`
}

// posed is a question as the status comment came to show it.
type posed struct {
	Digest string    `json:"digest"`
	After  int64     `json:"after"` // the newest comment by then
	At     time.Time `json:"at"`
}

type assent struct {
	question
	By string `json:"by"`
}

// question is the changes to fenced files that wait for assent.
type question struct {
	Digest  string       `json:"digest"`
	Changes []git.Change `json:"changes"`
}

type overrule struct {
	Commit string `json:"commit"` // the work that no reviewer approved
	By     string `json:"by"`
}

type takeover struct {
	By      string `json:"by"`
	Dockets []int  `json:"dockets"` // whose work the pull request held then
}

func (a *App) note(ctx context.Context, repo *gh.Repo, number int, name string, n note) error {
	body, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return a.store.AddNote(context.WithoutCancel(ctx), repo.ID, number, name, body)
}

func (a *App) notePush(ctx context.Context, repo *gh.Repo, number int, p push) error {
	return a.note(ctx, repo, number, fmt.Sprint("push ", p), note{Push: &p})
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
	case n.Label != nil && (dk.label == nil || !n.Label.Terms.LabelledAt.Before(dk.label.Terms.LabelledAt)):
		dk.label, dk.takeover = n.Label, nil
	case n.Push != nil:
		dk.pushes = append(dk.pushes, *n.Push)
	case n.Question != nil:
		dk.questions = append(dk.questions, *n.Question)
	case n.Assent != nil:
		dk.assents = append(dk.assents, *n.Assent)
	case n.Overrule != nil:
		dk.overruled = append(dk.overruled, n.Overrule.Commit)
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

// pushesSinceOrigin orders the pushes by their ends, as their events come in any order.
// Where one is missing, the next does not start where the last one ended.
func (dk *docket) pushesSinceOrigin() []push {
	left := slices.Clone(dk.pushes)
	var ordered []push
	for at := ""; len(left) > 0; {
		i := slices.IndexFunc(left, func(p push) bool { return p.Before == at })
		if i < 0 {
			i = max(0, slices.IndexFunc(left, func(p push) bool {
				return !slices.ContainsFunc(left, func(earlier push) bool { return earlier.After == p.Before })
			}))
		}
		ordered, at = append(ordered, left[i]), left[i].After
		left = slices.Delete(left, i, i+1)
	}
	origin := dk.origin()
	switch i := slices.IndexFunc(ordered, func(p push) bool { return p.Before == origin || p.After == origin }); {
	case i < 0:
		return ordered
	case ordered[i].Before == origin:
		return ordered[i:]
	default:
		return ordered[i+1:]
	}
}

// standsAsLeft reports whether nobody has moved the head or the target since the anchor left head there.
func (dk *docket) standsAsLeft(head, target string) bool {
	return dk.label == nil && head == dk.origin() && target == dk.anchor.target() && len(dk.pushesSinceOrigin()) == 0
}
