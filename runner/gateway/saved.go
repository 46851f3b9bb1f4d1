package gateway

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/fencepost/fencepost/internal/record"
)

// Saved is a conversation as JSON can hold it. It has no key, and of the images only a digest.
type Saved struct {
	Setting   string          `json:"setting"`
	Images    int             `json:"images"`
	Exchanges []savedExchange `json:"exchanges"`
	Counted   int64           `json:"counted_tokens"`
	Added     int64           `json:"added_bytes"`
	Opening   int64           `json:"opening_tokens"`
}

type savedExchange struct {
	Results []result `json:"results,omitempty"`
	Texts   []string `json:"texts,omitempty"`
	// Replay holds JSON as text, which encoding leaves byte for byte as the provider signed it.
	Replay []string `json:"replay,omitempty"`
}

// Save returns the conversation as it stands.
func (c *Conversation) Save() *Saved {
	s := &Saved{
		Setting: c.setting(), Images: len(c.exchanges[0].images),
		Counted: c.size.countedTokens, Added: c.size.addedBytes, Opening: c.opening,
	}
	for _, e := range c.exchanges {
		saved := savedExchange{Results: e.results, Texts: e.texts}
		for _, raw := range e.reply.replay {
			saved.Replay = append(saved.Replay, string(raw))
		}
		s.Exchanges = append(s.Exchanges, saved)
	}
	return s
}

// Resume goes on with a saved conversation. It returns nil if the model, the system prompt,
// the tools or the images are not what they were, as the provider would reject the thinking in it.
func (m *Model) Resume(system string, tools []Tool, images []record.Image, s *Saved) *Conversation {
	if len(s.Exchanges) == 0 {
		return nil
	}
	c := &Conversation{model: m, system: system, tools: tools, size: size{s.Counted, s.Added}, opening: s.Opening}
	for _, saved := range s.Exchanges {
		e := exchange{results: saved.Results, texts: saved.Texts}
		for _, raw := range saved.Replay {
			e.reply.replay = append(e.reply.replay, json.RawMessage(raw))
		}
		c.exchanges = append(c.exchanges, e)
	}
	if s.Images > 0 {
		c.exchanges[0].images, _ = m.Viewable(images)
	}
	if c.setting() != s.Setting {
		return nil
	}
	return c
}

// setting is a digest of all that a request holds and a saved conversation does not.
func (c *Conversation) setting() string {
	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%T %q %q %v", c.model.protocol, c.model.name, c.system, c.tools)
	for _, image := range c.exchanges[0].images {
		digest.Write(image.Data)
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}
