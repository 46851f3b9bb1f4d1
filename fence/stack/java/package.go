package java

import (
	"context"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// briefJavadoc spares the JVM that the Javadoc plugin starts the optimising compiler, as briefRunOptions does Maven's.
const briefJavadoc = "-DadditionalJOption=-J-XX:TieredStopAtLevel=1"

func (p *project) Package(ctx context.Context, tree stack.Tree) (stack.Packaging, error) {
	// Maven finds those modules compiled. Where warnings were let through, the compiler must have its say.
	// Where delivered code has run, it may have written the records by which a checker skips its work.
	if _, err := p.restore(tree, func(m *module, s *session) bool { return !s.runsProduct && !slices.Contains(s.lenient, m.dir) }); err != nil {
		return stack.Packaging{}, err
	}
	var commands []string
	for _, top := range p.tops() {
		commands = append(commands, command(top, "-DskipTests package"))
		// Warnings are kept, since -Werror and the checkers give their reasons in them.
		args := []string{"mvn", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", briefJavadoc, "-DskipTests", "package"}
		output, ok, err := p.host.Output(ctx, tree.Dir, sandbox.Spec{Args: args, Dir: top.dir})
		if err == nil && !ok && slices.ContainsFunc([]string{" in offline mode and the artifact ", " is not available in the local repository"},
			func(sign string) bool { return strings.Contains(output, sign) }) {
			err = notInstalled(top, tidy(output))
		}
		if !ok {
			return stack.Packaging{Command: commands[len(commands)-1], Output: tidy(output)}, err
		}
	}
	return stack.Packaging{Command: strings.Join(commands, "; "), OK: true}, nil
}
