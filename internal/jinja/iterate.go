package jinja

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/value"
)

// A cursor gives one item at each call. It does not report more together with an error.
type cursor func() (item value.Value, more bool, err error)

// Iterate returns what a loop over v would give. The caller must not change the slice.
func Iterate(v value.Value) ([]value.Value, error) {
	switch v := bare(v).(type) {
	case *value.List:
		return v.Items, nil
	case value.Tuple:
		return v, nil
	case Iterable:
		return v.Elements(), nil
	}
	next, err := newCursor(v)
	if err != nil {
		return nil, err
	}
	return next.drain()
}

// newCursor follows Python, where a loop sees what is added to its list on the way.
func newCursor(v value.Value) (cursor, error) {
	i := -1
	switch v := bare(v).(type) {
	case *value.List:
		return func() (value.Value, bool, error) {
			if i++; i >= len(v.Items) {
				return nil, false, nil
			}
			return v.Items[i], true, nil
		}, nil
	case value.Tuple:
		return newCursor(value.NewList(v...))
	case *value.Map:
		return view{v, keysView}.cursor(), nil
	case view:
		return v.cursor(), nil
	case numberRange:
		return func() (value.Value, bool, error) { i++; return v.at(i), i < v.Count, nil }, nil
	case string:
		return func() (value.Value, bool, error) {
			_, size := utf8.DecodeRuneInString(v)
			character := v[:size]
			v = v[size:]
			return character, size > 0, nil
		}, nil
	case value.Bytes:
		return func() (value.Value, bool, error) {
			i++
			item, more := findItem(v, i)
			return item, more, nil
		}, nil
	case *generator:
		return v.next, nil
	case Iterable:
		return newCursor(value.NewList(v.Elements()...))
	case *Undefined:
		return func() (value.Value, bool, error) { return nil, false, nil }, v.Err()
	}
	return nil, fmt.Errorf("cannot loop over a value of type %s", value.TypeName(v))
}

func (next cursor) drain() (items []value.Value, err error) {
	for len(items) <= python.MaxItems {
		item, more, err := next()
		if !more {
			return items, err
		}
		items = append(items, item)
	}
	return nil, python.ErrTooMany
}

func (next cursor) filter(keep func(value.Value) (bool, error)) cursor {
	return func() (value.Value, bool, error) {
		for {
			item, more, err := next()
			if !more {
				return nil, false, err
			}
			if kept, err := keep(item); kept || err != nil {
				return item, err == nil, err
			}
		}
	}
}

func (next cursor) transform(change func(value.Value) (value.Value, error)) cursor {
	return func() (value.Value, bool, error) {
		item, more, err := next()
		if more {
			if item, err = change(item); err == nil {
				item, err = storable(item)
			}
		}
		return item, more && err == nil, err
	}
}

func length(v value.Value) (int, error) {
	switch v := bare(v).(type) {
	case string:
		return utf8.RuneCountInString(v), nil
	case value.Bytes:
		return len(v), nil
	case *value.List:
		return v.Len(), nil
	case value.Tuple:
		return len(v), nil
	case *value.Map:
		return v.Len(), nil
	case view:
		return v.dict.Len(), nil
	case numberRange:
		return v.Count, nil
	case Iterable:
		return len(v.Elements()), nil
	case *Undefined:
		return 0, v.Err()
	case *generator:
		return 0, errorf("a generator has no length").WithHelp("put | list before this")
	}
	return 0, fmt.Errorf("a value of type %s has no length", value.TypeName(v))
}

// A generator is what filters such as map give. As in Python, it is true even if empty, and can be read only once.
type generator struct{ next cursor }

func (*generator) TypeName() string { return "generator" }
func (*generator) Repr() string     { return "<generator object>" }

// generate counts each item as a step, and each generator that reads from another as a level.
func (r *renderer) generate(next cursor) *generator {
	return &generator{func() (value.Value, bool, error) {
		if err := r.spend(1); err != nil {
			return nil, false, err
		}
		if err := r.descend(); err != nil {
			return nil, false, err
		}
		defer r.ascend()
		return next()
	}}
}

func (r *renderer) generateAll(items []value.Value) *generator {
	next, _ := newCursor(value.Tuple(items))
	return r.generate(next)
}

type viewKind uint8

const (
	keysView viewKind = iota
	valuesView
	itemsView
)

// A view is what a dict's keys, values and items give. It follows changes to the dict.
type view struct {
	dict *value.Map
	kind viewKind
}

func (v view) TypeName() string {
	return [...]string{"dict_keys", "dict_values", "dict_items"}[v.kind]
}

func (v view) Repr() string            { return v.TypeName() + "(" + reprInside(v.Plain()) + ")" }
func (v view) Truthy() bool            { return v.dict.Len() > 0 }
func (v view) Plain() value.Value      { return value.NewList(v.Elements()...) }
func (v view) Contents() []value.Value { return v.Elements() }

func (v view) Equal(other value.Value) bool { return sameMembers(v, other) }

func (v view) at(i int) value.Value {
	switch e := v.dict.Entries()[i]; v.kind {
	case keysView:
		return e.Key
	case valuesView:
		return e.Value
	default:
		return value.Tuple{e.Key, e.Value}
	}
}

func (v view) Elements() []value.Value {
	items := make([]value.Value, v.dict.Len())
	for i := range items {
		items[i] = v.at(i)
	}
	return items
}

func (v view) cursor() cursor {
	i, size := -1, v.dict.Len()
	return func() (value.Value, bool, error) {
		if v.dict.Len() != size {
			return nil, false, errorf("the dict changed size during the loop").WithHelp("loop over a copy, with | list")
		}
		if i++; i >= size {
			return nil, false, nil
		}
		return v.at(i), true, nil
	}
}

// A numberRange is what range gives.
type numberRange struct {
	python.Stride
	stop int
}

func (numberRange) TypeName() string     { return "range" }
func (r numberRange) Truthy() bool       { return r.Count > 0 }
func (r numberRange) Plain() value.Value { return value.NewList(r.Elements()...) }
func (r numberRange) at(i int) int       { return r.Start + i*r.Step }

func (r numberRange) Repr() string {
	if r.Step == 1 {
		return fmt.Sprintf("range(%d, %d)", r.Start, r.stop)
	}
	return fmt.Sprintf("range(%d, %d, %d)", r.Start, r.stop, r.Step)
}

func (r numberRange) Equal(other value.Value) bool {
	o, ok := other.(numberRange)
	return ok && r.Count == o.Count && (r.Count == 0 || r.Start == o.Start && (r.Count == 1 || r.Step == o.Step))
}

func (r numberRange) Attr(name string) (value.Value, bool) {
	number, found := map[string]int{"start": r.Start, "stop": r.stop, "step": r.Step}[name]
	return number, found
}

func (r numberRange) Elements() []value.Value {
	items := make([]value.Value, r.Count)
	for i := range items {
		items[i] = r.at(i)
	}
	return items
}

func (r numberRange) slice(from, to, step value.Value) (value.Value, error) {
	s, err := python.NewStride(r.Count, from, to, step)
	return numberRange{python.Stride{Start: r.at(s.Start), Step: s.Step * r.Step, Count: s.Count}, r.at(s.Start + s.Count*s.Step)}, err
}

// reprInside shows what an object holds. It goes through the limits, as that may be the object itself.
func reprInside(v value.Value) string {
	text, err := python.Repr(v)
	if err != nil {
		return "..."
	}
	return text
}

// bare gives the string that markup is, or the tuple that a group is, and any other value as it is.
func bare(v value.Value) value.Value {
	if text, ok := v.(markup); ok {
		return string(text)
	}
	return tupleOfGroup(v)
}

// storable is applied to what goes into a list or dict, which other packages may come to read.
func storable(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case markup:
		return string(v), nil
	case *generator:
		items, err := v.next.drain()
		return value.NewList(items...), err
	}
	return v, nil
}

func plainValue(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case view:
		return v.Plain(), nil
	case numberRange:
		return v.Plain(), nil
	}
	return storable(bare(v))
}

// hashable returns v as a key of a dict or a member of a set.
func hashable(v value.Value) (value.Value, error) {
	switch v = bare(v); v.(type) {
	case string, int:
		return v, nil
	case *Undefined:
		return v, usable(v)
	case *Set, view:
	default:
		if _, err := python.Measure(v); err != nil || value.Hashable(v) {
			return v, err
		}
	}
	return nil, errors.New("a " + value.TypeName(v) + " cannot be a key of a dict or a member of a set")
}

func put(dict *value.Map, key, v value.Value) (err error) {
	if key, err = hashable(key); err == nil {
		v, err = storable(v)
	}
	if err != nil {
		return err
	}
	dict.Set(key, v)
	return python.CheckItems(dict.Len())
}
