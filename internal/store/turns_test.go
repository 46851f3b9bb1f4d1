package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

func want[T any](t *testing.T, expected T) func(T, error) {
	return func(got T, err error) {
		t.Helper()
		if err != nil || !reflect.DeepEqual(got, expected) {
			t.Fatalf("got %+v, %v; want %+v", got, err, expected)
		}
	}
}

func lineUp(t *testing.T, s *Store, id string, installation int64) {
	t.Helper()
	must(t, s.CreateJob(t.Context(), id))
	for range 2 {
		must(t, s.LineUp(t.Context(), Turn{Job: id, Installation: installation, Queue: "q", Share: 2, Bound: 5}, Task{Queue: "notices", Payload: id}))
	}
}

func end(t *testing.T, s *Store, id string, cost float64) {
	t.Helper()
	must(t, s.Append(t.Context(), id, record.Event{Ending: &record.Ending{Spend: record.Spend{Cost: cost}}}))
}

func TestOneInstallationsBacklogDelaysNoOther(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		s, turns, notices := openAt(t, database), make(chan string, 16), make(chan string, 16)
		work(t, s, map[string]Worker{"q": into(turns), "notices": into(notices)})
		for n := range 5 {
			lineUp(t, s, fmt.Sprint("a", n), 1)
		}
		lineUp(t, s, "b", 2)
		for _, id := range []string{`"a0"`, `"a1"`, `"b"`} {
			expect(t, turns, id)
		}
		expect(t, notices, `"a1"`) // the one worker was free only for the first
		want(t, map[string]int{Held: 3, Queued: 3, Running: 0})(s.InLine(t.Context()))
		for id, expected := range map[string]string{"a0": "false 0", "a4": "true 4", "b": "true 2"} {
			waiting, ahead, err := s.Waiting(t.Context(), id)
			want(t, expected)(fmt.Sprint(waiting, ahead), err)
		}

		end(t, s, "a2", 0) // a held job frees no place
		want(t, map[string]int{Held: 2, Queued: 3, Running: 0})(s.InLine(t.Context()))
		end(t, s, "a0", 0)
		expect(t, turns, `"a3"`)
	})
}

func TestJobsThatBeginTogetherCannotPromiseTheSameMoney(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		s, ctx, errDear := openAt(t, database), t.Context(), errors.New("too dear")
		var group sync.WaitGroup
		var begun atomic.Pointer[string]
		for n := range int64(6) {
			id := fmt.Sprint(n)
			lineUp(t, s, id, n)
			group.Go(func() {
				_, err := s.Begin(ctx, id, func(l Ledger) error {
					if l.All.Promised > 0 {
						return errDear
					}
					time.Sleep(10 * time.Millisecond)
					return nil
				})
				if !errors.Is(err, errDear) && (err != nil || begun.Swap(&id) != nil) {
					t.Errorf("job %s began too: %v", id, err)
				}
			})
		}
		group.Wait()
		id := *begun.Load()
		installation := int64(id[0] - '0')

		must(t, s.Spend(ctx, id, record.Spend{Cost: 2, OutputTokens: 7}))
		want(t, record.Spend{Cost: 2, OutputTokens: 7})(s.Spent(ctx, id))
		want(t, Ledger{All: Spending{2, 3}, Installation: Spending{2, 3}})(s.Ledger(ctx, installation))
		want(t, 2)(s.Begin(ctx, id, nil)) // a job that goes on is not asked for money again
		must(t, s.Excuse(ctx, id))
		want(t, 2)(s.Begin(ctx, id, nil))
		must(t, s.Append(ctx, id, record.Event{Round: &record.Round{Spend: record.Spend{Cost: 1}}, Memory: []byte{0, 255}}))
		must(t, s.Excuse(ctx, id))
		want(t, 1)(s.Begin(ctx, id, nil))
		want(t, []byte{0, 255})(s.Memory(ctx, id))

		end(t, s, id, 1.5)
		want[[]byte](t, nil)(s.Memory(ctx, id))
		want(t, Ledger{All: Spending{Spent: 1.5}})(s.Ledger(ctx, 99))
		must(t, s.exec(ctx, `UPDATE turns SET spent_at = spent_at - 86401`))
		want(t, Ledger{})(s.Ledger(ctx, installation))
	})
}

func TestPace(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		s, ctx, start := openAt(t, database), t.Context(), time.Unix(1e9, 0)
		minute, hour := start.Add(time.Minute), start.Add(time.Hour)
		for _, step := range [][2]time.Time{{start}, {start}, {start, minute}, {minute}, {minute, hour}, {hour}} {
			want(t, step[1])(s.Pace(ctx, 1, step[0], 2, 3))
		}
		want(t, time.Time{})(s.Pace(ctx, 2, minute, 2, 3))

		must(t, errors.Join(s.Pause(ctx, 1, hour), s.Pause(ctx, 1, minute)))
		want(t, hour.Add(time.Millisecond))(s.PausedUntil(ctx, 1))
		want(t, time.Time{})(s.PausedUntil(ctx, 3))
	})
}

func TestDeliveriesThatArriveTogetherAreEachStoredOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, database string) {
		stores := []*Store{openAt(t, database), openAt(t, database)}
		var group sync.WaitGroup
		var fresh atomic.Int64
		for n := range 600 {
			group.Go(func() {
				first, err := stores[n%2].Accept(t.Context(), fmt.Sprint(n/4), Task{Queue: "q"})
				if err != nil {
					t.Error(err)
				} else if first {
					fresh.Add(1)
				}
			})
		}
		group.Wait()
		want(t, int64(150))(fresh.Load(), nil)
		want(t, []Backlog{{"q", "available", 150}})(stores[0].Backlogs(t.Context()))
	})
}

// The database goes from SQLite to PostgreSQL, from there to a backup, and from that to SQLite.
func TestMoveBackupAndRestore(t *testing.T) {
	path, ctx := newPath(t), t.Context()
	first := openAt(t, path)
	job := IssueJob{ID: "job", Delivery: "guid", Repository: 1 << 40, Issue: 7, Active: true, Terms: []byte(`{"x":1}`), Progress: []byte(`{}`)}
	stop := Stop{Outcome: record.Cancelled, Why: fault.New("Enough.").Then("Go home.")}
	accept(t, first, "guid", "q", "payload")
	must(t, errors.Join(
		first.Admit(ctx, job), first.LineUp(ctx, Turn{Job: "job", Queue: "writers", Share: 1, Bound: 5}),
		first.Append(ctx, "job", record.Event{Round: &record.Round{Number: 1, Spend: record.Spend{Cost: 0.25}}, Memory: []byte("12")}),
		first.KeepPack(ctx, job, "commit", []byte{0, 255}), first.AskToStop(ctx, "job", stop),
	))
	rec, err := first.Record(ctx, "job")
	must(t, err)

	address := postgresServer.NewDatabase(t)
	second := openAt(t, address)
	stopWork := work(t, first, map[string]Worker{"other": into(nil)})
	_, err = second.Restore(ctx, path)
	wantFault(t, err, "Another `fencepost serve`")
	stopWork()
	_, err = second.Restore(ctx, path+"-absent")
	wantFault(t, err, "no database")
	rows, err := second.Restore(ctx, path)
	must(t, err)
	_, err = second.Restore(ctx, path)
	wantFault(t, err, "not empty")

	// A pack may take longer to upload than a transaction may be idle.
	impatient := openAt(t, address)
	impatient.db.SetMaxOpenConns(1)
	_, err = impatient.db.ExecContext(ctx, `SET idle_in_transaction_session_timeout = '1ms'`)
	must(t, errors.Join(err, impatient.KeepPack(ctx, job, "commit", make([]byte, 8<<20))))

	backup := filepath.Join(t.TempDir(), "backup.db")
	want(t, rows)(second.Backup(ctx, backup))
	_, err = second.Backup(ctx, backup)
	wantFault(t, err, "not a new file")
	third := openAt(t, newPath(t))
	want(t, rows)(third.Restore(ctx, backup))

	for _, s := range []*Store{second, third} {
		want(t, rec)(s.Record(ctx, "job"))
		want(t, &job)(s.ActiveOn(ctx, job.Repository, 7))
		want(t, []byte("12"))(s.Memory(ctx, "job"))
		want(t, []byte{0, 255})(s.Pack(ctx, "job", "commit"))
		want(t, &stop)(s.AskedToStop(ctx, "job"))
		want(t, true)(s.Accepted(ctx, "guid"))
		if listed, err := s.List(ctx, false, 9); err != nil || len(listed) != 1 || listed[0].State != Queued || listed[0].Cost != 0.25 || listed[0].Rounds != 1 {
			t.Errorf("listed %+v, %v", listed, err)
		}
		done := make(chan string, 1)
		work(t, s, map[string]Worker{"q": into(done)})
		expect(t, done, `"payload"`)

		// Commits are kept for a week, and for as long as their job is active.
		nextMonth := time.Now().AddDate(0, 1, 0)
		must(t, s.forget(ctx, nextMonth))
		want(t, []string{"commit"})(s.Packed(ctx, "job"))
		must(t, errors.Join(s.Update(ctx, IssueJob{ID: "job"}), s.forget(ctx, time.Now())))
		want(t, []string{"job"})(s.Packers(ctx, job.Repository, "commit"))
		must(t, s.forget(ctx, nextMonth))
		want[[]string](t, nil)(s.Packed(ctx, "job"))

		must(t, s.Append(ctx, "job", record.Event{Ending: &record.Ending{Outcome: record.Ceiling}}))
		want[[]Listed](t, nil)(s.List(ctx, false, 9))
		if listed, err := s.List(ctx, true, 9); err != nil || len(listed) != 1 || listed[0].Outcome != record.Ceiling || listed[0].Rounds != 1 {
			t.Errorf("listed %+v, %v", listed, err)
		}
	}
}
