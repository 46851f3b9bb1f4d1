package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"
)

// protocol is one provider's wire format, over its own SDK.
type protocol interface {
	// stream makes one request. It notes usage in seen as it arrives, so that a
	// reply is paid for whether or not it can be read.
	stream(ctx context.Context, req request, seen *tally) (Reply, error)
}

type request struct {
	*Conversation
	maxOutput int64
	client    *http.Client
}

// tally is what one request is known to have used.
type tally struct {
	usage         usage
	final         bool  // the provider has sent its closing count
	streamedBytes int64 // of text, thinking and arguments
	abandoned     bool  // nobody heard the reply out, and the provider may have gone on to its end
}

// complete is false too for the servers that send a count of zeros.
func (t tally) complete() bool { return t.final && t.usage.prompt() > 0 }

var (
	errCutShort = errors.New("the stream ended before the reply did")
	errDeclined = errors.New("the model refused to answer")
)

// patience says how long a failing provider is put up with.
type patience struct {
	attempts               int
	firstDelay, longestGap time.Duration // the backoff's ends
	longestRetryAfter      time.Duration
	silence                time.Duration // thinking, and a tool's arguments, can be held back until they are whole
}

var defaultPatience = patience{
	attempts:          9,
	firstDelay:        500 * time.Millisecond,
	longestGap:        time.Minute,
	longestRetryAfter: 5 * time.Minute,
	silence:           10 * time.Minute,
}

// attemptsUnreached is lower, since a server that was never reached is most likely a wrong address.
const attemptsUnreached = 3

// ask gets one reply.
func (m *Model) ask(ctx context.Context, c *Conversation) (reply Reply, seen tally, err error) {
	terms := terms{prompt: c.size, maxOutput: m.maxOutput, leastOutput: leastOutput}
	err = m.retry(ctx, func() (err error) {
		seen, err = m.metered(ctx, terms, func(ctx context.Context, client *http.Client, maxOutput int64, seen *tally) (err error) {
			reply, err = m.protocol.stream(ctx, request{c, maxOutput, client}, seen)
			return err
		})
		return err
	})
	if rejected, ok := errors.AsType[*rejection](err); ok && rejected.tokensAMinute() > 0 {
		// The reply's limit counts against the rate too, so lowering that may be enough.
		if m.narrow(rejected.tokensAMinute()) && c.size.likely() < m.context-m.maxOutput {
			return m.ask(ctx, c)
		}
	}
	switch {
	case conclusive(err):
		return reply, seen, err
	case ctx.Err() != nil:
		return Reply{}, seen, context.Cause(ctx)
	case diagnose(err) == garbled:
		return Reply{}, seen, errReplyGarbled
	}
	return Reply{}, seen, m.explain(diagnose(err), err)
}

// conclusive reports whether an attempt ended in a way that is no trouble of the provider's.
func conclusive(err error) bool {
	return err == nil || errors.Is(err, ErrBudgetSpent) || errors.Is(err, ErrReplyDropped) || errors.Is(err, ErrContextFull)
}

// retry repeats an attempt whose failure may pass. The SDKs' own retries
// are off: they miss a stream that breaks, and each attempt must be metered.
func (m *Model) retry(ctx context.Context, attempt func() error) error {
	for n := 1; ; n++ {
		err := attempt()
		if conclusive(err) || ctx.Err() != nil {
			return err
		}
		delay, again := m.retryDelay(n, err)
		if !again || !mayPass(err) {
			return err
		}
		if m.progress != nil {
			m.progress(fmt.Sprintf("the model's server failed; attempt %d in %s", n+1, delay.Round(100*time.Millisecond)))
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (m *Model) retryDelay(attempt int, err error) (delay time.Duration, again bool) {
	if attempt >= m.patience.attempts || (attempt >= attemptsUnreached && !m.reached.Load()) {
		return 0, false
	}
	delay = min(m.patience.firstDelay<<(attempt-1), m.patience.longestGap)
	delay -= rand.N(delay / 4)
	// A short wait that is asked for does not cut the backoff: other jobs draw on the same limit.
	if rejected, ok := errors.AsType[*rejection](err); ok {
		delay = max(delay, rejected.wait())
	}
	return delay, delay <= m.patience.longestRetryAfter
}

// terms are what must be known of a request before it is made.
type terms struct {
	prompt                 size
	maxOutput, leastOutput int64 // the reply's limit, and how far it may be lowered
	document               bool  // the answer is to be one JSON document, and no stream
}

// metered reserves the cost of one request, has send make it, and settles.
func (m *Model) metered(ctx context.Context, t terms, send func(ctx context.Context, client *http.Client, maxOutput int64, seen *tally) error) (tally, error) {
	held, err := m.meter.reserve(ctx, m.price, t)
	if err != nil {
		return tally{}, err
	}
	ctx, line := watch(ctx, m.patience.silence)
	defer line.close()
	line.document = t.document

	var seen tally
	start := time.Now()
	err = send(ctx, &http.Client{Transport: line}, held.maxOutput, &seen)

	_, rejected := errors.AsType[*rejection](err)
	used := seen.usage
	switch {
	case seen.complete():
	case !line.sent.Load(), rejected && seen == tally{} && diagnose(err) != garbled:
		// No model ran.
	case seen.abandoned:
		used = seen.utmost(t.prompt, held.maxOutput)
	case err == nil:
		used = seen.estimate(t.prompt, 0, held.maxOutput)
	default:
		used = seen.estimate(t.prompt, time.Since(start), held.maxOutput)
	}
	m.meter.settle(held, m.price, used)

	if line.sent.Load() {
		m.reached.Store(true)
	}
	if err != nil && errors.Is(context.Cause(ctx), errStalled) {
		err = errStalled
	}
	return seen, err
}

// unseenTokensPerSecond is how fast a model is assumed to have been thinking,
// out of sight, during a stream that broke.
const unseenTokensPerSecond = 200

// estimate fills in, on the dear side, what the provider did not count.
func (t tally) estimate(prompt size, unseen time.Duration, maxOutput int64) usage {
	u := t.usage
	if u.prompt() == 0 {
		u.input = prompt.generous()
	}
	u.output = min(maxOutput, max(u.output, (t.streamedBytes+1)/2+int64(unseen.Seconds()*unseenTokensPerSecond)))
	return u
}

// utmost is the most that the request can have used.
func (t tally) utmost(prompt size, maxOutput int64) usage {
	u := t.usage
	if u.prompt() == 0 {
		u.cacheWrite = prompt.atMost()
	}
	u.output = maxOutput
	return u
}

// brokenStream is the error for a stream that ended, with err or without, before its reply did.
func brokenStream(err error) error { return cmp.Or(err, errCutShort) }
