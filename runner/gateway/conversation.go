package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/fencepost/fencepost/internal/record"
)

var (
	// ErrContextFull means that the conversation no longer fits the model.
	ErrContextFull = errors.New("the conversation does not fit the model's context")
	// ErrRejected is in the fault for a request that the provider found invalid.
	ErrRejected = errors.New("the request was rejected")
	// ErrReplyDropped means that a reply was paid for and cannot be used. The next one may do better.
	ErrReplyDropped = errors.New("the model's reply was dropped")
	// ErrReplyTooLong is an ErrReplyDropped, since half a tool call must never run.
	ErrReplyTooLong = fmt.Errorf("%w: it was cut off at the output limit", ErrReplyDropped)

	errReplyGarbled = fmt.Errorf("%w: the server could not parse its tool call", ErrReplyDropped)
)

// Tool is something that the model may call.
type Tool struct {
	Name, Description string
	Parameters        []Parameter
}

// Parameter is one argument of a tool.
type Parameter struct {
	Name, Description string
	Type              string // as in JSON Schema; an "array" holds strings
	Required          bool
	Among             []string    // the only values that a string may have, if any
	Items             []Parameter // makes an "array" hold objects with these members
}

// Schema is the JSON Schema of the tool's arguments.
func (t Tool) Schema() map[string]any { return objectSchema(t.Parameters) }

func objectSchema(parameters []Parameter) map[string]any {
	properties, required := map[string]any{}, []string{}
	for _, p := range parameters {
		property := map[string]any{"type": p.Type, "description": p.Description}
		switch {
		case p.Items != nil:
			property["items"] = objectSchema(p.Items)
		case p.Type == "array":
			property["items"] = map[string]any{"type": "string"}
		case p.Among != nil:
			property["enum"] = p.Among
		}
		properties[p.Name] = property
		if p.Required {
			required = append(required, p.Name)
		}
	}
	return map[string]any{"type": "object", "properties": properties, "required": required}
}

// Call is the model's request for a tool. Nothing in it has been checked.
type Call struct {
	ID, Name  string
	Arguments string // meant to be a JSON object
}

// replayedArguments stands in an empty object for arguments that a server would refuse to be shown again.
func replayedArguments(arguments string) string {
	if json.Valid([]byte(arguments)) && strings.HasPrefix(strings.TrimSpace(arguments), "{") {
		return arguments
	}
	return "{}"
}

// Reply is one answer from the model. It may be empty.
type Reply struct {
	Text  string
	Calls []Call

	// replay is the reply in its protocol's own form, with its thinking intact.
	replay []json.RawMessage
}

type result struct {
	CallID string `json:"call_id"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
}

// exchange is what the host sent between two replies, and the reply to it.
type exchange struct {
	results []result
	texts   []string
	images  []record.Image // only in the first
	reply   Reply          // empty in the last exchange
}

// Conversation is only ever appended to. That keeps its prefix cacheable, and
// a provider rejects thinking whose earlier messages have changed. To compact
// one, start another. It is not safe for concurrent use.
type Conversation struct {
	model     *Model
	system    string
	tools     []Tool
	exchanges []exchange
	size      size
	opening   int64 // tokens in the first exchange
}

// size is a conversation's length: what the provider has counted, plus what has been added since.
type size struct{ countedTokens, addedBytes int64 }

// atMost holds for any tokenizer, since no token is shorter than a byte.
func (s size) atMost() int64   { return s.countedTokens + s.addedBytes }
func (s size) generous() int64 { return s.countedTokens + s.addedBytes/2 }
func (s size) likely() int64   { return s.countedTokens + s.addedBytes/3 }

// Allowances for what a provider wraps around a request's tools and around each message.
const (
	requestFraming = 1500
	messageFraming = 48
)

// Converse starts a conversation.
func (m *Model) Converse(system string, tools []Tool) *Conversation {
	c := &Conversation{model: m, system: system, tools: tools, exchanges: make([]exchange, 1)}
	c.size.addedBytes = int64(requestFraming + len(system))
	for _, tool := range tools {
		schema, _ := json.Marshal(tool.Schema()) // strings alone cannot fail
		c.size.addedBytes += int64(messageFraming + len(tool.Name) + len(tool.Description) + len(schema))
	}
	return c
}

// Say adds the host's words. Blank text, which providers reject, is left out.
func (c *Conversation) Say(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	e := c.grow(text)
	e.texts = append(e.texts, text)
}

// Answer adds a tool's result. Each call of a reply needs one before Next.
func (c *Conversation) Answer(call Call, text string, failed bool) {
	if strings.TrimSpace(text) == "" {
		text = "(no output)"
	}
	e := c.grow(call.ID + text)
	e.results = append(e.results, result{call.ID, text, failed})
}

func (c *Conversation) grow(by string) *exchange {
	c.size.addedBytes += int64(messageFraming + len(by))
	return &c.exchanges[len(c.exchanges)-1]
}

// Next asks the model for its reply, and adds that to the conversation. Beside
// faults and the context's error, it returns ErrBudgetSpent, ErrContextFull or
// ErrReplyDropped, and then leaves the conversation as it was.
func (c *Conversation) Next(ctx context.Context) (Reply, error) {
	reply, seen, err := c.model.ask(ctx, c)
	if errors.Is(err, ErrRejected) && c.hideImages() {
		reply, seen, err = c.model.ask(ctx, c)
	}
	if errors.Is(err, ErrContextFull) {
		// The model takes less than was thought; later conversations are compacted in time.
		c.model.narrow(c.size.likely() * 7 / 8)
	}
	if err != nil {
		return Reply{}, err
	}
	if strings.TrimSpace(reply.Text) == "" && len(reply.Calls) == 0 {
		return Reply{}, nil // providers reject an empty message of their own
	}
	if seen.complete() {
		c.size = size{countedTokens: seen.usage.prompt() + seen.usage.output}
	} else {
		c.size.addedBytes += seen.streamedBytes
	}
	c.size.addedBytes += int64(messageFraming * (1 + len(reply.Calls)))
	if c.Fresh() {
		c.opening = c.size.likely()
	}
	c.exchanges[len(c.exchanges)-1].reply = reply
	c.exchanges = append(c.exchanges, exchange{})
	return reply, nil
}

// Fresh reports whether the model has yet to reply.
func (c *Conversation) Fresh() bool { return len(c.exchanges) == 1 }

// Crowded reports that it is time to compact: there is little room left beyond
// one reply, and starting again would win some back.
func (c *Conversation) Crowded() bool {
	tokens, margin := c.size.likely(), c.model.context/8
	return !c.Fresh() && tokens > c.model.context-c.model.maxOutput-margin && tokens > c.opening+margin
}
