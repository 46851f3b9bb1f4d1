package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

// liveADay starts the server on the state in home, has each kind of event happen, and visits each page.
func (w *world) liveADay(ctx context.Context, home string, took *timings) (err error) {
	var s *server
	seconds, err := timed(func() (err error) {
		s, err = w.serve(ctx, w.fencepost, home)
		return err
	})
	if err != nil {
		return err
	}
	defer func() { err = s.stop(err) }()
	took.add("start", seconds)
	w.hub.SetWebhookURL(s.URL + "/webhook")
	var page string
	for _, e := range w.events(&page) {
		before, err := w.settle(ctx, s)
		if err == nil {
			err = e.happen()
		}
		after, unsettled := w.settle(ctx, s)
		if err = errors.Join(err, unsettled); err == nil && after == before {
			err = errors.New("the server did nothing")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		took.add("the tasks of "+e.name, after-before)
	}
	return w.visitPages(ctx, s, page, took)
}

type happening struct {
	name   string
	happen func() error
}

// events are to happen in order. They set page to the address of a job that is done.
func (w *world) events(page *string) []happening {
	person, branch := w.repo.As("maintainer"), fmt.Sprint("notes-", len(w.repo.Pulls()))
	var issue, ordinary int
	var head string
	judged := func() hub.Pull { return w.repo.PullFrom(fmt.Sprint("fencepost/issue-", issue)) }
	push := func(branch string) (err error) {
		head, err = person.Commit(hub.Commit{Branch: branch, Files: hub.Files{branch + ".md": "Notes.\n"}})
		return err
	}
	return []happening{
		{"a label, and its job of two rounds", func() (err error) {
			issue, err = person.OpenIssue("Give the answer", "The tests know it.", "fencepost")
			return err
		}},
		{"a comment", func() error {
			*page = w.repo.Check(judged().HeadSHA, "fencepost/verified").DetailsURL
			return person.Comment(issue, "Thank you.")
		}},
		{"a command", func() error { return person.Comment(issue, "/fencepost help") }},
		{"a push to a job's pull request", func() error { return push(judged().Head) }},
		{"an ordinary pull request", func() (err error) {
			if err = push(branch); err == nil {
				ordinary, err = person.OpenPull(hub.NewPull{Title: "Take notes", Head: branch, Base: w.repo.DefaultBranch()})
			}
			return err
		}},
		{"a review", func() error {
			return w.repo.As("triager").Review(ordinary, hub.Review{State: "CHANGES_REQUESTED", Body: "More."})
		}},
		{"a failed check", func() error {
			_, err := w.repo.As(hub.Actions).RunCheck(hub.CheckRun{Name: "lint", HeadSHA: head, Conclusion: "failure"})
			return err
		}},
		{"a failed status", func() error { return person.SetStatus(head, hub.Status{Context: "deploy", State: "failure"}) }},
		{"a re-run", func() error { return person.RerunAll(head) }},
		{"a merge group", func() error {
			_, err := person.Enqueue(ordinary)
			return err
		}},
		{"an edit", func() error { return person.Edit(issue, "Give the answer", "They do.") }},
		{"closing", func() error {
			return errors.Join(person.Close(ordinary), person.Close(judged().Number), person.Close(issue))
		}},
		{"a suspension", func() error { return person.Suspend(true) }},
		{"a suspension's end", func() error { return person.Suspend(false) }},
	}
}

var taskSeconds = regexp.MustCompile(`(?m)^fencepost_task_seconds_sum\S+ (\S+)`)

// settle waits until the server has nothing to do, and returns how long its tasks have run in all.
func (w *world) settle(ctx context.Context, s *server) (seconds float64, err error) {
	var metrics string
	err = await(ctx, "the server is idle", func() (idle bool, err error) {
		if err = w.hub.Flush(ctx); err == nil {
			metrics, err = s.metrics()
		}
		return !strings.Contains(metrics, "\nfencepost_tasks{"), err
	})
	for _, match := range taskSeconds.FindAllStringSubmatch(metrics, -1) {
		sum, bad := strconv.ParseFloat(match[1], 64)
		seconds, err = seconds+sum, errors.Join(err, bad)
	}
	return seconds, err
}

// publicURL stands for the server's address, which is not known until it listens.
const publicURL = "http://localhost"

func (w *world) visitPages(ctx context.Context, s *server, job string, took *timings) error {
	w.hub.SetCallbackURL(publicURL + "/auth/callback")
	jar, _ := cookiejar.New(nil) // it never fails
	browser := &http.Client{Jar: jar, Transport: &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if address == "localhost:80" {
			address = strings.TrimPrefix(s.URL, "http://")
		}
		return (&net.Dialer{}).DialContext(ctx, network, address)
	}}}
	defer browser.CloseIdleConnections()
	for _, page := range [][2]string{
		{"signing in", publicURL + "/jobs?login=maintainer"}, {"the list", publicURL + "/jobs"},
		{"the list, far down", fmt.Sprintf("%s/jobs?repository=%d&before=5000.copy", publicURL, w.repo.ID())},
		{"a job's page", job}, {"its record", job + "/record.json"}, {"its manifest", job + "/manifest.json"},
		{"/agent", publicURL + "/agent"}, {"/readyz", publicURL + "/readyz"}, {"/metrics", s.Metrics},
	} {
		began := time.Now()
		answer, err := browser.Get(page[1])
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, answer.Body)
		if err := errors.Join(err, answer.Body.Close()); err != nil || answer.StatusCode != http.StatusOK {
			return fmt.Errorf("%s gave %s (%v)", page[1], answer.Status, err)
		}
		took.add(page[0], time.Since(began).Seconds())
	}
	return nil
}
