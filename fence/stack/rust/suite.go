package rust

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// unit is a target's tests, or a library's doctests.
type unit struct {
	stack.Unit
	target   *target
	isDoc    bool
	files    []string
	declared map[string]declared
	// sawTests is set when the target has test code, though it may declare no test.
	sawTests bool
	// undeclared holds how the names of the suite's other tests may begin.
	undeclared []string
	// exits is set when the target's own code may end the process where the witness cannot see it.
	exits bool
	// hasMain is set when its root spells out a function `main`.
	hasMain bool
}

// declared is what a run needs to know of a declared test.
type declared struct {
	id          string // its file, and its path in there
	shouldPanic bool
	// module is set, with its last "::", on the test that stands for those that macros generate there.
	module *string
	// awaited is set when the suite has brought its file, and the delivery must declare the module.
	awaited string
}

// file is what the frozen tree's packages make of a source file.
type file struct {
	crate *crate
	// The ways in which it is reached: from a library or a program, from a test
	// alone, from a build script, from an example or a benchmark.
	product, test, build, sample bool
	doctests                     []frozenDoctest
}

type frozenDoctest struct {
	name, digest string
	watched      bool // the witness sees it end
}

func (f *file) isTestCode() bool { return f.test && !f.product && !f.sample }

// reader follows the module tree of each target, as the compiler would.
type reader struct {
	*project
	texts   map[string][]byte
	scripts map[string]*script // of the package in hand
	// mentioned holds the names of all modules that the package in hand declares.
	mentioned map[string]bool
	// strings holds the paths that test code, and the rest, seem to name.
	strings map[bool]map[string]bool
	// markdown holds the files that the package in hand includes as documentation.
	markdown map[string]place
}

func (p *project) readSuite(ctx context.Context) error {
	texts, err := p.source.Read(ctx, p.source.Files(func(name string) bool { return isRust(name) && !p.isVendored(name) })...)
	if err != nil {
		return err
	}
	r := &reader{project: p, texts: texts, strings: map[bool]map[string]bool{true: {}, false: {}}, markdown: map[string]place{}}
	var members []*crate
	for _, w := range p.workspaces {
		members = append(members, w.members...)
	}
	for _, dir := range slices.Sorted(maps.Keys(p.crates)) {
		c := p.crates[dir]
		units, err := r.readCrate(ctx, c)
		if err != nil {
			return err
		}
		if slices.Contains(members, c) {
			p.addUnits(units)
		}
	}
	p.namedData = stack.FindNamedData(p.source, r.strings[true], r.strings[false], func(name string) bool {
		return isRust(name) || path.Base(name) == "Cargo.toml"
	})
	return nil
}

func (r *reader) readCrate(ctx context.Context, c *crate) ([]*unit, error) {
	r.scripts, r.mentioned = map[string]*script{}, map[string]bool{}
	clear(r.markdown)
	r.walk(c.buildScript(), place{crate: c, dir: path.Dir(c.buildScript())})
	var units []*unit
	var product place
	for _, t := range c.targets {
		at := place{crate: c, target: t, dir: path.Dir(t.root), isTest: t.kind == "test", tests: yes, doctests: yes}
		at.unit = &unit{Unit: stack.Unit{Name: t.root}, target: t, declared: map[string]declared{}}
		if t.hasDoctests() {
			at.docUnit = &unit{Unit: stack.Unit{Name: path.Join(c.dir, "doctests")}, target: t, isDoc: true, declared: map[string]declared{}}
		}
		if r.walk(t.root, at); product.target == nil && t.isProduct() {
			product = at
		}
		at.unit.Digest = r.source.Digest(at.unit.files...)
		if u := at.unit; u.hasMain && !u.hasHarness() {
			u.Tests = []stack.Declared{{Name: mainTest, File: t.root, Digest: u.Digest}}
			u.declared[mainTest] = declared{id: t.root + " " + mainTest}
		}
		if t.isTested() {
			units = append(units, at.unit)
		}
	}
	if product.target != nil {
		r.awaitModules(product)
	}
	units = slices.DeleteFunc(units, func(u *unit) bool { return !u.holdsTests() })
	if product.docUnit == nil {
		return units, nil
	}
	texts, err := r.source.Read(ctx, slices.Sorted(maps.Keys(r.markdown))...)
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		r.fileAt(name, c).product = true
		r.declareDoctests(name, readScript(name, texts[name]), r.markdown[name])
	}
	// Where there are other tests, the unit is kept for the doctests that a writer may add.
	if len(units) > 0 || len(product.docUnit.Tests) > 0 {
		units = append(units, product.docUnit)
	}
	return units, err
}

// addUnits gives each a name of its own, for targets may share a root.
func (p *project) addUnits(units []*unit) {
	for _, u := range units {
		if p.unit(u.Name) != nil {
			u.Name = fmt.Sprintf("%s (%s %s)", u.Name, u.target.crate.Package.Name, u.target.Name)
		}
		p.units = append(p.units, u)
	}
}

func (p *project) unit(name string) *unit {
	if i := slices.IndexFunc(p.units, func(u *unit) bool { return u.Name == name }); i >= 0 {
		return p.units[i]
	}
	return nil
}

// owns reports whether a test in the unit's program is the suite's. A delivery can hide others in a macro's expansion.
func (u *unit) owns(name string) bool {
	_, isDeclared := u.declared[name]
	return isDeclared || slices.ContainsFunc(u.undeclared, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (u *unit) holdsTests() bool { return u.target.kind == "test" || u.sawTests }

func (u *unit) hasHarness() bool { return u.isDoc || isOn(u.target.Harness, true) }

func (u *unit) declare(test stack.Declared, details declared) {
	if _, twice := u.declared[test.Name]; !twice && u.hasHarness() {
		u.Tests, u.declared[test.Name] = append(u.Tests, test), details
	}
}

func (r *reader) fileAt(name string, c *crate) *file {
	if r.files[name] == nil {
		r.files[name] = &file{crate: c}
	}
	return r.files[name]
}

// awaitModules declares the tests in files that hold nothing else and that no
// module declares. A suite leaves such a file where the work needs a new module.
func (r *reader) awaitModules(product place) {
	folder := path.Dir(product.target.root)
	var names []string
	for name := range r.texts {
		if r.files[name] == nil && stack.Within(name, folder) && r.crateOf(name) == product.crate {
			names = append(names, name)
		}
	}
	// A module comes before those that it declares.
	moduleOf := func(name string) string {
		return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(name, folder+"/"), ".rs"), "/mod")
	}
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(moduleOf(a), moduleOf(b)) })
	for _, name := range names {
		module, at := moduleOf(name), product
		at.module, at.dir, at.awaited = strings.ReplaceAll(module, "/", "::")+"::", path.Join(folder, module), name
		switch {
		case r.files[name] != nil:
		case r.mentioned[path.Base(module)] || !modulePath.MatchString(module) || !r.script(name).top.holdsOnlyTests():
			at.unit.undeclared = append(at.unit.undeclared, at.module) // a macro, or the delivery, may declare it
		default:
			r.walk(name, at)
		}
	}
}

var modulePath = regexp.MustCompile(`^[\pL\pN_/]+$`)

func (s *scope) holdsOnlyTests() bool {
	for i, member := range s.members {
		if !s.tests[i] && member.node().Kind() != "inner_attribute_item" && (s.below[i] == nil || !s.below[i].holdsOnlyTests()) {
			return false
		}
	}
	return true
}

func (r *reader) script(name string) *script {
	if r.scripts[name] == nil {
		r.scripts[name] = readScript(name, r.texts[name])
	}
	return r.scripts[name]
}

func (r *reader) declareDoctests(name string, s *script, at place) {
	f, u := r.files[name], at.docUnit
	if slices.Contains(u.files, name) {
		return
	}
	u.files, f.doctests = append(u.files, name), nil
	c := onHost(at.crate.features, true)
	counts := map[string]int{}
	for _, test := range doctestsOf(s.docs) {
		title := strings.TrimSuffix(name+" - "+test.doc.owner, " - ")
		if counts[title]++; counts[title] > 1 {
			title += fmt.Sprintf(" (%d)", counts[title])
		}
		r.noteWords(test.text())
		f.doctests = append(f.doctests, frozenDoctest{title, test.digest(), test.canBeWatched()})
		if at.doctests == yes && test.certain(c) {
			u.declare(stack.Declared{Name: title, File: name, Digest: test.digest()}, declared{awaited: at.awaited})
		}
	}
	for _, doc := range s.docs {
		for _, included := range doc.includes {
			from := at
			from.doctests = min(at.doctests, c.compiles(doc.attributes))
			if doc.conditional {
				from.doctests = min(from.doctests, maybe)
			}
			r.markdown[path.Join(path.Dir(name), included)] = from
		}
	}
}
