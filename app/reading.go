package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/templates"
)

// maxReplayed bounds the pushes that are replayed. Older ones count as one push by nobody known.
const maxReplayed = 200

// reading is what a head has done to a docket's fenced files. Making one runs none of the repository's code.
type reading struct {
	*ledger
	pushes []push
	// frozen is what the suite and all that joined it change in the ledger's base.
	frozen []git.Change
	// joinings is those of the ledger's that concern the fence.
	joinings   []fence.Joining
	addsTests  bool
	departures []fence.Departure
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
	r := &reading{ledger: g}
	if r.pushes, err = dk.pushesTo(ctx, g, head, at, branch); err != nil {
		return nil, err
	}
	for _, p := range r.pushes {
		if err := g.replay(ctx, p); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// openLedger fetches a head and the target branch, and starts a ledger at the docket's origin.
func (dk *docket) openLedger(ctx context.Context, head string) (*ledger, error) {
	anchor := dk.anchor
	target, err := anchor.repo.Branch(ctx, dk.target)
	if err != nil {
		return nil, err
	} else if target == "" {
		return nil, fault.New("The target branch, %s, is gone.", quote(dk.target)).Then("Choose another for the pull request, and write `/fencepost verify`.")
	}
	g := &ledger{target: target, assents: dk.assents, blamed: map[string]templates.Blame{}, doubted: map[string]git.Entry{}}
	if g.mirror, err = anchor.fetchCommits(ctx, target, head); err != nil {
		return nil, err
	}
	if dk.label != nil {
		return g, dk.startAtLabel(ctx, g, head)
	}
	start := anchor.record.Start
	g.head, g.base, g.suite = cmp.Or(dk.origin(), start.Base), start.Base, start.SuiteCommit
	if _, err := anchor.fetchCommits(ctx, g.head, g.base, g.suite); err != nil {
		return nil, err
	}
	if g.headBase, err = g.mergeBase(ctx, g.head); err != nil {
		return nil, err
	}
	// A round's commit holds what the writer did to fenced files, and anyone can push it.
	for _, round := range anchor.record.Rounds {
		if round.Verdict != nil {
			for _, breach := range round.Verdict.Fence.Breaches {
				g.blamed[breach.Path] = templates.Blame{Writer: true}
			}
		}
	}
	g.plain = cmp.Or(g.suite, g.base)
	return g, g.want(ctx, g.plain)
}

// startAtLabel starts a ledger for a labelled pull request. Nobody vouches for what it held by then.
func (dk *docket) startAtLabel(ctx context.Context, g *ledger, head string) (err error) {
	if reachable, err := dk.reachable(ctx, g, dk.label.Head); err != nil {
		return err
	} else if g.head = head; reachable {
		g.head = dk.label.Head
	}
	if g.headBase, err = g.mergeBase(ctx, g.head); err != nil {
		return err
	}
	g.base, g.plain = g.headBase, g.headBase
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
		g.plain = f.Frozen()
	}
	changes, err := g.mirror.Diff(ctx, g.base, g.head)
	for _, change := range changes {
		g.blamed[change.Path] = templates.Blame{Labelled: true}
	}
	if err := errors.Join(err, g.want(ctx, g.plain)); err != nil {
		return err
	}
	return g.takeAssents(ctx)
}

// reachable reports whether a former head can still be had and judged.
func (dk *docket) reachable(ctx context.Context, g *ledger, commit string) (bool, error) {
	_, err := dk.anchor.fetchCommits(ctx, commit)
	if err == nil {
		_, err = g.mergeBase(ctx, commit)
	}
	return err == nil, ignoreFault(err)
}

// pushesTo returns an unbroken chain of pushes from the ledger's head to another.
func (dk *docket) pushesTo(ctx context.Context, g *ledger, head string, at seat, branch string) ([]push, error) {
	known := dk.pushesSinceOrigin()
	if at == itsHead && branch != "" && !leadTo(known, g.head, head) {
		logged, err := dk.loggedPushes(ctx, branch, g.head)
		if err != nil {
			return nil, err
		}
		if leadTo(logged, g.head, head) {
			known = logged
		}
	}
	known = known[max(0, len(known)-maxReplayed):]
	if at != itsHead {
		var err error
		if known, err = dk.upTo(ctx, g, known, head, at); err != nil {
			return nil, err
		}
	}
	// Each push is preceded by one that nobody is known to have made, in case it starts elsewhere.
	var steps, chain []push
	for _, p := range known {
		steps = append(steps, push{After: p.Before}, p)
	}
	last := g.head
	for _, p := range append(steps, push{After: head}) {
		if p.After == last {
			continue
		}
		if reachable, err := dk.reachable(ctx, g, p.After); err != nil {
			return nil, err
		} else if !reachable && p.After != head {
			continue
		}
		if p.Before != last {
			p = push{Before: last, After: p.After}
		}
		chain, last = append(chain, p), p.After
	}
	return chain, nil
}

// upTo leaves out the pushes that came after a commit that is not the head now, or after the head that it is built on.
func (dk *docket) upTo(ctx context.Context, g *ledger, pushes []push, commit string, at seat) ([]push, error) {
	for i, p := range slices.Backward(pushes) {
		holds := p.After == commit
		if !holds && at == elsewhere {
			reachable, err := dk.reachable(ctx, g, p.After)
			if reachable {
				holds, err = g.mirror.Holds(ctx, commit, p.After)
			}
			if err != nil {
				return nil, err
			}
		}
		if holds {
			return pushes[:i+1], nil
		}
	}
	return nil, nil
}

func leadTo(pushes []push, from, to string) bool {
	for _, p := range pushes {
		if p.Before != from {
			return false
		}
		from = p.After
	}
	return from == to
}

// loggedPushes asks GitHub who has moved a branch.
func (dk *docket) loggedPushes(ctx context.Context, branch, since string) ([]push, error) {
	logged, err := dk.anchor.repo.PushesSince(ctx, branch, since)
	pushes := make([]push, len(logged))
	maintainers := map[string]bool{}
	for i := 0; i < len(logged) && err == nil; i++ {
		by := logged[i].Actor.Login
		if _, asked := maintainers[by]; !asked {
			maintainers[by], err = dk.anchor.repo.CanWrite(ctx, by)
		}
		pushes[i] = push{Before: logged[i].Before, After: logged[i].After, By: by, Maintainer: maintainers[by]}
	}
	return pushes, err
}

// fenceTerms are enough to tell what is fenced.
func (dk *docket) fenceTerms(g *ledger) fence.Terms {
	return fence.Terms{Repo: g.mirror, Base: g.base, Settings: dk.anchor.Settings, Writ: dk.anchor.Writ, FetchSubmodule: dk.anchor.fetchSubmodule}
}

// sort has the fence say which of the ledger's paths are its concern.
func (dk *docket) sort(ctx context.Context, r *reading) error {
	terms := dk.fenceTerms(r.ledger)
	whole, err := r.mirror.Commit(ctx, r.wanted, "Hold the fenced files", r.base)
	if err != nil {
		return err
	}
	terms.Joined = &fence.Joined{Whole: whole}
	f, err := dk.anchor.runner.Open(ctx, terms)
	if err != nil {
		return err
	}
	defer f.Close()
	if r.frozen, err = r.mirror.Diff(ctx, r.base, f.Frozen()); err != nil {
		return err
	}
	for _, joining := range r.joined {
		role := f.Class(joining.Path).Role
		if role.Fenced() || joining.Assent || slices.ContainsFunc(r.frozen, func(c git.Change) bool { return c.Path == joining.Path }) {
			r.joinings = append(r.joinings, joining)
			r.addsTests = r.addsTests || role >= stack.TestData
		}
	}
	r.departures, err = r.ledger.departures(ctx, f)
	return err
}

// contested reports whether someone's change waits for assent. A departure with no blame is only what the branch lacks.
func (r *reading) contested() bool {
	return slices.ContainsFunc(r.departures, func(d fence.Departure) bool {
		_, blamed := r.blamed[d.Path]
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

// maxPatches is how many departures are shown line by line.
const maxPatches = 40

// question words the departures for the person who is to assent to them.
func (r *reading) question(ctx context.Context) (question, []templates.Departure, error) {
	var q question
	var undone []git.Change
	for _, d := range r.departures {
		q.Changes, undone = append(q.Changes, d.Change), append(undone, git.Change{Path: d.Path, After: d.Before})
	}
	q.Digest = digestOf(q.Changes)
	before, err := r.mirror.Apply(ctx, r.head, undone)
	shown := make([]templates.Departure, len(r.departures))
	for i, d := range r.departures {
		shown[i] = templates.Departure{Path: d.Path, What: d.Class.What, Added: d.Before.Mode == git.Absent, Removed: d.After.Mode == git.Absent}
		if blame, blamed := r.blamed[d.Path]; blamed {
			shown[i].Blame = &blame
		}
		if i < maxPatches && err == nil {
			shown[i].Patch, err = r.mirror.Hunks(ctx, before, r.head, d.Path)
		}
	}
	return q, shown, err
}

// digestOf names a value in 128 bits, which is too many for anyone to find two with one name.
func digestOf(value any) string {
	data, _ := json.Marshal(value) // of plain data
	return fmt.Sprintf("%.16x", sha256.Sum256(data))
}
