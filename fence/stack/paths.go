package stack

import (
	"path"
	"slices"
	"strings"
)

// Within reports whether name is folder or lies below it. The root is ".".
func Within(name, folder string) bool {
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}

// HasPart reports whether any part of name, the last too, is one of parts.
func HasPart(name string, parts ...string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if slices.Contains(parts, part) {
			return true
		}
	}
	return false
}

// IsProse reports whether name is a document by its extension.
func IsProse(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".rst", ".adoc"}, strings.ToLower(path.Ext(name)))
}
