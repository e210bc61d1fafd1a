package jinja

import (
	"cmp"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// attribute is x.name: an attribute, or else an item.
func (f *frame) attribute(n *syntax.Attribute, of value.Value) (value.Value, error) {
	if standIn, ok := f.unsure(of); ok {
		return standIn, nil
	}
	v, found, err := f.findAttribute(n, of, n.Name)
	if !found && err == nil {
		v, found = findItem(of, n.Key)
	}
	if err != nil {
		return nil, f.fail(n, err)
	}
	if !found {
		return f.absent(n, of, n.Key), nil
	}
	return f.force(n, v)
}

// item is x[key]: an item, or else an attribute. Its error may have no place yet.
func (f *frame) item(at syntax.Node, of, key value.Value) (value.Value, error) {
	key = bare(key)
	if standIn, ok := f.unsure(of, key); ok {
		return standIn, nil
	}
	if err := cmp.Or(defined(of), f.walkable(key)); err != nil {
		return nil, err
	}
	v, found := findItem(of, key)
	if name, ok := key.(string); ok && !found {
		var err error
		if v, found, err = f.findAttribute(at, of, name); err != nil {
			return nil, err
		}
	}
	if !found {
		return f.absent(at, of, key), nil
	}
	return f.force(at, v)
}

func (f *frame) missing(at syntax.Node, of, key value.Value) *Undefined {
	u := f.undefined(at, "")
	u.of, u.key = of, key
	return u
}

func findItem(of, key value.Value) (value.Value, bool) {
	switch of := of.(type) {
	case *value.Map:
		return of.Get(key)
	case Indexer:
		return of.Item(key)
	}
	index, ok := python.Int(key)
	if !ok {
		return nil, false
	}
	if numbers, ok := of.(numberRange); ok {
		index, ok = python.Position(index, numbers.Count)
		return numbers.at(index), ok
	}
	return python.Index(bare(of), index)
}

func (f *frame) findAttribute(at syntax.Node, of value.Value, name string) (v value.Value, found bool, err error) {
	if method := f.builtins.methodsOf(of)[name]; method != nil {
		return &boundMethod{receiver: of, name: name, method: method}, true, nil
	}
	switch of := of.(type) {
	case *value.Map:
	case *Undefined:
		err = undefinedError{of}
	case *loop:
		return of.attribute(f, at, name)
	case Attributer:
		v, found = of.Attr(name)
	default:
		v, found = numberAttribute(of, name)
	}
	return v, found, err
}

type boundMethod struct {
	receiver value.Value
	name     string
	method   builtin
}

func (*boundMethod) TypeName() string { return "builtin_function_or_method" }

func (m *boundMethod) Repr() string {
	return "<built-in method " + m.name + " of " + value.TypeName(m.receiver) + " object>"
}

func (m *boundMethod) invoke(c *Call) (value.Value, error) {
	c.Args, c.name, c.implicit = append([]value.Value{m.receiver}, c.Args...), m.name, 1
	return m.method(c)
}
