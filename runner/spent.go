package runner

import (
	"context"
	"sync"
	"time"

	"github.com/fencepost/fencepost/internal/record"
)

// tally keeps Observer.Spent up to date. It is safe for concurrent use.
type tally struct {
	clock *clock
	tell  func(record.Spend) // nil when nobody listens

	mu   sync.Mutex
	most record.Spend // as the meter last gave it
}

func (t *tally) note(most record.Spend) {
	t.mu.Lock()
	t.most = most
	t.mu.Unlock()
	t.report()
}

func (t *tally) report() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.most.WallClock = t.clock.elapsed(); t.tell != nil {
		t.tell(t.most)
	}
}

// follow reports the time at each hundredth of its bound, until stop. A holder may go long
// without a model call, and a job that died meanwhile would otherwise be given that time again.
func (t *tally) follow(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var following sync.WaitGroup
	following.Go(func() {
		for ticks := time.Tick(max(t.clock.limit/100, 100*time.Millisecond)); ; {
			select {
			case <-ticks:
				t.report()
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		following.Wait()
		t.report()
	}
}
