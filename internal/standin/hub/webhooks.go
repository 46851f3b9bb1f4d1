package hub

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"
)

// deliveryTimeout is how long GitHub waits for an answer. It never tries again unasked.
const deliveryTimeout = 10 * time.Second

// Delivery is one attempt to send a webhook.
type Delivery struct {
	ID         int64
	GUID       string // the same for a redelivery
	Event      string
	Action     string
	Header     http.Header
	Payload    []byte
	Redelivery bool
	Status     int   // the receiver's answer; 0 if there is none yet, or none came
	Err        error // why none came

	url                      string // empty if no address was set at the time
	installation, repository int64
	sent                     time.Time // zero if it has not been
	took                     time.Duration
}

type outbox struct {
	url        string
	deliveries []Delivery
	taken      int // how many have left the queue
	done       int // how many have had their turn
	holds      int
	drops      int
}

// SetWebhookURL says where the App listens, and sends it a ping. Events from
// before the first call are listed by Deliveries and not sent.
func (h *Hub) SetWebhookURL(url string) {
	defer h.change()()
	h.setWebhookURL(url)
}

func (h *Hub) setWebhookURL(url string) {
	h.outbox.url = url
	h.enqueue(Delivery{GUID: uuid.NewString(), Event: "ping", Payload: encode(object{
		"zen": "Check it.", "hook_id": h.app.ID,
		"hook": object{
			"type": "App", "id": h.app.ID, "app_id": h.app.ID, "name": "web", "active": true, "events": h.options.Events,
			"config":     object{"url": url, "content_type": "json", "insecure_ssl": "0"},
			"created_at": timestamp(h.started), "updated_at": timestamp(h.started),
		},
	})})
}

// Deliveries lists every webhook, sent or still queued, oldest first.
func (h *Hub) Deliveries() []Delivery {
	defer h.read()()
	return slices.Clone(h.outbox.deliveries)
}

// Redeliver queues a webhook again, with the same GUID and payload.
func (h *Hub) Redeliver(guid string) error {
	defer h.change()()
	for _, d := range h.outbox.deliveries {
		if d.GUID == guid {
			h.enqueueAgain(d)
			return nil
		}
	}
	return fmt.Errorf("no delivery has the GUID %q", guid)
}

// HoldWebhooks keeps webhooks queued until release is called, so that the state
// can move on before the App hears of it.
func (h *Hub) HoldWebhooks() (release func()) { return h.raise(&h.outbox.holds) }

// DropWebhooks loses the webhooks of what happens until stop is called. They are neither sent nor in the App's log.
func (h *Hub) DropWebhooks() (stop func()) { return h.raise(&h.outbox.drops) }

// ReverseWebhooks reverses the order of the webhooks that HoldWebhooks keeps queued.
func (h *Hub) ReverseWebhooks() {
	defer h.change()()
	slices.Reverse(h.outbox.deliveries[h.outbox.taken:])
}

// raise adds one to a count, until the function it returns is called.
func (h *Hub) raise(count *int) func() {
	defer h.change()()
	*count++
	return sync.OnceFunc(func() {
		defer h.change()()
		*count--
	})
}

// Flush waits until every queued webhook has been answered or has failed.
func (h *Hub) Flush(ctx context.Context) error {
	return h.Wait(ctx, func() bool {
		defer h.read()()
		return h.outbox.done == len(h.outbox.deliveries)
	})
}

func (h *Hub) enqueue(d Delivery) {
	d.ID, d.Header = h.nextID(), http.Header{}
	if h.outbox.drops == 0 {
		d.url = h.outbox.url
	}
	signature := hmac.New(sha256.New, []byte(h.app.WebhookSecret))
	signature.Write(d.Payload)
	app := strconv.FormatInt(h.app.ID, 10)
	for name, value := range map[string]string{
		"Content-Type":        "application/json",
		"User-Agent":          "GitHub-Hookshot/stand-in",
		"X-GitHub-Event":      d.Event,
		"X-GitHub-Delivery":   d.GUID,
		"X-Hub-Signature-256": "sha256=" + hex.EncodeToString(signature.Sum(nil)),
		"X-GitHub-Hook-ID":    app,

		"X-GitHub-Hook-Installation-Target-ID":   app,
		"X-GitHub-Hook-Installation-Target-Type": "integration",
	} {
		d.Header.Set(name, value)
	}
	h.outbox.deliveries = append(h.outbox.deliveries, d)
}

func (h *Hub) enqueueAgain(d Delivery) {
	h.enqueue(Delivery{
		GUID: d.GUID, Event: d.Event, Action: d.Action, Payload: d.Payload, Redelivery: true,
		installation: d.installation, repository: d.repository,
	})
}

// emit queues the event that d names.
func (h *Hub) emit(sender *account, d Delivery, payload object) {
	if d.Action != "" {
		payload["action"] = d.Action
	}
	d.GUID, d.Payload = uuid.NewString(), encode(payload.with(object{"sender": h.userJSON(sender.orGhost())}))
	h.enqueue(d)
}

func (r *Repo) emit(sender *account, event, action string, payload object) {
	in := r.installation
	if in == nil || in.suspendedBy != nil || !slices.Contains(r.hub.options.Events, event) {
		return
	}
	r.hub.emit(sender, Delivery{Event: event, Action: action, installation: in.id, repository: r.id}, payload.with(object{
		"repository": r.json(), "installation": object{"id": in.id, "node_id": nodeID("IN", in.id)},
	}))
}

// sendWebhooks sends one at a time, in order, until the stand-in is closed.
func (h *Hub) sendWebhooks() {
	client := &http.Client{
		Timeout:       deliveryTimeout,
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	box := &h.outbox
	var next Delivery
	var arrivals int
	due := func() bool {
		defer h.read()()
		if box.holds > 0 || box.done == len(box.deliveries) {
			return false
		}
		next, arrivals = box.deliveries[box.done], h.chaos.webhookFate()
		box.taken++
		return true
	}
	for h.Wait(h.running, due) == nil {
		if next.url != "" {
			next.sent, next.Err = time.Now(), errors.New("lost on the way")
			for range arrivals {
				next.Status, next.Err = h.post(client, next)
			}
			next.took = time.Since(next.sent)
		}
		unlock := h.change()
		box.deliveries[box.done] = next
		box.done++
		unlock()
	}
}

func (h *Hub) post(client *http.Client, d Delivery) (status int, err error) {
	request, err := http.NewRequestWithContext(h.running, http.MethodPost, d.url, bytes.NewReader(d.Payload))
	if err != nil {
		return 0, err
	}
	request.Header = d.Header.Clone()
	reply, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	return reply.StatusCode, reply.Body.Close()
}
