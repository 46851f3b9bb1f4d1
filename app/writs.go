package app

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/shown"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/writ"
	"github.com/fencepost/fencepost/internal/yamlfile"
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
	file, why := pickWrit(name, paths)
	if why != nil {
		return nil, why
	}
	data, err := e.repo.File(ctx, gh.DefaultBranch, file)
	if err != nil {
		return nil, err
	}
	return writ.Parse(file, data)
}

// writName returns the name by which a label picks a file, or "" if the file is no writ.
func writName(file string) string {
	name := strings.ToLower(path.Base(file))
	if extension := path.Ext(name); path.Dir(file) == writ.Folder && (extension == ".yaml" || extension == ".yml") {
		return strings.TrimSuffix(name, extension)
	}
	return ""
}

// pickWrit returns the one file among paths that goes by a name.
func pickWrit(name string, paths []string) (string, *fault.Fault) {
	var found, others []string
	for _, file := range paths {
		if has := writName(file); has == name {
			found = append(found, file)
		} else if has != "" {
			others = append(others, has)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return "", fault.New("Both %s and %s are the writ %s.", quote(found[0]), quote(found[1]), quote(name)).Then("Keep one of them.")
	}
	next := "Add it there."
	if len(others) > 0 {
		next = yamlfile.Suggest(name, slices.Compact(others))
	}
	return "", fault.New("There is no writ %s: the default branch needs %s.", quote(name), quote(writ.Folder+"/"+name+".yaml")).Then("%s", next)
}
