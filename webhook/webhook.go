// Package webhook is the intake: it verifies a delivery from GitHub, has it
// stored, and only then answers.
//
// GitHub waits ten seconds for the answer and never sends a delivery again
// unasked, so nothing here calls GitHub or does the work. Each reply is one
// line of text, which GitHub shows under the App's recent deliveries.
package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

const (
	// MaxPayload is GitHub's own limit on a payload.
	MaxPayload = 25 << 20
	maxGUID    = 128
)

// Intake keeps deliveries.
type Intake interface {
	// Accept stores a delivery durably. It reports false for a GUID that it already has.
	Accept(ctx context.Context, d Delivery) (fresh bool, err error)
}

// Handler answers GitHub's deliveries.
type Handler struct {
	secrets [][]byte
	intake  Intake
	log     *slog.Logger
	memory  *semaphore.Weighted
	// warnings keeps a flood of bad requests from filling the log.
	warnings rate.Sometimes
}

// New returns a handler for deliveries that are signed with secret.
func New(secret string, intake Intake, log *slog.Logger) (*Handler, error) {
	if secret == "" {
		return nil, errors.New("with an empty webhook secret anyone could sign a delivery")
	}
	return &Handler{
		secrets: [][]byte{[]byte(secret)}, intake: intake, log: log,
		memory: semaphore.NewWeighted(sharedMemory), warnings: rate.Sometimes{First: 100, Interval: time.Second},
	}, nil
}

// AlsoAccept adds a secret that is being replaced. An empty one adds nothing. It must be called before the handler serves.
func (h *Handler) AlsoAccept(secret string) {
	if secret != "" {
		h.secrets = append(h.secrets, []byte(secret))
	}
}

// signatures computes a payload's signature under each secret.
type signatures []hash.Hash

func (h *Handler) signatures() signatures {
	all := make(signatures, len(h.secrets))
	for i, secret := range h.secrets {
		all[i] = hmac.New(sha256.New, secret)
	}
	return all
}

func (s signatures) Write(data []byte) (int, error) {
	for _, mac := range s {
		mac.Write(data)
	}
	return len(data), nil
}

func (s signatures) include(signature []byte) bool {
	return slices.ContainsFunc(s, func(mac hash.Hash) bool { return hmac.Equal(mac.Sum(nil), signature) })
}

type reply struct {
	status int
	text   string
}

var (
	unsigned  = reply{http.StatusUnauthorized, "The X-Hub-Signature-256 header is missing or malformed. Set a webhook secret in the App's settings on GitHub."}
	missigned = reply{http.StatusUnauthorized, "The signature does not match the payload. Set the same webhook secret in the App's settings on GitHub and in Fencepost's configuration."}
	tooLarge  = reply{http.StatusRequestEntityTooLarge, "The payload is larger than 25 MB, which is more than GitHub sends. Check what stands between GitHub and Fencepost."}
	busy      = reply{http.StatusServiceUnavailable, "Too many large payloads are arriving at once. Redeliver this one."}
	cutShort  = reply{http.StatusBadRequest, "The payload did not arrive whole. Redeliver it."}
	formData  = reply{http.StatusUnsupportedMediaType, "The payload is form-encoded. Set the webhook's content type to application/json."}
	unnamed   = reply{http.StatusBadRequest, "The X-GitHub-Event or X-GitHub-Delivery header is missing or malformed. Let any proxy in front of Fencepost pass both on."}
	notStored = reply{http.StatusInternalServerError, "The delivery could not be stored. Look in Fencepost's log, then redeliver it."}
	ignored   = reply{http.StatusOK, "Ignored: this event is no concern of Fencepost's."}
	repeated  = reply{http.StatusOK, "Ignored: this delivery is already stored."}
	stored    = reply{http.StatusAccepted, "Stored."}
)

func malformed(err error) reply {
	return reply{http.StatusBadRequest, fmt.Sprintf("The payload is not a GitHub App's event in JSON: %v. Check what sent it.", err)}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := h.receive(w, r)
	if answer.status >= http.StatusBadRequest {
		h.warnings.Do(func() {
			h.log.Warn("refused a delivery", "from", r.RemoteAddr, "status", answer.status, "why", answer.text)
		})
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(answer.status)
	_, _ = io.WriteString(w, answer.text+"\n")
}

func (h *Handler) receive(w http.ResponseWriter, r *http.Request) reply {
	if r.ContentLength > MaxPayload {
		return tooLarge
	}
	digits, prefixed := strings.CutPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256=")
	signature, err := hex.DecodeString(digits)
	if !prefixed || err != nil {
		return unsigned
	}

	d := Delivery{GUID: r.Header.Get("X-GitHub-Delivery"), Kind: r.Header.Get("X-GitHub-Event")}
	_, wanted := actions[d.Kind]
	body := payload{shared: h.memory, keep: wanted}
	defer body.release()
	valid := h.signatures()
	err = body.read(io.TeeReader(http.MaxBytesReader(w, r.Body, MaxPayload), valid))
	_, over := errors.AsType[*http.MaxBytesError](err)

	switch {
	case over:
		return tooLarge
	case errors.Is(err, errNoMemory):
		return busy
	case err != nil:
		return cutShort
	case !valid.include(signature):
		return missigned
	case strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "application/x-www-form-urlencoded"):
		return formData
	case d.Kind == "" || !validGUID(d.GUID):
		return unnamed
	case !wanted || plainlyNoConcern(d.Kind, body.data):
		return ignored
	}
	return h.store(r.Context(), d, body.data)
}

// validGUID keeps out what PostgreSQL would refuse, along with every delivery in the same commit.
func validGUID(guid string) bool { return guid != "" && len(guid) <= maxGUID && utf8.ValidString(guid) }

// lenient loses no event to half a character in someone's text. The decoder is several times as fast as encoding/json's.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func (h *Handler) store(ctx context.Context, d Delivery, payload []byte) reply {
	if err := json.Unmarshal(payload, &d.Event, lenient); err != nil {
		return malformed(err)
	}
	if d.Event.Action == "" && d.Kind != Status {
		return malformed(errors.New("it names no action"))
	}
	if !d.concernsUs() {
		return ignored
	}
	if err := d.complete(); err != nil {
		return malformed(err)
	}
	// A sender that has stopped waiting does not send again, so the delivery is stored all the same.
	fresh, err := h.intake.Accept(context.WithoutCancel(ctx), d)
	switch {
	case err != nil:
		h.log.Error("could not store a delivery", "delivery", d.GUID, "error", err)
		return notStored
	case !fresh:
		return repeated
	}
	return stored
}
