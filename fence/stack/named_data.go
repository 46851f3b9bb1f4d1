package stack

import "path"

// NamedData holds the files and folders that only their use shows to be the tests'.
type NamedData map[string]bool

// FindNamedData finds data kept outside the usual folders: a file, or a folder
// without code, whose path the tests spell out and the product does not.
func FindNamedData(source *Source, byTests, byProduct map[string]bool, isCode func(name string) bool) NamedData {
	data := NamedData{}
	for name := range source.Listing() {
		isOther := isCode(name) || IsProse(name)
		for above, used := name, false; above != "."; above = path.Dir(above) {
			used = used || byProduct[above]
			if was, seen := data[above]; byTests[above] {
				data[above] = (was || !seen) && !isOther && !used
			}
		}
	}
	for name, is := range data {
		if !is || byProduct[path.Dir(name)] || HasPart(name, "doc", "docs") {
			delete(data, name)
		}
	}
	return data
}

// Holds reports whether name is such a file, or lies in such a folder.
func (d NamedData) Holds(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if d[name] {
			return true
		}
	}
	return false
}
