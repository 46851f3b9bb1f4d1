package git

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const memoBytes = 16 << 20

// memo keeps answers that depend on nothing but objects' IDs, and so never change.
// A job asks the same of the same few trees many times, and starting git is most of what it costs the host.
type memo struct {
	mu      sync.Mutex
	answers map[string]string
	size    int
}

var objectID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// recall calls ask, unless it has answered the question before and all the objects are given by ID.
func (m *memo) recall(objects []string, question string, ask func() (string, error)) (string, error) {
	if slices.ContainsFunc(objects, func(name string) bool { return !objectID.MatchString(name) }) {
		return ask()
	}
	key := strings.Join(objects, " ") + "\x00" + question
	m.mu.Lock()
	answer, known := m.answers[key]
	m.mu.Unlock()
	if known {
		return answer, nil
	}
	answer, err := ask()
	if size := len(key) + len(answer); err == nil && size <= memoBytes {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.size += size; m.answers == nil || m.size > memoBytes {
			m.answers, m.size = map[string]string{}, size
		}
		m.answers[key] = answer
	}
	return answer, err
}

// about runs a git command that only reads the objects, which follow its arguments.
func (r *Repo) about(ctx context.Context, objects []string, args ...string) (string, error) {
	return r.memo.recall(objects, strings.Join(args, " "), func() (string, error) {
		return r.git(ctx, slices.Concat(args, []string{"--end-of-options"}, objects)...)
	})
}
