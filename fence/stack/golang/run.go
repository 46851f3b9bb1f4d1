package golang

import (
	"cmp"
	"context"
	"os"
	"path"
	"regexp"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/signed"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// maxPattern keeps -test.run below the kernel's limit on one argument.
const maxPattern = 120 << 10

func (b *build) Run(ctx context.Context, unit stack.Unit, only []string, report func(stack.Event)) (stack.Process, error) {
	var extra sandbox.Spec
	if b.project.packages[unit.Name].RunsGo {
		if err := b.project.lendLibrary(&extra, b.dir); err != nil {
			return stack.Process{}, err
		}
	}
	return b.run(ctx, unit, only, extra, report)
}

// run takes further variables and mounts from extra.
func (b *build) run(ctx context.Context, unit stack.Unit, only []string, extra sandbox.Spec, report func(stack.Event)) (stack.Process, error) {
	if output, failed := b.errors[unit.Name]; failed {
		return stack.Process{Unbuilt: true, Output: output}, nil
	}
	k := b.project.packages[unit.Name]
	if len(k.Tests) == 0 {
		return stack.Process{Completed: true}, nil
	}
	receipts, err := os.CreateTemp(b.dir, "receipts-")
	if err != nil {
		return stack.Process{}, err
	}
	defer func() { _ = receipts.Close() }()

	program := "/fencepost/go/bin/" + path.Base(k.importPath) + ".test"
	args := []string{program, "-test.v=test2json", "-test.paniconexit0"}
	pattern := ""
	if only != nil {
		pattern = runPattern(only)
		args = append(args, "-test.run="+pattern)
	}
	claims := map[string]stack.Status{}
	claim := func(event stack.Event) {
		if event.Case == "" && (event.Status == stack.Passed || event.Status == stack.Skipped) {
			claims[event.Test] = event.Status
		}
		report(event)
	}
	reader := newReportReader(unit, "Test"+signed.Sign(b.key, "canary")[:16], claim)
	spec := sandbox.Spec{
		Args: args, Dir: k.dir, Env: slices.Concat(k.module.env, extra.Env), Stdout: reader, Stderr: reader,
		Mounts: append([]sandbox.Mount{
			{Source: b.binary(k), Target: program},
			{Source: receipts.Name(), Target: "/fencepost/go/receipts", Writable: true},
		}, extra.Mounts...),
	}
	result, err := b.project.host.RunTests(ctx, b.checkout, spec)
	if err != nil {
		return stack.Process{}, err
	}
	process := reader.finish(result)
	seen := readReceipts(b.key, receipts)
	// A TestMain may send the runner's own output elsewhere; the receipts then tell what passed.
	if process.Canary == "" && len(claims) == 0 && seen.has("failed canary") && ctx.Err() == nil {
		process.Canary, process.Completed = stack.Failed, process.Exceeded == ""
		for _, test := range unit.Tests {
			if only == nil || slices.Contains(only, test.Name) {
				claim(stack.Event{Test: test.Name, Status: seen.statusOf(test.Name), Output: process.Output})
			}
		}
	}
	process.Forged = cmp.Or(b.shadowed[unit.Name], seen.unreceipted(claims))
	process.Doubt = b.project.doubt(seen, claims, k, pattern)
	return process, nil
}

func runPattern(tests []string) string {
	pattern := []byte("^(" + canaryHost)
	for _, test := range tests {
		if len(pattern)+len(test) < maxPattern {
			pattern = append(pattern, "|"+regexp.QuoteMeta(test)...)
		}
	}
	return string(pattern) + ")$"
}
