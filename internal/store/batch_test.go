package store

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestABatchThatPanicsFailsItsOwnDeliveriesAndNoOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var intake batcher
		slow := make(chan error)
		go func() { _, _ = intake.add("before", Task{}, func(*batch) error { return <-slow }) }()
		synctest.Wait()
		go func() {
			defer func() { _ = recover() }()
			_, _ = intake.add("first", Task{}, func(*batch) error { panic("a bug") })
		}()
		synctest.Wait()
		time.AfterFunc(time.Second, func() { close(slow) })
		if _, err := intake.add("second", Task{}, nil); !errors.Is(err, errPanicked) {
			t.Errorf("in the same batch: %v", err)
		}
		must(t, only(intake.add("after", Task{}, func(*batch) error { return nil })))
	})
}

func TestWorkersGiveWayToDeliveriesButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var intake batcher
		go func() {
			_, _ = intake.add("guid", Task{}, func(*batch) error { time.Sleep(90 * time.Second); return nil })
		}()
		synctest.Wait()
		for _, wait := range []time.Duration{time.Minute, 30 * time.Second, 0} {
			began := time.Now()
			intake.awaitLull(t.Context(), time.Minute)
			want(t, wait)(time.Since(began), nil)
		}
	})
}
