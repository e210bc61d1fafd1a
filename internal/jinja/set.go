package jinja

import (
	"errors"
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/value"
)

// Set is Python's set, but it keeps the order in which members were added, so that a render is repeatable.
type Set struct{ members value.Map }

// NewSet makes a set of hashable items.
func NewSet(items ...value.Value) *Set {
	s := &Set{}
	for _, item := range items {
		s.members.Set(item, nil)
	}
	return s
}

// TypeName implements value.Object.
func (*Set) TypeName() string { return "set" }

// Repr implements value.Object.
func (s *Set) Repr() string {
	if !s.Truthy() {
		return "set()"
	}
	list := value.Repr(s.Plain())
	return "{" + list[1:len(list)-1] + "}"
}

// Truthy reports whether the set has members.
func (s *Set) Truthy() bool { return s.members.Len() > 0 }

// Elements implements Iterable.
func (s *Set) Elements() []value.Value { return view{&s.members, keysView}.Elements() }

// Contents implements python.Container.
func (s *Set) Contents() []value.Value { return s.Elements() }

// Plain gives the members as a list.
func (s *Set) Plain() value.Value { return value.NewList(s.Elements()...) }

// Equal reports whether other has the same members.
func (s *Set) Equal(other value.Value) bool { return sameMembers(s, other) }

// keysOf returns the map whose keys are v's members, or nil.
func keysOf(v value.Value) *value.Map {
	switch v := v.(type) {
	case *value.Map:
		return v
	case *Set:
		return &v.members
	case view:
		if v.kind == keysView {
			return v.dict
		}
	}
	return nil
}

func isSetLike(v value.Value) bool {
	if v, ok := v.(view); ok {
		return v.kind != valuesView
	}
	_, ok := v.(*Set)
	return ok
}

func setOf(v value.Value) (*Set, error) {
	s := &Set{}
	items, err := Iterate(v)
	for i := 0; err == nil && i < len(items); i++ {
		err = put(&s.members, items[i], nil)
	}
	return s, err
}

// where returns the members that are in other, or those that are not.
func (s *Set) where(other *Set, present bool) *Set {
	return NewSet(slices.DeleteFunc(s.Elements(), func(member value.Value) bool { return other.members.Has(member) != present })...)
}

func setsOf(a, b value.Value) (x, y *Set, err error) {
	if x, err = setOf(a); err == nil {
		y, err = setOf(b)
	}
	return x, y, err
}

func sameMembers(a, b value.Value) bool {
	if x, ok := a.(view); ok && x.kind == itemsView {
		if y, ok := b.(view); ok && y.kind == itemsView {
			return value.Equal(x.dict, y.dict)
		}
	}
	if !isSetLike(a) || !isSetLike(b) {
		return false
	}
	x, y, err := setsOf(a, b)
	return err == nil && value.Equal(&x.members, &y.members)
}

// compareSets reports whether a is a subset of b.
func compareSets(a, b value.Value, orEqual bool) (bool, error) {
	x, y, err := setsOf(a, b)
	return err == nil && !x.where(y, false).Truthy() && (orEqual || x.members.Len() < y.members.Len()), err
}

func subtractSets(a, b value.Value) (value.Value, error) {
	_, viewA := a.(view)
	_, viewB := b.(view)
	if !viewA && !viewB && isSetLike(a) != isSetLike(b) {
		return nil, fmt.Errorf("unsupported operand types for -: '%s' and '%s'", value.TypeName(a), value.TypeName(b))
	}
	x, y, err := setsOf(a, b)
	if err != nil {
		return nil, err
	}
	return x.where(y, false), nil
}

func setMethods() map[string]builtin {
	methods := map[string]builtin{
		"copy":       unary(func(v value.Value) (value.Value, error) { return setOf(v) }),
		"clear":      unary(func(v value.Value) (value.Value, error) { keysOf(v).Clear(); return nil, nil }),
		"pop":        unary(popMember),
		"add":        binary(func(s, member value.Value) (value.Value, error) { return nil, put(keysOf(s), member, nil) }),
		"discard":    binary(func(s, member value.Value) (value.Value, error) { _, err := removeMember(s, member); return nil, err }),
		"issubset":   binary(func(a, b value.Value) (value.Value, error) { return compareSets(a, b, true) }),
		"issuperset": binary(func(a, b value.Value) (value.Value, error) { return compareSets(b, a, true) }),
		"isdisjoint": binary(isDisjoint),
		"remove": binary(func(s, member value.Value) (value.Value, error) {
			found, err := removeMember(s, member)
			if err == nil && !found {
				err = errors.New("the value to remove is not in the set")
			}
			return nil, err
		}),
	}
	add := func(name, inPlace string, combine func(a, b *Set) *Set) {
		methods[name], methods[inPlace] = combining(combine, false), combining(combine, true)
	}
	union := func(a, b *Set) *Set { return NewSet(append(a.Elements(), b.Elements()...)...) }
	add("union", "update", union)
	add("intersection", "intersection_update", func(a, b *Set) *Set { return a.where(b, true) })
	add("difference", "difference_update", func(a, b *Set) *Set { return a.where(b, false) })
	add("symmetric_difference", "symmetric_difference_update", func(a, b *Set) *Set { return union(a.where(b, false), b.where(a, false)) })
	return methods
}

func combining(combine func(a, b *Set) *Set, inPlace bool) builtin {
	return func(c *Call) (value.Value, error) {
		receiver := c.Args[0].(*Set)
		result := NewSet(receiver.Elements()...)
		for _, v := range c.Args[1:] {
			other, err := setOf(v)
			if err != nil {
				return nil, err
			}
			result = combine(result, other)
		}
		if c.frame.steps += result.members.Len(); inPlace {
			*receiver = *result
			return nil, c.noNames()
		}
		return result, c.noNames()
	}
}

func isDisjoint(a, b value.Value) (value.Value, error) {
	x, y, err := setsOf(a, b)
	return err == nil && !x.where(y, true).Truthy(), err
}

func removeMember(s, member value.Value) (found bool, err error) {
	if member, err = hashable(member); err == nil {
		_, found = keysOf(s).Delete(member)
	}
	return found, err
}

func popMember(s value.Value) (value.Value, error) {
	members := keysOf(s)
	if members.Len() == 0 {
		return nil, errors.New("pop from an empty set")
	}
	first := members.Entries()[0].Key
	members.Delete(first)
	return first, nil
}
