// Package memo keeps one value of each type, so that a package can hold its own
// state for the length of a run without the run's owner knowing the type.
package memo

import (
	"reflect"
	"sync"
)

// Store holds the values. The zero Store is ready for use.
type Store struct{ values sync.Map }

// Of returns the store's T, which starts as the zero value.
func Of[T any](s *Store) *T {
	key := reflect.TypeFor[T]()
	held, ok := s.values.Load(key)
	if !ok {
		held, _ = s.values.LoadOrStore(key, new(T))
	}
	return held.(*T)
}

// Clear forgets every value.
func (s *Store) Clear() { s.values.Clear() }
