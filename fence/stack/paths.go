package stack

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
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

// MatchesAny reports whether a pattern matches name or a folder above it.
func MatchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, "/")
		return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
	})
}

// IsProse reports whether name is a document by its extension.
func IsProse(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".rst", ".adoc"}, strings.ToLower(path.Ext(name)))
}
