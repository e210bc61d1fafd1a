package jmespath

import (
	"slices"
	"strconv"

	"github.com/natron-cm/natron/internal/value"
)

// A picker gives the items that a projection goes over, or false for a value of the wrong type.
type picker func(value.Value) ([]value.Value, bool)

// project parses what follows a projection, which is then applied to each item.
func (q *query) project(pick picker, above int) step {
	each := identity
	if q.accept(".") {
		each = q.afterDot(above)
	} else if power(q.peek(0)) >= projectionPower {
		each = q.expression(above)
	}
	return func(current value.Value) value.Value {
		items, ok := pick(current)
		if q.steps += len(items); q.steps > maxSteps {
			return q.fail("the query takes more than %d steps", maxSteps)
		}
		if !ok {
			return nil
		}
		results := value.NewList()
		for _, item := range items {
			if result := each(item); result != nil {
				results.Append(result)
			}
		}
		return results
	}
}

func mapValues(v value.Value) (values []value.Value, ok bool) {
	m, ok := v.(*value.Map)
	for _, inner := range m.All() {
		values = append(values, inner)
	}
	return values, ok
}

func flattened(v value.Value) (flat []value.Value, ok bool) {
	items, ok := value.Sequence(v)
	for _, item := range items {
		if inner, nested := value.Sequence(item); nested {
			flat = append(flat, inner...)
		} else {
			flat = append(flat, item)
		}
	}
	return flat, ok
}

// listProjection parses what follows [] or [?.
func (q *query) listProjection(opening string) step {
	if opening == "[]" {
		return q.project(flattened, flattenPower)
	}
	condition := q.whole()
	q.expect("]")
	return q.project(func(v value.Value) ([]value.Value, bool) {
		items, ok := value.Sequence(v)
		return slices.DeleteFunc(slices.Clone(items), func(item value.Value) bool { return !isTrue(condition(item)) }), ok
	}, filterPower)
}

// subscript parses what follows [: an index, a slice or *.
func (q *query) subscript() step {
	if q.accept("*") {
		q.expect("]")
		return q.project(value.Sequence, projectionPower)
	}
	bounds := []*int{q.number()}
	for len(bounds) < 3 && q.accept(":") {
		bounds = append(bounds, q.number())
	}
	q.expect("]")
	if len(bounds) > 1 {
		return q.slice(append(bounds, nil))
	}
	if bounds[0] == nil {
		q.fail("[ ] needs an index")
	}
	return func(current value.Value) value.Value {
		items, _ := value.Sequence(current)
		if i := *bounds[0]; i >= -len(items) && i < len(items) {
			return items[(i+len(items))%len(items)]
		}
		return nil
	}
}

func (q *query) number() *int {
	n, err := strconv.ParseInt(q.peek(0), 10, 32)
	if err != nil {
		return nil
	}
	q.expect(q.peek(0))
	return new(int(n))
}

func (q *query) slice(bounds []*int) step {
	stride := 1
	if bounds[2] != nil {
		stride = *bounds[2]
	}
	if stride == 0 {
		q.fail("a slice's step cannot be 0")
	}
	return q.project(func(v value.Value) (picked []value.Value, ok bool) {
		items, ok := value.Sequence(v)
		first, last := 0, len(items)
		if stride < 0 {
			first, last = len(items)-1, -1
		}
		resolve := func(bound *int, unset int) int {
			if bound == nil {
				return unset
			}
			if *bound < 0 {
				return max(*bound+len(items), min(first, last))
			}
			return min(*bound, max(first, last))
		}
		for i, end := resolve(bounds[0], first), resolve(bounds[1], last); (end-i)*stride > 0; i += stride {
			picked = append(picked, items[i])
		}
		return picked, ok
	}, projectionPower)
}

// isTrue differs from Python in that 0 is true.
func isTrue(v value.Value) bool { return typeOf(v) == "number" || value.Truthy(v) }

func compare(operator string, a, b value.Value) value.Value {
	sameType := typeOf(a) == typeOf(b)
	if operator == "==" || operator == "!=" {
		return (sameType && value.Equal(a, b)) == (operator == "==")
	}
	order, err := value.Compare(a, b)
	if err != nil || !sameType || typeOf(a) != "number" && typeOf(a) != "string" {
		return nil
	}
	return order == 0 && len(operator) == 2 || order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>'
}
