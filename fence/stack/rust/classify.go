package rust

import (
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// dataFolders hold what tests read, unless they are modules.
var dataFolders = []string{"testdata", "test_data", "test-data", "fixtures", "snapshots", "proptest-regressions"}

func (p *project) Classify(name string) stack.Class {
	base, f, c := path.Base(name), p.files[name], p.crateOf(name)
	switch {
	case p.isVendored(name):
		return stack.Vendored
	case stack.HasPart(name, ".cargo"):
		return stack.Class{Role: stack.Tooling, What: "cargo's configuration"}
	case base == "rust-toolchain" || base == "rust-toolchain.toml":
		return stack.Class{Role: stack.Tooling, What: "the toolchain's version file"}
	case slices.Contains([]string{"nextest.toml", "insta.yaml", ".insta.yaml"}, base):
		return stack.AConfig
	case (base == "Cargo.toml" || base == "Cargo.lock") && (!p.inTestsFolder(name) || c != nil && c.dir == path.Dir(name) && c.workspace.dir != c.dir):
		return stack.AManifest
	case c != nil && name == c.buildScript(), f != nil && f.build && !f.product:
		return stack.Class{Role: stack.Tooling, What: "a build script"}
	case f != nil && f.isTestCode():
		return p.testClass(name)
	case isRust(name) && (p.inTestsFolder(name) || p.servesOnlyTests(c)):
		return stack.AHelper
	case f != nil || isRust(name):
		return stack.AScript
	case c == nil:
		return stack.Class{}
	case p.inTestsFolder(name), stack.HasPart(name, dataFolders...), p.namedData.Holds(name),
		path.Ext(base) == ".snap", path.Ext(base) == ".proptest-regressions":
		return stack.SomeData
	}
	return stack.Class{}
}

// testClass tells a file of tests from one that only serves those in others.
func (p *project) testClass(name string) stack.Class {
	for _, u := range p.units {
		if u.target.root == name || slices.ContainsFunc(u.Tests, func(test stack.Declared) bool { return test.File == name }) {
			return stack.ATest
		}
	}
	return stack.AHelper
}

// inTestsFolder reports whether name lies in the `tests` folder of a package or a workspace.
func (p *project) inTestsFolder(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if path.Base(name) == "tests" && p.source.Has(path.Join(path.Dir(name), "Cargo.toml")) {
			return true
		}
	}
	return false
}

// servesOnlyTests reports whether a package is private and only a development dependency of others.
// Weakening an assertion there is the same as editing a test.
func (p *project) servesOnlyTests(c *crate) bool {
	if c == nil || !c.isPrivate() || slices.ContainsFunc(c.targets, func(t *target) bool { return t.kind == "bin" }) {
		return false
	}
	serves := false
	for _, other := range p.crates {
		if slices.Contains(other.localDependencies(false), c.dir) {
			return false
		}
		serves = serves || other != c && slices.Contains(other.localDependencies(true), c.dir)
	}
	return serves
}

// isVendored goes by the file that `cargo vendor` puts in each package.
func (p *project) isVendored(name string) bool {
	for name != "." {
		if name = path.Dir(name); p.source.Has(path.Join(name, ".cargo-checksum.json")) {
			return true
		}
	}
	return false
}

func (p *project) Leftover(name string) bool {
	for _, suffix := range []string{".snap.new", ".pending-snap", ".rs.bk", ".profraw"} {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	// Cargo writes a lock file where the repository keeps none.
	for ; name != "."; name = path.Dir(name) {
		if base := path.Base(name); (base == "target" || base == "Cargo.lock") && p.source.Has(path.Join(path.Dir(name), "Cargo.toml")) {
			return true
		}
	}
	return false
}
