package value

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
)

// Equal is Python's ==. An Object may decide for itself with an Equal method.
func Equal(a, b Value) bool { return equal(a, b, 0) }

func equal(a, b Value, depth int) bool {
	if depth > MaxDepth {
		return false
	}
	b = Forced(b)
	same := func(x, y Value) bool { return equal(x, y, depth+1) }
	switch a := a.(type) {
	case string:
		text, ok := b.(string)
		return ok && a == text
	case bool, int, float64, *big.Int:
		order, ok := compareNumbers(a, b)
		return ok && order == 0
	case *List:
		list, ok := b.(*List)
		return ok && (a == list || slices.EqualFunc(a.Items, list.Items, same))
	case Tuple:
		tuple, ok := b.(Tuple)
		return ok && slices.EqualFunc(a, tuple, same)
	case *Map:
		m, ok := b.(*Map)
		return ok && (a == m || a.Len() == m.Len() && !slices.ContainsFunc(a.Entries(), func(e Entry) bool {
			other, found := m.Get(e.Key)
			return !found || !same(e.Value, other)
		}))
	case interface{ Equal(Value) bool }:
		return a.Equal(b)
	}
	return a == b
}

// Compare orders two values as Python's < does, and fails where that does.
func Compare(a, b Value) (int, error) { return compare(a, b, 0) }

func compare(a, b Value, depth int) (int, error) {
	if depth > MaxDepth {
		return 0, ErrTooDeep
	}
	a, b = Forced(a), Forced(b)
	switch a := a.(type) {
	case string:
		if b, ok := b.(string); ok {
			return cmp.Compare(a, b), nil
		}
	case Bytes:
		if b, ok := b.(Bytes); ok {
			return cmp.Compare(a, b), nil
		}
	case *List:
		if b, ok := b.(*List); ok {
			return compareItems(a.Items, b.Items, depth)
		}
	case Tuple:
		if b, ok := b.(Tuple); ok {
			return compareItems(a, b, depth)
		}
	}
	if order, ok := compareNumbers(a, b); ok {
		return order, nil
	}
	return 0, fmt.Errorf("cannot order '%s' and '%s' values", TypeName(a), TypeName(b))
}

func compareItems(a, b []Value, depth int) (int, error) {
	for i := range min(len(a), len(b)) {
		if !equal(a[i], b[i], depth+1) {
			return compare(a[i], b[i], depth+1)
		}
	}
	return cmp.Compare(len(a), len(b)), nil
}

func compareNumbers(a, b Value) (int, bool) {
	if x, ok := a.(int); ok {
		if y, ok := b.(int); ok {
			return cmp.Compare(x, y), true
		}
	}
	y, ok := exactNumber(b)
	if !ok {
		return 0, false
	}
	x, ok := exactNumber(a)
	if !ok {
		return 0, false
	}
	return x.Cmp(y), true
}

func exactNumber(v Value) (*big.Float, bool) {
	switch v := v.(type) {
	case bool:
		if v {
			return big.NewFloat(1), true
		}
		return new(big.Float), true
	case int:
		return new(big.Float).SetInt64(int64(v)), true
	case *big.Int:
		return new(big.Float).SetInt(v), true
	case float64:
		if !math.IsNaN(v) {
			return big.NewFloat(v), true
		}
	}
	return nil, false
}

// FromBig returns n as an int if it fits one.
func FromBig(n *big.Int) Value {
	if n.IsInt64() {
		return int(n.Int64())
	}
	return n
}
