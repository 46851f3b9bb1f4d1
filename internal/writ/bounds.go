package writ

import "time"

// Bounds is what a job may spend.
type Bounds struct {
	Rounds    int           `json:"rounds"`
	Cost      float64       `json:"cost_usd"`
	WallClock time.Duration `json:"wall_clock_ns"` // the holder's time; the host's checks do not count

	// The bounds on a delivery's size. Zero is no bound.
	Files        int `json:"max_files,omitempty"`
	ChangedLines int `json:"max_changed_lines,omitempty"` // added plus removed
}

// Within lowers each bound to the operator's limit. A zero limit is no limit.
func (b Bounds) Within(limit Bounds) Bounds {
	b.Rounds, b.Cost, b.WallClock = capped(b.Rounds, limit.Rounds), capped(b.Cost, limit.Cost), capped(b.WallClock, limit.WallClock)
	return b
}

func capped[T int | float64 | time.Duration](bound, limit T) T {
	if limit == 0 {
		return bound
	}
	return min(bound, limit)
}
