package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/ledger"
)

// maxReplayed bounds the pushes that are replayed. Older ones count as one push by nobody known.
const maxReplayed = 200

func (a *App) notePush(ctx context.Context, repo *gh.Repo, number int, p ledger.Push) error {
	return a.note(ctx, repo, number, fmt.Sprint("push ", p), note{Push: &p})
}

// pushesSinceOrigin orders the pushes by their ends, as their events come in any order.
// Where one is missing, the next does not start where the last one ended.
func (dk *docket) pushesSinceOrigin() []ledger.Push {
	left := slices.Clone(dk.pushes)
	var ordered []ledger.Push
	for at := ""; len(left) > 0; {
		i := slices.IndexFunc(left, func(p ledger.Push) bool { return p.Before == at })
		if i < 0 {
			i = max(0, slices.IndexFunc(left, func(p ledger.Push) bool {
				return !slices.ContainsFunc(left, func(earlier ledger.Push) bool { return earlier.After == p.Before })
			}))
		}
		ordered, at = append(ordered, left[i]), left[i].After
		left = slices.Delete(left, i, i+1)
	}
	origin := dk.origin()
	switch i := slices.IndexFunc(ordered, func(p ledger.Push) bool { return p.Before == origin || p.After == origin }); {
	case i < 0:
		return ordered
	case ordered[i].Before == origin:
		return ordered[i:]
	default:
		return ordered[i+1:]
	}
}

// pushesTo returns an unbroken chain of pushes from the ledger's head to another.
func (dk *docket) pushesTo(ctx context.Context, g *ledger.Ledger, head string, at seat, branch string) ([]ledger.Push, error) {
	known := dk.pushesSinceOrigin()
	if at == itsHead && branch != "" && !leadTo(known, g.Head, head) {
		logged, err := dk.loggedPushes(ctx, branch, g.Head)
		if err != nil {
			return nil, err
		}
		if leadTo(logged, g.Head, head) {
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
	var steps, chain []ledger.Push
	for _, p := range known {
		steps = append(steps, ledger.Push{After: p.Before}, p)
	}
	last := g.Head
	for _, p := range append(steps, ledger.Push{After: head}) {
		if p.After == last {
			continue
		}
		if reachable, err := dk.reachable(ctx, g, p.After); err != nil {
			return nil, err
		} else if !reachable && p.After != head {
			continue
		}
		if p.Before != last {
			p = ledger.Push{Before: last, After: p.After}
		}
		chain, last = append(chain, p), p.After
	}
	return chain, nil
}

// upTo leaves out the pushes that came after a commit that is not the head now, or after the head that it is built on.
func (dk *docket) upTo(ctx context.Context, g *ledger.Ledger, pushes []ledger.Push, commit string, at seat) ([]ledger.Push, error) {
	for i, p := range slices.Backward(pushes) {
		holds := p.After == commit
		if !holds && at == elsewhere {
			reachable, err := dk.reachable(ctx, g, p.After)
			if reachable {
				holds, err = g.Mirror.Holds(ctx, commit, p.After)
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

func leadTo(pushes []ledger.Push, from, to string) bool {
	for _, p := range pushes {
		if p.Before != from {
			return false
		}
		from = p.After
	}
	return from == to
}

// loggedPushes asks GitHub who has moved a branch.
func (dk *docket) loggedPushes(ctx context.Context, branch, since string) ([]ledger.Push, error) {
	logged, err := dk.anchor.repo.PushesSince(ctx, branch, since)
	pushes := make([]ledger.Push, len(logged))
	maintainers := map[string]bool{}
	for i := 0; i < len(logged) && err == nil; i++ {
		by := logged[i].Actor.Login
		if _, asked := maintainers[by]; !asked {
			maintainers[by], err = dk.anchor.repo.CanWrite(ctx, by)
		}
		pushes[i] = ledger.Push{Before: logged[i].Before, After: logged[i].After, By: by, Maintainer: maintainers[by]}
	}
	return pushes, err
}

// reachable reports whether a former head can still be had and judged.
func (dk *docket) reachable(ctx context.Context, g *ledger.Ledger, commit string) (bool, error) {
	_, err := dk.anchor.fetchCommits(ctx, commit)
	if err == nil {
		_, err = g.MergeBase(ctx, commit)
	}
	return err == nil, ignoreFault(err)
}
