// Package filters owns the filters, tests and global functions that Salt adds to Jinja.
package filters

import (
	"context"
	"errors"
	"iter"
	"maps"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/value"
)

type table = map[string]jinja.Function

// Filters makes a table of Salt's filters, which need WithScope.
func Filters() map[string]jinja.Function {
	all := table{}
	for _, group := range []table{
		formatFilters(), textFilters(), listFilters(), dictFilters(), combinatoricFilters(),
		addressFilters(), networkFilters(), hashFilters(), randomFilters(), hostFilters(),
	} {
		maps.Copy(all, group)
	}
	return all
}

// Tests makes a table of Salt's tests.
func Tests() map[string]jinja.Function { return table{"match": matches, "list": isList} }

// TakeUndefined lists the filters that never look into their value in Salt, so that it may be undefined.
func TakeUndefined() []string { return []string{"skip", "is_list", "yaml", "traverse"} }

// Globals iterates over Salt's global functions.
func Globals() iter.Seq2[string, jinja.Function] {
	return func(yield func(string, jinja.Function) bool) {
		_ = yield("raise", raise) && yield("odict", orderedDict) &&
			yield("ifelse", Invoker("match.ifelse")) && yield("show_full_context", showFullContext)
	}
}

type scopeKey struct{}

// WithScope gives filters their job. The tables are built once, so it travels in the render's context.
func WithScope(ctx context.Context, s *call.Scope) context.Context {
	return context.WithValue(ctx, scopeKey{}, s)
}

// ScopeOf returns what WithScope was given.
func ScopeOf(c *jinja.Call) *call.Scope { return c.Context().Value(scopeKey{}).(*call.Scope) }

// Invoker lets a template call an execution function.
func Invoker(function string) jinja.Function {
	return func(c *jinja.Call) (value.Value, error) {
		result, err := ScopeOf(c).Invoke(c.Context(), call.Request{Function: function, Args: c.Args, Kwargs: c.Named})
		return result.Value, err
	}
}

func invoke(c *jinja.Call, function string, arguments ...value.Value) (value.Value, error) {
	result, err := ScopeOf(c).Invoke(c.Context(), call.Request{Function: function, Args: arguments})
	return result.Value, err
}

// unary makes a filter with no arguments, for a value of a type that Call.Unpack binds.
func unary[In, Out any](f func(In) (Out, error)) jinja.Function {
	return func(c *jinja.Call) (value.Value, error) {
		var in In
		if err := c.Unpack("value", &in); err != nil {
			return nil, err
		}
		return f(in)
	}
}

// total is unary for a function that cannot fail.
func total[In, Out any](f func(In) Out) jinja.Function {
	return unary(func(in In) (Out, error) { return f(in), nil })
}

// binary makes a filter with one argument.
func binary[In, Arg, Out any](name string, f func(In, Arg) (Out, error)) jinja.Function {
	return func(c *jinja.Call) (value.Value, error) {
		var in In
		var argument Arg
		if err := c.Unpack("value", &in, name, &argument); err != nil {
			return nil, err
		}
		return f(in, argument)
	}
}

func raise(c *jinja.Call) (value.Value, error) {
	var message value.Value
	if err := c.Unpack("msg", &message); err != nil {
		return nil, err
	}
	return nil, errors.New(value.Str(message))
}

// showFullContext gives the template's variables, with text in place of functions and other objects.
func showFullContext(c *jinja.Call) (value.Value, error) {
	shown := c.Variables().Clone()
	for i, e := range shown.Entries() {
		switch v := e.Value.(type) {
		case jinja.Lazy:
			forced, err := v.Force(c.Context())
			if err != nil {
				return nil, err
			}
			shown.Entries()[i].Value = forced
		case value.Object:
			shown.Entries()[i].Value = v.Repr()
		}
	}
	return shown, c.Unpack()
}
