package hub

import (
	"math/rand/v2"
	"net/http"
	"time"
)

// Chaos makes the App's requests fail at random, whether REST, GraphQL or git: with a 5xx, with
// either kind of limit, by a reply that is lost after the request took effect, or by the end of every token.
type Chaos struct {
	Seed       uint64
	Rate       float64       // the share of requests that fail
	Webhooks   float64       // the share of webhooks that fail to arrive, and the share that arrive twice
	RetryAfter time.Duration // of a limit, in whole seconds; default: one
	Hang       time.Duration // before a lost reply's connection is cut
}

type chaos struct {
	Chaos
	requests, webhooks *rand.Rand
}

// FailAtRandom starts chaos. The function it returns ends it. A seed gives the same
// sequence of failures each time; which request meets which depends on their order.
func (h *Hub) FailAtRandom(ask Chaos) (stop func()) {
	defer h.change()()
	source := func(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(ask.Seed, stream)) }
	h.chaos = &chaos{Chaos: ask, requests: source(1), webhooks: source(2)}
	return func() {
		defer h.change()()
		h.chaos = nil
	}
}

func (h *Hub) randomFailure(who *caller) *Failure {
	c := h.chaos
	if c == nil || who.account != h.bot || c.requests.Float64() >= c.Rate {
		return nil
	}
	wait := max(c.RetryAfter, time.Second)
	failures := []Failure{
		{Status: http.StatusInternalServerError}, {Status: http.StatusBadGateway}, {Status: http.StatusServiceUnavailable},
		{Status: http.StatusGatewayTimeout, AfterEffect: true}, {Cut: true, Hang: c.Hang, AfterEffect: true},
		SecondaryLimit(http.StatusForbidden, wait), SecondaryLimit(http.StatusTooManyRequests, wait), PrimaryLimit(time.Now().Add(wait)),
	}
	if i := c.requests.IntN(len(failures) + 1); i < len(failures) {
		return &failures[i]
	}
	h.expireTokens()
	return nil
}

// webhookFate is how many times the next webhook arrives.
func (c *chaos) webhookFate() int {
	if c == nil {
		return 1
	}
	switch draw := c.webhooks.Float64(); {
	case draw < c.Webhooks:
		return 0
	case draw < 2*c.Webhooks:
		return 2
	}
	return 1
}
