package gateway

import (
	"context"
	"errors"
	"sync"

	"github.com/fencepost/fencepost/internal/record"
)

// ErrBudgetSpent means that what is left of the cost bound cannot pay for another call.
var ErrBudgetSpent = errors.New("the cost bound leaves too little for another call to the model")

var errHeld = errors.New("the money is set aside for other calls")

// leastOutput is the shortest reply, in tokens, that is worth paying a prompt for.
const leastOutput = 512

// Meter counts what one job spends, and holds it to its cost bound. It is safe
// for concurrent use.
type Meter struct {
	changing sync.Mutex // keeps the reports in order
	report   func(record.Spend)

	mu    sync.Mutex
	limit float64
	calls int     // under way
	held  float64 // for those
	// settled is closed, and replaced, as each of them ends.
	settled chan struct{}
	spend   record.Spend
}

// NewMeter returns a meter that lets no call start that could take the total past limitUSD.
func NewMeter(limitUSD float64) *Meter {
	return &Meter{limit: limitUSD, settled: make(chan struct{})}
}

// Resume counts what the job spent in an earlier process. It must be called before the meter is used.
func (m *Meter) Resume(spend record.Spend) {
	spend.WallClock = 0
	m.spend = spend
}

// Report sets a function to be told, before and after each call, of the most that may have been
// spent: the total, and what is set aside for the calls under way. A call starts only once the
// function has returned. Report must be called before the meter is used.
func (m *Meter) Report(report func(record.Spend)) { m.report = report }

// change makes a change to the account, and reports it if it was made.
func (m *Meter) change(apply func() error) error {
	m.changing.Lock()
	defer m.changing.Unlock()
	m.mu.Lock()
	err := apply()
	most := m.spend
	most.Cost += m.held
	m.mu.Unlock()
	if err == nil && m.report != nil {
		m.report(most)
	}
	return err
}

// Spend returns the total so far, with WallClock left zero.
func (m *Meter) Spend() record.Spend {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spend
}

// usage counts one call's tokens. The three kinds of input do not overlap.
type usage struct{ input, cacheRead, cacheWrite, output int64 }

func (u usage) prompt() int64 { return u.input + u.cacheRead + u.cacheWrite }

// reservation is the money set aside for one call.
type reservation struct {
	cost      float64
	maxOutput int64
}

// reserve sets aside the most that a call can cost, shortening the reply to
// what the bound still allows. When money is short, it first waits for the calls
// under way, which give back what they did not use.
func (m *Meter) reserve(ctx context.Context, p price, t terms) (held reservation, err error) {
	for ctx.Err() == nil {
		var settled <-chan struct{}
		err = m.change(func() (err error) {
			settled = m.settled
			held, err = t.within(p, max(0, m.limit-m.spend.Cost-m.held))
			if m.calls > 0 && held.maxOutput < t.maxOutput {
				return errHeld
			}
			if err == nil {
				m.held += held.cost
				m.calls++
			}
			return err
		})
		if !errors.Is(err, errHeld) {
			return held, err
		}
		select {
		case <-settled:
		case <-ctx.Done():
		}
	}
	return reservation{}, context.Cause(ctx)
}

// within returns the reservation that so much money allows. A cache can always miss, so no discount is assumed.
func (t terms) within(p price, money float64) (reservation, error) {
	r := p.at(t.prompt.atMost())
	promptCost := float64(t.prompt.atMost()) * max(r.input, r.cacheRead, r.cacheWrite) / million
	left, maxOutput := money-promptCost, t.maxOutput
	if left < float64(min(t.leastOutput, maxOutput))*r.output/million {
		return reservation{}, ErrBudgetSpent
	}
	if r.output > 0 {
		maxOutput = int64(min(float64(maxOutput), left*million/r.output))
	}
	return reservation{cost: promptCost + float64(maxOutput)*r.output/million, maxOutput: maxOutput}, nil
}

// settle replaces a reservation with what the call used.
func (m *Meter) settle(held reservation, p price, u usage) {
	_ = m.change(func() error {
		m.held -= held.cost
		if m.calls--; m.calls == 0 {
			m.held = 0 // and no remainder from rounding
		}
		m.spend.Cost += p.cost(u)
		m.spend.InputTokens += u.prompt()
		m.spend.CachedTokens += u.cacheRead
		m.spend.OutputTokens += u.output
		close(m.settled)
		m.settled = make(chan struct{})
		return nil
	})
}
