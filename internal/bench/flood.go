package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

// senders is how many connections a flood keeps busy.
const senders = 64

// flooded is how a server bore a flood.
type flooded struct {
	rate     float64 // answers a second
	p99      float64 // seconds
	accepted int     // answers with the status 202
}

// flood sends so many deliveries, going round the mix, each under a new GUID. A sender waits for
// each answer. It shares the machine with the server, and so writes requests that were laid out beforehand.
// They offer that many deliveries a second, evenly; zero is as many as the server will take.
func flood(ctx context.Context, url string, mix []hub.Delivery, count int, offered float64) (flooded, error) {
	host := strings.TrimPrefix(url, "http://")
	requests := make([][]byte, len(mix))
	for i, d := range mix {
		var request bytes.Buffer
		// The GUID comes first, where a sender can find it.
		fmt.Fprintf(&request, "%s%s\r\nHost: %s\r\nContent-Length: %d\r\n", requestStart, rand.Text(), host, len(d.Payload))
		header := d.Header.Clone()
		header.Del("X-GitHub-Delivery")
		if err := header.Write(&request); err != nil {
			return flooded{}, err
		}
		requests[i] = slices.Concat(request.Bytes(), []byte("\r\n"), d.Payload)
	}

	all := make([]sender, senders)
	elapsed, err := timed(func() error {
		group, ctx := errgroup.WithContext(ctx)
		for i := range all {
			if offered > 0 {
				gap := time.Duration(float64(time.Second) / offered)
				all[i].due, all[i].interval = time.Now().Add(time.Duration(i)*gap), senders*gap
			}
			group.Go(func() error { return all[i].send(ctx, host, requests, i, count/senders) })
		}
		return group.Wait()
	})
	if err != nil {
		return flooded{}, err
	}
	var result flooded
	var waits []float64
	for _, s := range all {
		waits, result.accepted = append(waits, s.waits...), result.accepted+s.accepted
	}
	slices.Sort(waits)
	result.rate, result.p99 = float64(len(waits))/elapsed, waits[len(waits)*99/100]
	return result, nil
}

const requestStart = "POST /webhook HTTP/1.1\r\nX-GitHub-Delivery: "

type sender struct {
	waits    []float64
	accepted int
	due      time.Time
	interval time.Duration // zero: each delivery follows the last answer
}

// awaitTurn returns the moment from which the next delivery's wait counts. If the last answer has made it late, that is when it was due.
func (s *sender) awaitTurn() time.Time {
	due := s.due
	s.due = due.Add(s.interval)
	if s.interval > 0 && time.Since(due) > 0 {
		return due
	}
	time.Sleep(time.Until(due))
	return time.Now()
}

func (s *sender) send(ctx context.Context, host string, requests [][]byte, first, count int) error {
	connection, err := (&net.Dialer{}).DialContext(ctx, "tcp", host)
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	answers := bufio.NewReader(connection)
	var request []byte
	for i := range count {
		request = append(request[:0], requests[(first+i)%len(requests)]...)
		copy(request[len(requestStart):], rand.Text())
		sent := s.awaitTurn()
		if _, err := connection.Write(request); err != nil {
			return err
		}
		answer, err := http.ReadResponse(answers, nil)
		if err != nil {
			return err
		}
		body, err := io.ReadAll(answer.Body)
		if err != nil || answer.StatusCode/100 != 2 {
			return fmt.Errorf("a delivery got %s: %s (%v)", answer.Status, body, err)
		}
		if s.waits = append(s.waits, time.Since(sent).Seconds()); answer.StatusCode == http.StatusAccepted {
			s.accepted++
		}
	}
	return nil
}
