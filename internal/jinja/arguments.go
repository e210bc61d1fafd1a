package jinja

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// Call is one call of a function, filter or test. A host's function gets
// lists for generators, ranges and the views of a dict, and strings for markup.
type Call struct {
	Args  []value.Value
	Named *value.Map // May be nil.

	frame    *frame
	node     syntax.Node
	name     string
	spread   value.Value // A stand-in that was given after * or **.
	implicit int         // 1 if the first argument was not written in the brackets.
}

// Context returns the render's context.
func (c *Call) Context() context.Context { return c.frame.ctx }

// Pos returns the place of the call.
func (c *Call) Pos() diag.Pos { return c.frame.unit.pos(c.node.Where()) }

// Variables returns those that the calling template was given or has set at its top level. Some may be Lazy.
func (c *Call) Variables() *value.Map {
	variables := c.frame.env.Globals.Clone()
	variables.Update(c.frame.instance.globals)
	variables.Update(c.frame.snapshot(nil))
	return variables
}

// CallMethod is receiver.name(*args, **named). It reports whether the receiver has such a method.
func (c *Call) CallMethod(receiver value.Value, name string, args []value.Value, named *value.Map) (result value.Value, found bool, err error) {
	method, found, err := c.frame.findAttribute(c.node, receiver, name)
	if !found {
		return nil, false, err
	}
	call := c.frame.newCall(c.node, name)
	defer call.release()
	call.Args, call.Named = append(call.Args, args...), named.Clone()
	result, err = call.apply(method)
	return result, true, err
}

// printed is a parameter that takes any value, as the text that it prints as.
type printed string

// Unpack binds the arguments to pairs of a parameter's name and a pointer: *string, *int, *float64,
// *bool (by truth), **value.Map, *[]value.Value (any iterable; not to be changed) or *value.Value.
// A name that ends in "?" is optional. None then leaves the default too, except in a *bool or *value.Value.
func (c *Call) Unpack(pairs ...any) error {
	if len(c.Args) > len(pairs)/2 {
		return fmt.Errorf("%s takes at most %d arguments, but got %d", c.name, max(len(pairs)/2-c.implicit, 0), len(c.Args)-c.implicit)
	}
	if err := c.checkNames(pairs); err != nil {
		return err
	}
	for i := 0; i < len(pairs); i += 2 {
		name, optional := strings.CutSuffix(pairs[i].(string), "?")
		v, given := c.argument(i/2, name)
		if !given && !optional {
			return fmt.Errorf("%s needs the argument %q", c.name, name)
		}
		if !given {
			continue
		}
		wanted, err := convert(v, pairs[i+1], optional)
		if wanted != "" {
			err = cmp.Or(defined(v), fmt.Errorf("%s needs %s for %q, not a value of type %s", c.name, wanted, name, value.TypeName(v)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Call) argument(position int, name string) (value.Value, bool) {
	if position < len(c.Args) {
		return c.Args[position], true
	}
	for _, e := range c.Named.Entries() {
		if key, _ := e.Key.(string); key == name {
			return e.Value, true
		}
	}
	return nil, false
}

func (c *Call) checkNames(pairs []any) error {
	if c.Named.Len() == 0 {
		return nil
	}
	names := make([]string, 0, 8)
	for i := 0; i < len(pairs); i += 2 {
		names = append(names, strings.TrimSuffix(pairs[i].(string), "?"))
	}
	for _, e := range c.Named.Entries() {
		switch given := value.Str(e.Key); {
		case !slices.Contains(names, given):
			return errorf("%s has no argument %q", c.name, given).WithHelp(diag.DidYouMean(given, slices.Values(slices.Clone(names))))
		case slices.Index(names, given) < len(c.Args):
			return fmt.Errorf("argument %q is given twice", given)
		}
	}
	return nil
}

// convert stores v through a pointer, or says what type it should have had.
func convert(v value.Value, pointer any, optional bool) (wanted string, err error) {
	switch to := pointer.(type) {
	case *value.Value:
		*to = v
		return "", nil
	case *bool:
		*to = value.Truthy(v)
		return "", usable(v)
	case *printed:
		text, err := python.Str(v)
		*to = printed(text)
		return "", err
	}
	if v == nil && optional {
		return "", nil
	}
	ok := true
	switch to := pointer.(type) {
	case *string:
		*to, ok = bare(v).(string)
		wanted = "a string"
	case *int:
		*to, ok = python.Int(v)
		wanted = "an integer"
	case *float64:
		*to, ok = python.Float(v)
		wanted = "a number"
	case **value.Map:
		*to, ok = v.(*value.Map)
		wanted = "a dict"
	case *[]value.Value:
		*to, err = Iterate(v)
	default:
		panic("jinja: Unpack was given a pointer of a type that it does not know")
	}
	if ok {
		wanted = ""
	}
	return wanted, err
}
