// Package stack is the contract between the fence and a language's tools.
//
// A stack only describes: which files are tests, how to install, build, run
// and package, and how to empty a function. It reports what it saw and decides
// nothing; the judging is in package fence, once for all stacks. Each stack
// has a folder below this one.
package stack

import "context"

// Stack is one language with its tools.
type Stack struct {
	Name   string   // one lower-case word, as a repository's settings give it
	Marker string   // the file that shows a repository to have it
	Probe  []string // a command that prints the toolchain's version
	// Find returns the stack's projects in a tree. It only reads: it runs no
	// program and needs no toolchain.
	Find func(ctx context.Context, source *Source, host *Host) ([]Project, error)
}

// Project is a part of a repository that one stack builds and tests. It knows
// only the frozen tree that it was found in, so a delivery has no say in what
// is fenced or expected. Paths are relative to the repository's root.
//
// Projects are compared with ==, so implement it on a pointer.
// After Prepare, its methods may be called concurrently, each on its own Tree.
type Project interface {
	// Stack is the stack's name as users know it, such as "Go".
	Stack() string
	// Classify says what any path, present or not, is to this project.
	Classify(path string) Class
	// Leftover reports whether a new path is a cache or a build's product.
	Leftover(path string) bool
	// Units lists the suite, as parsed from the frozen tree.
	Units() []Unit

	// Prepare finds the toolchain, installs the dependencies of the frozen tree, and provides both to the host.
	Prepare(ctx context.Context, lay Lay) error
	// Build readies units to be run on a tree where no test has run yet.
	Build(ctx context.Context, tree Tree, units []Unit) (Build, error)
	// Package runs the stack's package step. Each changed script must at least compile.
	Package(ctx context.Context, tree Tree) (Packaging, error)

	// Blank says how to blank a script that went from before (nil if new) to after.
	Blank(path string, before, after []byte) Blank
	// Nearest returns what to run for a blanked script, the likeliest to notice
	// first. A unit may be split into parts, which together hold all its tests.
	Nearest(script string) []Unit
}

// Lay checks out the frozen tree when it is first called, and returns the folder. What is cached needs none.
type Lay func() (dir string, err error)

// Tree is a fresh checkout of the whole repository. Steps may write to it.
type Tree struct {
	ID      string   // the same for two trees exactly when their files are
	Dir     string   // on the host
	Changed []string // the paths in it that are new or differ from the frozen tree's
}

// InlineTests is implemented by a project whose scripts can hold tests.
type InlineTests interface {
	// TestPart returns a text that differs exactly when the script's tests do, and is empty when it has none.
	TestPart(path string, script []byte) string
	// KeepsTestsOf reports whether script holds every test of other, and adds
	// none but examples in its documentation, which never count as the suite's.
	KeepsTestsOf(path string, script, other []byte) bool
	// WithTestsOf returns script, which may be nil, with its tests replaced by those of other.
	WithTestsOf(path string, script, other []byte) []byte
}

// RunByCommands is implemented by a project that may leave its tests to the
// repository's configured commands. It is then prepared and packaged though it has no units.
type RunByCommands interface{ RunByCommands() bool }

// Role is what a path is to the fence.
type Role int

// Where projects differ on a path, the higher role wins.
const (
	Other    Role = iota // docs and data: free to change, never blanked
	Script               // source code that this project's parser can blank
	Tooling              // configures or shadows the runner, the build or the fence
	Manifest             // names dependencies; a trusted suite may bring its own
	TestData
	Test // tests and their helpers
)

// Fenced reports whether a delivery must leave paths of this role alone.
func (r Role) Fenced() bool { return r >= Tooling }

// Class is a role, and for a fenced one, a phrase such as "a test" that names it.
type Class struct {
	Role Role
	What string
}

// The classes that every stack has.
var (
	ATest     = Class{Test, "a test"}
	AHelper   = Class{Test, "a test helper"}
	SomeData  = Class{TestData, "test data"}
	AManifest = Class{Manifest, "a dependency manifest"}
	Vendored  = Class{Manifest, "a vendored dependency"}
	AConfig   = Class{Tooling, "the test runner's configuration"}
	AScript   = Class{Role: Script}
)

// Packaging is the result of a package step.
type Packaging struct {
	Command string // as a person would type it
	OK      bool
	Output  string
}
