package planner

import "sync"

// memo computes each key's value once, however many goroutines ask. They wait
// on a channel and not a mutex, which would stop a simulated clock while the
// first one waits for the network.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*memoEntry[V]
}

type memoEntry[V any] struct {
	done  chan struct{}
	value V
	err   error
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	entry, begun := m.entries[key]
	if !begun {
		if m.entries == nil {
			m.entries = map[K]*memoEntry[V]{}
		}
		entry = &memoEntry[V]{done: make(chan struct{})}
		m.entries[key] = entry
	}
	m.mu.Unlock()
	if !begun {
		entry.value, entry.err = compute()
		close(entry.done)
	}
	<-entry.done
	return entry.value, entry.err
}

// peek returns a key's value if it has been asked for, and otherwise the zero value.
func (m *memo[K, V]) peek(key K) (value V) {
	m.mu.Lock()
	entry := m.entries[key]
	m.mu.Unlock()
	if entry == nil {
		return value
	}
	<-entry.done
	return entry.value
}
