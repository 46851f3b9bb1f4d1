package local

import (
	"context"
	"maps"
	"slices"

	"github.com/fencepost/fencepost/internal/writ"
)

// UseWrit sets the terms' writ from a file, with its placeholders filled.
func (r *Repository) UseWrit(ctx context.Context, file string, data []byte, values map[string]string) error {
	r.Terms.WritFile = r.PathOf(ctx, file)
	return r.issue(file, data, values)
}

// UseDefaultWrit sets the terms' writ to the one that the base's settings name, or else the built-in one.
func (r *Repository) UseDefaultWrit(ctx context.Context, values map[string]string) error {
	name := r.Terms.Settings.Writ
	if name == "" {
		r.Terms.Writ = writ.BuiltIn()
		return nil
	}
	listing, err := r.Terms.Repo.List(ctx, r.Terms.Base)
	if err != nil {
		return err
	}
	file, why := writ.Pick(name, slices.Sorted(maps.Keys(listing)))
	if why != nil {
		return why
	}
	data, err := r.Terms.Repo.ReadFile(ctx, r.Terms.Base, file)
	if err != nil {
		return err
	}
	return r.issue(file, data, values)
}

func (r *Repository) issue(file string, data []byte, values map[string]string) error {
	parsed, err := writ.Parse(file, data)
	if err == nil {
		r.Terms.Writ, err = parsed.Issue(values)
	}
	return err
}
