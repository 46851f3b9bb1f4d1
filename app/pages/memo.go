package pages

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const memoSize = 4096

// memo remembers GitHub's answers for a short while, so that a page that polls does not ask each time.
type memo[K comparable, V any] struct {
	answers *lru.Cache[K, answer[V]]
	life    time.Duration
}

type answer[V any] struct {
	value V
	asked time.Time
}

func newMemo[K comparable, V any](life time.Duration) memo[K, V] {
	answers, _ := lru.New[K, answer[V]](memoSize) // it fails only for a size below one
	return memo[K, V]{answers, life}
}

// get never falls back on an old answer: when GitHub cannot say, no one is let in.
func (m memo[K, V]) get(key K, ask func() (V, error)) (V, error) {
	if known, ok := m.answers.Get(key); ok && time.Since(known.asked) < m.life {
		return known.value, nil
	}
	asked := time.Now()
	value, err := ask()
	if err == nil {
		m.answers.Add(key, answer[V]{value, asked})
	}
	return value, err
}
