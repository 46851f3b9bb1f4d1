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

// pacedShare is how much of Probot's full rate both servers are offered, to compare their waits under one load.
const pacedShare = 0.8

// The deliveries that a repository with CI gives an App with Fencepost's subscriptions.
// A person's comment on an issue has to be stored, as it may answer a draft.
const concern = "issue_comment.created"

var noConcern = []string{
	"check_run.completed", "check_run.completed", "check_run.completed", "check_run.completed",
	"status.", "status.", "status.", "issues.opened", "pull_request.ready_for_review",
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

// intake is how a server bore its floods.
type intake struct {
	rates, waits []float64 // of each flood; the waits are the 99th percentile
	pacedWaits   []float64 // the same at the load that both servers are offered
	handled      []float64 // deliveries a second, up to when the last stored one had been dealt with
	costs        []float64 // seconds of CPU for a delivery
	peak         float64   // the resident set
	own          float64   // the most after any flood, without the pages of programs and other files
}

func measureMixedWebhooks(ctx context.Context, b *bench) ([]row, error) {
	ours, theirs, err := b.compareIntakes(ctx, append(slices.Clone(noConcern), concern))
	if err != nil {
		return nil, err
	}
	const what = "webhooks, nine in ten no concern: "
	return []row{
		besideProbot(what+"answered", "rate", perSecond, median(ours.rates), median(theirs.rates), atLeast(2)),
		besideProbot(what+"p99, each at its own full rate", "time", milliseconds, median(ours.waits), median(theirs.waits), atMost(0.5)),
		besideProbot(what+"p99, both at 80% of Probot's rate", "time", milliseconds, median(ours.pacedWaits), median(theirs.pacedWaits), atMost(0.5)),
		besideProbot(what+"peak memory", "memory", mebibytes, ours.peak, theirs.peak, atMost(0.5)),
		besideProbot(what+"memory, less the program's file", "memory", mebibytes, ours.own, theirs.own, target{}),
		besideProbot(what+"CPU for each", "time", microseconds, median(ours.costs), median(theirs.costs), target{}),
	}, nil
}

func measureStoredWebhooks(ctx context.Context, b *bench) ([]row, error) {
	ours, theirs, err := b.compareIntakes(ctx, []string{concern})
	if err != nil {
		return nil, err
	}
	const what = "webhooks, each stored durably: "
	return []row{
		besideProbot(what+"answered", "rate", perSecond, median(ours.rates), median(theirs.rates), atLeast(1)),
		besideProbot(what+"also handled", "rate", perSecond, median(ours.handled), median(theirs.handled), target{}),
		besideProbot(what+"CPU for each", "time", microseconds, median(ours.costs), median(theirs.costs), target{}),
	}, nil
}

func besideProbot(what, quantity string, format func(float64) string, ours, theirs float64, wanted target) row {
	return row{what: what, ours: format(ours), theirs: "Probot " + format(theirs), figure: ours / theirs, unit: "× the " + quantity, target: wanted}
}

// compareIntakes floods both servers in turn with the same deliveries, of which Fencepost has to store one in each round of the mix.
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

	inTurn := func(ours, theirs *intake, count int, offered float64) error {
		return errors.Join(ours.add(ctx, fencepost, mix, count, count/len(mix), offered), theirs.add(ctx, probot, mix, count, 0, offered))
	}
	err = inTurn(&intake{}, &intake{}, warmUpSize, 0)
	for i := 0; i < b.runs && err == nil; i++ {
		err = inTurn(&ours, &theirs, floodSize, 0)
	}
	for i := 0; i < b.runs && err == nil && len(mix) > 1; i++ {
		err = inTurn(&ours, &theirs, floodSize, pacedShare*median(theirs.rates))
	}
	return ours, theirs, err
}

// add floods a server, and returns once it has done the work that follows from that.
func (in *intake) add(ctx context.Context, s *server, mix []hub.Delivery, count, toStore int, offered float64) error {
	before, err := s.worked()
	if err != nil {
		return err
	}
	result, err := flood(ctx, s.URL, mix, count, offered)
	if err != nil {
		return err
	} else if result.accepted != toStore {
		return fmt.Errorf("%d deliveries were stored, not %d", result.accepted, toStore)
	}
	answered := time.Now()
	own, noOwn := s.memory("RssAnon")
	in.own = max(in.own, own)
	if s.stored += toStore; toStore > 0 {
		if err := s.awaitHandled(ctx); err != nil {
			return err
		}
	}
	if in.peak, err = s.memory("VmHWM"); err != nil || noOwn != nil {
		return errors.Join(err, noOwn)
	} else if offered > 0 {
		in.pacedWaits = append(in.pacedWaits, result.p99)
		return nil
	}
	in.handled = append(in.handled, float64(count)/(float64(count)/result.rate+time.Since(answered).Seconds()))
	after, err := s.worked()
	in.rates, in.waits, in.costs = append(in.rates, result.rate), append(in.waits, result.p99), append(in.costs, (after-before)/float64(count))
	return err
}

var eventsDone = regexp.MustCompile(`fencepost_task_seconds_count\{queue="events",result="done"\} (\S+)`)

// awaitHandled waits until the server has dealt with as many deliveries as it stored, and fails if it has dealt with more.
func (s *server) awaitHandled(ctx context.Context) error {
	return await(ctx, "every stored delivery is handled", func() (bool, error) {
		metrics, err := s.metrics()
		var done float64
		if match := eventsDone.FindStringSubmatch(metrics); match != nil {
			done, err = strconv.ParseFloat(match[1], 64)
		}
		if int(done) > s.stored {
			return false, fmt.Errorf("%d deliveries were stored, and %.0f handled", s.stored, done)
		}
		return int(done) == s.stored, err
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
