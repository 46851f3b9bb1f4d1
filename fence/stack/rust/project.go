package rust

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
)

// featuresVariable, among the repository's own, names features to test with beside the default ones.
const featuresVariable = "CARGO_TEST_FEATURES"

// Stack is Rust.
var Stack = stack.Stack{Name: "rust", Marker: "Cargo.toml", Probe: []string{"cargo", "--version"}, Find: find}

// project is all the cargo packages of a repository, which share one toolchain.
type project struct {
	source *stack.Source
	host   *stack.Host

	crates     map[string]*crate // by folder
	workspaces []*workspace
	files      map[string]*file
	units      []*unit
	namedData  stack.NamedData
	// namedSources holds each script, a space, and a path from which it takes in code.
	namedSources map[string]bool
	// testWords holds the identifiers in the suite, and blind the equalities that the frozen tree has.
	testWords map[string]bool
	blind     map[blindEquality]bool

	toolchain  toolchain
	witnessDir string // the host's folder that holds it, compiled
	vendored   string // the host's folder that holds the dependencies' source
	compiled   string // the host's folder that each target folder starts as
}

var (
	_ stack.InlineTests = (*project)(nil)
	_ stack.Switching   = (*project)(nil)
)

func find(ctx context.Context, source *stack.Source, host *stack.Host) ([]stack.Project, error) {
	p := &project{
		source: source, host: host, crates: map[string]*crate{}, files: map[string]*file{},
		namedSources: map[string]bool{}, testWords: map[string]bool{}, blind: map[blindEquality]bool{},
	}
	if err := p.readManifests(ctx); err != nil || len(p.crates) == 0 {
		return nil, err
	}
	if err := p.readSuite(ctx); err != nil {
		return nil, err
	}
	return []stack.Project{p}, nil
}

func (p *project) readManifests(ctx context.Context) error {
	names := p.source.Files(func(name string) bool {
		return path.Base(name) == "Cargo.toml" && !stack.HasPart(name, "node_modules") && !p.isVendored(name)
	})
	if len(names) == 0 {
		return nil
	}
	texts, err := p.source.Read(ctx, names...)
	if err != nil {
		return err
	}
	roots := map[string]*workspace{}
	for _, name := range names {
		var m manifest
		if err := decodeManifest(texts[name], &m); err != nil {
			if name == "Cargo.toml" {
				return fault.New("`%s` cannot be read.", name).Then("Fix it on the base branch.").With(err.Error())
			}
			continue // a template or a test's input; if it is a member, cargo will say so
		}
		dir := path.Dir(name)
		if m.Workspace != nil {
			roots[dir] = &workspace{manifest: m, dir: dir}
		}
		if m.Package != nil {
			p.crates[dir] = &crate{manifest: m, dir: dir, ownMacros: map[string]bool{}, vocabulary: newVocabulary()}
		}
	}
	p.groupCrates(roots)
	return nil
}

func (p *project) groupCrates(roots map[string]*workspace) {
	for _, c := range p.crates {
		c.workspace = workspaceOf(c, roots)
	}
	sources := map[*crate][]string{}
	for _, name := range p.source.Files(isRust) {
		sources[p.crateOf(name)] = append(sources[p.crateOf(name)], name)
	}
	asked := strings.FieldsFunc(p.host.Env[featuresVariable], func(r rune) bool { return r == ',' || r == ' ' })
	for _, dir := range slices.Sorted(maps.Keys(p.crates)) {
		c := p.crates[dir]
		c.findTargets(sources[c])
		c.addImplicitFeatures()
		for _, feature := range slices.Sorted(maps.Keys(c.Features)) {
			if feature == "default" || slices.Contains(asked, feature) || slices.Contains(asked, "*") {
				c.enable(feature)
			}
		}
		w := c.workspace
		isFixture := stack.HasPart(w.dir, dataFolders...) || w.dir != "." && stack.HasPart(path.Dir(w.dir), "tests", "test")
		if !isFixture && !slices.Contains(p.workspaces, w) {
			p.workspaces = append(p.workspaces, w)
		}
		if w.dir == dir || w.lists(w.Workspace.Members, dir) {
			p.join(w, c)
		}
	}
	for _, w := range p.workspaces {
		if w.Workspace != nil && len(w.Workspace.DefaultMembers) > 0 {
			w.members = slices.DeleteFunc(w.members, func(c *crate) bool { return !w.lists(w.Workspace.DefaultMembers, c.dir) })
		}
		slices.SortFunc(w.members, func(a, b *crate) int { return strings.Compare(a.dir, b.dir) })
	}
}

func workspaceOf(c *crate, roots map[string]*workspace) *workspace {
	for dir := c.dir; ; dir = path.Dir(dir) {
		if w := roots[dir]; w != nil {
			excludes := func(folder string) bool { return stack.Within(c.dir, path.Join(dir, folder)) }
			if !slices.ContainsFunc(w.Workspace.Exclude, excludes) {
				return w
			}
		}
		if dir == "." {
			return &workspace{manifest: c.manifest, dir: c.dir}
		}
	}
}

// join makes c a member of w, and so too what it depends on there.
func (p *project) join(w *workspace, c *crate) {
	if c == nil || c.workspace != w || slices.Contains(w.members, c) {
		return
	}
	w.members = append(w.members, c)
	for _, dir := range slices.Concat(c.localDependencies(false), c.localDependencies(true)) {
		p.join(w, p.crates[dir])
	}
}

// crateOf returns the package in whose folder a file lies, or nil.
func (p *project) crateOf(name string) *crate {
	for name != "." {
		if name = path.Dir(name); p.crates[name] != nil {
			return p.crates[name]
		}
	}
	return nil
}

// tested returns the packages that have tests.
func (p *project) tested() []*crate {
	var crates []*crate
	for _, u := range p.units {
		crates = append(crates, u.target.crate)
	}
	return slices.Compact(crates)
}

// featureOptions asks cargo for the features that c is tested with.
func (p *project) featureOptions(c *crate) []string {
	if p.host.Env[featuresVariable] == "" || len(c.features) == 0 {
		return nil
	}
	return []string{"--features=" + strings.Join(c.features, ",")}
}

func isRust(name string) bool { return path.Ext(name) == ".rs" }

func (p *project) Stack() string { return "Rust" }

func (p *project) Units() []stack.Unit {
	units := make([]stack.Unit, len(p.units))
	for i, u := range p.units {
		units[i] = u.Unit
	}
	return units
}
