package writ

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Action is what a grant permits.
type Action string

// With no grant for it, a holder may read every file and edit every unfenced
// one, but has no shell and opens no pull request.
const (
	Read   Action = "read"
	Edit   Action = "edit"
	Shell  Action = "shell"
	OpenPR Action = "open_pr"
)

// AnyCommand is the shell pattern that grants every command line.
const AnyCommand = "*"

// Grant permits one action.
type Grant struct {
	Action   Action   `json:"action"`
	Patterns []string `json:"patterns,omitempty"` // of paths, or for Shell, of commands
	// Assent is set while the grant waits for a person. Until then it permits nothing.
	Assent bool `json:"needs_assent,omitempty"`
}

// Grants add up.
type Grants []Grant

// Patterns returns all that is granted for an action, and whether any grant names the action at all.
func (g Grants) Patterns(action Action) (patterns []string, named bool) {
	for _, grant := range g {
		if named = named || grant.Action == action; grant.Action == action && !grant.Assent {
			patterns = append(patterns, grant.Patterns...)
		}
	}
	return patterns, named
}

// Covers reports whether a path may be read, or edited. The fence still applies.
func (g Grants) Covers(action Action, name string) bool {
	patterns, named := g.Patterns(action)
	return !named || Matches(patterns, name)
}

// unescaped drops the wildcards that a placeholder's value brought, which are plain characters.
var unescaped = strings.NewReplacer(`\*`, "", `\?`, "", `\[`, "", `\{`, "")

// Matches reports whether a pattern matches a path or a folder above it.
func Matches(patterns []string, name string) bool {
	name = path.Clean(name)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		// A wildcard at the end is about that one level: `src/*` does not reach into `src/a/`.
		literalEnd := !strings.ContainsAny(unescaped.Replace(path.Base(pattern)), "*?[{")
		return doublestar.MatchUnvalidated(pattern, name) || literalEnd && doublestar.MatchUnvalidated(pattern+"/**", name)
	})
}
