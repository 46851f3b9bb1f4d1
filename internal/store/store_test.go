package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store/postgrestest"
)

var postgresServer postgrestest.Server

func TestMain(m *testing.M) {
	defer postgresServer.Stop()
	m.Run()
}

// onBoth runs a test on an empty database of each kind.
func onBoth(t *testing.T, test func(t *testing.T, database string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, newPath(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, postgresServer.NewDatabase(t)) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAt(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "odd ?#% name", "fencepost.db") }

func wantFault(t *testing.T, err error, words string) {
	t.Helper()
	if f, ok := errors.AsType[*fault.Fault](err); !ok || !strings.Contains(f.Error(), words) {
		t.Fatalf("got %v, want a fault that says %q", err, words)
	}
}

func work(t *testing.T, s *Store, workers map[string]Worker) (stop func()) {
	t.Helper()
	stop, err := s.Work(t.Context(), Crew{Log: slog.New(slog.DiscardHandler), Workers: workers, Lease: time.Minute})
	must(t, err)
	stop = sync.OnceFunc(stop)
	t.Cleanup(stop)
	return stop
}

func into(done chan<- string) Worker {
	return Worker{Parallel: 1, Do: func(_ context.Context, payload []byte) error {
		done <- string(payload)
		return nil
	}}
}

func expect(t *testing.T, done <-chan string, want string) {
	t.Helper()
	select {
	case got := <-done:
		if got != want {
			t.Fatalf("task %s ran, want %s", got, want)
		}
	case <-time.After(2 * time.Minute):
		t.Fatalf("task %s never ran", want)
	}
}

func accept(t *testing.T, s *Store, guid, queue string, payload any) bool {
	t.Helper()
	fresh, err := s.Accept(t.Context(), guid, Task{Queue: queue, Payload: payload})
	must(t, err)
	return fresh
}

func TestRecordIsTheFoldOfItsEvents(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		id := NewJobID()
		s := openAt(t, database)
		must(t, s.CreateJob(t.Context(), id))
		want := record.New(id)
		events := []record.Event{{Start: &record.Start{Statement: record.Statement{Title: "'); DROP TABLE jobs; --\x00"}}}}
		said := []record.Entry{{Kind: record.ModelEntry, Text: "<bulk>\u2028"}}
		for n := range 12 {
			events = append(events, record.Event{Round: &record.Round{Number: n + 1, Outcome: fence.Failed, Patch: "+bulk\x00", Transcript: said}})
		}
		events = append(events, record.Event{Review: &record.Review{Round: 12, Transcript: said}})
		for _, event := range append(events, record.Event{Ending: &record.Ending{Outcome: record.Ceiling}}) {
			if got, err := s.Record(t.Context(), id); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("got %+v, %v; want %+v", got, err, want)
			}
			must(t, s.Append(t.Context(), id, event))
			want.Apply(event)
		}
		if err := s.Append(t.Context(), id, record.Event{Ending: &record.Ending{Outcome: fence.Done}}); !errors.Is(err, ErrEnded) {
			t.Fatalf("a second ending: %v", err)
		}
		if got, err := openAt(t, database).Record(t.Context(), id); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
		outline, err := s.Outline(t.Context(), id)
		if encoded, _ := json.Marshal(outline); err != nil || len(outline.Rounds) != 12 || bytes.Contains(encoded, []byte("bulk")) {
			t.Fatalf("the outline is %s, %v", encoded, err)
		}
		_, err = s.Record(t.Context(), "other")
		wantFault(t, err, `no job "other"`)
	})
}

func TestOpenersShareANewDatabase(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		var group sync.WaitGroup
		for n := range 4 {
			group.Go(func() {
				s, err := Open(t.Context(), database)
				if err != nil {
					t.Error(err)
					return
				}
				id := fmt.Sprint(n)
				if err := errors.Join(s.CreateJob(t.Context(), id), s.Append(t.Context(), id, record.Event{Round: &record.Round{}}), s.Close()); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
	})
}

func TestFilesArePrivate(t *testing.T) {
	path := newPath(t)
	must(t, openAt(t, path).CreateJob(t.Context(), "job"))
	must(t, filepath.Walk(filepath.Dir(path), func(name string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
		return err
	}))
}

func TestOpenRefuses(t *testing.T) {
	path := newPath(t)
	s := openAt(t, path)
	must(t, s.exec(t.Context(), `INSERT INTO river_migration (line, version) VALUES ('main', 998)`))
	_, err := Open(t.Context(), path)
	wantFault(t, err, "queue version 998")
	_, err = s.db.ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`)
	must(t, errors.Join(err, s.Close()))
	before, err := os.ReadFile(path)
	must(t, err)
	_, err = Open(t.Context(), path)
	wantFault(t, err, "schema version 999")
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Error("the newer database was changed")
	}

	must(t, os.WriteFile(path, bytes.Repeat([]byte("no database "), 100), 0o600))
	_, err = Open(t.Context(), path)
	wantFault(t, err, "cannot be opened")

	url := postgresServer.NewDatabase(t)
	s = openAt(t, url+"&synchronous_commit=off")
	want(t, []string{"on 10s"})(column[string](t.Context(), s.db,
		`SELECT current_setting('synchronous_commit') || ' ' || current_setting('idle_in_transaction_session_timeout')`))
	must(t, s.exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`))
	must(t, s.exec(t.Context(), `DELETE FROM river_migration`)) // so that any migration would fail
	for address, words := range map[string]string{
		url: "schema version 999",
		strings.Replace(url, "/test", "/absent", 1): "does not exist",
		strings.Replace(url, "@", "%zz@", 1):        "percent-encoded",
	} {
		_, err = Open(t.Context(), address)
		wantFault(t, err, words)
		if strings.Contains(err.Error(), postgrestest.Password) {
			t.Errorf("the message holds the password: %v", err)
		}
	}
}

func TestOneActiveJobAnIssue(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		s, ctx := openAt(t, database), t.Context()
		job := IssueJob{ID: "a", Delivery: "first", Repository: 1 << 40, Issue: 7, Terms: []byte(`{"x":1}`)}
		must(t, s.Admit(ctx, job))
		second := IssueJob{ID: "b", Delivery: "second", Repository: job.Repository, Issue: 7}
		if err := s.Admit(ctx, second); !errors.Is(err, ErrBusy) {
			t.Fatalf("a second job on the issue: %v", err)
		}
		job.Pull, job.Active, job.Progress = 8, true, []byte(`{"y":2}`)
		must(t, s.Update(ctx, job))
		for _, number := range []int{7, 8} {
			if got, err := s.ActiveOn(ctx, job.Repository, number); err != nil || !reflect.DeepEqual(got, &job) {
				t.Fatalf("on #%d: %+v, %v", number, got, err)
			}
		}
		job.Active = false
		must(t, s.Update(ctx, job))
		if err := s.Admit(ctx, IssueJob{ID: "c", Delivery: "first", Repository: job.Repository, Issue: 7}); !errors.Is(err, ErrBusy) {
			t.Fatalf("a second job from one delivery: %v", err)
		}
		must(t, s.Admit(ctx, second))
		if active, err := s.Active(ctx); err != nil || len(active) != 1 || active[0].ID != "b" {
			t.Fatalf("active: %+v, %v", active, err)
		}
	})
}

func TestMarksBelongToOneRepository(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		s, ctx := openAt(t, database), t.Context()
		mark := Mark{Commit: "abc", Role: "round", Job: "a"}
		must(t, s.AddMarks(ctx, 1, mark, mark))
		for repository, want := range map[int64][]Mark{1: {mark}, 2: nil} {
			got, err := s.Marks(ctx, repository, "other", "abc")
			must(t, err)
			has, err := s.HasMarks(ctx, repository)
			must(t, err)
			if !reflect.DeepEqual(got, want) || has != (want != nil) {
				t.Errorf("repository %d: %v, %v", repository, got, has)
			}
		}
	})
}

func TestDeliveryRunsOnceAndIsForgottenInTime(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		s, done := openAt(t, database), make(chan string, 8)
		if !accept(t, s, "a", "q", 1) || accept(t, s, "a", "q", 2) || !accept(t, s, "b", "q", "\x00") {
			t.Fatal("only the repeated GUID should be turned away")
		}
		work(t, s, map[string]Worker{"q": into(done)})
		expect(t, done, "1")
		expect(t, done, `"\u0000"`)
		must(t, s.forget(t.Context(), time.Now().Add(4*24*time.Hour)))
		if accept(t, s, "a", "q", 4) {
			t.Error("forgotten while GitHub may still send it again")
		}
		must(t, s.forget(t.Context(), time.Now().Add(deliveryMemory+time.Hour)))
		if !accept(t, s, "a", "q", 5) {
			t.Error("never forgotten")
		}
	})
}

func TestDeliveryIsNotStoredWithoutItsTask(t *testing.T) {
	s := openAt(t, newPath(t))
	if _, err := s.Accept(t.Context(), "a", Task{Queue: "q", Payload: func() {}}); err == nil {
		t.Fatal("a payload that is no JSON was accepted")
	}
	if !accept(t, s, "a", "q", 1) {
		t.Error("the GUID was kept")
	}
}

func TestNewTaskWaitsForNoPollAndNoOtherQueue(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		defer func(usual time.Duration) { pollInterval = usual }(pollInterval)
		pollInterval = time.Hour
		s, done := openAt(t, database), make(chan string, 8)
		work(t, s, map[string]Worker{"quick": into(done), "slow": {Parallel: 1, Do: func(ctx context.Context, _ []byte) error {
			done <- "slow"
			<-ctx.Done()
			return nil
		}}})
		accept(t, s, "slow", "slow", nil)
		expect(t, done, "slow")
		for n := range 20 {
			accept(t, s, fmt.Sprint(n), "quick", n)
			expect(t, done, fmt.Sprint(n))
		}
	})
}

type notBefore time.Time

func (notBefore) Error() string        { return "not yet" }
func (n notBefore) RetryAt() time.Time { return time.Time(n) }

func TestFailedTaskIsTriedAgainButNotEarly(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		s, done := openAt(t, database), make(chan string, 1)
		var tries int
		var due time.Time
		work(t, s, map[string]Worker{"q": {Parallel: 1, Do: func(context.Context, []byte) error {
			switch tries++; tries {
			case 1:
				due = time.Now().Add(2 * time.Second)
				return fmt.Errorf("wrapped: %w", notBefore(due))
			case 2:
				done <- fmt.Sprint("early: ", time.Until(due) > time.Millisecond)
				panic("a bug")
			}
			done <- "through"
			return nil
		}}})
		accept(t, s, "a", "q", nil)
		expect(t, done, "early: false")
		expect(t, done, "through")
	})
}

func TestOneWorkerOfTheQueueAtATime(t *testing.T) {
	path, done := newPath(t), make(chan string, 1)
	first, second := openAt(t, path), openAt(t, path)
	stop := work(t, first, map[string]Worker{"other": into(done)})
	_, err := second.Work(t.Context(), Crew{})
	wantFault(t, err, "Another `fencepost serve`")
	stop()

	// This is how a process that was killed leaves a task.
	accept(t, first, "a", "q", 1)
	_, err = first.db.ExecContext(t.Context(), `UPDATE river_job SET state = 'running', attempt = 1 WHERE queue = 'q'`)
	must(t, err)
	work(t, second, map[string]Worker{"q": into(done)})
	expect(t, done, "1")
}
