package jinja

import (
	"context"
	"iter"

	"github.com/natron-cm/natron/internal/value"
)

// A value.Object takes part in the language through the interfaces below.

// Attributer is an object with attributes. As in Jinja, x['name'] finds them too.
type Attributer interface {
	Attr(name string) (value.Value, bool)
}

// Indexer is an object with items, which also answers `key in x`. As in Jinja, x.key finds them too.
type Indexer interface {
	Item(key value.Value) (value.Value, bool)
}

// Namer is an object that lists its attributes or keys, for suggestions.
type Namer interface {
	Names() iter.Seq[string]
}

// Adviser is a Namer that can say more of a name it lacks than which one is spelt most like it.
type Adviser interface {
	Advise(name string) string
}

// Iterable is an object that can be looped over and has a length. Callers do not change the slice.
type Iterable interface {
	Elements() []value.Value
}

// Callable is an object that can be called. Any argument but the first may be an Undefined.
type Callable interface {
	Call(c *Call) (value.Value, error)
}

// Lazy stands for a value that is not computed until a template reads it. It is forced on every read.
type Lazy interface {
	Force(ctx context.Context) (value.Value, error)
}

// LazyFunc is a Lazy made from a function.
type LazyFunc func(ctx context.Context) (value.Value, error)

// Force implements Lazy.
func (f LazyFunc) Force(ctx context.Context) (value.Value, error) { return f(ctx) }

// Equal is false, as Go cannot compare functions.
func (LazyFunc) Equal(value.Value) bool { return false }

// Function is a filter, a test, or a value that can be called.
type Function func(c *Call) (value.Value, error)

// Call implements Callable.
func (f Function) Call(c *Call) (value.Value, error) { return f(c) }

// TypeName implements value.Object.
func (Function) TypeName() string { return "function" }

// Repr implements value.Object.
func (Function) Repr() string { return "<function>" }

// Equal is false, as Go cannot compare functions.
func (Function) Equal(value.Value) bool { return false }
