// Package manifest signs and verifies job manifests in the format
// job-manifest-v1, of the Common Agent Specification, section 5.7. It knows the
// format alone: what Fencepost puts in one is the business of package papers.
package manifest

import (
	"crypto/sha256"
	"fmt"
)

// Format is the one format that is signed or accepted.
const Format = "job-manifest-v1"

// Manifest is an agent's signed list of what it delivered.
type Manifest struct {
	Format     string  `json:"format"`
	Job        string  `json:"job"` // the first delivery's TaskID
	TaskID     string  `json:"task_id"`
	ContextID  *string `json:"context_id"`
	Revises    *string `json:"revises"` // the prior delivery's TaskID
	Version    int     `json:"version"`
	Agent      string  `json:"agent"` // the signer's public key, a NATS user nkey
	Offering   string  `json:"offering"`
	ProducedAt string  `json:"produced_at"`
	Pieces     []Piece `json:"pieces"`
	Reused     Reuse   `json:"reused"`
	Sig        string  `json:"sig"`
}

// Piece is one thing delivered. Its name and step identify it from one revision to the next.
type Piece struct {
	Name         string   `json:"name"`
	Step         string   `json:"step"`
	MediaType    string   `json:"media_type"`
	Ref          string   `json:"ref"`
	Size         int64    `json:"size"`
	Digest       string   `json:"digest"`
	ProducedFrom []string `json:"produced_from,omitempty"`
	Path         *string  `json:"path,omitzero"`
	Kind         *string  `json:"kind,omitzero"`
	Reused       bool     `json:"reused"`
}

// Reuse counts the pieces that are as the prior delivery had them.
type Reuse struct {
	Pieces int `json:"pieces"`
	Of     int `json:"of"`
}

// Digest returns a piece's digest of data.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// Follow makes m the revision of prior, or a first delivery when prior is nil, and counts its reuse.
func (m *Manifest) Follow(prior *Manifest) {
	type identity struct{ name, step, ref, digest string }
	before := map[identity]bool{}
	m.Job, m.Revises, m.Version = m.TaskID, nil, 1
	if prior != nil {
		m.Job, m.Revises, m.Version = prior.Job, &prior.TaskID, prior.Version+1
		for _, p := range prior.Pieces {
			before[identity{p.Name, p.Step, p.Ref, p.Digest}] = true
		}
	}
	for i, p := range m.Pieces {
		m.Pieces[i].Reused = before[identity{p.Name, p.Step, p.Ref, p.Digest}]
	}
	m.Reused = m.reuse()
}

func (m *Manifest) reuse() Reuse {
	count := Reuse{Of: len(m.Pieces)}
	for _, p := range m.Pieces {
		if p.Reused {
			count.Pieces++
		}
	}
	return count
}

// Reason is why a manifest was refused.
type Reason string

// The format's reasons, in the order in which they are checked.
const (
	WrongFormat   Reason = "wrong_format"
	Malformed     Reason = "malformed"
	AgentMismatch Reason = "agent_mismatch"
	BadSignature  Reason = "bad_signature"
)

// Refusal is a manifest's failure to verify.
type Refusal struct {
	Reason Reason
	Why    string // a sentence, which may quote the document
}

// Refuse returns a refusal whose sentence is formatted as by fmt.Sprintf.
func Refuse(reason Reason, format string, args ...any) *Refusal {
	return &Refusal{reason, fmt.Sprintf(format, args...)}
}

func (r *Refusal) Error() string { return string(r.Reason) + ": " + r.Why }
