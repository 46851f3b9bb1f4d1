package app

import (
	"cmp"
	"context"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/shown"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/writ"
)

// issueWrit returns the label's writ with the issue's values in it, and the issue's other fields.
func (e *event) issueWrit(ctx context.Context, settings config.Repository, text shown.Text) (writ.Writ, shown.Fields, error) {
	name, _ := writOf(e.Label.Name, settings)
	if name = cmp.Or(name, settings.Writ); name == "" {
		fields, err := text.Fields()
		return writ.BuiltIn(), fields, err
	}
	file, err := e.readWrit(ctx, name)
	if words, refused := gh.Refused(err); refused {
		err = fault.New("The writ %s cannot be read from the default branch.", quote(name)).
			Then("Check the file, and that the App may read the repository's contents.").With(words)
	}
	if err != nil {
		return writ.Writ{}, shown.Fields{}, err
	}
	fields, err := text.Fields(file.Placeholders()...)
	if err != nil {
		return writ.Writ{}, fields, err
	}
	issued, err := file.Issue(fields.Values)
	return issued, fields, err
}

// readWrit finds the name in the folder's list, so a label's text is never part of a path.
func (e *event) readWrit(ctx context.Context, name string) (*writ.File, error) {
	entries, err := e.repo.Folder(ctx, gh.DefaultBranch, writ.Folder)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		paths = append(paths, entry.Path)
	}
	file, why := writ.Pick(name, paths)
	if why != nil {
		return nil, why
	}
	data, err := e.repo.File(ctx, gh.DefaultBranch, file)
	if err != nil {
		return nil, err
	}
	return writ.Parse(file, data)
}
