package app

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/store"
)

// The queues. Their names are stored with their tasks.
const (
	eventsQueue  = "events"  // labels, commands and closings
	checksQueue  = "checks"  // pull requests and merge groups
	publishQueue = "publish" // records on their way to GitHub
	ordersQueue  = "orders"  // the operator's
	lineQueue    = "line"    // jobs on their way to one of the next two
	writersQueue = "writers" // jobs in which a model works
	judgesQueue  = "judges"  // jobs that only judge a commit
)

const (
	quickWorkers = 8
	taskTimeout  = 10 * time.Minute
)

func (a *App) crew() store.Crew {
	writers := max(a.operator.Workers, 1)
	crew := store.Crew{
		Log: a.log, Lease: cmp.Or(a.operator.Server.Lease, config.DefaultLease), Drain: a.operator.Server.Drain,
		Workers: map[string]store.Worker{
			eventsQueue:  {Parallel: quickWorkers, Timeout: taskTimeout, Do: decoded(a.handle)},
			checksQueue:  {Parallel: quickWorkers, Timeout: taskTimeout, Do: decoded(a.handle)},
			publishQueue: {Parallel: quickWorkers, Timeout: taskTimeout, Do: decoded(a.publish)},
			ordersQueue:  {Parallel: quickWorkers, Timeout: taskTimeout, Do: decoded(a.obeyOperator)},
			lineQueue:    {Parallel: 1, Timeout: taskTimeout, Do: decoded(a.lineUp)}, // one, to keep the order
			writersQueue: {Parallel: writers, Do: decoded(a.runJob)},
			judgesQueue:  {Parallel: (writers + 1) / 2, Do: decoded(a.runJob)},
		},
		Chores: []store.Chore{
			{Name: "ask for missed deliveries", Every: time.Minute, Common: true, Do: a.askForMissed},
			{Name: "tidy the disk", Every: time.Minute, Do: func(context.Context) error { return a.disk.Tidy(a.log) }},
		},
	}
	for queue, worker := range crew.Workers {
		worker.Do = a.metrics.timeTasks(queue, worker.Do)
		crew.Workers[queue] = worker
	}
	return crew
}

// desk is what one task has in hand.
type desk struct {
	holds   disk.Holds
	mirrors sync.Map // folder to *git.Repo, which remembers its answers for as long as nothing can prune it
}

type deskKey struct{}

// decoded adapts a function to a queue whose payloads are its argument. The folders that it uses are held until it returns.
func decoded[T any](do func(context.Context, T) error) func(context.Context, []byte) error {
	return func(ctx context.Context, payload []byte) error {
		var argument T
		if err := json.Unmarshal(payload, &argument); err != nil {
			return err
		}
		d := &desk{}
		defer d.holds.Release()
		return do(context.WithValue(ctx, deskKey{}, d), argument)
	}
}
