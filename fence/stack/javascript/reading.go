package javascript

import (
	"maps"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
)

// readEach returns what read makes of each script. One that an earlier job has read is not read again.
func readEach[T any](source *stack.Source, kind string, texts map[string][]byte, read func(name string, text []byte) T) (map[string]T, error) {
	names := slices.Collect(maps.Keys(texts))
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = source.Digest(name)
	}
	values, err := stack.Recall(source, "javascript "+kind, keys, func(missing []int, values []T) error {
		for _, i := range missing {
			values[i] = read(names[i], texts[names[i]])
		}
		return nil
	})
	byName := make(map[string]T, len(names))
	for i, name := range names {
		byName[name] = values[i]
	}
	return byName, err
}
