package app

import (
	"context"
	"fmt"
	"sync"

	"github.com/fencepost/fencepost/app/gh"
)

func (a *App) publish(ctx context.Context, id string) error {
	if err := a.withJob(ctx, id, func(j *job) error { return j.publish(ctx) }); err != nil {
		return fmt.Errorf("job %s: %w", id, err)
	}
	return nil
}

// publishEndings is a stopping server's last try. What it leaves is still queued.
func (a *App) publishEndings(ctx context.Context) {
	active, err := a.store.Active(ctx)
	if err != nil {
		a.log.Error("could not list the active jobs", "error", err)
	}
	var group sync.WaitGroup
	for _, row := range active {
		group.Go(func() {
			if err := a.publish(ctx, row.ID); err != nil {
				a.log.Warn("GitHub will be told at the next start", "error", err)
			}
		})
	}
	group.Wait()
}

func (j *job) begun(key string) bool {
	_, begun := j.Steps[key]
	return begun
}

func (j *job) done(key string) bool { return j.Steps[key] }

// step runs act unless it is over. again tells act that an earlier try may have
// taken effect. A refusal ends the step too: to ask again would change nothing.
func (j *job) step(ctx context.Context, key string, act func(again bool) error) error {
	over, again := j.Steps[key]
	if over {
		return nil
	}
	if !again {
		j.Steps[key] = false
		if err := j.save(ctx); err != nil {
			return err
		}
	}
	err := act(again)
	if _, refused := gh.Refused(err); refused {
		j.log.Error("GitHub refused a step", "step", key, "error", err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	j.Steps[key] = true
	return j.save(ctx)
}
