package jinja

import (
	"math/big"
	"strings"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// predicates are what Jinja calls tests: the words after "is".
func predicates() map[string]builtin {
	tests := map[string]builtin{
		"defined":   kind(func(v value.Value) bool { return !isUndefined(v) }),
		"undefined": kind(isUndefined),
		"none":      kind(func(v value.Value) bool { return v == nil }),
		"true":      kind(func(v value.Value) bool { return is[bool](v) && v.(bool) }),
		"false":     kind(func(v value.Value) bool { return is[bool](v) && !v.(bool) }),
		"boolean":   kind(is[bool]),
		"integer":   kind(func(v value.Value) bool { return is[int](v) || is[*big.Int](v) }),
		"float":     kind(is[float64]),
		"number":    kind(python.IsNumber),
		"string":    kind(isString),
		"mapping":   kind(is[*value.Map]),
		"escaped":   kind(isMarkup),
		"sequence":  kind(isSequence),
		"callable":  kind(func(v value.Value) bool { return is[invoker](v) || is[Callable](v) || isUndefined(v) }),
		"iterable": unary(func(v value.Value) (value.Value, error) {
			_, err := newCursor(v)
			return err == nil, usable(v)
		}),
		"lower":  onText(python.IsLower),
		"upper":  onText(python.IsUpper),
		"odd":    unary(func(v value.Value) (value.Value, error) { return leaves(v, 2, 1) }),
		"even":   unary(func(v value.Value) (value.Value, error) { return leaves(v, 2, 0) }),
		"sameas": binary(func(a, b value.Value) (value.Value, error) { return isSame(a, b), nil }),
		"filter": exists(false),
		"test":   exists(true),
		"in":     comparing(syntax.In, "seq"),
		"divisibleby": func(c *Call) (value.Value, error) {
			var v, divisor value.Value
			if err := c.Unpack("value", &v, "num", &divisor); err != nil {
				return nil, err
			}
			return leaves(v, divisor, 0)
		},
	}
	for operator, names := range map[syntax.Operator]string{
		syntax.Equal: "== eq equalto", syntax.NotEqual: "!= ne", syntax.Less: "< lt lessthan",
		syntax.LessOrEqual: "<= le", syntax.Greater: "> gt greaterthan", syntax.GreaterOrEqual: ">= ge",
	} {
		for name := range strings.FieldsSeq(names) {
			tests[name] = comparing(operator, "other")
		}
	}
	return tests
}

func is[T any](v value.Value) bool {
	_, ok := v.(T)
	return ok
}

func kind(holds func(value.Value) bool) builtin {
	return unary(func(v value.Value) (value.Value, error) { return holds(v), nil })
}

// isSequence is true of what has a length and items, so of a dict too.
func isSequence(v value.Value) bool {
	switch v := bare(v).(type) {
	case string, value.Bytes, *value.List, value.Tuple, *value.Map, numberRange:
		return true
	case *Undefined:
		return v.lenient
	}
	return false
}

// isSame is Python's "is". Equal numbers, strings and tuples of one type count as one object.
func isSame(a, b value.Value) bool {
	switch a.(type) {
	case *value.List, *value.Map, *Set, *Undefined:
		return a == b
	}
	_, err := python.Measure(a)
	return err == nil && value.TypeName(a) == value.TypeName(b) && value.Equal(a, b)
}

func leaves(v, divisor value.Value, remainder int) (value.Value, error) {
	rest, err := operate(syntax.Modulo, v, divisor)
	return err == nil && value.Equal(rest, remainder), err
}

func exists(isTest bool) builtin {
	return func(c *Call) (value.Value, error) {
		var name printed
		if err := c.Unpack("value", &name); err != nil {
			return nil, err
		}
		_, err := c.frame.findFilter(string(name), isTest)
		return err == nil, nil
	}
}

func comparing(operator syntax.Operator, parameter any) builtin {
	return func(c *Call) (value.Value, error) {
		var a, b value.Value
		if err := c.Unpack("value", &a, parameter, &b); err != nil {
			return nil, err
		}
		return c.frame.compare(operator, a, b)
	}
}
