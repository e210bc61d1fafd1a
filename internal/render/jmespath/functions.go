package jmespath

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/value"
)

func typeOf(v value.Value) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case int, float64, *big.Int:
		return "number"
	case string:
		return "string"
	case *value.List, value.Tuple:
		return "array"
	case step:
		return "expression"
	}
	return "object"
}

// fits checks a value against types such as string|array. In the plural, a type is an array of those.
func fits(v value.Value, types string) bool {
	items, isArray := value.Sequence(v)
	return slices.ContainsFunc(strings.Split(types, "|"), func(t string) bool {
		each, plural := strings.CutSuffix(t, "s")
		return t == "any" || t == typeOf(v) ||
			plural && isArray && !slices.ContainsFunc(items, func(item value.Value) bool { return typeOf(item) != each })
	})
}

type arguments []value.Value

func (a arguments) items(i int) []value.Value {
	items, _ := value.Sequence(a[i])
	return items
}

func (a arguments) text(i int) string { return value.Str(a[i]) }

type function struct {
	parameters string // Types, with spaces between. The last may end in "...".
	run        func(a arguments) value.Value
}

func (q *query) functions() map[string]function {
	return map[string]function{
		"abs":         {"number", func(a arguments) value.Value { return toNumber(strings.TrimPrefix(a.text(0), "-")) }},
		"avg":         {"numbers", average},
		"ceil":        {"number", func(a arguments) value.Value { return int(math.Ceil(toFloat(a[0]))) }},
		"contains":    {"array|string any", contains},
		"ends_with":   {"string string", func(a arguments) value.Value { return strings.HasSuffix(a.text(0), a.text(1)) }},
		"floor":       {"number", func(a arguments) value.Value { return int(math.Floor(toFloat(a[0]))) }},
		"join":        {"string strings", join},
		"keys":        {"object", keys},
		"length":      {"string|array|object", length},
		"map":         {"expression array", func(a arguments) value.Value { return mapped(a.items(1), a[0].(step)) }},
		"max":         {"numbers|strings", func(a arguments) value.Value { return q.first(a.items(0), identity, -1) }},
		"max_by":      {"array expression", func(a arguments) value.Value { return q.first(a.items(0), a[1].(step), -1) }},
		"merge":       {"object...", merge},
		"min":         {"numbers|strings", func(a arguments) value.Value { return q.first(a.items(0), identity, 1) }},
		"min_by":      {"array expression", func(a arguments) value.Value { return q.first(a.items(0), a[1].(step), 1) }},
		"not_null":    {"any...", notNull},
		"reverse":     {"array|string", reverse},
		"sort":        {"numbers|strings", func(a arguments) value.Value { return q.sorted(a.items(0), identity, 1) }},
		"sort_by":     {"array expression", func(a arguments) value.Value { return q.sorted(a.items(0), a[1].(step), 1) }},
		"starts_with": {"string string", func(a arguments) value.Value { return strings.HasPrefix(a.text(0), a.text(1)) }},
		"sum":         {"numbers", sum},
		"to_array":    {"any", toArray},
		"to_number":   {"any", func(a arguments) value.Value { return toNumber(a.text(0)) }},
		"to_string":   {"any", q.toString},
		"type":        {"any", func(a arguments) value.Value { return typeOf(a[0]) }},
		"values":      {"object", values},
	}
}

// call parses what follows a function's opening bracket.
func (q *query) call(name string) step {
	f, known := q.functions()[name]
	if !known {
		q.fail("there is no function %s", name)
	}
	given := q.list(")", q.whole)
	types, variadic := strings.CutSuffix(f.parameters, "...")
	parameters := strings.Fields(types)
	return func(current value.Value) value.Value {
		a := given(current)
		if !variadic && len(a) != len(parameters) {
			return q.fail("%s takes %d arguments, not %d", name, len(parameters), len(a))
		}
		for i, argument := range a {
			if want := parameters[min(i, len(parameters)-1)]; !fits(argument, want) {
				return q.fail("argument %d of %s must be %s, not %s", i+1, name, want, typeOf(argument))
			}
		}
		return f.run(a)
	}
}

func toNumber(text string) value.Value {
	if v, _ := value.ParseJSON(text); typeOf(v) == "number" {
		return v
	}
	return nil
}

func toFloat(number value.Value) float64 {
	f, _ := strconv.ParseFloat(value.Str(number), 64)
	return f
}

func sum(a arguments) value.Value {
	whole, total, exact := 0, 0.0, true
	for _, item := range a.items(0) {
		n, isInt := item.(int)
		whole, total, exact = whole+n, total+toFloat(item), exact && isInt
	}
	if exact {
		return whole
	}
	return total
}

func average(a arguments) value.Value {
	if len(a.items(0)) == 0 {
		return nil
	}
	return toFloat(sum(a)) / float64(len(a.items(0)))
}

func contains(a arguments) value.Value {
	if text, ok := a[0].(string); ok {
		return typeOf(a[1]) == "string" && strings.Contains(text, a.text(1))
	}
	return slices.ContainsFunc(a.items(0), func(item value.Value) bool { return value.Equal(item, a[1]) })
}

func join(a arguments) value.Value {
	var parts []string
	for _, item := range a.items(1) {
		parts = append(parts, item.(string))
	}
	return strings.Join(parts, a.text(0))
}

func keys(a arguments) value.Value {
	m, _ := a[0].(*value.Map)
	return value.ListOf(slices.Collect(m.Names()))
}

func values(a arguments) value.Value {
	items, _ := mapValues(a[0])
	return value.NewList(items...)
}

func length(a arguments) value.Value {
	m, _ := a[0].(*value.Map)
	text, _ := a[0].(string)
	return m.Len() + utf8.RuneCountInString(text) + len(a.items(0))
}

func mapped(items []value.Value, each step) *value.List {
	results := value.NewList()
	for _, item := range items {
		results.Append(each(item))
	}
	return results
}

func merge(a arguments) value.Value {
	merged := value.NewMap(0)
	for _, argument := range a {
		m, _ := argument.(*value.Map)
		merged.Update(m)
	}
	return merged
}

func notNull(a arguments) value.Value {
	for _, argument := range a {
		if argument != nil {
			return argument
		}
	}
	return nil
}

func reverse(a arguments) value.Value {
	if text, ok := a[0].(string); ok {
		letters := []rune(text)
		slices.Reverse(letters)
		return string(letters)
	}
	items := slices.Clone(a.items(0))
	slices.Reverse(items)
	return value.NewList(items...)
}

func toArray(a arguments) value.Value {
	if typeOf(a[0]) == "array" {
		return a[0]
	}
	return value.NewList(a[0])
}

func (q *query) toString(a arguments) value.Value {
	if typeOf(a[0]) == "string" {
		return a[0]
	}
	text, err := value.AppendJSON(nil, a[0], value.JSONOptions{ASCII: true, ItemSeparator: ",", KeySeparator: ":"})
	if err != nil {
		return q.fail("%w", err)
	}
	return string(text)
}

func (q *query) sorted(items []value.Value, key step, direction int) *value.List {
	if !fits(mapped(items, key), "numbers|strings") {
		q.fail("only numbers, or only strings, can be ordered")
		return value.NewList()
	}
	return value.NewList(slices.SortedStableFunc(slices.Values(items), func(a, b value.Value) int {
		order, _ := value.Compare(key(a), key(b))
		return order * direction
	})...)
}

func (q *query) first(items []value.Value, key step, direction int) value.Value {
	if ordered := q.sorted(items, key, direction); ordered.Len() > 0 {
		return ordered.Items[0]
	}
	return nil
}
