package fence

import (
	"context"
	"slices"
	"time"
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

	var attempts []*attempt
	for i := range scripts {
		// With one function, or none that is noticed, the verdict has the answer already.
		if plan := j.ahead.plans[i]; plan.Noticed && len(plan.bodies) > 1 {
			for body := range slices.Chunk(plan.bodies, 1) {
				attempts = append(attempts, &attempt{plan: plan, bodies: body})
			}
		}
	}
	if len(attempts) == 0 {
		return verdict, nil
	}
	f.host.Progress("Blanking each function alone")
	if err := j.glanceForHalfTheTime(ctx, attempts); err != nil {
		return verdict, err
	}
	return verdict, j.searchAll(ctx, attempts, func(a *attempt, by string) {
		if script := &scripts[slices.Index(j.ahead.plans, a.plan)]; by == "" {
			script.Unnoticed = append(script.Unnoticed, a.bodies[0].Function)
			slices.SortFunc(script.Unnoticed, func(a, b Function) int { return a.Line - b.Line })
		}
	})
}

// glanceForHalfTheTime leaves the rest to the search, which alone can show that no test misses a function.
func (j *judgement) glanceForHalfTheTime(ctx context.Context, attempts []*attempt) error {
	if deadline, limited := ctx.Deadline(); limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	if err := j.glanceAt(ctx, attempts); ctx.Err() == nil {
		return err
	}
	return nil
}
