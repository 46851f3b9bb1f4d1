package javascript

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fencepost/fencepost/fence/stack"
)

func (r invocation) filtersByName() bool {
	return slices.ContainsFunc(r.arguments, func(w word) bool { return nameFilter.MatchString(w.value) })
}

var (
	nameFilter = regexp.MustCompile(`^(-t|--testNamePattern|--test-name-pattern|--test-skip-pattern|--test-only)(=|$)`)
	// overridden are the options that watch, write, stop early, go by history or report elsewhere.
	overridden = eitherSpelling(`^(-[ubof]|--(no-)?(watch|watchAll|watchman|ui|run|ci|update|updateSnapshot|bail|json|forceExit|passWithNoTests|` +
		`onlyChanged|onlyFailures|lastCommit|changed|changedSince|coverage[\w.-]*|collectCoverage|reporters?|outputFile[\w.]*|cacheDirectory|testRunner|` +
		`test|test-reporter[\w-]*|test-update-snapshots|test-coverage-[\w-]+|experimental-test-coverage|(experimental-)?test-isolation))(=|$)`)
	// takesValue are the common options whose value may be the next word.
	takesValue = eitherSpelling(`^(-[Ccrtw]|--(changedSince|config|root|dir|rootDir|project|environment|env|pool|mode|exclude|maxWorkers|testTimeout|testNamePattern|` +
		`reporters?|outputFile[\w.]*|coverage\.(provider|reporter|include|exclude)|coverage(Directory|Provider|Reporters)|cacheDirectory|testRunner|` +
		`require|import|loader|experimental-loader|conditions|env-file|disable-warning|tsconfig|` +
		`test-(reporter[\w-]*|name-pattern|skip-pattern|concurrency|timeout|isolation|coverage-[\w-]+)))$`)
	switchValue = regexp.MustCompile(`^(true|false|\d+)$`)
)

var innerCapital = regexp.MustCompile(`([a-z])([A-Z])`)

// eitherSpelling compiles a pattern of options. Jest and Vitest take `--watch-all` for `--watchAll`.
func eitherSpelling(pattern string) *regexp.Regexp {
	return regexp.MustCompile(innerCapital.ReplaceAllStringFunc(pattern, func(pair string) string {
		return pair[:1] + "(" + pair[1:] + "|-" + strings.ToLower(pair[1:]) + ")"
	}))
}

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

var nodeFindsByItself = regexp.MustCompile(`(^|/)(test/.*|test|test-[^/]+|[^/]+[._-]test)\.[cm]?[jt]s$`)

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
