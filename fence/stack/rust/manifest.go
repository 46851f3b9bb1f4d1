package rust

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"
)

// manifest is the part of a Cargo.toml that says what is built and tested.
type manifest struct {
	Package *struct {
		Name        string
		Edition     any // a string, or a table where it is the workspace's
		RustVersion any `toml:"rust-version"`
		Build       any
		Publish     any
		Include     any
		Exclude     any

		Autolib, Autobins, Autotests, Autoexamples, Autobenches *bool
	}
	Workspace *struct {
		Members, Exclude []string
		DefaultMembers   []string `toml:"default-members"`
		Package          map[string]any
		Dependencies     map[string]any
	}
	Lib                       *targetTable
	Bin, Test, Example, Bench []targetTable
	Features                  map[string][]string

	Dependencies      map[string]any
	DevDependencies   map[string]any `toml:"dev-dependencies"`
	BuildDependencies map[string]any `toml:"build-dependencies"`
	Target            map[string]manifest
}

func decodeManifest(text []byte, into *manifest) error {
	return toml.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), into)
}

type targetTable struct {
	Name, Path             string
	Test, Doctest, Harness *bool
	ProcMacro              bool     `toml:"proc-macro"`
	CrateType              []string `toml:"crate-type"`
	RequiredFeatures       []string `toml:"required-features"`
}

// crate is a package: a folder with a manifest that has a name.
type crate struct {
	manifest
	dir       string
	workspace *workspace
	targets   []*target
	features  []string // those that its tests are run with
	// ownMacros holds the standard macros whose names the frozen tree binds to something else.
	ownMacros  map[string]bool
	vocabulary vocabulary
}

// workspace is the packages that share a lock file. One that stands alone is its own.
type workspace struct {
	manifest
	dir     string
	members []*crate
}

// target is a crate root, with what cargo makes of it.
type target struct {
	targetTable
	kind  string // as cargo's options have it: lib, bin, test, example or bench
	crate *crate
	root  string
	// isListed is set when the manifest names it.
	isListed bool
}

func isOn(setting *bool, byDefault bool) bool {
	return setting == nil && byDefault || setting != nil && *setting
}

// inherited returns a value of [package], which may be the workspace's.
func (c *crate) inherited(value any, name string) any {
	if _, is := value.(map[string]any); is && c.workspace.Workspace != nil {
		return c.workspace.Workspace.Package[name]
	}
	return value
}

func (c *crate) setting(value any, name string) string {
	text, _ := c.inherited(value, name).(string)
	return text
}

func (c *crate) edition() string { return cmp.Or(c.setting(c.Package.Edition, "edition"), "2015") }

func (c *crate) isEdition2015() bool { return c.edition() == "2015" }

func (c *crate) isPrivate() bool {
	publish := c.inherited(c.Package.Publish, "publish")
	registries, listed := publish.([]any)
	return publish == false || listed && len(registries) == 0
}

func (c *crate) buildScript() string {
	name, _ := c.Package.Build.(string)
	return path.Join(c.dir, cmp.Or(name, "build.rs"))
}

// dependencies returns what the manifest says of each, once for every table that has it.
func (c *crate) dependencies(forTests bool) map[string][]map[string]any {
	all := map[string][]map[string]any{}
	for _, m := range append(slices.Collect(maps.Values(c.Target)), c.manifest) {
		tables := []map[string]any{m.Dependencies, m.BuildDependencies}
		if forTests {
			tables = []map[string]any{m.DevDependencies}
		}
		for _, table := range tables {
			for name, value := range table {
				details, _ := value.(map[string]any)
				all[name] = append(all[name], details)
			}
		}
	}
	return all
}

// localDependencies returns the folders of the packages that c names by path.
func (c *crate) localDependencies(forTests bool) []string {
	var dirs []string
	for name, entries := range c.dependencies(forTests) {
		for _, details := range entries {
			from := c.dir
			if details["workspace"] == true && c.workspace.Workspace != nil {
				from = c.workspace.dir
				details, _ = c.workspace.Workspace.Dependencies[name].(map[string]any)
			}
			if dir, ok := details["path"].(string); ok {
				dirs = append(dirs, path.Join(from, dir))
			}
		}
	}
	return dirs
}

// crateName is a package's name as source has it.
func crateName(name string) string { return strings.ReplaceAll(name, "-", "_") }

func namesCrate(dependencies map[string]any, name string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(dependencies)), func(key string) bool { return crateName(key) == name })
}

func (c *crate) dependsOn(name string) bool {
	return namesCrate(c.Dependencies, name) || namesCrate(c.DevDependencies, name)
}

// addImplicitFeatures gives each optional dependency a feature of its name, unless a feature names it with `dep:`.
func (c *crate) addImplicitFeatures() {
	implied := slices.Concat(slices.Collect(maps.Values(c.Features))...)
	features := map[string][]string{}
	for name := range c.dependencies(false) {
		if c.isOptional(name) && !slices.Contains(implied, "dep:"+name) {
			features[name] = nil
		}
	}
	maps.Copy(features, c.Features)
	c.Features = features
}

// enable turns on a feature and all that it implies.
func (c *crate) enable(feature string) {
	if _, defined := c.Features[feature]; defined && !slices.Contains(c.features, feature) {
		c.features = append(c.features, feature)
		for _, implied := range c.Features[feature] {
			// `a/b` turns on the optional dependency a, and `a?/b` does not.
			if name, _, isOthers := strings.Cut(implied, "/"); !isOthers || c.isOptional(name) {
				c.enable(name)
			}
		}
	}
}

func (c *crate) isOptional(dependency string) bool {
	return slices.ContainsFunc(c.dependencies(false)[dependency], func(details map[string]any) bool { return details["optional"] == true })
}

// lists reports whether one of a workspace's patterns matches a folder.
func (w *workspace) lists(patterns []string, dir string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(path.Join(w.dir, pattern), dir) })
}

// findTargets lists the targets that the manifest names and those that cargo finds among files.
func (c *crate) findTargets(files []string) {
	if root := path.Join(c.dir, "src/lib.rs"); c.Lib != nil || isOn(c.Package.Autolib, true) && slices.Contains(files, root) {
		table := *cmp.Or(c.Lib, &targetTable{})
		table.Name = cmp.Or(table.Name, crateName(c.Package.Name))
		c.targets = append(c.targets, &target{table, "lib", c, path.Join(c.dir, cmp.Or(table.Path, "src/lib.rs")), c.Lib != nil})
	}
	c.addTargets("bin", "src/bin", c.Bin, c.Package.Autobins, files)
	c.addTargets("test", "tests", c.Test, c.Package.Autotests, files)
	c.addTargets("example", "examples", c.Example, c.Package.Autoexamples, files)
	c.addTargets("bench", "benches", c.Bench, c.Package.Autobenches, files)
}

func (c *crate) addTargets(kind, folder string, tables []targetTable, auto *bool, files []string) {
	found := map[string]string{}
	for _, file := range files {
		rest, within := strings.CutPrefix(file, path.Join(c.dir, folder)+"/")
		if name := strings.TrimSuffix(strings.TrimSuffix(rest, "/main.rs"), ".rs"); within && !strings.Contains(name, "/") && rest[0] != '.' {
			found[name] = file
		} else if kind == "bin" && file == path.Join(c.dir, "src/main.rs") {
			found[c.Package.Name] = file
		}
	}
	for _, table := range tables {
		root := cmp.Or(found[table.Name], path.Join(c.dir, folder, table.Name+".rs"))
		if table.Path != "" {
			root = path.Join(c.dir, table.Path)
		}
		c.targets = append(c.targets, &target{table, kind, c, root, true})
		maps.DeleteFunc(found, func(name, file string) bool { return name == table.Name || file == root })
	}
	if isOn(auto, len(tables) == 0 || !c.isEdition2015()) {
		for _, name := range slices.Sorted(maps.Keys(found)) {
			c.targets = append(c.targets, &target{targetTable{Name: name}, kind, c, found[name], false})
		}
	}
}

// isTested reports whether a plain `cargo test` runs the target.
func (t *target) isTested() bool {
	lacks := func(feature string) bool { return !slices.Contains(t.crate.features, feature) }
	return isOn(t.Test, t.kind != "example" && t.kind != "bench") && !slices.ContainsFunc(t.RequiredFeatures, lacks)
}

func (t *target) hasDoctests() bool {
	linkable := func(kind string) bool { return kind == "lib" || kind == "rlib" || kind == "proc-macro" }
	return t.kind == "lib" && isOn(t.Doctest, true) && (t.CrateType == nil || slices.ContainsFunc(t.CrateType, linkable))
}

func (t *target) isProduct() bool { return t.kind == "lib" || t.kind == "bin" }
