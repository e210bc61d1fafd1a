// Package states owns what a state type is: a tagged struct (package args) that plans.
// Package compile turns SLS files into states, engine runs them, and builtin holds the types.
package states

import (
	"context"
	"iter"
	"reflect"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/value"
)

// State compares the host with its arguments, and plans the steps that would make them agree.
// Plan only reads, and never learns whether this is a dry run. An error fails the state.
type State interface {
	Plan(ctx context.Context, env Env) (Plan, error)
}

// Reactor is a State with a second plan, for when something that it watches or listens to
// has changed. For watch it is used only if Plan had nothing to do.
type Reactor interface {
	React(ctx context.Context, env Env) (Plan, error)
}

// Checker is a State with arguments that are right or wrong only together, or only on some kernels.
// Check is called once they are decoded and looks at no host, so the validator reports its problems too.
type Checker interface {
	Check(kernel string) diag.List
}

// Env is what a state sees as it plans. Its Host field is how it reads the system.
type Env struct {
	*call.Scope
	Self     *Ref
	Required iter.Seq[*Ref] // The states that this one requires or watches.
	Changed  []*Ref         // The watched states that changed.
	// Dependents are the states that require or watch this one by its own id or name.
	Dependents iter.Seq[*Ref]
	All        iter.Seq[*Ref] // The run's states, in order. Only the engine sets it.
	Run        *memo.Store    // For what a family of states keeps as long as the run lasts.
}

// Ref identifies a state of the run.
type Ref struct {
	ID       string
	Name     string
	Module   string // Such as file.
	Function string // Such as managed.
	SLS      string
	Saltenv  string
	Args     *value.Map // As written, without name. Read only.
}

// Key is the state's key in a run's results.
func (r *Ref) Key() string {
	return r.Module + "_|-" + r.ID + "_|-" + r.Name + "_|-" + r.Function
}

// TypeName gives the state's type, such as file.managed.
func (r *Ref) TypeName() string { return r.Module + "." + r.Function }

// Type is one entry in a Table.
type Type struct {
	Name    string       // Such as file.managed.
	Struct  reflect.Type // A State.
	Kernels []string     // The values of the kernel grain that have it; all if empty.

	Signature *call.Signature // Set for a plugin's type, whose Struct is empty.
	build     func(arguments *value.Map) (State, error)
	kernel    string // Of the host that it was looked up for.
}

// Define makes the table entry for the state type T.
func Define[T State](name string, kernels ...string) Type {
	return Type{Name: name, Struct: reflect.TypeFor[T](), Kernels: kernels}
}

// Table holds state types by name.
type Table map[string]Type

// NewTable makes a table from groups of types.
func NewTable(groups ...[]Type) Table {
	table := Table{}
	for _, group := range groups {
		for _, t := range group {
			table[t.Name] = t
		}
	}
	return table
}
