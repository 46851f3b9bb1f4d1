// Package writ holds the terms that a job runs under.
package writ

import "time"

// Bounds is what a job may spend.
type Bounds struct {
	Rounds    int           `json:"rounds"`
	Cost      float64       `json:"cost_usd"`
	WallClock time.Duration `json:"wall_clock_ns"` // the holder's time; the host's checks do not count
}

// Writ names a job's holder and bounds.
type Writ struct {
	Name   string `json:"name"`
	Holder string `json:"holder"`
	Bounds Bounds `json:"bounds"`
}

// BuiltIn returns the writ that applies when a repository has none.
func BuiltIn() Writ {
	return Writ{
		Name:   "built-in",
		Holder: "default",
		Bounds: Bounds{Rounds: 10, Cost: 5, WallClock: 30 * time.Minute},
	}
}

// Within lowers each bound to the operator's limit. A zero limit is no limit.
func (b Bounds) Within(limit Bounds) Bounds {
	return Bounds{
		Rounds:    capped(b.Rounds, limit.Rounds),
		Cost:      capped(b.Cost, limit.Cost),
		WallClock: capped(b.WallClock, limit.WallClock),
	}
}

func capped[T int | float64 | time.Duration](bound, limit T) T {
	if limit == 0 {
		return bound
	}
	return min(bound, limit)
}
