package store

import (
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/store/postgrestest"
)

func benchBoth(b *testing.B, bench func(*testing.B, *Store)) {
	server := postgrestest.Server{Durable: true}
	defer server.Stop()
	for name, database := range map[string]func(*testing.B) string{
		"sqlite":   func(b *testing.B) string { return filepath.Join(b.TempDir(), "fencepost.db") },
		"postgres": func(b *testing.B) string { return server.NewDatabase(b) },
	} {
		b.Run(name, func(b *testing.B) {
			s, err := Open(b.Context(), database(b))
			if err != nil {
				b.Fatal(err)
			}
			defer func() { _ = s.Close() }()
			bench(b, s)
		})
	}
}

// BenchmarkAccept stores deliveries of 1 KB from 32 senders for each core.
func BenchmarkAccept(b *testing.B) {
	benchBoth(b, func(b *testing.B, s *Store) {
		task := Task{Queue: "q", Payload: make([]byte, 750)}
		b.SetParallelism(32)
		b.ResetTimer()
		b.RunParallel(func(senders *testing.PB) {
			for senders.Next() {
				if _, err := s.Accept(b.Context(), NewJobID(), task); err != nil {
					b.Error(err)
				}
			}
		})
		b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "deliveries/s")
	})
}

// BenchmarkDeliveryToWork measures from the call of Accept to the start of its task.
func BenchmarkDeliveryToWork(b *testing.B) {
	benchBoth(b, func(b *testing.B, s *Store) {
		done := make(chan string)
		worker := into(done)
		worker.Parallel = 8
		stop, err := s.Work(b.Context(), Crew{Log: slog.New(slog.DiscardHandler), Workers: map[string]Worker{"q": worker}, Lease: time.Minute})
		if err != nil {
			b.Fatal(err)
		}
		defer stop()
		for b.Loop() {
			if _, err := s.Accept(b.Context(), NewJobID(), Task{Queue: "q"}); err != nil {
				b.Fatal(err)
			}
			<-done
		}
	})
}

// BenchmarkEveryday is read by `make bench`.
func BenchmarkEveryday(b *testing.B) {
	benchBoth(b, func(b *testing.B, s *Store) {
		stored := 0
		for _, jobs := range []int{10_000, 100_000} {
			addEndedJobs(b, s, stored+1, jobs)
			if stored = jobs; s.backend.shared() { // as PostgreSQL's autovacuum would
				if _, err := s.db.ExecContext(b.Context(), `ANALYZE`); err != nil {
					b.Fatal(err)
				}
			}
			asked := everyday(b.Context(), s)
			for _, name := range slices.Sorted(maps.Keys(asked)) {
				b.Run(fmt.Sprintf("%s/jobs=%d", name, jobs), func(b *testing.B) {
					for b.Loop() {
						if err := asked[name](); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	})
}
