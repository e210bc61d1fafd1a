package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/value"
)

func tupleMethods() map[string]builtin {
	return map[string]builtin{"index": indexItem, "count": countItems}
}

func listMethods() map[string]builtin {
	return map[string]builtin{
		"index": indexItem, "count": countItems,
		"append": binary(func(list, item value.Value) (value.Value, error) { return nil, insert(list, math.MaxInt, item) }),
		"extend": changing(extendList), "insert": changing(insertItem), "pop": changing(popItem),
		"remove": changing(removeItem), "sort": changing(sortList),
		"reverse": changing(func(c *Call, list *value.List) (value.Value, error) {
			slices.Reverse(list.Items)
			return nil, c.Unpack("value", new(value.Value))
		}),
		"clear": unary(func(list value.Value) (value.Value, error) { *list.(*value.List) = value.List{}; return nil, nil }),
		"copy":  unary(toList),
	}
}

// changing makes a method that moves a list's items, after which their origins no longer hold.
func changing(method func(c *Call, list *value.List) (value.Value, error)) builtin {
	return func(c *Call) (value.Value, error) {
		list := c.Args[0].(*value.List)
		list.Origins = nil
		return method(c, list)
	}
}

func insert(into value.Value, at int, item value.Value) error {
	list := into.(*value.List)
	item, err := storable(item)
	list.Items = slices.Insert(list.Items, python.Clamp(at, list.Len()), item)
	return cmp.Or(err, python.CheckItems(list.Len()))
}

func insertItem(c *Call, list *value.List) (value.Value, error) {
	var at int
	var item value.Value
	if err := c.Unpack("value", new(value.Value), "index", &at, "object", &item); err != nil {
		return nil, err
	}
	return nil, cmp.Or(insert(list, at, item), c.frame.spend(weight(list)/itemsPerStep))
}

func extendList(c *Call, list *value.List) (value.Value, error) {
	var items []value.Value
	if err := c.Unpack("value", new(value.Value), "iterable", &items); err != nil {
		return nil, err
	}
	list.Append(items...)
	return nil, cmp.Or(python.CheckItems(list.Len()), c.frame.spend(len(items)/itemsPerStep))
}

func popItem(c *Call, list *value.List) (value.Value, error) {
	at := -1
	if err := c.Unpack("value", new(value.Value), "index?", &at); err != nil {
		return nil, err
	}
	at, ok := python.Position(at, list.Len())
	if !ok {
		return nil, errors.New("pop from an empty list, or past its end")
	}
	item := list.Items[at]
	list.Items = slices.Delete(list.Items, at, at+1)
	return item, c.frame.spend((list.Len() - at) / itemsPerStep / itemsPerStep)
}

func removeItem(c *Call, list *value.List) (value.Value, error) {
	if err := c.Unpack("value", new(value.Value), "item", new(value.Value)); err != nil {
		return nil, err
	}
	at, err := indexItem(c)
	if err == nil {
		list.Items = slices.Delete(list.Items, at.(int), at.(int)+1)
	}
	return nil, err
}

func sortList(c *Call, list *value.List) (value.Value, error) {
	var key value.Value
	var reverse bool
	if err := c.Unpack("value", new(value.Value), "key?", &key, "reverse?", &reverse); err != nil {
		return nil, err
	}
	sorted, err := c.frame.sorted(list.Items, reverse, func(item value.Value) (value.Value, error) {
		if key == nil {
			return item, nil
		}
		call := c.frame.newCall(c.node, "key")
		defer call.release()
		call.Args = append(call.Args, item)
		return call.apply(key)
	})
	if err == nil {
		list.Items = itemsOf(sorted)
	}
	return nil, err
}

func indexItem(c *Call) (value.Value, error) {
	var items []value.Value
	var item value.Value
	start, end := 0, math.MaxInt
	if err := c.Unpack("value", &items, "item", &item, "start?", &start, "end?", &end); err != nil {
		return nil, err
	}
	start, end = python.Clamp(start, len(items)), python.Clamp(end, len(items))
	i, err := c.frame.indexOf(items[start:max(start, end)], item)
	if i < 0 && err == nil {
		err = errors.New("the value is not in the " + value.TypeName(c.Args[0]))
	}
	return start + i, cmp.Or(err, c.frame.spend(i/itemsPerStep))
}

func countItems(c *Call) (value.Value, error) {
	var items []value.Value
	var item value.Value
	if err := cmp.Or(c.Unpack("value", &items, "item", &item), c.frame.walkable(item), c.frame.spend(len(items)/itemsPerStep)); err != nil {
		return nil, err
	}
	count := 0
	for _, other := range items {
		if value.Equal(bare(item), other) {
			count++
		}
	}
	return count, nil
}

func dictMethods() map[string]builtin {
	viewing := func(kind viewKind) builtin {
		return unary(func(dict value.Value) (value.Value, error) { return view{dict.(*value.Map), kind}, nil })
	}
	return map[string]builtin{
		"keys": viewing(keysView), "values": viewing(valuesView), "items": viewing(itemsView),
		"get": keyed(getEntry), "pop": keyed(popEntry), "setdefault": keyed(setDefault),
		"popitem": popLastEntry, "fromkeys": fromKeys, "move_to_end": moveToEnd,
		"update": func(c *Call) (value.Value, error) { return nil, c.update(c.Args[0].(*value.Map), c.Args[1:]) },
		"clear":  unary(func(dict value.Value) (value.Value, error) { dict.(*value.Map).Clear(); return nil, nil }),
		"copy": func(c *Call) (value.Value, error) {
			var dict *value.Map
			err := c.Unpack("value", &dict)
			return dict.Clone(), cmp.Or(err, c.frame.spend(dict.Len()))
		},
	}
}

func keyed(method func(c *Call, dict *value.Map, key, fallback value.Value) (value.Value, error)) builtin {
	return func(c *Call) (value.Value, error) {
		var dict *value.Map
		var key, fallback value.Value
		if err := c.Unpack("value", &dict, "key", &key, "default?", &fallback); err != nil {
			return nil, err
		}
		key, err := hashable(key)
		if err != nil {
			return nil, err
		}
		return method(c, dict, key, fallback)
	}
}

func getEntry(c *Call, dict *value.Map, key, fallback value.Value) (value.Value, error) {
	if v, found := dict.Get(key); found {
		return c.frame.force(c.node, v)
	}
	return fallback, nil
}

func popEntry(c *Call, dict *value.Map, key, fallback value.Value) (value.Value, error) {
	if v, found := dict.Delete(key); found {
		c.frame.steps += dict.Len() / itemsPerStep
		return c.frame.force(c.node, v)
	}
	if _, given := c.argument(2, "default"); !given {
		return nil, errors.New("pop was given a key that the dict does not have, and no default")
	}
	return fallback, nil
}

func setDefault(c *Call, dict *value.Map, key, fallback value.Value) (value.Value, error) {
	if !dict.Has(key) {
		if err := put(dict, key, fallback); err != nil {
			return nil, err
		}
	}
	return getEntry(c, dict, key, nil)
}

func popLastEntry(c *Call) (value.Value, error) {
	var dict *value.Map
	last := true
	if err := c.Unpack("value", &dict, "last?", &last); err != nil || dict.Len() == 0 {
		return nil, cmp.Or(err, errors.New("popitem from an empty dict"))
	}
	e := dict.Entries()[0]
	if last {
		e = dict.Entries()[dict.Len()-1]
	}
	dict.Delete(e.Key)
	return value.Tuple{e.Key, e.Value}, nil
}

func moveToEnd(c *Call) (value.Value, error) {
	var dict *value.Map
	var key value.Value
	last := true
	if err := cmp.Or(c.Unpack("value", &dict, "key", &key, "last?", &last), c.frame.walkable(key)); err != nil {
		return nil, err
	}
	v, found := dict.Delete(bare(key))
	if !found {
		return nil, errors.New("move_to_end was given a key that the dict does not have")
	}
	if last {
		dict.Set(bare(key), v)
	} else {
		moved := value.MapOf(bare(key), v)
		moved.Update(dict)
		moved.Ordered = dict.Ordered
		*dict = *moved
	}
	return nil, c.frame.spend(dict.Len())
}

func fromKeys(c *Call) (value.Value, error) {
	var keys []value.Value
	var v value.Value
	dict := &value.Map{}
	err := c.Unpack("dict", new(value.Value), "iterable", &keys, "value?", &v)
	for i := 0; err == nil && i < len(keys); i++ {
		err = put(dict, keys[i], v)
	}
	return dict, cmp.Or(err, c.frame.spend(len(keys)))
}

// update takes the arguments of dict(): a dict or a list of pairs, and then named values.
func (c *Call) update(dict *value.Map, args []value.Value) (err error) {
	switch {
	case len(args) > 1:
		return fmt.Errorf("%s takes at most 1 positional argument, but got %d", c.name, len(args))
	case len(args) == 0:
	case is[*value.Map](args[0]):
		dict.Update(args[0].(*value.Map))
		err = c.frame.spend(args[0].(*value.Map).Len())
	default:
		err = c.putPairs(dict, args[0])
	}
	for i, named := 0, c.Named.Entries(); err == nil && i < len(named); i++ {
		err = put(dict, named[i].Key, named[i].Value)
	}
	return err
}

func (c *Call) putPairs(dict *value.Map, v value.Value) error {
	pairs, err := Iterate(v)
	for i := 0; err == nil && i < len(pairs); i++ {
		pair, _ := Iterate(pairs[i])
		if len(pair) != 2 {
			return fmt.Errorf("%s needs a dict or pairs, but item %d of the %s is not a pair", c.name, i, value.TypeName(v))
		}
		err = put(dict, pair[0], pair[1])
	}
	return cmp.Or(err, c.frame.spend(len(pairs)))
}

func integerMethods() map[string]builtin {
	return map[string]builtin{
		"bit_length": unary(func(v value.Value) (value.Value, error) {
			if small, ok := python.Int(v); ok {
				v = big.NewInt(int64(small))
			}
			return v.(*big.Int).BitLen(), nil
		}),
	}
}

func floatMethods() map[string]builtin {
	return map[string]builtin{
		"is_integer": kind(func(v value.Value) bool { return math.Mod(v.(float64), 1) == 0 }),
	}
}

func numberAttribute(of value.Value, name string) (value.Value, bool) {
	if !python.IsNumber(of) {
		return nil, false
	}
	number, zero := of, value.Value(0.0)
	if !is[float64](of) {
		number, _ = python.Truncate(of)
		zero = 0
	}
	switch name {
	case "real":
		return number, true
	case "imag":
		return zero, true
	case "numerator":
		return number, !is[float64](of)
	case "denominator":
		return 1, !is[float64](of)
	}
	return nil, false
}
