package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/templates"
)

// labelled starts a job if the label is Fencepost's and its sender may.
func (e *event) labelled(ctx context.Context) error {
	settings, unusable := e.settings(ctx)
	if _, worded := errors.AsType[*fault.Fault](unusable); unusable != nil && !worded {
		return unusable
	}
	if _, ours := writOf(e.Label.Name, settings); !ours {
		return nil
	}
	if may, err := e.senderMaySteer(ctx); !may {
		return err
	}
	defer e.react(func() error { return e.repo.Acknowledge(ctx, e.Issue.Number) })()

	switch {
	case unusable != nil:
		return unusable
	case e.Issue.State != "open":
		return fault.New("The issue is closed.").Then("Reopen it, then remove the label and add it again.")
	}
	return e.withLatest(ctx, e.Issue.Number, func(latest *job) error { return e.admit(ctx, settings, latest) })
}

// writOf reports whether a label is Fencepost's, and names the writ that it picks. The plain label names none.
func writOf(label string, settings config.Repository) (name string, ours bool) {
	rest, ours := strings.CutPrefix(strings.ToLower(label), strings.ToLower(settings.Label))
	name, named := strings.CutPrefix(rest, ":")
	return strings.TrimSpace(name), ours && (rest == "" || named)
}

// settings reads the repository's own from its default branch. With a fault
// it still returns the likely label, so that whoever sets it hears of the fault.
func (e *event) settings(ctx context.Context) (config.Repository, error) {
	data, err := e.repo.File(ctx, gh.DefaultBranch, config.RepositoryFile)
	if words, refused := gh.Refused(err); refused {
		err = fault.New("`%s` cannot be read from the default branch.", config.RepositoryFile).
			Then("Check the file, and that the App may read the repository's contents. %s", relabel).With(words)
	}
	settings, invalid := config.ParseRepository(data)
	if invalid == nil {
		return settings, err
	}
	likely, _ := config.ParseRepository(nil)
	var loose struct{ Label string }
	if yaml.Unmarshal(data, &loose) == nil && loose.Label != "" {
		likely.Label = strings.TrimSpace(loose.Label)
	}
	return likely, invalid
}

// soleLabel reports whether the issue now has no other label of Fencepost's than the
// event's. Labels that are set together come in any order, so none of them may win.
func (e *event) soleLabel(ctx context.Context, settings config.Repository) (bool, error) {
	issue, err := e.repo.Issue(ctx, e.Issue.Number)
	if err != nil {
		return false, err
	}
	var labels []string
	for _, label := range issue.LabelNames() {
		if _, ours := writOf(label, settings); ours {
			labels = append(labels, quote(label))
		}
	}
	if !issue.Has(e.Label.Name) || len(labels) == 1 {
		return len(labels) == 0 || issue.Has(e.Label.Name), nil // another label's own event speaks for it
	}
	slices.Sort(labels)
	why := fault.New("The issue has the labels %s, and a job runs under one writ.", strings.Join(labels, " and ")).
		Then("Remove them, and add again the one that you want.")
	return false, e.replyOnce(ctx, fmt.Sprint(labels, e.Issue.UpdatedAt.Unix()), templates.Refusal(why))
}

// admit freezes the job's terms and queues it. GitHub reports a label only when it was absent, and
// the issue has no other, so the latest job's label was removed, whether or not we have heard yet.
func (e *event) admit(ctx context.Context, settings config.Repository, latest *job) error {
	if sole, err := e.soleLabel(ctx, settings); !sole || e.labelIsStale(latest) {
		return err
	}
	sequence := 0
	if latest != nil {
		if err := e.giveWay(ctx, latest, fault.New("The issue was labelled again.").Then("A new job takes this one's place.")); err != nil {
			return err
		}
		sequence = latest.Sequence + 1
	}
	terms, err := e.freeze(ctx, settings)
	if err != nil {
		return err
	}
	terms.Sequence = sequence
	return e.admitOn(ctx, e.Issue.Number, terms)
}

// labelIsStale reports whether this label is no newer than what started a job. GitHub's times are whole seconds.
func (e *event) labelIsStale(j *job) bool {
	if j == nil {
		return false
	}
	repeated := e.at().Equal(j.LabelledAt) && e.statement() == j.Statement && strings.EqualFold(e.Label.Name, j.Label) && j.record.Ending == nil
	return repeated || e.predates(j)
}
