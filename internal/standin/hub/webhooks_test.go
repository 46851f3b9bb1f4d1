package hub_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/hubtest"
)

type arrival struct{ event, guid, payload string }

// listen receives webhooks as an App does, and answers each with status.
func (w *world) listen(status int) <-chan arrival {
	arrivals := make(chan arrival, 100)
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		payload, err := github.ValidatePayload(r, []byte(w.hub.App().WebhookSecret))
		if err != nil {
			w.Errorf("signature: %v", err)
		}
		// The stand-in must answer calls while it waits for its own answer.
		if _, _, err := w.app.Repositories.Get(r.Context(), owner, name); err != nil {
			w.Errorf("call back: %v", err)
		}
		arrivals <- arrival{github.WebHookType(r), github.DeliveryID(r), string(payload)}
		reply.WriteHeader(status)
	}))
	w.Cleanup(server.Close)
	w.hub.SetWebhookURL(server.URL)
	return arrivals
}

func TestWebhooksArriveSignedAndInOrder(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	must(w.maintainer.OpenIssue("Before the App listens", ""))
	arrivals := w.listen(http.StatusAccepted)
	w.equal((<-arrivals).event, "ping")

	release := w.hub.HoldWebhooks()
	check(w.maintainer.Label(1, "fencepost"))
	check(w.maintainer.Comment(1, "Hello"))
	check(w.maintainer.Unlabel(1, "fencepost"))
	w.openPull("topic")
	w.equal(len(arrivals), 0)
	release()
	check(w.hub.Flush(t.Context()))

	w.equal(len(arrivals), 4)
	for _, d := range w.hub.Deliveries()[2:] {
		w.equal(<-arrivals, arrival{d.Event, d.GUID, string(d.Payload)})
		w.equal(d.Status, http.StatusAccepted)
	}
}

func TestAWebhookIsSentAgainOnlyOnRequest(t *testing.T) {
	w := newWorld(t, hub.RepoOptions{})
	arrivals := w.listen(http.StatusInternalServerError)
	check(w.hub.Flush(t.Context()))
	w.equal(len(arrivals), 1)

	first := <-arrivals
	check(w.hub.Redeliver(first.guid))
	check(w.hub.Flush(t.Context()))
	w.equal(<-arrivals, first)
	w.equal(w.hub.Deliveries()[1].Redelivery, true)
	w.contains(w.hub.Redeliver("unknown").Error(), "no delivery")
}

func TestOnlySubscribedEventsOfInstalledRepositoriesAreSent(t *testing.T) {
	t.Parallel()
	w := worldOn(t, hubtest.NewWith(t, hub.Options{Events: []string{"issues"}}), hub.RepoOptions{})
	must(must(w.hub.CreateRepo(hub.RepoOptions{Name: "other", NotInstalled: true})).As("maintainer").OpenIssue("Add", ""))
	check(w.maintainer.Comment(must(w.maintainer.OpenIssue("Add", "")), "Hello"))
	w.equal(w.events(0), []string{"issues opened by maintainer"})
}
