package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

// In one flood, each sender goes round a mix of ten a whole number of times.
const floodSize, warmUpSize = senders * 200, senders * 50

// The deliveries that a repository with CI gives an App with Fencepost's subscriptions.
// A person's comment on an issue has to be stored, as it may answer a draft.
const concern = "issue_comment.created"

var noConcern = []string{
	"check_run.created", "check_run.created", "check_run.completed", "check_run.completed", "check_suite.requested",
	"status.", "status.", "issues.opened", "pull_request.ready_for_review",
}

// deliveries has those things happen, and returns what the stand-in would send for the ones named.
func (w *world) deliveries(names []string) ([]hub.Delivery, error) {
	person := w.repo.As("maintainer")
	head, noCommit := person.Commit(hub.Commit{Branch: "sails", Files: hub.Files{"SAILS.md": "Four.\n"}})
	pull, noPull := person.OpenPull(hub.NewPull{Title: "Add sails", Head: "sails", Base: w.repo.DefaultBranch(), Draft: true})
	_, noCheck := w.repo.As(hub.Actions).RunCheck(hub.CheckRun{Name: "test", HeadSHA: head, Conclusion: "success"})
	issue, noIssue := person.OpenIssue("The mill squeaks", "It does so at every turn.")
	err := errors.Join(noCommit, noPull, noCheck, noIssue, person.SetDraft(pull, false),
		person.SetStatus(head, hub.Status{Context: "deploy", State: "success"}), person.Comment(issue, "Mine does too."))
	if err != nil {
		return nil, err
	}
	all := w.hub.Deliveries()
	var mix []hub.Delivery
	for _, name := range names {
		i := slices.IndexFunc(all, func(d hub.Delivery) bool { return d.Event+"."+d.Action == name })
		if i < 0 {
			return nil, fmt.Errorf("the stand-in has sent no %s", name)
		}
		mix = append(mix, all[i])
	}
	return mix, nil
}

// intake is the medians of a server's floods.
type intake struct {
	rate, p99, memory float64
	handled           float64 // deliveries a second, up to when the last stored one had been dealt with
}

func measureMixedWebhooks(ctx context.Context, b *bench) ([]row, error) {
	ours, theirs, err := b.compareIntakes(ctx, append(slices.Clone(noConcern), concern))
	if err != nil {
		return nil, err
	}
	const what = "webhooks, nine in ten no concern: "
	return []row{
		rateRow(what+"answered", ours.rate, theirs.rate, atLeast(2)),
		{what: what + "p99", ours: milliseconds(ours.p99), theirs: "Probot " + milliseconds(theirs.p99), figure: ours.p99 / theirs.p99, unit: "× the time", target: atMost(0.5)},
		{what: what + "peak memory", ours: fmt.Sprintf("%.0f MiB", ours.memory), theirs: fmt.Sprintf("Probot %.0f MiB", theirs.memory), figure: ours.memory / theirs.memory, unit: "× the memory", target: atMost(0.5)},
	}, nil
}

func measureStoredWebhooks(ctx context.Context, b *bench) ([]row, error) {
	ours, theirs, err := b.compareIntakes(ctx, []string{concern})
	if err != nil {
		return nil, err
	}
	const what = "webhooks, each stored durably: "
	return []row{rateRow(what+"answered", ours.rate, theirs.rate, atLeast(1)), rateRow(what+"also handled", ours.handled, theirs.rate, target{})}, nil
}

func rateRow(what string, ours, theirs float64, wanted target) row {
	return row{what: what, ours: fmt.Sprintf("%.0f/s", ours), theirs: fmt.Sprintf("Probot %.0f/s", theirs), figure: ours / theirs, unit: "× the rate", target: wanted}
}

// compareIntakes floods both servers in turn with the same deliveries, of which exactly one in each round of the mix is to be stored.
func (b *bench) compareIntakes(ctx context.Context, names []string) (ours, theirs intake, err error) {
	w, err := b.newWorld()
	if err != nil {
		return ours, theirs, err
	}
	defer func() { _ = w.hub.Close() }()
	mix, err := w.deliveries(names)
	if err != nil {
		return ours, theirs, err
	}
	size := 0
	for _, d := range mix {
		size += len(d.Payload)
	}
	log.Printf("%d senders; the mean payload is %d bytes", senders, size/len(mix))

	fencepost, err := w.startFencepost(ctx)
	if err != nil {
		return ours, theirs, err
	}
	defer func() { err = fencepost.stop(err) }()
	probot, err := w.startProbot(ctx)
	if err != nil {
		return ours, theirs, err
	}
	defer func() { err = probot.stop(err) }()

	var rates, waits [2][]float64
	var handled []float64
	stored := 0
	for _, count := range append([]int{warmUpSize}, slices.Repeat([]int{floodSize}, b.runs)...) {
		for i, s := range []*server{fencepost, probot} {
			result, err := flood(ctx, s.URL, mix, count)
			if err != nil {
				return ours, theirs, err
			}
			rates[i], waits[i] = append(rates[i], result.rate), append(waits[i], result.p99)
			if s != fencepost {
				continue
			}
			if stored += result.accepted; result.accepted != count/len(mix) {
				return ours, theirs, fmt.Errorf("%d deliveries were stored, not %d", result.accepted, count/len(mix))
			}
			// Probot's turn must not share the machine with this work.
			answered := time.Now()
			if err := s.awaitHandled(ctx, stored); err != nil {
				return ours, theirs, err
			}
			handled = append(handled, float64(count)/(float64(count)/result.rate+time.Since(answered).Seconds()))
		}
	}
	ourMemory, noOurs := fencepost.peakMemory()
	theirMemory, noTheirs := probot.peakMemory()
	return intake{median(rates[0][1:]), median(waits[0][1:]), ourMemory, median(handled[1:])},
		intake{rate: median(rates[1][1:]), p99: median(waits[1][1:]), memory: theirMemory}, errors.Join(noOurs, noTheirs)
}

var eventsDone = regexp.MustCompile(`fencepost_task_seconds_count\{queue="events",result="done"\} (\S+)`)

// awaitHandled waits until the server has dealt with so many deliveries in all, and fails if it has dealt with more.
func (s *server) awaitHandled(ctx context.Context, want int) error {
	return await(ctx, "every stored delivery is handled", func() (bool, error) {
		metrics, err := s.metrics()
		var done float64
		if match := eventsDone.FindStringSubmatch(metrics); match != nil {
			done, err = strconv.ParseFloat(match[1], 64)
		}
		if int(done) > want {
			return false, fmt.Errorf("%d deliveries were stored, and %.0f handled", want, done)
		}
		return int(done) == want, err
	})
}

func (s *server) metrics() (string, error) {
	answer, err := http.Get(s.Metrics)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(answer.Body)
	return string(text), errors.Join(err, answer.Body.Close())
}
