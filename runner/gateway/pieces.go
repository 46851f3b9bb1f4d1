package gateway

import (
	"encoding/json"
	"hash/maphash"
	"strings"
	"sync"
)

const (
	objectTokens = 16 // what a provider may wrap around a message, a block or a tool
	// documentTokens is the largest context. It is taken for a PDF, whose size says nothing of its pages.
	documentTokens = 1_000_000
	keptPrompts    = 4
)

var pieceSeed = maphash.MakeSeed()

// pieces holds the most tokens that each message, tool or setting in a prompt can take, by its hash.
type pieces map[uint64]int64

func (p pieces) add(member string, piece any, tokens int64) {
	text, _ := json.Marshal(piece) // it came from JSON
	p[maphash.Comparable(pieceSeed, [2]string{member, string(text)})] += tokens
}

func mediaTokens(mediaType string) int64 {
	if strings.HasPrefix(mediaType, "image/") {
		return imageTokens
	}
	return documentTokens
}

// counted has the latest prompts that the provider counted. A program sends its whole conversation
// with each call, and at a token a byte that would set aside about four times what it can cost.
type counted struct {
	mu      sync.Mutex
	prompts []countedPrompt
}

type countedPrompt struct {
	pieces pieces
	tokens int64
}

func (c *counted) remember(p pieces, tokens int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prompts = append(c.prompts[max(0, len(c.prompts)-keptPrompts+1):], countedPrompt{p, tokens})
}

// size measures a prompt as one that was counted, plus the pieces that were not in it.
func (c *counted) size(p pieces) size {
	c.mu.Lock()
	defer c.mu.Unlock()
	least := countedPrompt{}.plus(p)
	for _, earlier := range c.prompts {
		if s := earlier.plus(p); s.atMost() < least.atMost() {
			least = s
		}
	}
	return least
}

func (c countedPrompt) plus(p pieces) size {
	s := size{countedTokens: c.tokens, addedBytes: requestFraming}
	for hash, tokens := range p {
		s.addedBytes += max(0, tokens-c.pieces[hash])
	}
	return s
}
