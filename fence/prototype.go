package fence

import (
	"context"
	"maps"
	"slices"

	"github.com/fencepost/fencepost/fence/likeness"
	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/git"
)

// findCopies settles nothing yet: running the suite may still show a broken fence, which comes first.
func (j *judgement) findCopies(ctx context.Context) (Outcome, error) {
	if j.terms.Prototype == "" {
		return "", nil
	}
	prototype, err := j.terms.Repo.List(ctx, j.terms.Prototype)
	if err != nil {
		return "", err
	}
	var entries []git.Entry
	for _, change := range j.permitted {
		entries = append(entries, change.Before, change.After)
	}
	names := slices.Sorted(maps.Keys(prototype))
	for _, name := range names {
		entries = append(entries, prototype[name])
	}
	texts, err := j.contents(ctx, entries...)
	if err != nil {
		return "", err
	}
	// What the base already had is not the prototype's, though the prototype repeats it.
	var index likeness.Index
	for i, change := range j.permitted {
		index.Discount(change.Path, texts[2*i])
	}
	for i, name := range names {
		index.Add(name, texts[2*len(j.permitted)+i])
	}
	for i, change := range j.permitted {
		if change.Before.ID == change.After.ID {
			continue
		}
		text := texts[2*i+1]
		class, _ := j.classify(j.visible, change.Path)
		if name, percent := index.Match(change.Path, text, class.Role == stack.Script || isCode(change.Path, text)); name != "" {
			j.Copies = append(j.Copies, Copy{Path: change.Path, Prototype: name, Percent: percent})
		}
	}
	return "", nil
}

func (j *judgement) checkCopies(context.Context) (Outcome, error) {
	if len(j.Copies) > 0 {
		return PrototypePacked, nil
	}
	return "", nil
}
