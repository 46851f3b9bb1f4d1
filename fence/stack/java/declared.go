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
	files, err := readTestFiles(ctx, p.source, "java tests", names)
	if err != nil {
		return err
	}
	for _, f := range files {
		f.module = p.moduleOf(f.Name)
		s.add(f)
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
	s.files[f.Name] = f
	named := map[string]*testClass{}
	for _, c := range f.Classes {
		c.file, c.outer, named[c.Name] = f, named[c.Outer], c
		simple := c.Name[strings.LastIndexAny(c.Name, ".$")+1:]
		s.classes[simple] = append(s.classes[simple], c)
	}
}

// declare adds the tests that the file's classes run, their own and those that they inherit.
func (s *suite) declare(f *testFile) {
	var digests []string
	supportAborts := false
	for _, used := range s.reach(f) {
		digests, supportAborts = append(digests, used.Support), supportAborts || used.SupportAborts
	}
	support := stack.Digest(digests...)
	for _, c := range f.Classes {
		lineage := s.lineage(c, nil)
		if c.IsAbstract || slices.ContainsFunc(lineage, func(above *testClass) bool { return above.OwnRules }) {
			continue
		}
		isTestCase := slices.ContainsFunc(lineage, (*testClass).extendsTestCase) && !f.Mentions["RunWith"]
		seen := map[string]*testClass{}
		for _, above := range lineage {
			for _, method := range above.Methods {
				if seen[method.Name] == nil {
					seen[method.Name] = above
				}
				if isTestCase && method.Style != jupiter {
					if method.Style = ""; method.ByName {
						method.Style = vintage
					}
				}
				if method.Style != "" && seen[method.Name] == above {
					method.Aborts = method.Aborts || supportAborts
					s.addTest(c, method, support)
				}
			}
		}
	}
}

func (s *suite) addTest(c *testClass, method testMethod, support string) {
	unit, name := c.file.module.dir, c.Name+"#"+method.Name
	if s.tests[unit] == nil {
		s.tests[unit] = map[string]declaredTest{}
	}
	digest := stack.Digest(s.tests[unit][name].Digest, method.Digest, support)
	s.tests[unit][name] = declaredTest{stack.Declared{Name: name, File: c.file.Name, Digest: digest}, method.Style, c, method.Aborts || s.tests[unit][name].aborts}
}

func (c *testClass) extendsTestCase() bool {
	const testCase = "junit.framework.TestCase"
	return slices.Contains(c.Supers, testCase) || slices.Contains(c.Supers, "TestCase") && c.file.resolves(testCase)
}

// lineage appends a class and then those of its supertypes that are among the tests.
func (s *suite) lineage(c *testClass, found []*testClass) []*testClass {
	if slices.Contains(found, c) {
		return found
	}
	found = append(found, c)
	for _, written := range c.Supers {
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
		dotted := strings.ReplaceAll(c.Name, "$", ".")
		imported := slices.ContainsFunc(f.Imports, func(name string) bool { return lastName(name) == written })
		switch {
		case c.file == f && strings.HasSuffix("."+dotted, "."+written):
			return c
		case dotted == written, dotted == f.Pkg+written && !imported, f.resolves(dotted) && lastName(written) == written:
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
		for _, name := range sortedKeys(files[i].Mentions) {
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
		if f.Mentions[class[strings.LastIndexAny(class, "./$")+1:]] {
			return true
		}
	}
	return false
}

// wildcards returns the packages of which some test file imports every class.
func (s *suite) wildcards() []string {
	packages := map[string]bool{"java.lang": true}
	for _, f := range s.files {
		for _, imported := range f.Imports {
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
		if c.Name == top {
			return c.file
		}
	}
	return nil
}
