package fence

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
)

// ahead is the work on a verdict's last two conditions, the package and the
// blanks. It matters only if the suite passes, but most of it need not wait for that.
type ahead struct {
	start  func()
	cancel context.CancelFunc
	passed chan struct{} // closed once all the conditions before them are met
	work   sync.WaitGroup

	plans  []*plannedBlank
	packed PackageFinding
	err    error
}

// lookAhead readies that work. Nothing runs until start is called.
func (j *judgement) lookAhead(ctx context.Context) *ahead {
	a := &ahead{passed: make(chan struct{})}
	ctx, a.cancel = context.WithCancel(ctx)
	a.start = sync.OnceFunc(func() { a.work.Go(func() { a.err = j.packAndBlank(ctx, a) }) })
	return a
}

// abandon returns once none of the work is running.
func (a *ahead) abandon() {
	a.cancel()
	a.work.Wait()
}

// checkSuiteLookingAhead is checkSuite, with the work ahead on any cores that the suite leaves idle.
func (j *judgement) checkSuiteLookingAhead(ctx context.Context) (Outcome, error) {
	if j.recallRefusal() {
		return Failed, nil
	}
	return j.runSuite(ctx, j.ahead.start)
}

func (j *judgement) packAndBlank(ctx context.Context, a *ahead) (err error) {
	if a.plans, a.packed, err = j.planBlanks(ctx); err == nil && a.packed.State != Unmet {
		a.packed, err = j.parseShellScripts(ctx, a.plans)
	}
	if err != nil || a.packed.State == Unmet {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	blanking, abandon := context.WithCancel(ctx)
	defer abandon()
	group.Go(func() error {
		return j.stations.use(ctx, func(at station) (err error) {
			if a.packed, err = j.pack(ctx, at, j.tried); a.packed.State == Unmet {
				abandon()
			}
			return err
		})
	})
	blankErr := j.blankAll(blanking, a.plans, a.passed)
	if err := group.Wait(); err != nil || a.packed.State != Met {
		return err
	}
	return blankErr
}

func (j *judgement) checkPackageAndBlanks(context.Context) (Outcome, error) {
	j.host.Progress("Packaging, and blanking each script")
	a := j.ahead
	close(a.passed)
	a.start()
	a.work.Wait()
	if j.Package = a.packed; a.err != nil || j.Package.State != Met {
		return Unpackable, a.err
	}
	j.Blanking.State = Met
	for _, script := range a.plans {
		j.Blanking.Scripts = append(j.Blanking.Scripts, script.Script)
		if script.needed() && !script.Noticed {
			j.Blanking.State = Unmet
		}
	}
	if j.Blanking.State == Unmet {
		return Unnoticed, nil
	}
	return Done, nil
}

// pack runs each project's package step.
func (f *Fence) pack(ctx context.Context, at station, v variant) (PackageFinding, error) {
	var finding PackageFinding
	for _, project := range f.visible.active() {
		tree, err := at.lay(ctx, f.visible, v)
		if err != nil {
			return PackageFinding{}, err
		}
		packed, err := f.visible.host.Package(ctx, project, tree)
		if err != nil {
			return PackageFinding{}, err
		}
		if !packed.OK {
			return PackageFinding{State: Unmet, Command: packed.Command, Output: packed.Output}, nil
		}
		if finding.Command != "" && packed.Command != "" {
			finding.Command += "; "
		}
		finding.Command += packed.Command
	}
	finding.State = Met
	return finding, nil
}
