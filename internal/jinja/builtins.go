package jinja

import (
	"fmt"
	"maps"
	"math/big"
	"sync"

	"github.com/natron-cm/natron/internal/value"
)

// builtinTables hold all that the language has by name. They are never changed once made.
type builtinTables struct {
	filters, tests map[string]builtin
	globals        *value.Map

	text, markup, bytes, list, tuple, dict, view, set, integer, float map[string]builtin // Methods.
}

var builtins = sync.OnceValue(func() *builtinTables {
	t := &builtinTables{
		filters: textFilters(), tests: predicates(), globals: globals(),
		text: textMethods(), list: listMethods(), tuple: tupleMethods(), dict: dictMethods(), set: setMethods(),
		view: map[string]builtin{"isdisjoint": binary(isDisjoint)}, integer: integerMethods(), float: floatMethods(),
	}
	t.markup, t.bytes = markupMethods(t.text), bytesMethods(t.text)
	for _, more := range []map[string]builtin{valueFilters(), sequenceFilters(), sortingFilters(), htmlFilters()} {
		maps.Copy(t.filters, more)
	}
	return t
})

func (t *builtinTables) methodsOf(v value.Value) map[string]builtin {
	switch v.(type) {
	case *value.Map:
		return t.dict
	case string:
		return t.text
	case *value.List:
		return t.list
	case value.Tuple, *group, numberRange:
		return t.tuple
	case markup:
		return t.markup
	case value.Bytes:
		return t.bytes
	case view:
		return t.view
	case *Set:
		return t.set
	case int, bool, *big.Int:
		return t.integer
	case float64:
		return t.float
	}
	return nil
}

// unary makes a builtin that takes nothing but its subject.
func unary(apply func(v value.Value) (value.Value, error)) builtin {
	return func(c *Call) (value.Value, error) {
		var v value.Value
		if err := c.Unpack("value", &v); err != nil {
			return nil, err
		}
		return apply(v)
	}
}

// binary makes a builtin that takes its subject and one argument.
func binary(apply func(a, b value.Value) (value.Value, error)) builtin {
	return func(c *Call) (value.Value, error) {
		var a, b value.Value
		if err := c.Unpack("value", &a, "other", &b); err != nil {
			return nil, err
		}
		return apply(a, b)
	}
}

// onText makes a builtin that takes nothing but its subject, as text.
func onText[T any](apply func(text string) T) builtin {
	return func(c *Call) (value.Value, error) {
		var text printed
		if err := c.Unpack("s", &text); err != nil {
			return nil, err
		}
		return apply(string(text)), c.frame.spend(len(text) / bytesPerStep)
	}
}

func (c *Call) noNames() error {
	if c.Named.Len() > 0 {
		return fmt.Errorf("%s takes no named arguments", c.name)
	}
	return nil
}

func isString(v value.Value) bool {
	_, ok := bare(v).(string)
	return ok
}
