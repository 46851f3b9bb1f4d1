package javascript

import (
	"maps"
	"regexp"
	"slices"
	"strings"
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
	usesNodeTest := slices.ContainsFunc(files, func(file *testFile) bool { return file.UsesNodeTest })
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
