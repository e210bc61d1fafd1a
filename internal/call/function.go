// Package call owns what an execution function is, and the Scope that it runs in.
package call

import (
	"context"
	"reflect"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
)

// Query is a function that changes nothing. Its fields are its arguments (package args).
type Query interface {
	Call(ctx context.Context, s *Scope) (value.Value, error)
}

// Action is a function that may change the host.
type Action interface {
	Run(ctx context.Context, s *Scope, h host.Writer) (value.Value, error)
}

// Effect says how far a function reaches.
type Effect int

const (
	// Computes means that the result follows from the arguments, settings, grains, pillar and tree.
	Computes Effect = iota
	// Observes means that it looks at the host, the clock or the network, and is safe to repeat.
	Observes
	// Changes means that it may change the host.
	Changes
)

// Needs is what the master sends along with a job, to save the minion asking for it.
type Needs int

// What a function can need.
const (
	NeedsPillar Needs = 1 << iota
	NeedsFiles
)

// Function is one entry in a Table.
type Function struct {
	Name   string // Such as test.ping.
	Effect Effect
	Needs  Needs
	Type   reflect.Type // The struct that is a Query or an Action.

	Signature *Signature // Set for a plugin's function.
	run       func(context.Context, *Scope, Request) (value.Value, error)
}

// Pure defines a function whose Effect is Computes.
func Pure[T Query](name string) Function {
	return Function{Name: name, Effect: Computes, Type: reflect.TypeFor[T]()}
}

// Observer defines a function whose Effect is Observes.
func Observer[T Query](name string) Function {
	return Function{Name: name, Effect: Observes, Type: reflect.TypeFor[T]()}
}

// Changer defines a function whose Effect is Changes.
func Changer[T Action](name string) Function {
	return Function{Name: name, Effect: Changes, Type: reflect.TypeFor[T]()}
}

// Needing returns the function with its Needs set.
func (f Function) Needing(needs Needs) Function {
	f.Needs = needs
	return f
}

// Table holds functions by name.
type Table map[string]Function

// NewTable makes a table from groups of functions.
func NewTable(groups ...[]Function) Table {
	table := Table{}
	for _, group := range groups {
		for _, f := range group {
			table[f.Name] = f
		}
	}
	return table
}

// Repeatable reports whether a function is known only to read. A plugin's is not in the table, and may do anything.
func (t Table) Repeatable(name string) bool {
	f, known := t[name]
	return known && f.Effect != Changes
}

// ModuleOf gives the part of a name before its first dot.
func ModuleOf(name string) string {
	module, _, _ := strings.Cut(name, ".")
	return module
}
