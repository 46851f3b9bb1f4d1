package javascript

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fencepost/fencepost/fence/stack"
)

type runnerKind string

const (
	nodeTest runnerKind = "node:test"
	vitest   runnerKind = "vitest"
	jest     runnerKind = "jest"
	// foreign is any other runner. Its tests are a suite, which Prepare refuses.
	foreign runnerKind = "unknown"
)

// invocation is how a package starts its runner.
type invocation struct {
	kind runnerKind
	// program ends with the runner's name.
	program   command
	arguments []word
	// builds are the commands that the script runs first, less those that only check.
	builds []command
}

var runnerProgram = regexp.MustCompile(`(?:^|/)(jest|vitest)(?:\.m?js|/dist/cli[\w-]*\.m?js)?$`)

// invocation has no kind unless the command starts one of the three runners.
func (c command) invocation() invocation {
	values := c.values()
	if c.delegates() || slices.Contains(checkers, values[0]) || slices.Contains([]string{"echo", "rm", "rimraf", "mkdir", "cp", "tsc"}, values[0]) {
		return invocation{}
	}
	for i, value := range values {
		var kind runnerKind
		if named := runnerProgram.FindStringSubmatch(value); named != nil && !slices.Contains(values, "--clearCache") {
			kind = runnerKind(named[1])
		} else if (value == "node" || value == "tsx") && slices.Contains(values[i:], "--test") {
			kind = nodeTest
		}
		if kind != "" {
			program := command{c.script, c.setting, c.words[:i+1]}
			if i == 1 && isManager(values[0]) {
				program.words = program.words[1:]
			}
			return invocation{kind: kind, program: program, arguments: c.words[i+1:]}
		}
	}
	return invocation{}
}

// scripted returns the runners that a script starts.
func (k *pkg) scripted(script string) []invocation {
	var runners []invocation
	var builds []command
	for _, c := range k.unfold(script) {
		if runner := c.invocation(); runner.kind != "" {
			runner.builds = slices.Clone(builds)
			runners = append(runners, runner)
		} else if c.builds() {
			builds = append(builds, c)
		}
	}
	return runners
}

// builds reports whether a command ahead of a runner may make something that its tests need.
func (c command) builds() bool {
	return !c.onlyChecks() && (!c.delegates() || !slices.Contains(c.values(), "test"))
}

// ownTestCommands returns what the test script does in the package itself, checks aside.
func (k *pkg) ownTestCommands() []command {
	return slices.DeleteFunc(k.unfold("test"), func(c command) bool {
		return c.script == "pretest" || c.script == "posttest" || c.onlyChecks() || c.delegates() || slices.Contains([]string{"echo", "exit", "true", "tsc"}, c.words[0].value)
	})
}

func (k *pkg) runsTests() bool { return len(k.ownTestCommands()) > 0 }

// runners returns how the package's test files are run: as its test script
// says, or else as its other scripts, its dependencies and the files suggest.
func (k *pkg) runners(files []*testFile) []invocation {
	if runners := k.scripted("test"); len(runners) > 0 {
		return runners
	}
	bare := func(kind runnerKind, program ...string) []invocation {
		builds := slices.DeleteFunc(k.unfold("pretest"), func(c command) bool { return !c.builds() })
		return []invocation{{kind: kind, program: command{words: literal(program...)}, builds: builds}}
	}
	usesNodeTest := slices.ContainsFunc(files, func(file *testFile) bool { return file.usesNodeTest })
	if own := k.ownTestCommands(); len(own) > 0 {
		last := own[len(own)-1]
		runners := bare(nodeTest, "node")
		switch program := last.words[0].value; {
		case !usesNodeTest:
			return []invocation{{kind: foreign, program: last}}
		case program == "node" || program == "tsx":
			runners[0].program, runners[0].arguments = command{last.script, last.setting, last.words[:1]}, last.words[1:]
		}
		return runners
	}
	for _, name := range append([]string{"test:unit", "unit"}, slices.Sorted(maps.Keys(k.manifest.object("scripts")))...) {
		if runners := k.scripted(name); len(runners) > 0 && !strings.Contains(name, "bench") {
			return runners[:1]
		}
	}
	for _, kind := range []runnerKind{vitest, jest} {
		if k.dependencies()[string(kind)] != nil || k.root.dependencies()[string(kind)] != nil {
			return bare(kind, string(kind))
		}
	}
	if usesNodeTest || k.unreadable != nil {
		return bare(nodeTest, "node")
	}
	return nil
}

func (r invocation) filtersByName() bool {
	return slices.ContainsFunc(r.arguments, func(w word) bool { return nameFilter.MatchString(w.value) })
}

var (
	nameFilter = regexp.MustCompile(`^(-t|--testNamePattern|--test-name-pattern|--test-skip-pattern|--test-only)(=|$)`)
	// overridden are the options that watch, write, stop early or report elsewhere.
	overridden = regexp.MustCompile(`^(-u|-b|--(no-)?(watch|watchAll|watchman|ui|run|ci|update|updateSnapshot|bail|json|onlyChanged|changed|forceExit|passWithNoTests|` +
		`coverage[\w.-]*|collectCoverage|reporters?|outputFile[\w.]*|cacheDirectory|testRunner|` +
		`test|test-reporter[\w-]*|test-update-snapshots|test-coverage-[\w-]+|experimental-test-coverage|(experimental-)?test-isolation))(=|$)`)
	// takesValue are the common options whose value may be the next word.
	takesValue = regexp.MustCompile(`^(-[crtw]|--(config|root|dir|rootDir|project|environment|env|pool|mode|exclude|maxWorkers|testTimeout|testNamePattern|` +
		`reporters?|outputFile[\w.]*|coverage\.(provider|reporter|include|exclude)|coverage(Directory|Provider|Reporters)|cacheDirectory|testRunner|` +
		`require|import|loader|experimental-loader|conditions|env-file|disable-warning|tsconfig|` +
		`test-(reporter[\w-]*|name-pattern|skip-pattern|concurrency|timeout|isolation|coverage-[\w-]+)))$`)
	switchValue = regexp.MustCompile(`^(true|false|\d+)$`)
)

// sorted parts the script's arguments into the options to keep and the paths that choose test files.
func (r invocation) sorted() (options, paths []word) {
	for i := 0; i < len(r.arguments); i++ {
		argument := r.arguments[i : i+1]
		value := argument[0].value
		if next := i + 1; isOption(value) && next < len(r.arguments) && (takesValue.MatchString(value) || switchValue.MatchString(r.arguments[next].value)) {
			argument, i = r.arguments[i:next+1], next
		}
		switch {
		case overridden.MatchString(value), r.kind == vitest && len(paths) == 0 && slices.Contains([]string{"run", "watch", "dev"}, value):
		case isOption(value):
			options = append(options, argument...)
		default:
			// It may also be the value of an option that is not known here, so it keeps its place.
			options, paths = append(options, argument...), append(paths, argument...)
		}
	}
	return options, paths
}

// selects reports whether the script surely runs a file, given from the package's folder.
func (r invocation) selects(file string, paths []word) bool {
	if len(paths) == 0 {
		return r.kind != nodeTest || nodeFindsByItself.MatchString(file)
	}
	return slices.ContainsFunc(paths, func(w word) bool {
		name := path.Clean(w.value)
		return stack.Within(file, name) || doublestar.MatchUnvalidated(name, file) && (!strings.Contains(name, "**") || w.typed != w.value)
	})
}

var nodeFindsByItself = regexp.MustCompile(`(^|/)(test/.*|test|test-[^/]+|[^/]+[._-]test)\.[cm]?js$`)

// narrowed returns the script's options and, if the runner can be kept to files, the words that name them.
func (r invocation) narrowed(dir string, files []string) (options, chosen []word) {
	options, paths := r.sorted()
	// What a script builds first may be the tests themselves, under other names.
	if len(files) == 0 || len(r.builds) > 0 || strings.Contains(r.program.setting, "cd ") || slices.ContainsFunc(paths, r.followsOption) ||
		slices.ContainsFunc(files, func(file string) bool { return !r.selects(relative(dir, file), paths) }) {
		return options, nil
	}
	for _, file := range files {
		if file = path.Join(stack.Checkout, file); r.kind == jest {
			file = regexp.QuoteMeta(file)
		}
		chosen = append(chosen, literal(file)...)
	}
	return slices.DeleteFunc(options, func(w word) bool { return slices.Contains(paths, w) }), chosen
}

const witnessNode = `export NODE_OPTIONS="--require=` + witnessFolder + `/node-preload.cjs --test-reporter=` + witnessFolder + `/node-reporter.cjs $NODE_OPTIONS"; `

// command returns the shell text that starts the runner in dir, on files if
// there are any and it can be narrowed to them.
func (r invocation) command(dir string, files []string) string {
	options, chosen := r.narrowed(dir, files)
	c := r.program
	switch r.kind {
	case jest:
		c.words = slices.Concat(c.words, chosen, options, literal("--ci", "--coverage=false", "--bail=0", "--watchman=false", "--forceExit", "--passWithNoTests",
			"--cacheDirectory="+cacheFolder, "--testRunner="+witnessFolder+"/jest-runner.cjs", "--reporters="+witnessFolder+"/jest-reporter.cjs"))
	case vitest:
		c.words = slices.Concat(c.words, literal("run"), chosen, options, literal("--no-coverage", "--bail=0", "--passWithNoTests",
			"--reporter="+witnessFolder+"/vitest-reporter.mjs"))
	default:
		c.setting += witnessNode
		c.words = slices.Concat(c.words, literal("--test"), options, chosen)
	}
	return c.line()
}

// nodeOnFile returns the shell text that has node:test run those of one file's tests that match a pattern, if it can.
func (r invocation) nodeOnFile(dir, file, pattern string) (string, bool) {
	options, chosen := r.narrowed(dir, []string{file})
	if pattern != "" {
		options = append(options, literal("--test-name-pattern="+pattern)...)
	}
	c := r.program
	if c.setting += witnessNode; slices.Equal(c.values(), []string{"node"}) {
		c.setting += "export NODE_TEST_CONTEXT=child-v8; " // as `node --test` would start it
	} else {
		options = append(literal("--test"), options...)
	}
	c.words = slices.Concat(c.words, options, chosen)
	return c.line(), chosen != nil
}

// followsOption reports whether a path may be the value of the option before it.
func (r invocation) followsOption(w word) bool {
	i := slices.Index(r.arguments, w)
	return r.kind != nodeTest && i > 0 && isOption(r.arguments[i-1].value) && !strings.Contains(r.arguments[i-1].value, "=") &&
		!overridden.MatchString(r.arguments[i-1].value)
}
