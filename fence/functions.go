package fence

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// UnnoticedFunctions goes one step past the verdict that this fence gave last:
// it blanks each changed function alone, and returns the verdict with those
// that no test misses. The outcome stays as it was. With an error, it returns
// those found so far.
func (f *Fence) UnnoticedFunctions(ctx context.Context) (Verdict, error) {
	j := f.last
	verdict := j.Verdict
	scripts := slices.Clone(verdict.Blanking.Scripts)
	verdict.Blanking.Scripts = scripts

	var mu sync.Mutex
	announce := sync.OnceFunc(func() { f.host.Progress("Blanking each function alone") })
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxStations)
	for i := range scripts {
		// With one function, or none that is noticed, the verdict has the answer already.
		if plan := j.plans[i]; plan.Noticed && len(plan.bodies) > 1 {
			announce()
			for _, body := range plan.bodies {
				group.Go(func() error {
					by, err := j.whoNotices(ctx, plan, plan.emptied(body.Edits))
					mu.Lock()
					defer mu.Unlock()
					if by == "" && err == nil {
						scripts[i].Unnoticed = append(scripts[i].Unnoticed, body.Function)
						slices.SortFunc(scripts[i].Unnoticed, func(a, b Function) int { return a.Line - b.Line })
					}
					return err
				})
			}
		}
	}
	return verdict, group.Wait()
}
