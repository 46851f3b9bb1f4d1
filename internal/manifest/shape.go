package manifest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// parse reads a document, and checks all of it but the signature. A member that
// is given twice is refused, as two readers could each take a different one.
func parse(file []byte) (object, *Manifest, error) {
	if len(file) > MaxBytes {
		return nil, nil, Refuse(Malformed, "It is larger than %d MB.", MaxBytes>>20)
	}
	// In the canonical form, every way of writing a whole number is one.
	canonical := jsontext.Value(slices.Clone(file))
	if err := canonical.Canonicalize(); err != nil {
		return nil, nil, Refuse(Malformed, "It is not JSON: %s.", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	var document object
	if json.Unmarshal(canonical, &document) != nil || document == nil {
		return nil, nil, Refuse(Malformed, "It is not a JSON object.")
	}
	if string(document["format"]) != `"`+Format+`"` {
		return nil, nil, Refuse(WrongFormat, "Its `format` is not %q.", Format)
	}
	var m Manifest
	var nested struct {
		Pieces []object `json:"pieces"`
		Reused object   `json:"reused"`
	}
	err := errors.Join(json.Unmarshal(canonical, &m), json.Unmarshal(canonical, &nested))
	if mistyped, ok := errors.AsType[*json.SemanticError](err); ok {
		return nil, nil, Refuse(Malformed, "The member at %q has the wrong type.", mistyped.JSONPointer)
	} else if err != nil {
		return nil, nil, err
	}
	// The rules go by what was written, as a member that is absent or null decodes like a zero.
	var s shape
	s.whole(&m, document)
	s.need(nested.Reused.has("pieces") && nested.Reused.has("of") && m.Reused == m.reuse(), "reused", "must count the pieces, and those marked as reused")
	seen := map[[2]string]bool{}
	for i, p := range m.Pieces {
		s.within = fmt.Sprintf("pieces[%d].", i)
		s.piece(p, nested.Pieces[i])
		s.need(!seen[[2]string{p.Name, p.Step}], "name", "and its step are those of an earlier piece")
		seen[[2]string{p.Name, p.Step}] = true
	}
	return document, &m, s.broken
}

func (o object) has(member string) bool { return o[member] != nil && !o.null(member) }

func (o object) null(member string) bool { return o[member].Kind() == 'n' }

// shape keeps the first rule that a document breaks.
type shape struct {
	within string
	broken error
}

func (s *shape) need(holds bool, member, rule string) {
	if !holds && s.broken == nil {
		s.broken = Refuse(Malformed, "`%s%s` %s.", s.within, member, rule)
	}
}

const missing = "is missing or empty"

func (s *shape) whole(m *Manifest, written object) {
	s.need(m.Job != "", "job", missing)
	s.need(m.TaskID != "", "task_id", missing)
	s.need(written.null("context_id") || m.ContextID != nil && *m.ContextID != "", "context_id", "must be a name or null")
	s.need(m.Version >= 1, "version", "must be 1 or more")
	if m.Version == 1 {
		s.need(written.null("revises"), "revises", "must be null in version 1")
		s.need(m.Job == m.TaskID, "job", "must equal `task_id` in version 1")
	} else {
		s.need(m.Revises != nil && *m.Revises != "" && *m.Revises != m.TaskID, "revises", "must name an earlier task after version 1")
	}
	s.need(IsAgent(m.Agent), "agent", "is not a NATS user's public key")
	s.need(m.Offering != "", "offering", missing)
	_, err := time.Parse(time.RFC3339, m.ProducedAt)
	s.need(err == nil && strings.HasSuffix(m.ProducedAt, "Z"), "produced_at", "must be an RFC 3339 time that ends in Z")
	s.need(len(m.Pieces) > 0, "pieces", missing)
}

var digest = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

func (s *shape) piece(p Piece, written object) {
	s.need(p.Name != "", "name", missing)
	s.need(p.Step != "", "step", missing)
	s.need(p.MediaType != "", "media_type", missing)
	s.need(p.Ref != "", "ref", missing)
	s.need(written.has("size") && p.Size >= 0, "size", "must be a number of bytes")
	s.need(digest.MatchString(p.Digest), "digest", "must be `sha256:` and 64 lower-case hex digits")
	s.need(!written.null("produced_from") && !slices.Contains(p.ProducedFrom, ""), "produced_from", "must be a list of names")
	s.need(!written.null("path") && (p.Path == nil || IsPath(*p.Path)), "path", "must be relative, with forward slashes and no `..`")
	s.need(!written.null("kind") && (p.Kind == nil || *p.Kind == "file" || *p.Kind == "link"), "kind", "must be `file` or `link`")
	s.need(written.has("reused"), "reused", "must be true or false")
}

// IsPath reports whether the format takes text as a piece's path.
func IsPath(text string) bool {
	segments := strings.Split(text, "/")
	return !strings.Contains(text, `\`) && !slices.Contains(segments, "") && !slices.Contains(segments, "..")
}
