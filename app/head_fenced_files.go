package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/fencepost/fencepost/app/ledger"
	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/templates"
)

// reading is what a head has done to a docket's fenced files. Making one runs none of the repository's code.
type reading struct {
	*ledger.Ledger
	pushes []ledger.Push
	// frozen is what the suite and all that joined it change in the ledger's base.
	frozen []git.Change
	// joinings is those of the ledger's that concern the fence.
	joinings   []fence.Joining
	addsTests  bool
	departures []fence.Departure
	fenced     map[string]bool // the paths of frozen, less scripts that hold tests
	// offLimits is a path that the head changes and a writer may not, though it is not fenced, or "".
	offLimits string
}

// seat says how a commit relates to a docket's own pull request.
type seat int

const (
	elsewhere  seat = iota // it was never its head
	formerHead             // it was, once
	itsHead
)

// read replays the docket's pushes up to a head. branch, if not "", is the one whose log can make up for missed events.
func (dk *docket) read(ctx context.Context, head string, at seat, branch string) (*reading, error) {
	g, err := dk.openLedger(ctx, head)
	if err != nil {
		return nil, err
	}
	r := &reading{Ledger: g}
	if r.pushes, err = dk.pushesTo(ctx, g, head, at, branch); err != nil {
		return nil, err
	}
	for _, p := range r.pushes {
		if err := g.Replay(ctx, p); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// openLedger fetches a head and the target branch, and starts a ledger at the docket's origin.
func (dk *docket) openLedger(ctx context.Context, head string) (*ledger.Ledger, error) {
	anchor := dk.anchor
	target, err := anchor.repo.Branch(ctx, dk.target)
	if err != nil {
		return nil, err
	} else if target == "" {
		return nil, fault.New("The target branch, %s, is gone.", quote(dk.target)).Then("Choose another for the pull request, and write `/fencepost verify`.")
	}
	g := &ledger.Ledger{Target: target, Blamed: map[string]templates.Blame{}, Doubted: map[string]git.Entry{}}
	for _, a := range dk.assents {
		if a.Anchor == anchor.ID {
			g.Assents = append(g.Assents, ledger.Assent{By: a.By, Changes: a.Changes})
		}
	}
	if g.Mirror, err = anchor.fetchCommits(ctx, target, head); err != nil {
		return nil, err
	}
	if dk.label != nil {
		return g, dk.startAtLabel(ctx, g, head)
	}
	start := anchor.record.Start
	g.Head, g.Base, g.Floor, g.Suite = cmp.Or(dk.origin(), start.Base), start.Base, start.Base, start.SuiteCommit
	if _, err := anchor.fetchCommits(ctx, g.Head, g.Base, g.Suite); err != nil {
		return nil, err
	}
	if g.HeadBase, err = g.MergeBase(ctx, g.Head); err != nil {
		return nil, err
	}
	// A round's commit holds what the writer did to fenced files, and anyone can push it.
	for _, round := range anchor.record.Rounds {
		if round.Verdict != nil {
			for _, breach := range round.Verdict.Fence.Breaches {
				g.Blamed[breach.Path] = templates.Blame{Writer: true}
			}
		}
	}
	g.Plain = cmp.Or(g.Suite, g.Base)
	return g, g.Want(ctx, g.Plain)
}

// startAtLabel starts a ledger for a labelled pull request. Nobody vouches for what it held by then.
func (dk *docket) startAtLabel(ctx context.Context, g *ledger.Ledger, head string) (err error) {
	if reachable, err := dk.reachable(ctx, g, dk.label.Head); err != nil {
		return err
	} else if g.Head = head; reachable {
		g.Head = dk.label.Head
	}
	if g.HeadBase, err = g.MergeBase(ctx, g.Head); err != nil {
		return err
	}
	g.Base, g.Floor, g.Plain = g.HeadBase, g.HeadBase, g.HeadBase
	if anchor := dk.anchor; anchor.Suite != "" {
		if _, err := anchor.fetchCommits(ctx, anchor.Suite); err != nil {
			return err
		}
		terms := dk.fenceTerms(g)
		terms.Suite, terms.SuiteManifests = anchor.Suite, anchor.SuiteManifests
		f, err := anchor.runner.Open(ctx, terms)
		if err != nil {
			return err
		}
		defer f.Close()
		g.Plain = f.Frozen()
		if anchor.Outside != (templates.Outside{}) {
			// Its author could have named its own tests, and so done without assent.
			suite, err := g.Mirror.Diff(ctx, g.Base, g.Plain)
			if err != nil {
				return err
			}
			for _, change := range suite {
				g.Doubted[change.Path] = change.Before
			}
		}
	}
	changes, err := g.Mirror.Diff(ctx, g.Base, g.Head)
	for _, change := range changes {
		g.Blamed[change.Path] = templates.Blame{Labelled: true}
	}
	if err := errors.Join(err, g.Want(ctx, g.Plain)); err != nil {
		return err
	}
	return g.TakeAssents(ctx)
}

// fenceTerms are enough to tell what is fenced.
func (dk *docket) fenceTerms(g *ledger.Ledger) fence.Terms {
	return fence.Terms{Repo: g.Mirror, Base: g.Base, Settings: dk.anchor.Settings, Writ: dk.anchor.Writ, FetchSubmodule: dk.anchor.fetchSubmodule}
}

// sort has the fence say which of the ledger's paths are its concern.
func (dk *docket) sort(ctx context.Context, r *reading) error {
	terms := dk.fenceTerms(r.Ledger)
	whole, err := r.Mirror.Commit(ctx, r.Wanted, "Hold the fenced files", r.Base)
	if err != nil {
		return err
	}
	terms.Joined = &fence.Joined{Whole: whole}
	f, err := dk.anchor.runner.Open(ctx, terms)
	if err != nil {
		return err
	}
	defer f.Close()
	if r.frozen, err = r.Mirror.Diff(ctx, r.Base, f.Frozen()); err != nil {
		return err
	}
	for _, joining := range r.Joined {
		role := f.Class(joining.Path).Role
		if role.Fenced() || joining.Assent || slices.ContainsFunc(r.frozen, func(c git.Change) bool { return c.Path == joining.Path }) {
			r.joinings = append(r.joinings, joining)
			r.addsTests = r.addsTests || role >= stack.TestData
		}
	}
	r.fenced = map[string]bool{}
	for _, change := range r.frozen {
		r.fenced[change.Path] = f.Class(change.Path).Role.Fenced()
	}
	changes, err := r.Mirror.Diff(ctx, r.HeadBase, r.Head)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if f.OffLimits(change.Path) && !f.Class(change.Path).Role.Fenced() {
			r.offLimits = change.Path
		}
	}
	r.departures, err = r.Departures(ctx, f)
	return err
}

// contested reports whether someone's change waits for assent. A departure with no blame is only what the branch lacks.
func (r *reading) contested() bool {
	return slices.ContainsFunc(r.departures, func(d fence.Departure) bool {
		_, blamed := r.Blamed[d.Path]
		return blamed
	})
}

// people lists everyone on whose word something has joined the docket's base.
func (dk *docket) people(r *reading) []fence.Joining {
	people := slices.Clone(dk.anchor.Carried.Joined.People())
	for _, joining := range r.joinings {
		if !slices.Contains(people, joining) {
			people = append(people, joining)
		}
	}
	return people
}

// debts returns what the job and those before it had to put right, and what it excused.
func (j *job) debts() (joined fence.Joined) {
	if earlier := j.Carried.Joined; earlier != nil {
		joined.Owed = slices.Clone(earlier.Owed)
	}
	if start := j.record.Start; start != nil {
		joined.Excused = start.Baseline.Excused
		for _, failure := range start.Baseline.Failing {
			if owed := (fence.Failure{Unit: failure.Unit, Test: failure.Test}); !slices.Contains(joined.Owed, owed) {
				joined.Owed = append(joined.Owed, owed)
			}
		}
	}
	return joined
}
