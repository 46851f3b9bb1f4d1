package app

import (
	"context"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

func (a *App) stopAs(ctx context.Context, id string, _ record.Outcome, why *fault.Fault) error {
	return a.stop(ctx, id, why)
}
