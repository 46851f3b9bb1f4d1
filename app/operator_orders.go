package app

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/store"
)

// operatorOrder is what `fencepost jobs` asks of whichever worker takes it.
type operatorOrder struct {
	Job      string `json:"job"`
	RetryKey string `json:"retry_key,omitempty"` // stands for a delivery's GUID; with none, the order is to cancel
}

// CancelTask returns the task by which the operator cancels a job.
func CancelTask(id string) store.Task {
	return store.Task{Queue: ordersQueue, Payload: operatorOrder{Job: id}}
}

// RetryTask returns the task by which the operator starts a job that follows one.
func RetryTask(id string) store.Task {
	return store.Task{Queue: ordersQueue, Payload: operatorOrder{Job: id, RetryKey: "operator-" + rand.Text()}}
}

func (a *App) obeyOperator(ctx context.Context, order operatorOrder) error {
	if order.RetryKey == "" {
		return a.stop(ctx, order.Job, fault.New("Fencepost's operator cancelled the job.").Then("Ask them why. To go on, write `/fencepost retry`."))
	}
	err := a.retryJob(ctx, order.Job, order.RetryKey)
	_, refused := gh.Refused(err)
	if _, worded := errors.AsType[*fault.Fault](err); worded || refused {
		a.log.Error("the job cannot be retried", "job", order.Job, "error", err)
		return nil
	}
	return err
}
