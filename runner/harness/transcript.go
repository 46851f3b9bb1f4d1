package harness

import (
	"fmt"
	"slices"

	"github.com/fencepost/fencepost/internal/record"
)

// A transcript keeps its first and last entries, so it holds 400 kB of text at most.
const (
	maxEntryBytes = 2000
	firstEntries  = 50
	lastEntries   = 150
)

// Transcript gathers one turn's conversation, within bounds. The zero value is ready to use.
type Transcript struct {
	entries []record.Entry
	dropped int
}

// Add appends an entry, unless its text is blank.
func (t *Transcript) Add(kind record.EntryKind, text string) {
	if text = tidy(text, maxEntryBytes); text == "" {
		return
	}
	if len(t.entries) == firstEntries+lastEntries {
		t.entries = slices.Delete(t.entries, firstEntries, firstEntries+1)
		t.dropped++
	}
	t.entries = append(t.entries, record.Entry{Kind: kind, Text: text})
}

// Entries returns what was kept, with a mark where some were left out.
func (t *Transcript) Entries() []record.Entry {
	entries := slices.Clone(t.entries)
	if t.dropped == 0 {
		return entries
	}
	return slices.Insert(entries, firstEntries, record.Entry{Kind: record.HostEntry, Text: fmt.Sprintf("[... %d entries left out ...]", t.dropped)})
}
