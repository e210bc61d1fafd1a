package value

import "context"

// Deferred is a function call that stands in the place of its answer, until a host first uses that.
//
// Whatever needs the answer gets it, through Forced or through the methods that make a Deferred
// print, compare and serialize as its answer does. Most of those cannot return an error, and a
// missing secret must never pass for an empty one, so a failure unwinds to the nearest Catch.
type Deferred struct {
	Function string
	Args     []Value
	resolve  func() (Value, error) // Nil where the call must not be made, as on the master.
}

// BoundTo returns the same call, answered by resolve.
func (d *Deferred) BoundTo(resolve func() (Value, error)) *Deferred {
	return &Deferred{Function: d.Function, Args: d.Args, resolve: resolve}
}

// Force returns the answer, or d itself if it is not bound.
func (d *Deferred) Force(context.Context) (Value, error) {
	if d.resolve == nil {
		return d, nil
	}
	return d.resolve()
}

type deferredFailure struct{ error }

// Forced returns the answer that v stands for, or else v.
func Forced(v Value) Value {
	d, ok := v.(*Deferred)
	if !ok || d.resolve == nil {
		return v
	}
	answer, err := d.resolve()
	if err != nil {
		panic(deferredFailure{err})
	}
	return answer
}

// Catch calls f, and returns as its error the failure of any Deferred that f used.
func Catch[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case deferredFailure:
			err = fault.error
		default:
			panic(fault)
		}
	}()
	return f()
}

// Notation gives the call as it is written in YAML.
func (d *Deferred) Notation() string {
	text, _ := AppendJSON([]byte("!deferred "), append(Tuple{d.Function}, d.Args...), JSONOptions{})
	return string(text)
}

// TypeName implements Object.
func (*Deferred) TypeName() string { return "deferred value" }

// Plain gives the answer, or the Notation if d is not bound.
func (d *Deferred) Plain() Value {
	if d.resolve == nil {
		return d.Notation()
	}
	return Forced(d)
}

// Repr implements Object.
func (d *Deferred) Repr() string {
	if d.resolve == nil {
		return d.Notation()
	}
	return Repr(Forced(d))
}

func (d *Deferred) String() string { return Str(d.Plain()) }

// Truthy decides bool(d).
func (d *Deferred) Truthy() bool { return Truthy(d.Plain()) }

// Equal decides d == other.
func (d *Deferred) Equal(other Value) bool {
	if second, ok := other.(*Deferred); ok {
		return d.Notation() == second.Notation()
	}
	return Equal(d.Plain(), other)
}
