package jinja

import (
	"context"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// Call holds the arguments of one call.
type Call struct {
	Args  []value.Value
	Named *value.Map
}

// Context returns the render's context.
func (c *Call) Context() context.Context { return context.Background() }

// Pos returns the place of the call.
func (c *Call) Pos() diag.Pos { return diag.Pos{} }

// Variables returns the variables that the calling template was given or has set at its top level.
func (c *Call) Variables() *value.Map { return nil }

// Unpack binds the arguments to pairs of a name and a pointer.
func (c *Call) Unpack(pairs ...any) error { return diag.Errorf(diag.Pos{}, "not built yet") }

// Undefined is the value of a name, key or attribute that does not exist.
type Undefined struct{}

// Set is Python's set.
type Set struct{}

// NewSet makes a set.
func NewSet(items ...value.Value) *Set { return &Set{} }

// Elements implements Iterable.
func (s *Set) Elements() []value.Value { return nil }

// Iterate returns what a loop over v would give.
func Iterate(v value.Value) ([]value.Value, error) { return nil, nil }

// Rendered returns the output of an imported template or of a tag's body.
func Rendered(v value.Value) (Output, bool) { return Output{}, false }
