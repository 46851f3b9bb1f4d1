package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// measureSandbox times a step that runs `true`, as a server starts one, against the srt command.
func measureSandbox(ctx context.Context, b *bench) ([]row, error) {
	const stepsInARun = 20
	box, err := sandbox.New(ctx)
	if err != nil {
		return nil, err
	}
	steps := func() error {
		for range stepsInARun {
			if result, err := box.Run(ctx, sandbox.Spec{Args: []string{"true"}}); err != nil {
				return err
			} else if result.ExitCode != 0 {
				return fmt.Errorf("the step ended with %+v", result)
			}
		}
		return nil
	}
	srt := func() error {
		_, err := shell{dir: b.scratch, env: []string{"HOME=" + b.scratch}}.run(ctx, filepath.Join(b.kept, "node", "node_modules", ".bin", "srt"), "true")
		return err
	}
	medians, err := inTurns(2*b.runs+1, func() (float64, error) { return timed(steps) }, func() (float64, error) { return timed(srt) })
	if err != nil {
		return nil, err
	}
	ours, theirs := medians[0]/stepsInARun, medians[1]
	return []row{{what: "a sandbox's start", ours: milliseconds(ours), theirs: "srt " + milliseconds(theirs), figure: theirs / ours, unit: "× as fast", target: atLeast(20)}}, nil
}
