package config

import "sync"

// memo does the work for each key once, however many goroutines ask. The zero value is ready to use.
type memo[T any] struct {
	lock    sync.Mutex
	results map[string]func() (T, error)
}

func (m *memo[T]) get(key string, work func() (T, error)) (T, error) {
	m.lock.Lock()
	result, ok := m.results[key]
	if !ok {
		if m.results == nil {
			m.results = map[string]func() (T, error){}
		}
		result = sync.OnceValues(work)
		m.results[key] = result
	}
	m.lock.Unlock()
	return result()
}

func (m *memo[T]) forget() {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.results = nil
}
