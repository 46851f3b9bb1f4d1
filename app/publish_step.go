package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/fencepost/fencepost/app/gh"
)

func (a *App) publish(ctx context.Context, id string) error {
	if err := a.withJob(ctx, id, func(j *job) error { return errors.Join(j.sayIfQueued(ctx), j.publish(ctx)) }); err != nil {
		return fmt.Errorf("job %s: %w", id, err)
	}
	return nil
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
