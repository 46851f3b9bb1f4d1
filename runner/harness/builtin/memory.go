package builtin

import (
	"encoding/json"
	"fmt"

	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
)

// memory is what lasts from one process to the next.
type memory struct {
	Begun        bool           `json:"begun"`
	Conversation *gateway.Saved `json:"conversation,omitempty"` // until it is resumed
	Notes        string         `json:"notes,omitempty"`        // from the last compaction
	LatestCalls  []string       `json:"latest_calls,omitempty"` // for the next
}

// Memory leaves out a conversation that is too large. The next process then starts as after a compaction.
func (a *agent) Memory() ([]byte, error) {
	m := a.memory
	if a.conversation != nil {
		m.Conversation = a.conversation.Save()
	}
	data, err := json.Marshal(m)
	if len(data) > harness.MaxMemory {
		m.Conversation = nil
		return json.Marshal(m)
	}
	return data, err
}

func (a *agent) Recall(data []byte) error {
	a.conversation, a.memory = nil, memory{}
	if len(data) == 0 {
		return nil
	}
	if err := json.Unmarshal(data, &a.memory); err != nil {
		return fmt.Errorf("read the conversation: %w", err)
	}
	return nil
}
