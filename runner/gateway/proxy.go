package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/fencepost/fencepost/internal/fault"
)

const (
	maxRequestBytes = 32 << 20 // as at the providers
	maxCallsAtOnce  = 8        // further ones wait, unread
)

var errTurnOver = errors.New("the turn is over")

// Proxy is a sandboxed program's way to the model, for one turn. It passes on only
// calls that the model alone answers, with the key, and meters each of them.
type Proxy struct {
	model *Model
	slots chan struct{}

	turn context.Context // ends only when the host ends it
	open context.Context
	shut context.CancelCauseFunc

	mu   sync.Mutex
	last error
}

// Proxy returns a new one, which is open. The context is the turn's.
func (m *Model) Proxy(turn context.Context) *Proxy {
	p := &Proxy{model: m, slots: make(chan struct{}, maxCallsAtOnce), turn: turn}
	p.open, p.shut = context.WithCancelCause(context.Background())
	return p
}

// Variables returns the environment that sends the providers' SDKs to a proxy at that address.
func (m *Model) Variables(address string) []string {
	const noKey = "the-gateway-holds-the-key" // the SDKs refuse to start without one
	if m.provider == providerAnthropic {
		return []string{"FENCEPOST_MODEL=" + m.name, "ANTHROPIC_BASE_URL=" + address, "ANTHROPIC_API_KEY=" + noKey}
	}
	return []string{"FENCEPOST_MODEL=" + m.name, "OPENAI_BASE_URL=" + address + "/v1", "OPENAI_API_BASE=" + address + "/v1", "OPENAI_API_KEY=" + noKey}
}

// Close refuses all further calls.
func (p *Proxy) Close() { p.shut(errTurnOver) }

// Closed is closed by Close, and by a failure that no further call could get past.
func (p *Proxy) Closed() <-chan struct{} { return p.open.Done() }

// Err returns the failure that closed the proxy: ErrBudgetSpent, or a fault.
func (p *Proxy) Err() error {
	if err := context.Cause(p.open); !errors.Is(err, errTurnOver) {
		return err
	}
	return nil
}

// LastFailure returns a fault if the latest call was refused or broke off.
func (p *Proxy) LastFailure() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.last
}

func (p *Proxy) note(failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = failure
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	route, ok := routes[r.URL.Path]
	if !ok || route.provider != p.model.provider || r.Method != http.MethodPost {
		refuse(w, http.StatusNotFound, "Fencepost's gateway passes on only calls to the holder's model.")
		return
	}
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-r.Context().Done():
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	var call *admitted
	if err == nil {
		call, err = p.model.admit(route, body)
	}
	if err != nil {
		p.note(fault.New("The gateway refused a call that the holder's program made.").
			Then("The operator should check the program's version and settings against docs/holders.md.").With(err.Error()))
		refuse(w, http.StatusBadRequest, fmt.Sprintf("Fencepost's gateway refused the call: %v.", err))
		return
	}
	p.answer(&relay{ResponseWriter: w}, r, call)
}

func (p *Proxy) answer(w *relay, r *http.Request, call *admitted) {
	err := p.pass(w, r, call)
	if err == nil {
		p.note(nil)
	}
	if err == nil || r.Context().Err() != nil {
		return
	}
	trouble := diagnose(err)
	rejected, byProvider := errors.AsType[*rejection](err)
	switch {
	case w.begun:
		p.note(p.model.explain(trouble, err))
		if trouble == noCredit {
			p.shut(p.LastFailure())
		}
		if !byProvider && !errors.Is(err, errCutShort) {
			panic(http.ErrAbortHandler) // so that the program sees a broken stream, and not a short one
		}
		return
	case byProvider && (trouble == overflowed || trouble == garbled || trouble == badRequest):
		// The program may know what to do about it, such as to compact its conversation.
		p.note(p.model.explain(trouble, err))
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(rejected.status)
		_, _ = io.WriteString(w, p.model.redact(rejected.body)) // the program may have gone
		return
	case errors.Is(err, ErrBudgetSpent), errors.Is(err, errTurnOver):
		p.shut(err)
	default:
		p.shut(p.model.explain(trouble, err))
	}
	refuse(w, call.route.finalStatus, "Fencepost's gateway takes no more calls in this turn. Exit now.")
}

// pass makes a call, and tries again for as long as the program has been sent nothing.
func (p *Proxy) pass(w *relay, r *http.Request, call *admitted) error {
	var outcome error
	gaveUp := p.model.retry(r.Context(), func() error {
		outcome = p.attempt(w, r, call)
		if call.route == chatRoute && p.model.chatLimit.learn(outcome) {
			outcome = p.attempt(w, r, call)
		}
		if w.begun || errors.Is(outcome, errTurnOver) {
			return nil
		}
		return outcome
	})
	if gaveUp != nil {
		return gaveUp
	}
	return outcome
}

func (p *Proxy) attempt(w *relay, r *http.Request, call *admitted) error {
	if p.open.Err() != nil {
		return errTurnOver
	}
	m := p.model
	terms := terms{prompt: m.prompts.size(call.pieces), maxOutput: call.maxOutput, leastOutput: call.leastOutput(), document: !call.stream}
	seen, err := m.metered(r.Context(), terms, func(ctx context.Context, client *http.Client, maxOutput int64, seen *tally) error {
		if p.open.Err() != nil { // it may have waited for money
			return errTurnOver
		}
		res, err := m.forward(ctx, client, call, maxOutput, r.Header)
		if err == nil {
			err = w.copy(res, call, seen, m.redact)
			_ = res.Body.Close()
		}
		// A program can hang up as often as it likes, so that must never be a way to pay less.
		hungUp := r.Context().Err() != nil && p.turn.Err() == nil
		_, rejected := errors.AsType[*rejection](err)
		seen.abandoned = err != nil && !rejected && (hungUp || !call.stream)
		return err
	})
	if seen.complete() && !call.trimmed {
		m.prompts.remember(call.pieces, seen.usage.prompt())
	}
	return err
}

func (m *Model) forward(ctx context.Context, client *http.Client, call *admitted, maxOutput int64, header http.Header) (*http.Response, error) {
	limit := call.route.limits[0]
	if call.route == chatRoute && (m.hosted || m.chatLimit.wantsNew.Load()) {
		limit = newChatLimit
	}
	body, err := call.body(limit, maxOutput)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.address+call.route.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	m.setHeaders(req.Header, header)
	return client.Do(req)
}

// passedHeaders are the program's that say how its request is to be read, or which cache has its prompt.
var passedHeaders = []string{"Anthropic-Version", "Anthropic-Beta", "X-Openai-Internal-Codex-Responses-Lite", "Session-Id", "User-Agent"}

func (m *Model) setHeaders(to, from http.Header) {
	for _, name := range passedHeaders {
		for _, value := range from.Values(name) {
			to.Add(name, value)
		}
	}
	to.Set("Content-Type", "application/json")
	if m.workspace != "" {
		to.Set(workspaceHeader, m.workspace)
	}
	switch {
	case m.key == "":
	case m.provider == providerAnthropic:
		to.Set("X-Api-Key", m.key)
	default:
		to.Set("Authorization", "Bearer "+m.key)
	}
}

// refuse answers in a shape that both providers' SDKs read.
func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Should-Retry", "false")
	w.WriteHeader(status)
	failure := map[string]any{"type": "error", "error": map[string]string{"type": "invalid_request_error", "message": message}}
	_ = json.NewEncoder(w).Encode(failure) // the program may have gone
}
