package java

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// session is what the extension told of one run of Maven.
type session struct {
	// plans holds, for each module's folder, one set of settings for each execution of Surefire.
	plans map[string][]url.Values
	// compilers holds, for each module's folder, where its scripts were compiled from and to, and with which options.
	compilers map[string]url.Values
	unbuilt   []string // folders
	lenient   []string // the folders of modules that were compiled with warnings allowed, though the project allows none
	// runsProduct is set when a step of the build may have run the project's own classes.
	runsProduct bool
	failed      []string // steps, as the order "without" takes them
	// unresolved and unfit say why the tests could not be run on any delivery.
	unresolved, unfit []string
	// ended is set when Maven went through its modules, and exited when its JVM then ended with 0.
	ended, exited bool
	output        string
}

func (s *session) receive(kind string, fields []string) {
	switch kind {
	case "setting":
		dir, name := inRepository(fields[0]), fields[1]
		if name == "plan" {
			s.plans[dir] = append(s.plans[dir], url.Values{})
		} else {
			s.plans[dir][len(s.plans[dir])-1].Add(name, fields[2])
		}
	case "compiler":
		dir := inRepository(fields[0])
		if s.compilers[dir] == nil {
			s.compilers[dir] = url.Values{}
		}
		s.compilers[dir].Add(fields[1], fields[2])
	case "lenient":
		s.lenient = append(s.lenient, inRepository(fields[0]))
	case "runsProduct":
		s.runsProduct = true
	case "unbuilt":
		s.unbuilt = append(s.unbuilt, inRepository(fields[0]))
	case "failed":
		s.failed = append(s.failed, fields[0])
	case "unresolved":
		s.unresolved = append(s.unresolved, fields[0])
	case "unfit":
		s.unfit = append(s.unfit, fields[0])
	case "end":
		s.ended = true
	}
}

func inRepository(name string) string {
	return path.Join(".", strings.TrimPrefix(name, stack.Checkout))
}

// runMaven runs Maven, with the extension, on a build in a checkout. The spec has Maven's own arguments.
func runMaven(ctx context.Context, host *stack.Host, checkout string, top *module, orders url.Values, spec sandbox.Spec) (*session, error) {
	s := &session{plans: map[string][]url.Values{}, compilers: map[string]url.Values{}}
	c := newChannel(s.receive)
	orders.Set("runners", installedFolder+"/runners")
	spec.Args = slices.Concat([]string{"mvn", "--quiet", "-Dmaven.ext.class.path=" + toolsFolder + "/extension"}, spec.Args)
	spec.Dir, spec.Stdin, spec.Stdout, spec.Stderr = top.dir, c.orders(orders), c, c.noise
	result, err := host.Run(ctx, checkout, spec)
	s.exited = err == nil && result.ExitCode == 0
	if s.output = tidy(c.noise.String()); result.Exceeded != "" {
		s.output += fmt.Sprintf("\nMaven was stopped at the sandbox's limit on %s.", result.Exceeded)
	}
	if err == nil && len(s.unfit) > 0 {
		err = fault.New("Fencepost cannot run the tests of `%s`.", path.Join(top.dir, "pom.xml")).
			Then("Use Surefire 2.12 or newer with JUnit 4.12 or newer or TestNG, or set the test command in the repository's configuration.").
			With(strings.Join(s.unfit, "\n"))
	}
	return s, err
}

// advice matches colours, the JVM's warnings about Maven's own code, and what Maven ends every failure with.
var advice = regexp.MustCompile(`\x1b\[[0-9;]*m|(?m:^WARNING: .*\n)|(?s)\[ERROR\] *\n\[ERROR\] To see the full stack trace.*| ?-> \[Help \d+\]`)

func tidy(output string) string {
	return strings.TrimSpace(strings.ReplaceAll(advice.ReplaceAllString(output, ""), stack.Checkout+"/", ""))
}
