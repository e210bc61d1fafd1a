package jinja

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

func sortingFilters() map[string]builtin {
	return map[string]builtin{
		"sort": sortItems, "dictsort": sortEntries, "groupby": groupItems, "unique": uniqueItems,
		"min": extreme(-1), "max": extreme(1),
	}
}

// folded makes a getter give text in small letters, unless case matters.
func (get getter) folded(caseSensitive bool) getter {
	if caseSensitive {
		return get
	}
	return func(item value.Value) (value.Value, error) {
		v, err := get(item)
		if text, ok := bare(v).(string); ok {
			if lower := strings.ToLower(text); lower != text {
				return lower, err
			}
		}
		return v, err
	}
}

type keyedItem struct{ key, item value.Value }

// sorted is stable in both directions, as Python's sort is.
func (r *renderer) sorted(items []value.Value, reverse bool, key getter) (keyed []keyedItem, err error) {
	keyed = make([]keyedItem, len(items))
	for i, item := range items {
		keyed[i].item = item
	}
	for i := range keyed {
		if keyed[i].key, err = key(keyed[i].item); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(keyed, func(a, b keyedItem) (order int) {
		if reverse {
			a, b = b, a
		}
		if err != nil {
			return 0
		}
		if order, err = r.order(a.key, b.key); err != nil {
			if same, _ := r.equal(a.key, b.key); same { // Equal values need have no order.
				err = nil
			}
		}
		if err == nil {
			err = r.spend(1)
		}
		return order
	})
	return keyed, err
}

func itemsOf(keyed []keyedItem) []value.Value {
	items := make([]value.Value, len(keyed))
	for i := range keyed {
		items[i] = keyed[i].item
	}
	return items
}

func sortItems(c *Call) (value.Value, error) {
	var items []value.Value
	var reverse, caseSensitive bool
	var attribute value.Value
	if err := c.Unpack("value", &items, "reverse?", &reverse, "case_sensitive?", &caseSensitive, "attribute?", &attribute); err != nil {
		return nil, err
	}
	key := c.getter(attribute, nil).folded(caseSensitive)
	if text, ok := attribute.(string); ok && strings.Contains(text, ",") {
		key = c.compositeGetter(strings.Split(text, ","), caseSensitive)
	}
	sorted, err := c.frame.sorted(items, reverse, key)
	return value.NewList(itemsOf(sorted)...), err
}

func (c *Call) compositeGetter(attributes []string, caseSensitive bool) getter {
	getters := make([]getter, len(attributes))
	for i, attribute := range attributes {
		getters[i] = c.getter(attribute, nil).folded(caseSensitive)
	}
	return func(item value.Value) (_ value.Value, err error) {
		key := make(value.Tuple, len(getters))
		for i := 0; err == nil && i < len(key); i++ {
			key[i], err = getters[i](item)
		}
		return key, cmp.Or(err, usable(key...))
	}
}

func sortEntries(c *Call) (value.Value, error) {
	var dict *value.Map
	caseSensitive, by, reverse := false, "key", false
	if err := c.Unpack("value", &dict, "case_sensitive?", &caseSensitive, "by?", &by, "reverse?", &reverse); err != nil {
		return nil, err
	}
	position := slices.Index([]string{"key", "value"}, by)
	if position < 0 {
		return nil, errors.New(`dictsort sorts by "key" or by "value"`)
	}
	key := getter(func(pair value.Value) (value.Value, error) {
		return c.frame.force(c.node, pair.(value.Tuple)[position])
	})
	sorted, err := c.frame.sorted(view{dict, itemsView}.Elements(), reverse, key.folded(caseSensitive))
	return value.NewList(itemsOf(sorted)...), err
}

// A group is one result of groupby: a tuple whose two items have names.
type group struct{ pair value.Tuple }

func (*group) TypeName() string               { return "tuple" }
func (g *group) Repr() string                 { return reprInside(g.pair) }
func (g *group) Plain() value.Value           { return g.pair }
func (g *group) Contents() []value.Value      { return g.pair }
func (g *group) Equal(other value.Value) bool { return value.Equal(g.pair, bare(other)) }

func (g *group) Attr(name string) (value.Value, bool) {
	if name == "grouper" {
		return g.pair[0], true
	}
	return g.pair[1], name == "list"
}

func tupleOfGroup(v value.Value) value.Value {
	if g, ok := v.(*group); ok {
		return g.pair
	}
	return v
}

func groupItems(c *Call) (value.Value, error) {
	var items []value.Value
	var attribute, fallback value.Value
	var caseSensitive bool
	if err := c.Unpack("value", &items, "attribute", &attribute, "default?", &fallback, "case_sensitive?", &caseSensitive); err != nil {
		return nil, err
	}
	get := c.getter(attribute, fallback)
	sorted, err := c.frame.sorted(items, false, get.folded(caseSensitive))
	groups, members := &value.List{}, &value.List{}
	for i := 0; err == nil && i < len(sorted); i++ {
		if i == 0 || !value.Equal(sorted[i].key, sorted[i-1].key) {
			var label value.Value
			label, err = get(sorted[i].item)
			members = &value.List{}
			groups.Append(&group{value.Tuple{label, members}})
		}
		members.Append(sorted[i].item)
	}
	return groups, err
}

// unpackKeyed reads the arguments that unique, min and max share.
func (c *Call) unpackKeyed() (items []value.Value, key getter, err error) {
	var caseSensitive bool
	var attribute value.Value
	err = c.Unpack("value", &items, "case_sensitive?", &caseSensitive, "attribute?", &attribute)
	return items, c.getter(attribute, nil).folded(caseSensitive), cmp.Or(err, c.frame.spend(len(items)))
}

func uniqueItems(c *Call) (value.Value, error) {
	items, key, err := c.unpackKeyed()
	next, _ := newCursor(value.Tuple(items))
	var seen value.Map
	return c.frame.generate(next.filter(func(item value.Value) (bool, error) {
		v, err := key(item)
		before := seen.Len()
		if err == nil {
			err = put(&seen, v, nil)
		}
		return seen.Len() > before, err
	})), err
}

func extreme(direction int) builtin {
	return func(c *Call) (value.Value, error) {
		items, key, err := c.unpackKeyed()
		best := keyedItem{item: c.noItem()}
		for i := 0; err == nil && i < len(items); i++ {
			candidate, order := keyedItem{item: items[i]}, direction
			if candidate.key, err = key(items[i]); err == nil && i > 0 {
				order, err = c.frame.order(candidate.key, best.key)
			}
			if order == direction {
				best = candidate
			}
		}
		return best.item, err
	}
}
