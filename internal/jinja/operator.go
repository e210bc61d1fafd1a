package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

func operate(operator syntax.Operator, a, b value.Value) (value.Value, error) {
	if _, isText := a.(string); isText && operator == syntax.Modulo {
		return python.Modulo(a, tupleOfGroup(b))
	}
	if err := defined(a, b); err != nil {
		return nil, err
	}
	if isMarkup(a) || isMarkup(b) {
		return operateOnMarkup(operator, a, b)
	}
	if operator == syntax.Subtract && (isSetLike(a) || isSetLike(b)) {
		return subtractSets(a, b)
	}
	return arithmetic(operator, bare(a), bare(b))
}

func arithmetic(operator syntax.Operator, a, b value.Value) (value.Value, error) {
	switch operator {
	case syntax.Add:
		sum, err := python.Add(a, b)
		if err != nil && isString(a) != isString(b) {
			err = errorf("%w", err).WithHelp("use ~ to join values as text")
		}
		return sum, err
	case syntax.Subtract:
		return python.Subtract(a, b)
	case syntax.Multiply:
		return python.Multiply(a, b)
	case syntax.Divide:
		return python.Divide(a, b)
	case syntax.FloorDivide:
		return python.FloorDivide(a, b)
	case syntax.Modulo:
		return python.Modulo(a, b)
	default:
		return python.Power(a, b)
	}
}

// weight is the steps that it takes to make or search v.
func weight(v value.Value) int {
	switch v := v.(type) {
	case string:
		return len(v) / bytesPerStep
	case markup:
		return len(v) / bytesPerStep
	case value.Bytes:
		return len(v) / bytesPerStep
	case *value.List:
		return v.Len() / itemsPerStep
	case value.Tuple:
		return len(v) / itemsPerStep
	case *big.Int:
		return v.BitLen() / 64
	}
	return 0
}

// account charges for a value that an operator or a built-in has made, and holds it to the limits.
func (r *renderer) account(v value.Value) error {
	steps := weight(v)
	if _, isSequence := value.Sequence(v); isSequence && steps >= python.MaxItems/itemsPerStep {
		return python.ErrTooMany
	}
	if steps > python.MaxText/bytesPerStep {
		return python.ErrTextTooLong
	}
	return r.spend(steps + 1)
}

// walkable makes sure that comparing v with anything will end soon.
func (r *renderer) walkable(v value.Value) error {
	switch v.(type) {
	case *value.List, *value.Map, value.Tuple, python.Container:
		items, err := python.Measure(v)
		return cmp.Or(err, r.spend(items/itemsPerStep))
	}
	return usable(v)
}

func (r *renderer) equal(a, b value.Value) (bool, error) {
	a, b = bare(a), bare(b)
	if err := usable(a, b); err != nil {
		return false, err
	}
	if value.TypeName(a) == value.TypeName(b) {
		if err := r.walkable(a); err != nil {
			return false, err
		}
	}
	return value.Equal(a, b), nil
}

func (r *renderer) order(a, b value.Value) (int, error) {
	if x, ok := a.(string); ok && is[string](b) {
		return strings.Compare(x, b.(string)), nil
	}
	a, b = bare(a), bare(b)
	if err := cmp.Or(defined(a, b), r.walkable(a)); err != nil {
		return 0, err
	}
	return value.Compare(a, b)
}

func (r *renderer) compare(operator syntax.Operator, a, b value.Value) (bool, error) {
	switch operator {
	case syntax.Equal, syntax.NotEqual:
		same, err := r.equal(a, b)
		return same == (operator == syntax.Equal), err
	case syntax.In, syntax.NotIn:
		found, err := r.contains(b, a)
		return found == (operator == syntax.In), err
	default:
	}
	if operator == syntax.Greater || operator == syntax.GreaterOrEqual {
		a, b = b, a
	}
	orEqual := operator == syntax.LessOrEqual || operator == syntax.GreaterOrEqual
	if isSetLike(a) && isSetLike(b) {
		return compareSets(a, b, orEqual)
	}
	order, err := r.order(a, b)
	if err != nil && python.IsNumber(a) && python.IsNumber(b) {
		return false, nil // One is not a number.
	}
	return order < 0 || orEqual && order == 0, err
}

func (r *renderer) contains(container, item value.Value) (bool, error) {
	container, item = bare(container), bare(item)
	if err := r.spend(weight(container)); err != nil {
		return false, err
	}
	if members := keysOf(container); members != nil {
		key, err := hashable(item)
		return err == nil && members.Has(key), err
	}
	switch c := container.(type) {
	case string:
		part, ok := item.(string)
		if !ok {
			return false, cmp.Or(defined(item), fmt.Errorf("only a string can be in a string, not a %s", value.TypeName(item)))
		}
		return strings.Contains(c, part), nil
	case value.Bytes:
		if part, ok := item.(value.Bytes); ok {
			return strings.Contains(string(c), string(part)), nil
		}
		if _, ok := item.(int); !ok {
			return false, errors.New("only bytes or a number can be in bytes")
		}
	case Indexer:
		_, found := c.Item(item)
		return found, usable(item)
	}
	items, err := Iterate(container)
	if err != nil {
		return false, err
	}
	i, err := r.indexOf(items, item)
	return i >= 0, err
}

func (r *renderer) indexOf(items []value.Value, item value.Value) (int, error) {
	if len(items) == 0 {
		return -1, nil
	}
	if err := r.walkable(item); err != nil {
		return -1, err
	}
	return slices.IndexFunc(items, func(other value.Value) bool { return value.Equal(bare(item), other) }), nil
}

// join prints values with a separator between them. Under autoescape, one piece of markup makes the whole markup.
func (f *frame) join(items []value.Value, separator value.Value) (value.Value, error) {
	escaping := f.autoescape && (isMarkup(separator) || slices.ContainsFunc(items, isMarkup))
	text := python.Str
	if escaping {
		text = escapedText
	}
	between, err := text(separator)
	var room [8]string
	pieces, size := room[:0], 0
	for i := 0; err == nil && i < len(items); i++ {
		var piece string
		piece, err = text(items[i])
		pieces, size = append(pieces, piece), size+len(piece)
		err = cmp.Or(err, python.CheckGrowth(size, 0, 0))
	}
	if err != nil {
		return nil, err
	}
	joined, err := python.Join(pieces, between)
	if escaping {
		return markup(joined), err
	}
	return joined, err
}
