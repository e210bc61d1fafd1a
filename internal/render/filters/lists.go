package filters

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/value"
)

// maxItems bounds a list that a filter makes out of a smaller value.
const maxItems = 1 << 20

var errTooMany = fmt.Errorf("the result would have more than %d items", maxItems)

func listFilters() table {
	return table{
		"sequence":             total(asSequence),
		"is_list":              isList,
		"is_iter":              total(isIterable),
		"unique":               unary(unique),
		"union":                setOperation(func(_, _ bool) bool { return true }),
		"intersect":            setOperation(func(left, right bool) bool { return left && right }),
		"difference":           setOperation(func(left, right bool) bool { return left && !right }),
		"symmetric_difference": setOperation(func(left, right bool) bool { return left != right }),
		"min":                  extreme(-1),
		"max":                  extreme(+1),
		"avg":                  unary(average),
		"flatten":              flatten,
		"sorted_ignorecase":    total(sortedIgnoringCase),
		"compare_lists":        binary("new", compareLists),
		"exactly_n_true":       exactlyTrue,
		"exactly_one_true":     unary(func(items []value.Value) (bool, error) { return countTrue(items) == 1, nil }),
		"substring_in_list":    binary("list_to_search", substringInList),
	}
}

func asSequence(v value.Value) value.Value {
	switch v.(type) {
	case *value.List, value.Tuple, *value.Map, *jinja.Set:
		return v
	}
	return value.NewList(v)
}

func isList(c *jinja.Call) (value.Value, error) {
	var v value.Value
	err := c.Unpack("value", &v)
	_, ok := v.(*value.List)
	return ok, err
}

// isIterable is false for text.
func isIterable(v value.Value) bool {
	switch v.(type) {
	case *value.List, value.Tuple, *value.Map, value.Bytes, jinja.Iterable:
		return true
	}
	return false
}

// members answers "is it in this list" without a scan for each item.
type members struct {
	hashed     value.Map
	unhashable map[string][]value.Value // By what equal values have in common.
}

func membersOf(items []value.Value) *members {
	m := &members{}
	for _, item := range items {
		m.add(item)
	}
	return m
}

// bucket is the same for equal lists and maps, and tells most others apart.
func bucket(v value.Value) string {
	items, _ := value.Sequence(v)
	if m, ok := v.(*value.Map); ok {
		for _, e := range m.Sorted() {
			items = append(items, e.Value)
		}
	}
	var key strings.Builder
	for _, item := range items {
		switch item := item.(type) {
		case string:
			key.WriteString(item)
		case bool, int, float64:
			number, _ := toFloat(item)
			key.WriteString(strconv.FormatFloat(number+0, 'g', -1, 64))
		}
	}
	return key.String()
}

func (m *members) has(v value.Value) bool {
	if value.Hashable(v) {
		return m.hashed.Has(v)
	}
	return slices.ContainsFunc(m.unhashable[bucket(v)], func(other value.Value) bool { return value.Equal(v, other) })
}

// add reports whether v is new.
func (m *members) add(v value.Value) bool {
	switch {
	case m.has(v):
		return false
	case value.Hashable(v):
		m.hashed.Set(v, nil)
	case m.unhashable == nil:
		m.unhashable = map[string][]value.Value{bucket(v): {v}}
	default:
		m.unhashable[bucket(v)] = append(m.unhashable[bucket(v)], v)
	}
	return true
}

// distinct keeps the first of equal items. As in Salt, strings and tuples give a set.
func distinct(items []value.Value, sources ...value.Value) value.Value {
	if !slices.ContainsFunc(sources, func(v value.Value) bool {
		_, isSet := v.(*jinja.Set)
		return isSet || !value.Hashable(v)
	}) {
		return jinja.NewSet(items...)
	}
	seen := &members{}
	return value.NewList(slices.DeleteFunc(slices.Clone(items), func(v value.Value) bool { return !seen.add(v) })...)
}

func unique(v value.Value) (value.Value, error) {
	items, err := jinja.Iterate(v)
	return distinct(items, v), err
}

func setOperation(keep func(inLeft, inRight bool) bool) jinja.Function {
	return binary("lst2", func(a, b value.Value) (value.Value, error) {
		left, leftErr := jinja.Iterate(a)
		right, rightErr := jinja.Iterate(b)
		inLeft, inRight := membersOf(left), membersOf(right)
		kept := slices.DeleteFunc(slices.Concat(left, right), func(v value.Value) bool { return !keep(inLeft.has(v), inRight.has(v)) })
		return distinct(kept, a, b), errors.Join(leftErr, rightErr)
	})
}

// extreme is Salt's min or max, which unlike Jinja's mind case.
func extreme(sign int) jinja.Function {
	return unary(func(items []value.Value) (value.Value, error) {
		if len(items) == 0 {
			return nil, errors.New("the list is empty")
		}
		best := items[0]
		for _, item := range items[1:] {
			order, err := value.Compare(item, best)
			if err != nil {
				return nil, err
			}
			if order*sign > 0 {
				best = item
			}
		}
		return best, nil
	})
}

func toFloat(v value.Value) (float64, error) {
	switch v := v.(type) {
	case float64:
		return v, nil
	case int:
		return float64(v), nil
	case *big.Int:
		f, _ := v.Float64()
		return f, nil
	case bool:
		if v {
			return 1, nil
		}
		return 0, nil
	}
	return 0, fmt.Errorf("expected a number, not %s", value.TypeName(v))
}

func average(v value.Value) (float64, error) {
	if text, ok := v.(string); ok {
		return toFloat(parseNumber(text))
	}
	items, err := jinja.Iterate(asSequence(v))
	if len(items) == 0 {
		return 0, errors.Join(err, errors.New("the list is empty"))
	}
	sum := 0.0
	for _, item := range items {
		number, err := toFloat(item)
		if err != nil {
			return 0, err
		}
		sum += number
	}
	return sum / float64(len(items)), nil
}

func flatten(c *jinja.Call) (value.Value, error) {
	var subject value.Value
	f := flattener{levels: value.MaxDepth + 1}
	if err := c.Unpack("data", &subject, "levels?", &f.levels, "preserve_nulls?", &f.keepNulls); err != nil {
		return nil, err
	}
	err := f.add(subject, 0)
	return value.NewList(f.items...), err
}

type flattener struct {
	levels    int
	keepNulls bool
	items     []value.Value
	visited   int
}

func (f *flattener) add(v value.Value, depth int) error {
	if depth > value.MaxDepth {
		return value.ErrTooDeep
	}
	items, err := jinja.Iterate(v)
	if f.visited += len(items); f.visited > maxItems {
		return errTooMany
	}
	for _, item := range items {
		switch item := value.Forced(item); {
		case !f.keepNulls && (item == nil || item == "None" || item == "null"):
		case depth >= f.levels || !isIterable(item):
			f.items = append(f.items, item)
		default:
			if err := f.add(item, depth+1); err != nil {
				return err
			}
		}
	}
	return err
}

func sortedIgnoringCase(items []value.Value) *value.List {
	return value.NewList(slices.SortedStableFunc(slices.Values(items), func(a, b value.Value) int {
		return strings.Compare(strings.ToLower(value.Str(a)), strings.ToLower(value.Str(b)))
	})...)
}

func compareLists(old, current []value.Value) (*value.Map, error) {
	changes := value.NewMap(2)
	if added := slices.DeleteFunc(slices.Clone(current), membersOf(old).has); len(added) > 0 {
		changes.Set("new", value.NewList(added...))
	}
	if removed := slices.DeleteFunc(slices.Clone(old), membersOf(current).has); len(removed) > 0 {
		changes.Set("old", value.NewList(removed...))
	}
	return changes, nil
}

func countTrue(items []value.Value) (count int) {
	for _, item := range items {
		if value.Truthy(item) {
			count++
		}
	}
	return count
}

func exactlyTrue(c *jinja.Call) (value.Value, error) {
	var items []value.Value
	amount := 1
	err := c.Unpack("iterable", &items, "amount?", &amount)
	return countTrue(items) == amount, err
}

func substringInList(text string, items []value.Value) (bool, error) {
	return slices.ContainsFunc(items, func(item value.Value) bool { return strings.Contains(value.Str(item), text) }), nil
}
