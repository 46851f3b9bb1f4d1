package java

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// suite is the tests' source, across modules, since one module's tests can extend another's.
type suite struct {
	files   map[string]*testFile    // by path
	classes map[string][]*testClass // by simple name
	// tests holds what more there is to know of each declared test, by unit and name.
	tests map[string]map[string]declaredTest
}

type declaredTest struct {
	stack.Declared
	style string
	class *testClass
	// aborts is set when it, or test code that it may use, can skip it.
	aborts bool
}

func (p *project) readSuite(ctx context.Context) error {
	s := &suite{files: map[string]*testFile{}, classes: map[string][]*testClass{}, tests: map[string]map[string]declaredTest{}}
	p.suite = s
	names := p.source.Files(func(name string) bool {
		m := p.moduleOf(name)
		if m == nil || m.top == nil {
			return false
		}
		isJava := path.Ext(name) == ".java" && within(name, m.tests)
		// Tests in another language, or for another engine, are known only once they run.
		if (isJava || within(name, m.addedTests) || stack.Within(name, path.Join(m.dir, "src/test")) && !stack.HasPart(name, "resources")) && testLike.MatchString(name) {
			s.tests[m.dir] = map[string]declaredTest{}
		}
		return isJava
	})
	texts, err := p.source.Read(ctx, names...)
	if err != nil {
		return err
	}
	for _, name := range names {
		s.add(readTestFile(name, p.moduleOf(name), texts[name]))
	}
	for _, name := range names {
		s.declare(s.files[name])
	}
	for _, dir := range sortedKeys(s.tests) {
		unit := stack.Unit{Name: dir, SlowToStart: true}
		for _, name := range sortedKeys(s.tests[dir]) {
			unit.Tests = append(unit.Tests, s.tests[dir][name].Declared)
		}
		p.units = append(p.units, unit)
	}
	return nil
}

func (s *suite) add(f *testFile) {
	s.files[f.name] = f
	for _, c := range f.classes {
		simple := c.name[strings.LastIndexAny(c.name, ".$")+1:]
		s.classes[simple] = append(s.classes[simple], c)
	}
}

// declare adds the tests that the file's classes run, their own and those that they inherit.
func (s *suite) declare(f *testFile) {
	var digests []string
	supportAborts := false
	for _, used := range s.reach(f) {
		digests, supportAborts = append(digests, used.support), supportAborts || used.supportAborts
	}
	support := stack.Digest(digests...)
	for _, c := range f.classes {
		lineage := s.lineage(c, nil)
		if c.isAbstract || slices.ContainsFunc(lineage, func(above *testClass) bool { return above.ownRules }) {
			continue
		}
		isTestCase := slices.ContainsFunc(lineage, (*testClass).extendsTestCase) && !f.mentions["RunWith"]
		seen := map[string]*testClass{}
		for _, above := range lineage {
			for _, method := range above.methods {
				if seen[method.name] == nil {
					seen[method.name] = above
				}
				if isTestCase && method.style != jupiter {
					if method.style = ""; method.byName {
						method.style = vintage
					}
				}
				if method.style != "" && seen[method.name] == above {
					method.aborts = method.aborts || supportAborts
					s.addTest(c, method, support)
				}
			}
		}
	}
}

func (s *suite) addTest(c *testClass, method testMethod, support string) {
	unit, name := c.file.module.dir, c.name+"#"+method.name
	if s.tests[unit] == nil {
		s.tests[unit] = map[string]declaredTest{}
	}
	digest := stack.Digest(s.tests[unit][name].Digest, method.digest, support)
	s.tests[unit][name] = declaredTest{stack.Declared{Name: name, File: c.file.name, Digest: digest}, method.style, c, method.aborts || s.tests[unit][name].aborts}
}

func (c *testClass) extendsTestCase() bool {
	const testCase = "junit.framework.TestCase"
	return slices.Contains(c.supers, testCase) || slices.Contains(c.supers, "TestCase") && c.file.resolves(testCase)
}

// lineage appends a class and then those of its supertypes that are among the tests.
func (s *suite) lineage(c *testClass, found []*testClass) []*testClass {
	if slices.Contains(found, c) {
		return found
	}
	found = append(found, c)
	for _, written := range c.supers {
		if above := s.meant(c.file, written); above != nil {
			found = s.lineage(above, found)
		}
	}
	return found
}

// meant returns the class among the tests that a name in a file stands for, or nil.
func (s *suite) meant(f *testFile, written string) *testClass {
	var best *testClass
	for _, c := range s.classes[lastName(written)] {
		dotted := strings.ReplaceAll(c.name, "$", ".")
		imported := slices.ContainsFunc(f.imports, func(name string) bool { return lastName(name) == written })
		switch {
		case c.file == f && strings.HasSuffix("."+dotted, "."+written):
			return c
		case dotted == written, dotted == f.pkg+written && !imported, f.resolves(dotted) && lastName(written) == written:
			if best == nil || c.file.module == f.module {
				best = c
			}
		}
	}
	return best
}

// reach returns a file and then the files among the tests that it uses, directly or not.
func (s *suite) reach(start *testFile) []*testFile {
	files, seen := []*testFile{start}, map[*testFile]bool{start: true}
	for i := 0; i < len(files); i++ {
		for _, name := range sortedKeys(files[i].mentions) {
			if c := s.meant(files[i], name); c != nil && !seen[c.file] {
				files, seen[c.file] = append(files, c.file), true
			}
		}
	}
	return files
}

// names reports whether some test spells out a class's name.
func (s *suite) names(class string) bool {
	for _, f := range s.files {
		if f.mentions[class[strings.LastIndexAny(class, "./$")+1:]] {
			return true
		}
	}
	return false
}

// wildcards returns the packages of which some test file imports every class.
func (s *suite) wildcards() []string {
	packages := map[string]bool{"java.lang": true}
	for _, f := range s.files {
		for _, imported := range f.imports {
			if name, all := strings.CutSuffix(imported, ".*"); all {
				packages[name] = true
			}
		}
	}
	return sortedKeys(packages)
}

// fileOf returns the file that a compiled class came from, or nil if it is not among the tests.
func (s *suite) fileOf(class string) *testFile {
	top, _, _ := strings.Cut(class, "$")
	for _, c := range s.classes[lastName(top)] {
		if c.name == top {
			return c.file
		}
	}
	return nil
}
