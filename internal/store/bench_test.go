package store

import (
	"log/slog"
	"path/filepath"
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
