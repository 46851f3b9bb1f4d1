package fence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/internal/writ"
)

// commandRun is how one of a writ's commands went on one tree.
type commandRun struct {
	failure string   // empty when it passed
	touched []string // the fenced files that it wrote
}

func (f *Fence) runCommand(ctx context.Context, v variant, command writ.Command) (run commandRun, err error) {
	f.host.Progress("Running the writ's check: " + command.Text)
	s, output := f.visible, sandbox.NewCapture(stack.MaxTestOutput)
	base, err := s.objects.CommitOf(ctx, s.tree)
	if err != nil {
		return run, err
	}
	var result sandbox.Result
	err = f.stations.use(ctx, func(at station) error {
		tree, err := at.lay(ctx, s, v)
		if err == nil {
			err = s.host.SetUp(ctx, tree.Dir)
		}
		if err == nil {
			err = s.host.Equipped(func(spec sandbox.Spec) (err error) {
				spec.Args, spec.Env, spec.Stdout, spec.Stderr = command.Args, append(spec.Env, "FENCEPOST_BASE="+base), output, output
				result, err = s.host.RunTests(ctx, tree.Dir, spec)
				return err
			})
		}
		if err != nil {
			return err
		}
		traces, err := at.Traces()
		run.touched = f.rewritten(s, slices.Concat(traces.Touched, traces.Moved))
		return err
	})
	switch failure, stepFailed := errors.AsType[*stack.StepFailure](err); {
	case stepFailed:
		run.failure = failure.Error()
	case err != nil || ctx.Err() != nil:
		return run, cmp.Or(err, context.Cause(ctx))
	case result.Exceeded != "":
		run.failure = fmt.Sprintf("It was stopped at the sandbox's limit on %s.\n%s", result.Exceeded, output)
	case result.ExitCode != command.Exit:
		run.failure = fmt.Sprintf("It exited with %d, not %d.\n%s", result.ExitCode, command.Exit, output)
	}
	return run, nil
}

// runClause also breaks the fence if the command rewrote a fenced file that it leaves alone on the frozen tree.
func (j *judgement) runClause(ctx context.Context, command writ.Command) (failure string, err error) {
	run, err := j.runCommand(ctx, j.tried, command)
	if err != nil || len(run.touched) == 0 || j.tried.tree == j.visible.tree {
		return run.failure, err
	}
	onBase, err := j.runCommand(ctx, variant{tree: j.visible.tree}, command)
	for _, name := range run.touched {
		if !slices.Contains(onBase.touched, name) {
			class, _ := j.classify(j.visible, name)
			j.breach(append(j.Verdict.Fence.Breaches, Breach{Path: name, What: class.What + " was rewritten while a check of the writ ran"}))
		}
	}
	return run.failure, err
}

// CheckInvariantsHold refuses a writ whose invariant is false before any work, as no writer could keep it.
func (f *Fence) CheckInvariantsHold(ctx context.Context) error {
	for _, c := range f.conditions {
		if c.Section != Invariant || c.source.Run == nil || c.when == writ.AtSatisfaction {
			continue
		}
		run, err := f.runCommand(ctx, variant{tree: f.visible.tree}, *c.source.Run)
		if err != nil {
			return err
		}
		if run.failure != "" {
			return fault.New("The writ's invariant `%s` does not hold before any work.", stack.Title(c.Text)).
				Then("Make it hold on the base, or move it to `satisfaction` if the work is to bring it about.").With(run.failure)
		}
	}
	return nil
}

// TryOnBase runs a command as a writ's check would be run, before any work. It returns "" if that passes.
func (f *Fence) TryOnBase(ctx context.Context, command writ.Command) (failure string, err error) {
	if err := f.prepare(ctx, f.visible); err != nil {
		return "", err
	}
	run, err := f.runCommand(ctx, variant{tree: f.visible.tree}, command)
	return run.failure, err
}

// checkerSettings matches, in lower case, the files by which linters, formatters and type checkers can be told to look away.
var checkerSettings = regexp.MustCompile(`^\.?(golangci|staticcheck|revive|ruff|flake8|pylintrc|mypy|pyrightconfig|isort|bandit|` +
	`eslint(rc)?|prettier(rc)?|biome|oxlintrc|stylelint(rc)?|clippy|rustfmt|checkstyle|pmd|spotbugs|rubocop|clang-(format|tidy)|` +
	`shellcheckrc|editorconfig|markdownlint|yamllint|pre-commit-config)(\.config\.[cm]?[jt]s|\.(ya?ml|toml|jsonc?|ini|cfg|conf|xml))?$|` +
	`^\.(eslint|prettier|stylelint)rc\.[cm]?js$|^\.\w*ignore$`)

func commandsOf(conditions []condition) []string {
	var commands []string
	for _, c := range conditions {
		if commands = append(commands, commandsOf(c.parts)...); c.source.Run != nil {
			commands = append(commands, c.Text)
		}
	}
	return commands
}

// fenceWritScripts fences the scripts that do the writ's checking. One that is not there yet is the work's to write.
func (f *Fence) fenceWritScripts() {
	f.runsCheckers = len(commandsOf(f.conditions)) > 0
	for script := range scriptsRunBy(commandsOf(f.conditions)) {
		if _, present := f.listing[script]; present {
			f.named[script] = true
		}
	}
}

var leadingProgram = regexp.MustCompile(`^[\w+-][\w.+-]*(\s|$)`)

// findPrograms refuses a writ whose check could never start, before a writer spends its rounds on that.
func (f *Fence) findPrograms(ctx context.Context) error {
	var programs []string
	for _, command := range commandsOf(f.conditions) {
		if program := leadingProgram.FindString(command); program != "" {
			programs = append(programs, strings.TrimSpace(program))
		}
	}
	if len(programs) == 0 {
		return nil
	}
	return f.stations.use(ctx, func(at station) error {
		tree, err := at.lay(ctx, f.visible, variant{tree: f.visible.tree})
		if err != nil {
			return err
		}
		const script = `for program; do command -v -- "$program" >/dev/null || { printf %s "$program"; exit 1; }; done`
		missing, found, err := f.visible.host.Output(ctx, tree.Dir, sandbox.Spec{Args: append([]string{"bash", "-c", script, "bash"}, programs...)})
		if err != nil || found {
			return err
		}
		return fault.New("The writ runs `%s`, and the sandbox has no such program.", missing).
			Then("Make it a dependency of the repository, have the operator install it, or change the writ.")
	})
}
