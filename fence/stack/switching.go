package stack

import "context"

// Switching is implemented by a project that can try many blanks on one build.
// It only saves time: where it shows nothing, each blank gets a build of its own.
type Switching interface {
	// BuildSwitched is Build with blanks that can be switched on, one at a time.
	// It returns nil where that would differ from writing the blank in the script's place.
	BuildSwitched(ctx context.Context, tree Tree, units []Unit, blanks []*Emptied) (Switched, error)
}

// Rewriting is implemented by a Switching project that switches a blank on by
// writing it to disk. It is also given scripts that are put back as the base has them.
type Rewriting interface{ RewritesScripts() }

// Emptied is a script with some of its bodies emptied.
type Emptied struct {
	Path  string
	Text  []byte // as delivered
	Edits []Edit // those of the bodies
}

// Switched is a build that holds blanks. Its runs may end at their first failure, and need no canary.
type Switched interface {
	// RunWith is Build.Run with one of the blanks on, or none if blank is nil.
	// A unit has one run at a time, and runs share nothing but the checkout.
	RunWith(ctx context.Context, blank *Emptied, unit Unit, only []string, report func(Event)) (Process, error)
	// Writes reports whether the build itself, and no test, is what writes a path in the checkout.
	Writes(name string) bool
	Close()
}
