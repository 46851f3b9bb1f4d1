package stack

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// Program identifies this build of Fencepost. What one has worked out says nothing of another.
var Program = sync.OnceValue(func() string {
	program, err := os.Stat("/proc/self/exe")
	if err != nil {
		return ""
	}
	return fmt.Sprint(program.Size(), program.ModTime().UnixNano())
})

// Recall returns what is known under each key, from earlier jobs in the same
// repository where it can. For the rest, read is given their indexes and fills them in.
// A key must cover all that its value depends on, and a value must have only exported fields.
func Recall[T any](s *Source, kind string, keys []string, read func(missing []int, values []T) error) ([]T, error) {
	file := filepath.Join(s.Readings, Digest(s.repo.Origin(), kind))
	known := map[string]T{}
	if s.Readings != "" && load(file, &known) != nil {
		clear(known)
	}
	values := make([]T, len(keys))
	var missing []int
	for i, key := range keys {
		var found bool
		if values[i], found = known[key]; !found {
			missing = append(missing, i)
		}
	}
	if len(missing) == 0 {
		return values, nil
	}
	if err := read(missing, values); err != nil || s.Readings == "" {
		return values, err
	}
	// A job reads up to four trees: the base, the suite's branch, and the frozen one with and without hidden tests.
	if len(known)+len(missing) > len(keys)+max(3, len(keys)/4) {
		clear(known)
	}
	for i, key := range keys {
		known[key] = values[i]
	}
	return values, save(file, known)
}

// A file of readings starts with a sum, so one that is damaged, half written or another build's is only a miss.
func sumOf(data []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(Program()))
	hash.Write(data)
	return hash.Sum(nil)
}

func load(file string, into any) error {
	data, _ := os.ReadFile(file)
	if len(data) < sha256.Size || !bytes.Equal(data[:sha256.Size], sumOf(data[sha256.Size:])) {
		return errors.New("no readings")
	}
	return gob.NewDecoder(bytes.NewReader(data[sha256.Size:])).Decode(into)
}

func save(file string, value any) error {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(value)
	if err == nil && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, append(sumOf(data.Bytes()), data.Bytes()...), 0o600)
	}
	return err
}
