package javascript

import (
	"context"
	"os"
	"path/filepath"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// maxFilesNamed keeps a runner's command below the kernel's limit on one argument.
const maxFilesNamed = 200

// Run runs whole files: of a file's tests, those that only leaves out are run and not reported.
func (b *build) Run(ctx context.Context, unit stack.Unit, only []string, report func(stack.Event)) (stack.Process, error) {
	if output, failed := b.errors[unit.Name]; failed {
		return stack.Process{Unbuilt: true, Output: output}, nil
	}
	s := b.project.suites[unit.Name]
	results := newResults(b, s, only, func(event stack.Event) bool {
		report(event)
		return ctx.Err() == nil
	})
	var files []string
	if only != nil {
		if files = results.wantedFiles(); len(files) > maxFilesNamed {
			files = nil
		}
	}
	cache := filepath.Join(b.dir, stack.Digest(unit.Name))
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return stack.Process{}, err
	}
	channel, err := openChannel(b.dir, results.take)
	if err != nil {
		return stack.Process{}, err
	}
	output := sandbox.NewCapture(stack.MaxStepOutput)
	spec := s.pkg.step("test", s.runner.command(s.pkg.dir, files))
	spec.Stdout, spec.Stderr = output, output
	spec.Env = append(spec.Env, "NODE_COMPILE_CACHE="+cacheFolder+"/node")
	spec.Mounts = []sandbox.Mount{
		{Source: filepath.Join(b.project.witness, "witness"), Target: witnessFolder},
		{Source: channel.path, Target: eventsPipe},
		{Source: cache, Target: cacheFolder, Writable: true},
	}
	result, err := b.project.host.RunTests(ctx, b.checkout, spec)
	channel.close()
	if err != nil {
		return stack.Process{}, err
	}
	return results.finish(result, b.doubts[unit.Name]+output.String()), nil
}
