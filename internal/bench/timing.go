package main

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"
)

// timed returns the seconds that work takes. Earlier writes are flushed first, so that it does not pay for them.
func timed(work func() error) (float64, error) {
	syscall.Sync()
	start := time.Now()
	err := work()
	return time.Since(start).Seconds(), err
}

// inTurns returns each measure's median. They take turns, so that a change in the machine's load falls on all.
func inTurns(runs int, measures ...func() (float64, error)) (medians []float64, err error) {
	values := make([][]float64, len(measures))
	for range runs {
		for i, measure := range measures {
			value, err := measure()
			if err != nil {
				return nil, err
			}
			values[i] = append(values[i], value)
		}
	}
	for _, v := range values {
		medians = append(medians, median(v))
	}
	return medians, nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func await(ctx context.Context, what string, holds func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	for {
		if done, err := holds(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting until %s", what)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
