package model

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Request is a request as the server read it.
type Request struct {
	Protocol  Protocol
	Header    http.Header
	Model     string
	System    string
	Tools     []string
	Messages  []Message
	MaxTokens int64
	Stream    bool
	// Members is its body, by the names at the top.
	Members map[string]json.RawMessage

	// Rejected is why a provider would have refused the request, or empty.
	Rejected string
	// Usage is what a provider would have billed, had the answer run to its end.
	Usage Usage

	prefixes     []prefix
	freeform     []string // the tools that take text in place of JSON
	wantsNoUsage bool
}

// prefix is the prompt up to the end of one of its blocks.
type prefix struct {
	digest        [sha256.Size]byte
	bytes, tokens int64
	cacheable     bool
}

// Last returns the newest message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// Replies counts the model's messages.
func (r Request) Replies() int { return len(r.Messages) / 2 }

// Repeats returns the bytes of the prompt, and how many of them begin the earlier request's too. It goes by whole
// blocks, in the order in which a provider caches them, and leaves out the marks for the cache.
func (r Request) Repeats(earlier Request) (repeated, all int64) {
	for i, p := range r.prefixes[:min(len(r.prefixes), len(earlier.prefixes))] {
		if p.digest == earlier.prefixes[i].digest {
			repeated = p.bytes
		}
	}
	return repeated, r.whole().bytes
}

func tokens(text string) int64 { return int64(len(text)+3) / 4 }

// whole is the prompt as far as it has been read.
func (r *Request) whole() prefix {
	if len(r.prefixes) == 0 {
		return prefix{}
	}
	return r.prefixes[len(r.prefixes)-1]
}

// extend adds a block to the prompt.
func (r *Request) extend(block any, cacheable bool) {
	before, text := r.whole(), encode(block)
	r.prefixes = append(r.prefixes, prefix{sha256.Sum256(append(before.digest[:], text...)), before.bytes + int64(len(text)), before.tokens + tokens(text), cacheable})
}

// sign ties thinking to the prompt that led to it, as the providers do.
func (r *Request) sign(thinking string) string {
	before := r.whole()
	return fmt.Sprintf("%x", sha256.Sum256(append(before.digest[:], thinking...)))
}

// message returns the message that a block from this role belongs to.
func (r *Request) message(role string) *Message {
	if len(r.Messages) == 0 || r.Last().Role != role {
		r.Messages = append(r.Messages, Message{Role: role})
	}
	return &r.Messages[len(r.Messages)-1]
}

func (r *Request) addText(role, text string) {
	m := r.message(role)
	m.Text = strings.TrimPrefix(m.Text+"\n\n"+text, "\n\n")
}

func (r *Request) addResult(callID, text string) error {
	m := r.message("user")
	if m.Text != "" && r.Protocol != Responses {
		return errors.New("tool results must come before any text")
	}
	m.Results = append(m.Results, Result{callID, text})
	return nil
}

// check holds the rules that the protocols share. thoughtful has the IDs of the calls that came with thinking.
func (r *Request) check(thoughtful map[string]bool) error {
	switch {
	case r.Model == "":
		return errors.New("model: field required")
	case len(r.Messages) == 0 || r.Messages[0].Role != "user" || r.Last().Role != "user":
		return errors.New("the conversation must start and end with a user message")
	}
	var waiting []string
	for i, m := range r.Messages {
		var answered []string
		for _, result := range m.Results {
			answered = append(answered, result.CallID)
		}
		if slices.Sort(answered); !slices.Equal(answered, waiting) {
			return fmt.Errorf("messages.%d: holds results for the calls %q, but the message before it made the calls %q", i, answered, waiting)
		}
		waiting = nil
		for _, call := range m.Calls {
			if thoughtful[call.ID] && m.thinking == "" {
				return fmt.Errorf("messages.%d: the thinking that came with %s must be passed back", i, call.ID)
			}
			waiting = append(waiting, call.ID)
		}
		slices.Sort(waiting)
	}
	return nil
}
