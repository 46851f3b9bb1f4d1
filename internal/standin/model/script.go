package model

import (
	"encoding/json"
	"strings"
)

// Script is everything that a server will say.
type Script struct {
	// Plays are tried in order; the first that fits a conversation answers it.
	Plays []Play
	// Key, if set, must come with every request.
	Key string
	// Workspace, if set, must be named by every request over Messages, as for a key that has several.
	Workspace string
	// TokensAMinute, if set, has OpenAI's protocols reject a request whose prompt or reply's limit is more than that.
	TokensAMinute int64
	// ContextTokens is the longest prompt that is accepted. Zero means a million.
	ContextTokens int64
	// NewLimitOnly rejects max_tokens over Chat Completions, as OpenAI does for its reasoning models.
	NewLimitOnly bool
}

// Play is the model's side of one conversation.
type Play struct {
	// Role is whose conversations it answers.
	Role Role
	// When is text that the conversation's first user message must hold. Empty fits any.
	When string
	// Steps are the replies in order; the last one repeats. A conversation's place
	// is the number of replies that it already holds, so any number of jobs can
	// share a play. A reply that the client drops moves nothing on: put it in After.
	Steps []Step
	// Respond, if set, is asked in place of Steps. Calls to it do not overlap.
	Respond func(Request) Step
}

// Step is one answer.
type Step struct {
	Thinking string
	Text     string
	Calls    []Call
	Stop     Stop

	// Usage replaces the server's own count, which is a token for four bytes with a working cache.
	Usage *Usage
	// NoUsage leaves the count out of a Chat Completions stream, as some compatible servers do.
	NoUsage bool

	// Status, if set, makes the answer an HTTP error, with the body that the
	// provider sends for it. 402 stands for each provider's way of saying "no credit".
	Status     int
	Reason     string // replaces the status's usual words
	RetryAfter string
	Break      Break

	// After lists answers that are given first, each once in the server's life.
	After []Step

	// Held keeps the answer back until it is closed. Other requests are answered meanwhile.
	Held <-chan struct{} `json:"-"`
}

// Call is a call to a tool.
type Call struct {
	ID, Name  string // the server gives the ID; over Responses, a name may be "namespace.tool"
	Arguments string // sent as it is, so it need not be valid
}

// Args are a tool's arguments.
type Args = map[string]any

// Tool returns a call to a tool. It panics on arguments that are not JSON's to hold.
func Tool(name string, args Args) Call {
	if args == nil {
		args = Args{}
	}
	return Call{Name: name, Arguments: encode(args)}
}

// Do returns a step that makes these calls.
func Do(calls ...Call) Step { return Step{Calls: calls} }

// Stop is why a reply ends.
type Stop int

// The reasons to stop.
const (
	Finished Stop = iota
	// OutOfTokens ends the reply halfway through. So does a reply that is longer than its request allows.
	OutOfTokens
	Refused
)

// Break is a way for a stream to fail halfway through.
type Break int

// The ways to fail.
const (
	Whole      Break = iota
	Cut              // the connection drops
	Ended            // the response ends in good order, as behind a proxy
	Stalled          // nothing more comes
	Overloaded       // an error event comes
)

// Usage counts tokens. The three kinds of input do not overlap.
type Usage struct{ Input, CacheRead, CacheWrite, Output int64 }

func (u Usage) prompt() int64 { return u.Input + u.CacheRead + u.CacheWrite }

// Dollars is the usage at the price of a server's Holder.
func (u Usage) Dollars() float64 {
	return (3*float64(u.Input) + 0.3*float64(u.CacheRead) + 3.75*float64(u.CacheWrite) + 15*float64(u.Output)) / 1e6
}

// Protocol is one of the APIs that the server speaks.
type Protocol string

// The protocols, by their paths.
const (
	Messages  Protocol = "/v1/messages"
	Chat      Protocol = "/v1/chat/completions"
	Responses Protocol = "/v1/responses"
)

// Message is one side's turn in a conversation, whatever the protocol.
type Message struct {
	Role    string // "user" or "assistant"
	Text    string
	Calls   []Call
	Results []Result
	Images  []Image

	thinking string
}

// Result is a tool's answer to a call.
type Result struct{ CallID, Text string }

// String returns all that the message says, with its results first.
func (m Message) String() string {
	var parts []string
	for _, r := range m.Results {
		parts = append(parts, r.Text)
	}
	return strings.TrimSpace(strings.Join(append(parts, m.Text), "\n"))
}

// half returns a step cut off in the middle of the last thing that it says.
func (s Step) half() Step {
	cut := func(text string) string { return strings.ToValidUTF8(text[:len(text)/2], "") }
	if n := len(s.Calls); n > 0 {
		s.Calls = append([]Call(nil), s.Calls...)
		s.Calls[n-1].Arguments = cut(s.Calls[n-1].Arguments)
	} else {
		s.Text = cut(s.Text)
	}
	return s
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
