package local

import (
	"context"
	"errors"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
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
	for _, file := range []string{".github/writs/" + name + ".yaml", ".github/writs/" + name + ".yml"} {
		data, err := r.Terms.Repo.ReadFile(ctx, r.Terms.Base, file)
		if err == nil {
			return r.issue(file, data, values)
		}
		if !errors.Is(err, git.ErrNotFound) {
			return err
		}
	}
	return fault.New("The repository's default writ is `%s`, and `.github/writs/%[1]s.yaml` is not committed.", name).Then("Commit it, or give `--writ`.")
}

func (r *Repository) issue(file string, data []byte, values map[string]string) error {
	parsed, err := writ.Parse(file, data)
	if err == nil {
		r.Terms.Writ, err = parsed.Issue(values)
	}
	return err
}
