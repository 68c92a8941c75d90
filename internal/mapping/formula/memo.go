package formula

import (
	"sync"
	"sync/atomic"
)

// maxMemos bounds a memo whose keys come from data.
const maxMemos = 1000

// memo keeps what is slow to prepare from text: a regular expression, a zone or a date format.
type memo[T any] struct {
	prepare func(string) (T, error)
	known   sync.Map
	count   atomic.Int64
}

func (m *memo[T]) get(key string) (T, error) {
	if prepared, ok := m.known.Load(key); ok {
		return prepared.(T), nil
	}
	prepared, err := m.prepare(key)
	if err == nil {
		if m.count.Add(1)%maxMemos == 0 {
			m.known.Clear()
		}
		m.known.Store(key, prepared)
	}
	return prepared, err
}

func (m *memo[T]) check(key string) error {
	_, err := m.get(key)
	return err
}
