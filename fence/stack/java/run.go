package java

import (
	"context"
	"maps"
	"math/rand/v2"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

func (b *build) Run(ctx context.Context, unit stack.Unit, only []string, report func(stack.Event)) (stack.Process, error) {
	s := b.sessions[b.project.modules[unit.Name].top]
	if !s.ended || slices.Contains(s.unbuilt, unit.Name) {
		missed := s.ended && b.missesABlank(s.output)
		process := stack.Process{Unbuilt: !missed, Completed: missed, BadExit: missed, Output: s.output}
		if len(b.tree.Changed) == 0 {
			process.Output = b.project.jdkAdvice + s.output
		}
		return process, nil
	}
	plans := s.plans[unit.Name]
	for _, plan := range plans {
		if len(plan["class"]) > 0 && len(plan["engine"]) == 0 {
			return stack.Process{}, fault.New("The tests of `%s` use neither JUnit 4 or newer nor TestNG.", path.Join(unit.Name, "pom.xml")).
				Then("Add one of them as a dependency, or set the test command in the repository's configuration.")
		}
		if forged, err := b.impostor(context.WithoutCancel(ctx), plan); forged != "" || err != nil {
			return stack.Process{Completed: true, Forged: forged}, err
		}
	}
	started := time.Now()
	reader := newReportReader(b.project.suite, unit.Name, only, report)
	process, err := b.runPlans(ctx, plans, only, reader)
	if err != nil {
		return process, err
	}
	if process.Completed {
		reader.accountForTheRest(plans)
		if only == nil {
			b.project.pace.note(unit.Name, b.elapsed, time.Since(started))
		}
	}
	process.Touched, err = b.touched(plans)
	return process, err
}

// runPlans starts as many JVMs as Surefire would, one after another, until one of them goes wrong.
func (b *build) runPlans(ctx context.Context, plans []url.Values, only []string, reader *reportReader) (stack.Process, error) {
	process := stack.Process{Completed: true}
	for _, plan := range plans {
		for _, classes := range forks(plan, only) {
			orders := maps.Clone(plan)
			orders["class"], orders["only"] = classes, only
			orders["probe"], orders["named"] = b.probes(plan)
			for _, engine := range orders["engine"] {
				template := "fencepost/witness/Canary" + engine
				orders["canary"] = append(orders["canary"], template+" "+freshName(len(template)))
			}
			badExit := process.BadExit
			var err error
			process, err = b.runJVM(ctx, orders, nil, reader)
			if process.Completed && process.Canary != stack.Failed {
				process.Doubt = "a test that must fail was kept from running"
			}
			if err != nil || !process.Completed || process.Canary != stack.Failed || process.Forged != "" {
				return process, err
			}
			process.BadExit = process.BadExit || badExit
		}
	}
	return process, nil
}

// forks returns the classes for each JVM.
func forks(plan url.Values, only []string) [][]string {
	if plan.Has("suiteFile") && plan.Get("framework") == "TestNg" {
		return [][]string{nil}
	}
	classes := plan["class"]
	owns := func(class, test string) bool { return isOfClass(test, class) }
	// A test in a class that Surefire does not name may be run by any that it does: by a suite.
	named := only != nil && !slices.ContainsFunc(only, func(test string) bool {
		return !slices.ContainsFunc(classes, func(class string) bool { return owns(class, test) })
	})
	if named {
		classes = slices.DeleteFunc(slices.Clone(classes), func(class string) bool {
			return !slices.ContainsFunc(only, func(test string) bool { return owns(class, test) })
		})
	}
	size := max(len(classes), 1)
	if plan.Get("isolated") == "true" {
		size = 1
	}
	return slices.Collect(slices.Chunk(classes, size))
}

// isOfClass reports whether a test is a class's own, or that of a class nested in it.
func isOfClass(test, class string) bool {
	rest, ok := strings.CutPrefix(test, class)
	return ok && (strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, "$"))
}

func (b *build) runJVM(ctx context.Context, orders url.Values, mounts []sandbox.Mount, reader *reportReader) (stack.Process, error) {
	args := []string{"java"}
	if orders.Get("assertions") == "true" {
		args = append(args, "-ea")
	}
	args = slices.Concat(args, orders["argument"], []string{"-cp", strings.Join(orders["classpath"], ":"), "fencepost.witness." + orders.Get("framework")})
	reader.process = stack.Process{}
	c := newChannel(reader.receive)
	result, err := b.project.host.RunTests(ctx, b.tree.Dir, sandbox.Spec{
		Args: args, Dir: orders.Get("directory"), Env: orders["variable"], Mounts: mounts,
		Stdin: c.orders(orders), Stdout: c, Stderr: c.noise,
	})
	process := reader.process
	process.BadExit, process.Exceeded, process.Output = result.ExitCode != 0, result.Exceeded, c.noise.String()
	if c.broken {
		process.Forged = joined(process.Forged, "a report was printed that the test runner did not sign, or one that it signed was kept back")
	}
	return process, err
}

// freshName returns a name for a test class that nothing has seen before.
func freshName(length int) string {
	name := make([]byte, length-len("Test"))
	for i := range name {
		name[i] = byte('a' + rand.N(26)) //nolint:gosec // the name is new, not secret
	}
	name[length/3], name[length/3+1] = '/', name[length/3+1]-'a'+'A'
	return string(name) + "Test"
}
