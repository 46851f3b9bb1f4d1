package hub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
)

// result is the attempt as GitHub's log words it.
func (d Delivery) result() (code int, status string) {
	switch {
	case os.IsTimeout(d.Err):
		return http.StatusGatewayTimeout, "timed out"
	case d.Err != nil:
		return http.StatusBadGateway, "failed to connect to host"
	case d.Status/100 != 2:
		return d.Status, fmt.Sprint("Invalid HTTP Response: ", d.Status)
	}
	return d.Status, "OK"
}

func (d Delivery) json() object {
	code, status := d.result()
	return object{
		"id": d.ID, "guid": d.GUID, "event": d.Event, "action": orNull(d.Action), "redelivery": d.Redelivery,
		"delivered_at": timestamp(d.sent), "duration": d.took.Seconds(), "status": status, "status_code": code, "throttled_at": nil,
		"installation_id": orNull(d.installation), "repository_id": orNull(d.repository),
	}
}

// attempts lists the deliveries that were sent, or that failed, oldest first.
func (h *Hub) attempts() []Delivery {
	return filter(h.outbox.deliveries[:h.outbox.done], func(d Delivery) bool { return !d.sent.IsZero() })
}

func listDeliveries(c *call) (any, error) {
	listed := filter(c.hub.attempts(), func(d Delivery) bool {
		outcome := "failure"
		if _, status := d.result(); status == "OK" {
			outcome = "success"
		}
		return c.query("status", outcome) == outcome
	})
	slices.Reverse(listed)
	return each(pageAfter(c, "cursor", listed, func(d Delivery) int64 { return d.ID }), Delivery.json), nil
}

func (c *call) delivery() (Delivery, error) {
	id := c.id("id")
	for _, d := range c.hub.outbox.deliveries {
		if d.ID == id && !d.sent.IsZero() {
			return d, nil
		}
	}
	return Delivery{}, errNotFound
}

func getDelivery(c *call) (any, error) {
	d, err := c.delivery()
	headers := object{}
	for name := range d.Header {
		headers[name] = d.Header.Get(name)
	}
	return d.json().with(object{
		"url": d.url, "request": object{"headers": headers, "payload": json.RawMessage(d.Payload)},
		"response": object{"headers": nil, "payload": nil},
	}), err
}

func redeliver(c *call) (any, error) {
	d, err := c.delivery()
	if err == nil {
		c.hub.enqueueAgain(d)
	}
	c.status = http.StatusAccepted
	return object{}, err
}

func getHookConfig(c *call) (any, error) {
	if c.hub.outbox.url == "" {
		return nil, errNotFound
	}
	return object{"url": c.hub.outbox.url, "content_type": "json", "insecure_ssl": "0", "secret": "********"}, nil
}

func updateHookConfig(c *call) (any, error) {
	var ask struct {
		URL    string `json:"url"`
		Secret string `json:"secret"`
	}
	if err := c.decode(&ask); err != nil {
		return nil, err
	}
	h := c.hub
	h.outbox.url, h.app.WebhookSecret = cmp.Or(ask.URL, h.outbox.url), cmp.Or(ask.Secret, h.app.WebhookSecret)
	return getHookConfig(c)
}
