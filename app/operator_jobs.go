package app

import (
	"context"
	"encoding/json"
	"time"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/store"
)

// Summary is one line of the operator's list of jobs.
type Summary struct {
	Job        string         `json:"job"`
	Repository string         `json:"repository"`
	Issue      int            `json:"issue"`
	Pull       int            `json:"pull,omitempty"`
	AdmittedAt time.Time      `json:"admitted_at"`
	State      string         `json:"state"`
	Outcome    record.Outcome `json:"outcome,omitempty"`
	Rounds     int            `json:"rounds"`
	Cost       float64        `json:"cost_usd"`
}

// Jobs lists the newest jobs, newest first. Without all, it leaves out those that have ended.
func Jobs(ctx context.Context, records *store.Store, all bool, most int) ([]Summary, error) {
	rows, err := records.List(ctx, all, most)
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(rows))
	for i, row := range rows {
		var t terms
		if err := json.Unmarshal(row.Terms, &t); err != nil {
			return nil, err
		}
		summaries[i] = Summary{
			Job: row.ID, Repository: t.Place.Owner + "/" + t.Place.Name, Issue: row.Issue, Pull: row.Pull,
			AdmittedAt: row.AdmittedAt, State: row.State, Outcome: row.Outcome, Rounds: row.Rounds, Cost: row.Cost,
		}
	}
	return summaries, nil
}
