package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

func sequenceFilters() map[string]builtin {
	return map[string]builtin{
		"list": unary(toList), "items": pairs, "first": first, "reverse": reverse, "join": joinItems, "sum": sum,
		"last": picking(func(_ *renderer, count int) int { return count - 1 }), "random": picking((*renderer).random),
		"batch": batch, "slice": columns, "map": mapItems,
		"select": selecting(true, false), "reject": selecting(false, false),
		"selectattr": selecting(true, true), "rejectattr": selecting(false, true),
	}
}

func toList(v value.Value) (value.Value, error) {
	items, err := Iterate(v)
	return value.NewList(slices.Clone(items)...), err
}

func pairs(c *Call) (value.Value, error) {
	var dict *value.Map
	if !isUndefined(c.Args[0]) {
		if err := c.Unpack("value", &dict); err != nil {
			return nil, err
		}
	}
	return c.frame.generate(view{dict, itemsView}.cursor()), nil
}

func (c *Call) noItem() *Undefined {
	return c.frame.undefined(c.node, "the sequence is empty, so "+c.name+" has no item to give")
}

func first(c *Call) (value.Value, error) {
	next, err := newCursor(c.Args[0])
	if err = cmp.Or(c.Unpack("seq", new(value.Value)), err); err != nil {
		return nil, err
	}
	item, found, err := next()
	if !found {
		return c.noItem(), err
	}
	return c.frame.force(c.node, item)
}

func picking(choose func(r *renderer, count int) int) builtin {
	return func(c *Call) (value.Value, error) {
		var items []value.Value
		if err := c.Unpack("seq", &items); err != nil || len(items) == 0 {
			return c.noItem(), err
		}
		return c.frame.force(c.node, items[choose(c.frame.renderer, len(items))])
	}
}

func reverse(c *Call) (value.Value, error) {
	if text, ok := bare(c.Args[0]).(string); ok {
		return python.Reverse(text), c.Unpack("value", &text)
	}
	var items []value.Value
	err := c.Unpack("value", &items)
	items = slices.Clone(items)
	if slices.Reverse(items); is[*generator](c.Args[0]) {
		return value.NewList(items...), err
	}
	return c.frame.generateAll(items), cmp.Or(err, c.frame.spend(len(items)/itemsPerStep))
}

// A getter takes from an item what a filter works on.
type getter func(item value.Value) (value.Value, error)

// getter follows an attribute such as "user.groups.0". A fallback that is not nil stands in for what is missing.
func (c *Call) getter(attribute, fallback value.Value) getter {
	var path []value.Value
	if text, ok := bare(attribute).(string); ok {
		for part := range strings.SplitSeq(text, ".") {
			key := value.Value(part)
			if part != "" && strings.Trim(part, "0123456789") == "" {
				key, _ = python.ParseInt(part, 10)
			}
			path = append(path, key)
		}
	} else if attribute != nil {
		path = []value.Value{attribute}
	}
	f, at := c.frame, c.node
	return func(item value.Value) (_ value.Value, err error) {
		for i := 0; err == nil && i < len(path); i++ {
			if item, err = f.item(at, item, path[i]); fallback != nil && isUndefined(item) {
				item = fallback
			}
		}
		return item, err
	}
}

func (c *Call) attributes(items []value.Value, attribute value.Value) ([]value.Value, error) {
	if c.frame.steps += len(items); attribute == nil {
		return items, nil
	}
	next, _ := newCursor(value.Tuple(items))
	return next.transform(c.getter(attribute, nil)).drain()
}

func joinItems(c *Call) (value.Value, error) {
	var items []value.Value
	var separator, attribute value.Value = "", nil
	err := c.Unpack("value", &items, "d?", &separator, "attribute?", &attribute)
	if err == nil {
		items, err = c.attributes(items, attribute)
	}
	if err != nil {
		return nil, err
	}
	return c.frame.join(items, separator)
}

func sum(c *Call) (value.Value, error) {
	var items []value.Value
	var attribute, total value.Value = nil, 0
	err := c.Unpack("iterable", &items, "attribute?", &attribute, "start?", &total)
	if err == nil && isString(total) {
		err = errorf("sum cannot add strings").WithHelp("use the join filter")
	}
	if err == nil {
		items, err = c.attributes(items, attribute)
	}
	for i := 0; err == nil && i < len(items); i++ {
		if total, err = operate(syntax.Add, total, items[i]); err == nil {
			err = c.frame.account(total)
		}
	}
	return total, err
}

// unpackParts reads the arguments that batch and slice share.
func (c *Call) unpackParts(parameter any) (items []value.Value, count int, fill value.Value, err error) {
	err = c.Unpack("value", &items, parameter, &count, "fill_with?", &fill)
	if err == nil && (count < 1 || count > python.MaxItems) {
		err = fmt.Errorf("%s needs a count from 1 to %d", c.name, python.MaxItems)
	}
	return items, count, fill, cmp.Or(err, c.frame.spend(len(items)))
}

func batch(c *Call) (value.Value, error) {
	items, size, fill, err := c.unpackParts("linecount")
	if err != nil {
		return nil, err
	}
	var rows []value.Value
	for chunk := range slices.Chunk(items, size) {
		row := value.NewList(slices.Clone(chunk)...)
		for fill != nil && row.Len() < size {
			row.Append(fill)
		}
		rows = append(rows, row)
		c.frame.steps += weight(row)
	}
	return c.frame.generateAll(rows), nil
}

func columns(c *Call) (value.Value, error) {
	items, count, fill, err := c.unpackParts("slices")
	if err != nil {
		return nil, err
	}
	shortest, longer := len(items)/count, len(items)%count
	parts := make([]value.Value, count)
	for i := range parts {
		size := shortest
		if i < longer {
			size++
		}
		part := value.NewList(slices.Clone(items[:size])...)
		if fill != nil && i >= longer {
			part.Append(fill)
		}
		parts[i], items = part, items[size:]
	}
	return c.frame.generateAll(parts), c.frame.spend(count)
}

// eachItem gives a cursor over a filter's subject. Jinja's lazy filters take any false value, None too, as empty.
func (c *Call) eachItem() (cursor, error) {
	if subject := c.Args[0]; value.Truthy(subject) || isUndefined(subject) {
		return newCursor(subject)
	}
	return newCursor(value.Tuple{})
}

// applier applies to an item the filter or test that args name, with the rest of the call's arguments.
func (c *Call) applier(args []value.Value, isTest bool) (getter, error) {
	name, ok := bare(args[0]).(string)
	if !ok {
		return nil, fmt.Errorf("%s needs the name of a filter or test, not a %s", c.name, value.TypeName(args[0]))
	}
	f, at, rest, named := c.frame, c.node, slices.Clone(args[1:]), c.Named
	return func(item value.Value) (value.Value, error) {
		call := f.newCall(at, name)
		defer call.release()
		if call.Args = append(append(call.Args, item), rest...); named != nil {
			call.Named = named.Clone()
		}
		return call.filter(isTest)
	}, nil
}

func mapItems(c *Call) (value.Value, error) {
	next, err := c.eachItem()
	if err != nil {
		return nil, err
	}
	var change getter
	if len(c.Args) > 1 {
		change, err = c.applier(c.Args[1:], false)
	} else {
		var attribute, fallback value.Value
		err = c.Unpack("value", new(value.Value), "attribute", &attribute, "default?", &fallback)
		change = c.getter(attribute, fallback)
	}
	return c.frame.generate(next.transform(change)), err
}

func selecting(keep, byAttribute bool) builtin {
	return func(c *Call) (value.Value, error) {
		next, err := c.eachItem()
		if err != nil {
			return nil, err
		}
		args, get, test := c.Args[1:], c.getter(nil, nil), c.getter(nil, nil)
		if byAttribute && len(args) == 0 {
			return nil, errors.New(c.name + " needs the name of an attribute")
		}
		if byAttribute {
			args, get = args[1:], c.getter(args[0], nil)
		}
		if len(args) > 0 {
			test, err = c.applier(args, true)
		}
		r := c.frame.renderer
		return r.generate(next.filter(func(item value.Value) (bool, error) {
			v, err := get(item)
			if err == nil {
				v, err = test(v)
			}
			return value.Truthy(v) == keep, cmp.Or(err, usable(v), r.spend(1))
		})), err
	}
}
