package hub

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// object is a JSON object. Replies are spelled out field by field, so that
// they share no mistake with a client library's types.
type object map[string]any

func (o object) with(more object) object {
	maps.Copy(o, more)
	return o
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // replies hold only strings, numbers, lists and objects
	}
	return data
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client may have left
}

// each renders a list. An empty one is [], never null.
func each[T, R any](items []T, render func(T) R) []R {
	rendered := make([]R, len(items))
	for i, item := range items {
		rendered[i] = render(item)
	}
	return rendered
}

func find[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// orEmpty renders a nil list as [].
func orEmpty[T any](items []T) []T { return append([]T{}, items...) }

// orNull renders a zero value as null.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339)
}

func nodeID(kind string, id any) string { return fmt.Sprintf("%s_kwDO%v", kind, id) }

// escapePath escapes a branch name or file path for a URL, keeping its slashes.
func escapePath(path string) string {
	return strings.Join(each(strings.Split(path, "/"), url.PathEscape), "/")
}
