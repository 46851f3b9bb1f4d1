package store

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/record"
)

func startCrew(t *testing.T, s *Store, crew Crew) (stop func()) {
	t.Helper()
	crew.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	stop, err := s.Work(t.Context(), crew)
	must(t, err)
	stop = sync.OnceFunc(stop)
	t.Cleanup(stop)
	return stop
}

func TestAStalledWorkerCanChangeNothingAndStartsAfresh(t *testing.T) {
	url, said := postgresServer.NewDatabase(t), make(chan string, 8)
	stalled, successor := openAt(t, url), openAt(t, url)
	must(t, stalled.CreateJob(t.Context(), "job"))
	wakes, finishes := make(chan struct{}), make(chan struct{})

	// To a process with a lease of one second, one that beats every few minutes has stalled.
	startCrew(t, stalled, Crew{Lease: time.Hour, Workers: map[string]Worker{"own": into(said), "q": {Parallel: 1, Do: func(ctx context.Context, _ []byte) error {
		_, err := stalled.Lock(ctx, "lock")
		said <- "first has the lock: " + errorText(err)
		<-wakes
		err = stalled.Append(context.WithoutCancel(ctx), "job", record.Event{Round: &record.Round{Number: 1}})
		said <- "first appended: " + errorText(err)
		return nil
	}}}})
	accept(t, stalled, "a", "q", nil)
	expect(t, said, "first has the lock: ok")

	stop := startCrew(t, successor, Crew{Lease: time.Second, Drain: time.Minute, Workers: map[string]Worker{"q": {Parallel: 1, Do: func(ctx context.Context, _ []byte) error {
		release, err := successor.Lock(ctx, "lock")
		said <- "second has the lock: " + errorText(err)
		<-finishes
		defer release()
		return successor.Append(ctx, "job", record.Event{Round: &record.Round{Number: 2}})
	}}}})
	expect(t, said, "second has the lock: ok")

	old := stalled.lease.Load()
	old.renewed.Store(new(time.Now().Add(-time.Hour)))
	close(wakes)
	expect(t, said, "first appended: "+ErrLeaseLost.Error())
	if err := old.renew(t.Context()); !errors.Is(err, ErrLeaseLost) {
		t.Errorf("renewing a lost lease: %v", err)
	}
	close(finishes)
	stop()
	if rec, err := successor.Record(t.Context(), "job"); err != nil || len(rec.Rounds) != 1 || rec.Rounds[0].Number != 2 {
		t.Errorf("the record is %+v, %v", rec, err)
	}
	accept(t, stalled, "b", "own", 1)
	expect(t, said, "1")
}

func errorText(err error) string {
	if err == nil {
		return "ok"
	}
	return err.Error()
}

func TestStandingAsksTheDatabaseOnceTheLastBeatIsOld(t *testing.T) {
	s := openAt(t, postgresServer.NewDatabase(t))
	l, err := s.takeLease(t.Context(), Crew{Lease: time.Hour})
	must(t, err)
	s.lease.Store(l)
	longAgo := time.Now().Add(-31 * time.Minute)
	l.renewed.Store(&longAgo)
	must(t, s.Standing(t.Context()))
	must(t, s.revoke(t.Context(), l.id))
	l.renewed.Store(&longAgo)
	if err := s.Standing(t.Context()); !errors.Is(err, ErrLeaseLost) {
		t.Errorf("with a revoked lease: %v", err)
	}
}

func TestALockHoldsAcrossProcesses(t *testing.T) {
	url := postgresServer.NewDatabase(t)
	lock := func(ctx context.Context) (func(), error) {
		s := openAt(t, url)
		l, err := s.takeLease(t.Context(), Crew{Lease: time.Hour})
		must(t, err)
		return s.Lock(l.in(ctx), "lock")
	}
	release, err := lock(t.Context())
	must(t, err)
	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := lock(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a second holder: %v", err)
	}
	release()
	_, err = lock(t.Context())
	must(t, err)
}

func TestDrainingFinishesWhatItCanAndHandsBackTheRest(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		s, said, finish := openAt(t, database), make(chan string, 8), make(chan struct{})
		slow := Worker{Parallel: 1, Do: func(ctx context.Context, _ []byte) error {
			said <- "begun"
			select {
			case <-finish:
				said <- "finished"
			case <-ctx.Done():
				said <- "cancelled"
			}
			return ctx.Err()
		}}
		accept(t, s, "a", "q", nil)
		stop := startCrew(t, s, Crew{Lease: time.Minute, Workers: map[string]Worker{"q": slow}})
		expect(t, said, "begun")
		stop()
		expect(t, said, "cancelled")

		stop = startCrew(t, s, Crew{Lease: time.Minute, Drain: time.Hour, Workers: map[string]Worker{"q": slow}})
		expect(t, said, "begun")
		time.AfterFunc(100*time.Millisecond, func() { close(finish) })
		stop()
		expect(t, said, "finished")
		if left, err := s.Backlogs(t.Context()); len(left) > 0 || err != nil {
			t.Errorf("left: %v, %v", left, err)
		}
	})
}

func TestATaskThatItsHolderNeverGotIsQueuedAgain(t *testing.T) {
	s, done := openAt(t, postgresServer.NewDatabase(t)), make(chan string, 1)
	startCrew(t, s, Crew{Lease: 200 * time.Millisecond, Workers: map[string]Worker{"q": into(done)}})
	accept(t, s, "a", "nobody", 1)
	must(t, s.exec(t.Context(), `UPDATE river_job SET queue = 'q', state = 'running', attempted_by = ARRAY[$1]`, s.lease.Load().id))
	expect(t, done, "1")
}

func TestOneProcessDoesACommonChoreUntilItStops(t *testing.T) {
	url := postgresServer.NewDatabase(t)
	var done [2]atomic.Int64
	var stops [2]func()
	for i := range done {
		stops[i] = startCrew(t, openAt(t, url), Crew{Lease: time.Minute, Workers: map[string]Worker{"q": into(nil)}, Chores: []Chore{{
			Every: time.Millisecond, Common: true, Do: func(context.Context) error { done[i].Add(1); return nil },
		}}})
		done[0].Store(0)
	}
	until := func(holds func() bool) {
		for !holds() {
			time.Sleep(time.Millisecond)
		}
	}
	until(func() bool { return max(done[0].Load(), done[1].Load()) > 20 })
	leader := 0
	if done[1].Load() > done[0].Load() {
		leader = 1
	}
	if n := done[1-leader].Load(); n > 1 {
		t.Errorf("the other process did it %d times", n)
	}
	stops[leader]()
	until(func() bool { return done[1-leader].Load() > 20 })
}
