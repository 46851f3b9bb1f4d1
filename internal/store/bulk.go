package store

import (
	"github.com/fencepost/fencepost/internal/record"
)

// bulk is the part of a round or a review that is only ever shown to people. It is stored apart.
type bulk struct {
	Patch      string         `json:"patch,omitempty"`
	Transcript []record.Entry `json:"transcript,omitempty"`
}

// splitBulk leaves the caller's event as it is.
func splitBulk(event record.Event) (outline record.Event, b bulk) {
	switch {
	case event.Round != nil:
		round := *event.Round
		b = bulk{round.Patch, round.Transcript}
		round.Patch, round.Transcript, event.Round = "", nil, &round
	case event.Review != nil:
		review := *event.Review
		b = bulk{Transcript: review.Transcript}
		review.Transcript, event.Review = nil, &review
	}
	return event, b
}

// rejoin undoes splitBulk.
func (b bulk) rejoin(event record.Event) {
	switch {
	case b.Patch == "" && b.Transcript == nil:
	case event.Round != nil:
		event.Round.Patch, event.Round.Transcript = b.Patch, b.Transcript
	case event.Review != nil:
		event.Review.Transcript = b.Transcript
	}
}
