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
	results := newResults(ctx, b, s, only, report)
	var files []string
	if wanted := results.wantedFiles(); only != nil && len(wanted) <= maxFilesNamed {
		for _, file := range wanted {
			files = append(files, file.Path)
		}
	}
	result, output, err := b.start(ctx, s, s.runner.command(s.pkg.dir, files), results.take, nil)
	if err != nil {
		return stack.Process{}, err
	}
	return results.finish(result, b.doubts[unit.Name]+output), nil
}

// start runs a suite's runner, as line says, and gives take what the witness sends.
func (b *build) start(ctx context.Context, s *suite, line string, take func(message), mounts []sandbox.Mount) (_ sandbox.Result, output string, err error) {
	cache := filepath.Join(b.dir, stack.Digest(s.unit))
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return sandbox.Result{}, "", err
	}
	channel, err := openChannel(b.dir, take)
	if err != nil {
		return sandbox.Result{}, "", err
	}
	defer channel.close()
	capture := sandbox.NewCapture(stack.MaxStepOutput)
	spec := s.pkg.step("test", line)
	spec.Stdout, spec.Stderr = capture, capture
	spec.Env = append(spec.Env, "NODE_COMPILE_CACHE="+cacheFolder+"/node")
	spec.Mounts = append([]sandbox.Mount{
		b.project.witness,
		{Source: channel.path, Target: eventsPipe},
		{Source: cache, Target: cacheFolder, Writable: true},
	}, mounts...)
	result, err := b.project.host.RunTests(ctx, b.checkout, spec)
	return result, capture.String(), err
}
