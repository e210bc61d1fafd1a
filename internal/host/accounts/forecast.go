package accounts

import (
	"cmp"
	"iter"
	"slices"

	"github.com/natron-cm/natron/internal/host"
)

// forecast holds the entries that a dry run would have added, changed or removed.
// That of an Effect holds only its own, and lies over the run's.
type forecast[E entry] struct {
	below  *forecast[E]
	byName map[string]foreseen[E]
	// These two say where to look. They keep what has since been undone.
	ids    holders
	joined map[string][]string // Groups, by the name of a user who was added.

	ahead *lookahead // Nil unless a dry run has called Expect.
}

type foreseen[E entry] struct {
	entry E
	gone  bool
}

func forecastOf[E entry](h host.Reader) *forecast[E] { return host.Forecast[forecast[E]](h) }

func foresee[E entry](h host.Reader, e E, gone bool) {
	name, _ := e.key()
	if gone {
		e = *new(E)
	}
	forecastOf[E](h).set(name, foreseen[E]{e, gone})
}

func (f *forecast[E]) set(name string, next foreseen[E]) {
	if f.byName == nil {
		f.byName = map[string]foreseen[E]{}
	}
	_, id := next.entry.key()
	last, had := f.byName[name]
	if _, lastID := last.entry.key(); !next.gone && (!had || last.gone || lastID != id) {
		f.ids = slices.Insert(f.ids, f.ids.from(id+1), holder{id, name})
	}
	f.byName[name] = next
}

func (f *forecast[E]) join(user string, groups ...string) {
	if f.joined == nil {
		f.joined = map[string][]string{}
	}
	f.joined[user] = append(f.joined[user], groups...)
}

// take adds the entries of a forecast that lay over f.
func (f *forecast[E]) take(above *forecast[E]) {
	for name, next := range above.byName {
		f.set(name, next)
	}
	for user, groups := range above.joined {
		f.join(user, groups...)
	}
}

func (f *forecast[E]) layers(yield func(*forecast[E]) bool) {
	for f != nil && yield(f) {
		f = f.below
	}
}

func (f *forecast[E]) named(name string) (foreseen[E], bool) {
	for layer := range f.layers {
		if found, ok := layer.byName[name]; ok {
			return found, true
		}
	}
	return foreseen[E]{}, false
}

func (f *forecast[E]) covers(e E) bool {
	name, _ := e.key()
	_, ok := f.named(name)
	return ok
}

// keeps reports whether an account would still have an id that it has, or was foreseen to get.
func (f *forecast[E]) keeps(h holder) bool {
	found, ok := f.named(h.name)
	_, id := found.entry.key()
	return !ok || !found.gone && id == h.id
}

// over iterates over the entries as they would be; the foreseen ones come last, in no order.
func (f *forecast[E]) over(entries []E) iter.Seq[E] {
	return func(yield func(E) bool) {
		for _, e := range entries {
			if !f.covers(e) && !yield(e) {
				return
			}
		}
		seen := map[string]bool{} // In the layers above.
		for layer := range f.layers {
			for name, found := range layer.byName {
				if !found.gone && !seen[name] && !yield(found.entry) {
					return
				}
				if layer.below != nil {
					seen[name] = true
				}
			}
		}
	}
}

// holder is an account and its id.
type holder struct {
	id   int
	name string
}

// holders are in order of id.
type holders []holder

// from gives the place of the first holder of an id or a higher one.
func (hs holders) from(id int) int {
	at, _ := slices.BinarySearchFunc(hs, id, func(h holder, id int) int { return cmp.Compare(h.id, id) })
	return at
}

func (hs holders) within(lowest, highest int) holders {
	hs = hs[hs.from(lowest):]
	return hs[:hs.from(highest+1)]
}
