// Package model is a scripted stand-in for a model's provider, for tests and
// the demo. It serves Anthropic's Messages and OpenAI's Chat Completions and
// Responses on loopback, and rejects the requests that they reject. It reads
// and writes the protocols itself, without the SDKs whose use it checks.
package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fencepost/fencepost/internal/config"
)

const (
	maxRequestBytes = 32 << 20
	keptRequests    = 1000
	leastCached     = 1024 // tokens
)

// Server is a running stand-in.
type Server struct {
	// URL is the base for Anthropic's SDK; OpenAI's takes URL + "/v1".
	URL string

	script Script
	http   *http.Server

	mu         sync.Mutex
	requests   []Request
	served     map[*Step]int // how much of each step's After
	cache      map[prefix]bool
	thoughtful map[string]bool
	calls      int
}

// dialect is what differs between the protocols.
type dialect interface {
	key(http.Header) string
	parse(body []byte, r *Request) error
	events(answer) []event
	document(answer) object // the answer when no stream is asked for
	failure(failure) (status int, body any)
	overloaded() event
}

// answer is a step made ready to send.
type answer struct {
	Step
	id, model, signature string
	usage                Usage
	freeform             []string
}

// failure is an HTTP error, before it is put in a provider's words.
type failure struct {
	status         int
	reason         string // for a 400
	tokens, window int64  // for a prompt that is too long
}

// Start serves a script on a free port of the loopback interface.
func Start(script Script) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the model's stand-in: %w", err)
	}
	s := &Server{
		URL: "http://" + listener.Addr().String(), script: script,
		served: map[*Step]int{}, cache: map[prefix]bool{}, thoughtful: map[string]bool{},
	}
	mux := http.NewServeMux()
	for protocol, d := range map[Protocol]dialect{Messages: messages{}, Chat: chat{newLimitOnly: script.NewLimitOnly}, Responses: responses{}} {
		mux.HandleFunc("POST "+string(protocol), func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, protocol, d) })
	}
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }() // returns when closed
	return s, nil
}

// Close stops the server and drops its connections.
func (s *Server) Close() { _ = s.http.Close() }

// Holder returns a built-in holder that reaches this server over a protocol. It
// names no key, and its price is $3 and $15 for a million tokens in and out.
func (s *Server) Holder(protocol Protocol) config.Holder {
	holder := config.Holder{
		Harness: "builtin", Provider: "openai", Model: "scripted", BaseURL: s.URL + "/v1",
		Price: &config.Price{Input: 3, Output: 15, CacheRead: new(0.3), CacheWrite: new(3.75)}, ContextTokens: 200_000,
		MaxImages: new(10),
	}
	switch protocol {
	case Messages:
		holder.Provider, holder.BaseURL = "anthropic", s.URL
	case Responses:
		holder.Model = "gpt-6-sol" // the gateway picks this protocol by the model
	case Chat:
	}
	return holder
}

// Requests returns the latest thousand requests, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, protocol Protocol, d dialect) {
	req := Request{Protocol: protocol, Header: r.Header}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	var members map[string]json.RawMessage
	if err == nil {
		err = json.Unmarshal(body, &members)
	}
	if err == nil {
		req.Members, req.Stream = members, string(members["stream"]) == "true"
		err = d.parse(body, &req)
	}
	a, failed := s.decide(req, d.key(r.Header), err)
	if a.Held != nil {
		select {
		case <-a.Held:
		case <-r.Context().Done():
		}
	}
	switch {
	case failed != nil:
		if a.RetryAfter != "" {
			w.Header().Set("Retry-After", a.RetryAfter)
		}
		status, words := d.failure(*failed)
		send(w, status, words)
	case req.Stream:
		stream(w, r, d, a)
	case a.Break == Whole:
		send(w, http.StatusOK, d.document(a))
	case a.Break == Stalled:
		<-r.Context().Done()
	default:
		panic(http.ErrAbortHandler)
	}
}

func send(w http.ResponseWriter, status int, document any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, encode(document)) // the client may have gone
}

func (s *Server) decide(req Request, key string, malformed error) (a answer, failed *failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() { s.requests = append(s.requests[max(0, len(s.requests)-keptRequests+1):], req) }()

	if failed = s.vet(&req, key, malformed); failed != nil {
		req.Rejected = failed.reason
		return a, failed
	}
	step, err := s.pick(req)
	if err != nil {
		req.Rejected = err.Error()
		return a, &failure{status: http.StatusBadRequest, reason: req.Rejected}
	}
	if step.Status != 0 {
		return answer{Step: step}, &failure{status: step.Status, reason: cmp.Or(step.Reason, http.StatusText(step.Status))}
	}
	a = s.prepare(req, step)
	req.Usage = a.usage
	return a, nil
}

func (s *Server) vet(req *Request, key string, malformed error) *failure {
	if s.script.Key != "" && key != s.script.Key {
		// OpenAI quotes part of a wrong key; other servers quote all of it.
		return &failure{status: http.StatusUnauthorized, reason: "Incorrect API key provided: " + key}
	}
	if err := cmp.Or(malformed, req.check(s.thoughtful)); err != nil {
		return &failure{status: http.StatusBadRequest, reason: err.Error()}
	}
	if req.Protocol == Messages && req.Header.Get("Anthropic-Workspace-Id") != s.script.Workspace {
		return &failure{status: http.StatusBadRequest, reason: "anthropic-workspace-id is required when authenticating with an identity-linked API key"}
	}
	if asked, limit := max(req.whole().tokens, req.MaxTokens), s.script.TokensAMinute; req.Protocol != Messages && limit > 0 && asked > limit {
		return &failure{status: http.StatusTooManyRequests,
			reason: fmt.Sprintf("Request too large for %s in organization org-scripted on tokens per min (TPM): Limit %d, Requested %d.", req.Model, limit, asked)}
	}
	if length, window := req.whole().tokens, cmp.Or(s.script.ContextTokens, 1_000_000); length > window {
		return &failure{status: http.StatusBadRequest, reason: "too long", tokens: length, window: window}
	}
	return nil
}

func (s *Server) pick(req Request) (Step, error) {
	for _, play := range s.script.Plays {
		switch {
		case play.Role != req.Role(), !strings.Contains(req.Messages[0].Text, play.When):
		case play.Respond != nil:
			return play.Respond(req), nil
		case len(play.Steps) > 0:
			step := &play.Steps[min(req.Replies(), len(play.Steps)-1)]
			if n := s.served[step]; n < len(step.After) {
				s.served[step]++
				return step.After[n], nil
			}
			return *step, nil
		}
	}
	return Step{}, errors.New("the scripted model has no play for this conversation")
}

func (s *Server) prepare(req Request, step Step) answer {
	step.Calls = slices.Clone(step.Calls)
	step.NoUsage = step.NoUsage || req.wantsNoUsage
	written := step.Thinking + step.Text
	for i := range step.Calls {
		s.calls++
		call := &step.Calls[i]
		call.ID = fmt.Sprintf("call_%06d", s.calls)
		s.thoughtful[call.ID] = step.Thinking != ""
		written += call.Name + call.Arguments
	}
	usage := s.count(req)
	usage.Output = max(1, tokens(written))
	if step.Usage != nil {
		usage = *step.Usage
	}
	if req.MaxTokens > 0 && usage.Output > req.MaxTokens {
		step.Stop, usage.Output = OutOfTokens, req.MaxTokens
	}
	if step.Stop == OutOfTokens {
		step = step.half()
	}
	return answer{step, rand.Text(), req.Model, req.sign(step.Thinking), usage, req.freeform}
}

// count splits a prompt into what the cache held, what it now takes in, and the rest.
func (s *Server) count(req Request) Usage {
	var held, reach int64
	for i, p := range req.prefixes {
		if !p.cacheable || p.tokens < leastCached {
			continue
		}
		// A breakpoint finds an earlier entry only within twenty blocks.
		for _, earlier := range req.prefixes[max(0, i-20) : i+1] {
			if earlier.cacheable = true; s.cache[earlier] {
				held = max(held, earlier.tokens)
			}
		}
		reach = p.tokens
	}
	for _, p := range req.prefixes {
		if p.cacheable && p.tokens >= leastCached {
			s.cache[p] = true
		}
	}
	return Usage{Input: req.whole().tokens - reach, CacheRead: held, CacheWrite: reach - held}
}
