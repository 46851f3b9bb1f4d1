package python

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// declare lists the suite. A test is named as pytest names it, under every runner.
//
// Only a test that is sure to be collected is declared by name. Where a file
// may hold others, its own name stands for them all.
func (p *project) declare(ctx context.Context) ([]stack.Declared, error) {
	var tests []stack.Declared
	anyTest := false
	for _, name := range p.TestFiles {
		if !p.runs(name) {
			continue
		}
		named, computed := p.declareFile(name)
		tests = append(tests, named...)
		anyTest = anyTest || len(named) > 0 || computed
		if computed || len(named) == 0 {
			tests = append(tests, stack.Declared{Name: p.relative(name), File: name, Digest: p.source.Digest(name)})
		}
	}
	examples, err := p.declareDoctests(ctx)
	if !anyTest {
		return examples, err
	}
	declared := map[string]bool{}
	for _, test := range tests {
		declared[test.Name] = true
	}
	return append(tests, slices.DeleteFunc(examples, func(example stack.Declared) bool { return declared[example.Name] })...), err
}

func (p *project) declareFile(name string) (tests []stack.Declared, computed bool) {
	s, file := p.suite, p.suite.files[name]
	computed = file.computed
	// Hooks and autouse fixtures can skip any test below them. A change to them is one to a helper.
	skipsAll := false
	for _, dir := range upwards(path.Dir(name)) {
		if conftest := s.files[path.Join(dir, "conftest.py")]; conftest != nil {
			_, skips := s.reach(conftest, conftest.ambient)
			skipsAll = skipsAll || skips
		}
	}
	_, skips := s.reach(file, slices.Concat(slices.Collect(maps.Values(file.definitions))...))
	p.MaySkip[p.relative(name)] = skipsAll || skips || skipping.Match(p.texts[name])

	add := func(title string, fn function, context ...*piece) {
		if computed = computed || fn.multiplied; !fn.multiplied {
			digest, skips := s.reach(file, slices.Concat(context, file.ambient, []*piece{fn.piece}))
			test := stack.Declared{Name: p.relative(name) + "::" + title, File: name, Digest: digest}
			tests, p.MaySkip[test.Name] = append(tests, test), skipsAll || skips
		}
	}
	functions := p.config.setting("python_functions", "test")
	for _, fn := range file.functions {
		if p.Runner.Name == pytest && matchesName(functions, fn.name) {
			add(fn.name, fn)
		}
	}
	for _, c := range file.classes {
		line := p.lineage(file, c)
		prefixes := functions
		switch {
		case line.computed || line.unknown && !line.isCase:
			computed = computed || strings.Contains(c.name, "Test") ||
				slices.ContainsFunc(c.methods, func(fn function) bool { return matchesName(functions, fn.name) })
			continue
		case line.isCase:
			prefixes, computed = []string{"test"}, computed || line.unknown
		case p.Runner.Name != pytest || !matchesName(p.config.setting("python_classes", "Test"), c.name):
			continue
		}
		if line.hidden && p.Runner.Name == pytest {
			computed = computed || !c.hidden
			continue
		}
		for _, method := range slices.Sorted(maps.Keys(line.methods)) {
			if matchesName(prefixes, method) {
				add(c.name+"::"+method, line.methods[method], line.context...)
			}
		}
	}
	return tests, computed
}

// lineage is a class with all that it inherits within its file.
type lineage struct {
	methods map[string]function
	context []*piece
	// isCase is set for a unittest.TestCase, and unknown when a base from elsewhere may bring tests.
	isCase, unknown, hidden, computed bool
}

func (p *project) lineage(file *testFile, c *class) lineage {
	line := lineage{methods: map[string]function{}}
	for queue := []*class{c}; len(queue) > 0; queue = queue[1:] {
		c := queue[0]
		if slices.Contains(line.context, c.context) {
			continue
		}
		line.context, line.hidden, line.computed = append(line.context, c.context), line.hidden || c.hidden, line.computed || c.computed
		for _, method := range c.methods {
			// A class can put a test aside by assigning to its name.
			overridden := slices.ContainsFunc(line.context[:len(line.context)-1], func(heir *piece) bool { return heir.uses[method.name] })
			if _, known := line.methods[method.name]; !known && !overridden {
				line.methods[method.name] = method
			}
			line.unknown = line.unknown || overridden && strings.HasPrefix(method.name, "test")
		}
		for _, base := range c.bases {
			if i := slices.IndexFunc(file.classes, func(other *class) bool { return other.name == base && other != c }); i >= 0 {
				queue = append(queue, file.classes[i])
				continue
			}
			isCase, bringsTests := p.suite.describeBase(base, map[string]bool{})
			line.isCase, line.unknown = line.isCase || isCase, line.unknown || bringsTests
		}
	}
	return line
}

// describeBase says what is known of a class from another file.
func (s *suite) describeBase(name string, seen map[string]bool) (isCase, bringsTests bool) {
	if seen[name] {
		return strings.HasSuffix(name, "TestCase"), false
	}
	seen[name] = true
	if len(s.classes[name]) == 0 {
		return strings.HasSuffix(name, "TestCase"), !strings.HasSuffix(name, "TestCase")
	}
	isCase = true
	for _, c := range s.classes[name] {
		descends := false
		for _, base := range c.bases {
			baseIsCase, baseBrings := s.describeBase(base, maps.Clone(seen))
			descends, bringsTests = descends || baseIsCase, bringsTests || baseBrings
		}
		isCase = isCase && descends
		bringsTests = bringsTests || c.computed || slices.ContainsFunc(c.methods, func(fn function) bool { return strings.HasPrefix(fn.name, "test") })
	}
	return isCase, bringsTests
}

// reach follows names from some code through its file and the helpers.
func (s *suite) reach(file *testFile, start []*piece) (digest string, skips bool) {
	seen := map[*piece]bool{}
	var digests []string
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		code := queue[0]
		if seen[code] {
			continue
		}
		seen[code], digests, skips = true, append(digests, code.digest), skips || code.skips
		for name := range code.uses {
			if own := file.definitions[name]; own != nil {
				queue = append(queue, own...)
			} else {
				queue = append(queue, s.shared[name]...)
			}
		}
	}
	slices.Sort(digests)
	return stack.Digest(digests...), skips
}

// declaresSkip reports whether the suite's own code can skip a test.
func (p *project) declaresSkip(test string) bool {
	if skips, declared := p.MaySkip[test]; declared {
		return skips
	}
	return p.MaySkip[fileOf(test)]
}

func fileOf(test string) string {
	file, _, _ := strings.Cut(test, "::")
	return file
}
