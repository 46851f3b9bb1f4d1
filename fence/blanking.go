package fence

import (
	"context"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/git"
)

// plannedBlank is a script and what to put in its place.
type plannedBlank struct {
	Script
	owner  stack.Project // nil when no parser fits
	mode   git.Mode
	text   []byte // as delivered
	bodies []stack.Body
	tidy   func([]byte) []byte
	blank  []byte // for a script with no bodies to empty; nil removes it
	linked bool   // its path holds a link
}

func (p *plannedBlank) needed() bool { return p.Method != NotNeeded && p.Method != Exempt }

// planBlanks decides how to blank each script. One that does not parse makes the delivery unpackable.
func (j *judgement) planBlanks(ctx context.Context) (plans []*plannedBlank, refusal PackageFinding, err error) {
	changes, err := j.byContent(ctx)
	if err != nil {
		return nil, refusal, err
	}
	var entries []git.Entry
	for _, change := range changes {
		entries = append(entries, change.Before, change.After)
	}
	texts, err := j.contents(ctx, entries...)
	if err != nil {
		return nil, refusal, err
	}
	for i, change := range changes {
		before, after := texts[2*i], texts[2*i+1]
		class, owner := j.classify(j.visible, change.Path)
		if after == nil || change.Before.ID == change.After.ID || class.Role != stack.Script && !isCode(change.Path, after) {
			continue
		}
		plan := &plannedBlank{
			Script: Script{Path: change.Path, Method: EmptiedFile},
			mode:   change.After.Mode, text: after, blank: []byte{}, linked: j.permitted[i].After.Mode == git.Link,
		}
		if class.Role == stack.Script {
			blank := owner.Blank(change.Path, before, after)
			if blank.SyntaxError != "" {
				return nil, PackageFinding{State: Unmet, Command: "parse " + change.Path, Output: blank.SyntaxError}, nil
			}
			plan.adopt(owner, blank, before)
		}
		switch {
		case len(after) == 0:
			plan.Method = NotNeeded
		case plan.needed() && matchesAny(j.terms.Settings.EntryPoints, change.Path):
			plan.Method, plan.Functions = Exempt, nil
		}
		plans = append(plans, plan)
	}
	return plans, refusal, nil
}

func (p *plannedBlank) adopt(owner stack.Project, blank stack.Blank, before []byte) {
	p.owner, p.bodies, p.tidy = owner, blank.Bodies, blank.Tidy
	switch {
	case len(blank.Bodies) > 0:
		for _, body := range blank.Bodies {
			p.Functions = append(p.Functions, body.Function)
		}
		p.Method = EmptiedBodies
	case blank.PutBack:
		p.Method, p.blank = PutBack, before
	default:
		p.Method = NotNeeded
	}
}

// attempt is one way to blank a script.
type attempt struct {
	plan   *plannedBlank
	bodies []stack.Body // to be emptied; with none, the plan's blank is used
	seen   *sighting
}

func (a *attempt) edits() (edits []stack.Edit) {
	if len(a.bodies) == 0 {
		return []stack.Edit{{Length: len(a.plan.text), Text: string(a.plan.blank)}}
	}
	for _, body := range a.bodies {
		edits = append(edits, body.Edits...)
	}
	return edits
}

// text is what goes in the script's place. Nil removes it.
func (a *attempt) text() []byte {
	if len(a.bodies) == 0 {
		return a.plan.blank
	}
	text := stack.Apply(a.plan.text, a.edits())
	if a.plan.tidy != nil {
		return a.plan.tidy(text)
	}
	return text
}

// byContent returns the permitted changes with each renamed file set against its
// old self, and each link taken for the file that it leads to, so that code
// cannot hide from blanking under a document's name.
func (j *judgement) byContent(ctx context.Context) ([]git.Change, error) {
	after, err := j.terms.Repo.List(ctx, j.tried.tree)
	if err != nil {
		return nil, err
	}
	all, err := j.linksOf(ctx, after)
	if err != nil {
		return nil, err
	}
	renames, err := j.terms.Repo.Renames(ctx, j.frozen, j.tree)
	if err != nil {
		return nil, err
	}
	var changes []git.Change
	for _, change := range j.permitted {
		// Moving a script adds no function. One that changes its language, or stops being a document, is new.
		if old, moved := renames[change.Path]; moved && path.Ext(old) == path.Ext(change.Path) && j.listing[old].IsFile() {
			change.Before = j.listing[old]
		}
		if target, inside := all.resolve(change.Path); change.After.Mode == git.Link && inside {
			change.After = after[target]
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// withBlank returns the delivery with blank in a script's place, or without the script when blank is nil.
func (j *judgement) withBlank(ctx context.Context, plan *plannedBlank, blank []byte) (v variant, err error) {
	change := git.Change{Path: plan.Path}
	if v.changed = j.tried.changed; blank == nil {
		v.changed = slices.DeleteFunc(slices.Clone(v.changed), func(name string) bool { return name == plan.Path })
	} else {
		change.After.Mode = plan.mode
		if change.After.ID, err = j.terms.Repo.WriteBlob(ctx, blank); err != nil {
			return v, err
		}
	}
	v.tree, err = j.terms.Repo.Apply(ctx, j.tried.tree, []git.Change{change})
	return v, err
}

// blankAll finds what notices each script. Only the glance can be taken before the suite has passed.
func (j *judgement) blankAll(ctx context.Context, plans []*plannedBlank, passed <-chan struct{}) error {
	var attempts []*attempt
	for _, plan := range plans {
		if plan.needed() {
			attempts = append(attempts, &attempt{plan: plan, bodies: plan.bodies})
		}
	}
	if err := j.glanceAt(ctx, attempts); err != nil {
		return err
	}
	select {
	case <-passed:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return j.searchAll(ctx, attempts, func(a *attempt, by string) { a.plan.By, a.plan.Noticed = by, by != "" })
}

// searchAll calls found, from one goroutine at a time, with the test or step that notices each attempt, or "".
func (j *judgement) searchAll(ctx context.Context, attempts []*attempt, found func(a *attempt, by string)) error {
	for _, a := range attempts {
		if a.seen != nil && a.seen.wavered {
			j.flaky.add(testID{a.seen.unit.name, a.seen.test}, failedByChance)
		}
	}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxStations)
	for _, a := range attempts {
		group.Go(func() error {
			by, err := j.whoNotices(ctx, a)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				found(a, by)
			}
			return err
		})
	}
	return group.Wait()
}
