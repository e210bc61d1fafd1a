package jinja

import (
	"context"
	"fmt"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

const (
	stepsBetweenChecks = 1024
	bytesPerStep       = 128
	itemsPerStep       = 8
)

// A renderer holds all that one Render changes.
type renderer struct {
	ctx      context.Context
	env      *Environment
	builtins *builtinTables

	out      []byte
	segments []segment
	unmapped bool       // No segments are kept for what is being written.
	origin   *sourceMap // Of the rendered text that the current expression last touched.

	mistakes   diag.List   // Those that a guided render has passed over.
	probed     syntax.Node // The expression whose existence is being tested.
	units      map[string]*unit
	spareCalls []*Call

	depth                      int
	steps, nextCheck, maxSteps int
}

// A unit is a template file as one render knows it.
type unit struct {
	Source
	*syntax.Template
	module *module // Once it has been imported without context.
}

// An instance is one run of a template and of those that it extends: Jinja's context.
type instance struct {
	given, globals *value.Map
	assigned       value.Map       // At the top level.
	private        map[string]bool // Those of assigned that are imports.
	blocks         map[string][]blockSource
	parent         *unit // Named by extends, and not yet run.
	extends        *syntax.Extends
}

// A frame holds the variables of one call of a syntax.Function.
type frame struct {
	*renderer
	unit       *unit
	instance   *instance
	outer      *frame
	level      int
	slots      []slot
	muted      bool // After extends, a template writes nothing of its own.
	autoescape bool
}

type slot struct {
	value  value.Value
	origin *sourceMap
	set    bool
}

func (r *renderer) newFrame(u *unit, in *instance, function *syntax.Function) *frame {
	return &frame{renderer: r, unit: u, instance: in, level: function.Level, slots: make([]slot, function.Slots)}
}

// nested makes the frame of a function that was defined in f.
func (f *frame) nested(function *syntax.Function) *frame {
	inner := f.newFrame(f.unit, f.instance, function)
	inner.outer, inner.autoescape = f, f.autoescape
	return inner
}

func (f *frame) slot(v *syntax.Variable) *slot {
	for f.level > v.Level {
		f = f.outer
	}
	return &f.slots[v.Slot]
}

func (f *frame) enter(scope *syntax.Scope) {
	for _, v := range scope.Locals {
		if v.Outer != nil {
			f.slots[v.Slot] = *f.slot(v.Outer)
		} else {
			f.slots[v.Slot] = slot{}
		}
	}
}

// provide sets one of the implicit names, which the scope must use.
func (f *frame) provide(v *syntax.Variable, provided value.Value) {
	f.slots[v.Slot] = slot{value: provided, set: true}
}

func (f *frame) read(name *syntax.Name) (value.Value, error) {
	v := name.Variable
	if v.Slot >= 0 {
		if s := f.slot(v); s.set {
			if s.origin != nil {
				f.origin = s.origin
			}
			return f.force(name, s.value)
		}
	}
	if v.Inherits {
		for _, variables := range f.sources() {
			if e := variables.Entry(v.Key); e != nil {
				return f.force(name, e.Value)
			}
		}
	}
	return f.undefined(name, ""), nil
}

// sources are where a name that has no slot is looked for, in order.
func (f *frame) sources() [5]*value.Map {
	return [...]*value.Map{&f.instance.assigned, f.instance.given, f.instance.globals, f.env.Globals, f.builtins.globals}
}

// force is applied to each value that a template reads from a variable, a key or an attribute.
func (f *frame) force(at syntax.Node, v value.Value) (value.Value, error) {
	lazy, ok := v.(Lazy)
	if !ok {
		return v, nil
	}
	v, err := lazy.Force(f.ctx)
	return v, f.fail(at, err)
}

// snapshot gives the variables that "with context" passes on.
func (f *frame) snapshot(visible []*syntax.Variable) *value.Map {
	variables := f.instance.given.Clone()
	variables.Update(&f.instance.assigned)
	for _, v := range visible {
		if s := f.slot(v); s.set {
			variables.Set(v.Key, s.value)
		}
	}
	return variables
}

// spend counts work, and now and then looks whether to stop.
func (r *renderer) spend(steps int) error {
	if r.steps += steps; r.steps < r.nextCheck {
		return nil
	}
	return r.check()
}

func (r *renderer) check() error {
	if r.steps > r.maxSteps {
		return diag.Errorf(diag.Pos{}, "the template ran past the limit of %d steps", r.maxSteps).WithHelp("look for loops within loops, or a value that keeps growing")
	}
	if r.ctx.Err() != nil {
		return fmt.Errorf("rendering was stopped: %w", context.Cause(r.ctx))
	}
	r.nextCheck = r.steps + stepsBetweenChecks
	return nil
}

// descend enters a call. Unless it fails, the caller must ascend.
func (r *renderer) descend() error {
	if r.depth >= MaxDepth {
		return diag.Errorf(diag.Pos{}, "recursion went past the limit of %d levels", MaxDepth).WithHelp("look for a macro that calls itself, or a file that includes or imports itself, without end")
	}
	r.depth++
	return nil
}

func (r *renderer) ascend() { r.depth-- }
