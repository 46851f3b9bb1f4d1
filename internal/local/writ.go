package local

import (
	"context"
	"maps"
	"slices"

	"github.com/fencepost/fencepost/internal/fault"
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
		return RefuseValues(values)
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

// CheckWrits parses each writ of the base, and makes sure that the default is among them. It returns their names.
func (r *Repository) CheckWrits(ctx context.Context) (names []string, err error) {
	listing, err := r.Terms.Repo.List(ctx, r.Terms.Base)
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(listing)), func(file string) bool { return writ.NameOf(file) == "" })
	if name := r.Terms.Settings.Writ; name != "" {
		if _, why := writ.Pick(name, files); why != nil {
			return nil, why
		}
	}
	for _, file := range files {
		data, err := r.Terms.Repo.ReadFile(ctx, r.Terms.Base, file)
		if err == nil {
			_, err = writ.Parse(file, data)
		}
		if err != nil {
			return nil, err
		}
		names = append(names, writ.NameOf(file))
	}
	return names, nil
}

// RefuseValues is for a command with no writ to fill, whose user thinks that there is one.
func RefuseValues(values map[string]string) error {
	if len(values) == 0 {
		return nil
	}
	return fault.New("`--set` gives a value to a writ's placeholder, and no writ is named.").Then("Give `--writ FILE` too, or leave `--set` out.")
}

func (r *Repository) issue(file string, data []byte, values map[string]string) error {
	parsed, err := writ.Parse(file, data)
	if err == nil {
		r.Terms.Writ, err = parsed.Issue(values)
	}
	return err
}
