package yamlfile

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Pattern returns the node's text as a doublestar pattern of paths from the
// repository's root. It refuses one that could never match, since that would
// do nothing and say nothing.
func (n *Node) Pattern() (string, error) {
	pattern := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(n.text), "./"), "/")
	switch {
	case pattern == "" || pattern == ".":
		return "", n.Fault("names no file.").Then("Write a pattern such as `schema/**`, or `**` for every file.")
	case strings.HasPrefix(pattern, "!"):
		return "", n.Fault("starts with `!`, but a pattern can only add files, never take them out.").Then("Remove it.")
	case strings.Contains(pattern, `\`):
		return "", n.Fault("holds a backslash.").Then("Separate folders with `/`. To match a special character, put it in brackets, as in `[*]`.")
	case strings.HasPrefix(pattern, "/"):
		return "", n.Fault("can never match, because paths are relative to the repository's root.").Then("Remove the leading slash.")
	case path.Clean(pattern) != pattern || slices.Contains(strings.Split(pattern, "/"), ".."):
		return "", n.Fault("can never match, because it holds `//`, `.` or `..` as a folder.").Then("Write the path from the repository's root.")
	case !doublestar.ValidatePattern(pattern):
		return "", n.Fault("is not a valid pattern.").Then("Check that each `[` and `{` closes.")
	}
	return pattern, nil
}
