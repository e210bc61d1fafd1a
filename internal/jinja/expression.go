package jinja

import (
	"cmp"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// eval returns an error that has its place, as do the other methods that are given a node.
func (f *frame) eval(e syntax.Expr) (value.Value, error) {
	switch n := e.(type) {
	case nil:
		return nil, nil
	case *syntax.Literal:
		return n.Value, nil
	case *syntax.Name:
		return f.read(n)
	case *syntax.Attribute:
		of, err := f.eval(n.Of)
		if err != nil {
			return nil, err
		}
		return f.attribute(n, of)
	case *syntax.Item:
		return f.evalItem(n)
	case *syntax.Call:
		return f.evalCall(n)
	case *syntax.Filter:
		return f.evalFilter(n)
	case *syntax.Concat:
		return f.evalConcat(n)
	case *syntax.Compare:
		return f.evalCompare(n)
	case *syntax.Binary:
		return f.evalBinary(n)
	case *syntax.Unary:
		return f.evalUnary(n)
	case *syntax.Conditional:
		return f.evalConditional(n)
	case *syntax.List:
		items, err := f.evalItems(n.Items)
		return value.NewList(items...), err
	case *syntax.Tuple:
		items, err := f.evalItems(n.Items)
		return value.Tuple(items), err
	case *syntax.Dict:
		return f.evalDict(n)
	case *syntax.Slice:
		return f.evalSlice(n)
	case *syntax.Macro:
		return &macro{node: n, frame: f, autoescape: f.autoescape}, nil
	case *syntax.Capture:
		return f.capture(n)
	default:
		return f.importModule(n.(*syntax.Import))
	}
}

func (f *frame) evalAll(values []value.Value, expressions []syntax.Expr) ([]value.Value, error) {
	for _, e := range expressions {
		v, err := f.eval(e)
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}

func (f *frame) evalPair(left, right syntax.Expr) (a, b value.Value, err error) {
	if a, err = f.eval(left); err == nil {
		b, err = f.eval(right)
	}
	return a, b, err
}

func (f *frame) evalItems(expressions []syntax.Expr) ([]value.Value, error) {
	items, err := f.evalAll(make([]value.Value, 0, len(expressions)), expressions)
	for i := 0; err == nil && i < len(items); i++ {
		items[i], err = storable(items[i])
		err = f.fail(expressions[i], err)
	}
	f.steps += len(items)
	return items, err
}

func (f *frame) evalDict(n *syntax.Dict) (value.Value, error) {
	dict := value.NewMap(len(n.Keys))
	for i, keyExpression := range n.Keys {
		key, v, err := f.evalPair(keyExpression, n.Values[i])
		if err != nil {
			return nil, err
		}
		if err := put(dict, key, v); err != nil {
			return nil, f.fail(keyExpression, err)
		}
	}
	f.steps += len(n.Keys)
	return dict, nil
}

func (f *frame) holds(e syntax.Expr) (bool, error) {
	holds, standIn, err := f.test(e)
	if standIn != nil {
		f.doubt(Guessed, standIn, e, 0)
	}
	return holds && standIn == nil, err
}

// test is holds for a caller that can go on from a stand-in, which it returns.
func (f *frame) test(e syntax.Expr) (holds bool, standIn value.Value, err error) {
	v, err := f.eval(e)
	if err != nil {
		return false, nil, err
	}
	standIn, _ = f.unsure(v)
	return value.Truthy(v), standIn, f.fail(e, usable(v))
}

func (f *frame) evalConditional(n *syntax.Conditional) (value.Value, error) {
	switch holds, standIn, err := f.test(n.Test); {
	case err != nil || standIn != nil:
		return standIn, err
	case holds:
		return f.eval(n.Then)
	case n.Else != nil:
		return f.eval(n.Else)
	}
	nothing := f.undefined(n, "the condition is false and there is no else")
	nothing.lenient = true
	return nothing, nil
}

func (f *frame) evalUnary(n *syntax.Unary) (value.Value, error) {
	if n.Operator == syntax.Not {
		holds, standIn, err := f.test(n.Operand)
		if standIn != nil {
			return standIn, nil
		}
		return !holds, err
	}
	v, err := f.eval(n.Operand)
	if err != nil {
		return nil, err
	}
	if standIn, ok := f.unsure(v); ok {
		return standIn, nil
	}
	result, err := python.Negate(v)
	if n.Operator == syntax.Add && err == nil {
		result, err = python.Negate(result)
	}
	return result, f.fail(n, cmp.Or(defined(v), err))
}

func (f *frame) evalBinary(n *syntax.Binary) (value.Value, error) {
	left, err := f.eval(n.Left)
	if err != nil {
		return nil, err
	}
	if n.Operator == syntax.And || n.Operator == syntax.Or {
		if standIn, ok := f.unsure(left); ok {
			return standIn, nil
		}
		if err := usable(left); err != nil || value.Truthy(left) == (n.Operator == syntax.Or) {
			return left, f.fail(n.Left, err)
		}
		return f.eval(n.Right)
	}
	right, err := f.eval(n.Right)
	if err != nil {
		return nil, err
	}
	result, err := operate(n.Operator, left, right)
	if standIn, ok := f.unsure(left, right); ok && (err != nil || n.Operator != syntax.Add) {
		return standIn, nil //nolint:nilerr // The real value may well be of a type that fits.
	}
	if err == nil {
		err = f.account(result)
	}
	return result, f.fail(n, err)
}

func (f *frame) evalCompare(n *syntax.Compare) (value.Value, error) {
	left, err := f.eval(n.Operands[0])
	if err != nil {
		return nil, err
	}
	for i, operator := range n.Operators {
		right, err := f.eval(n.Operands[i+1])
		if err != nil {
			return nil, err
		}
		if standIn, ok := f.unsure(left, right); ok {
			return standIn, nil
		}
		if holds, err := f.compare(operator, left, right); !holds || err != nil {
			return false, f.fail(n, err)
		}
		left = right
	}
	return true, nil
}

func (f *frame) evalConcat(n *syntax.Concat) (value.Value, error) {
	var room [8]value.Value
	parts, err := f.evalAll(room[:0], n.Parts)
	if err != nil {
		return nil, err
	}
	result, err := f.join(parts, "")
	if err == nil {
		err = f.account(result)
	}
	return result, f.fail(n, err)
}

func (f *frame) evalItem(n *syntax.Item) (value.Value, error) {
	of, key, err := f.evalPair(n.Of, n.Key)
	if err != nil {
		return nil, err
	}
	v, err := f.item(n, of, key)
	return v, f.fail(n, err)
}

func (f *frame) evalSlice(n *syntax.Slice) (value.Value, error) {
	var room [4]value.Value
	v, err := f.evalAll(room[:0], []syntax.Expr{n.Of, n.From, n.To, n.Step})
	if err != nil {
		return nil, err
	}
	if standIn, ok := f.unsure(v...); ok {
		return standIn, nil
	}
	var result value.Value
	if numbers, ok := v[0].(numberRange); ok {
		result, err = numbers.slice(v[1], v[2], v[3])
	} else {
		result, err = python.Slice(bare(v[0]), v[1], v[2], v[3])
	}
	return keepMarkup(v[0], result), f.fail(n, cmp.Or(defined(v...), err, f.account(result)))
}
