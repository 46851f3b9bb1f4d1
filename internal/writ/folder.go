package writ

import (
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

// NameOf returns the name by which a label picks a file, or "" if the file is no writ.
func NameOf(file string) string {
	name := strings.ToLower(path.Base(file))
	if extension := path.Ext(name); path.Dir(file) == Folder && (extension == ".yaml" || extension == ".yml") {
		return strings.TrimSuffix(name, extension)
	}
	return ""
}

// Pick returns the one file among paths that goes by a name.
func Pick(name string, paths []string) (string, *fault.Fault) {
	var found, others []string
	for _, file := range paths {
		if has := NameOf(file); has == name {
			found = append(found, file)
		} else if has != "" {
			others = append(others, has)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return "", fault.New("Both %s and %s are the writ %s.", yamlfile.Quote(found[0]), yamlfile.Quote(found[1]), yamlfile.Quote(name)).Then("Keep one of them.")
	}
	next := "Add it there."
	if len(others) > 0 {
		next = yamlfile.Suggest(name, slices.Compact(others))
	}
	return "", fault.New("There is no writ %s: the default branch needs %s.", yamlfile.Quote(name), yamlfile.Quote(Folder+"/"+name+".yaml")).Then("%s", next)
}
