package model

import (
	"fmt"
	"iter"
	"net/http"
	"slices"
)

type object = map[string]any

// event is one server-sent event. Its data is sent as JSON unless it is a string.
type event struct {
	name string
	data any
}

// typed returns an event that repeats its name in its data.
func typed(name string, data object) event {
	data["type"] = name
	return event{name, data}
}

// pieces splits text as a stream does, with no regard for words or for JSON's syntax.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for piece := range slices.Chunk([]rune(text), max(12, len(text)/50)) {
			if !yield(string(piece)) {
				return
			}
		}
	}
}

func stream(w http.ResponseWriter, r *http.Request, d dialect, a answer) {
	events := d.events(a)
	if a.Break != Whole {
		events = events[:max(1, (len(events)-2)/2)]
	}
	if a.Break == Overloaded {
		events = append(events, d.overloaded())
	}
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	for _, e := range events {
		text, ok := e.data.(string)
		if !ok {
			text = encode(e.data)
		}
		if text = "data: " + text; e.name != "" {
			text = "event: " + e.name + "\n" + text
		}
		if _, err := fmt.Fprint(w, text, "\n\n"); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
	}
	if a.Break == Stalled {
		<-r.Context().Done()
	}
	if a.Break == Cut {
		panic(http.ErrAbortHandler)
	}
}
