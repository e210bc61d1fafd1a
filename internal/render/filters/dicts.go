package filters

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/render/jmespath"
	"github.com/natron-cm/natron/internal/value"
)

func dictFilters() table {
	return table{
		"traverse":              traverse,
		"compare_dicts":         binary("new", compareDicts),
		"set_dict_key_value":    editPath(func(_, given value.Value) (value.Value, error) { return given, nil }),
		"update_dict_key_value": editPath(updated),
		"append_dict_key_value": editPath(func(old, given value.Value) (value.Value, error) { return extended(old, value.Tuple{given}) }),
		"extend_dict_key_value": editPath(extended),
		"to_entries":            unary(toEntries),
		"from_entries":          unary(fromEntries),
		"mysql_to_dict":         binary("key", tableToDict),
		"json_query":            binary("expr", jsonQuery),
		"method_call":           methodCall,
		"json_encode_dict":      unary(encodeStrings),
		"json_decode_dict":      unary(encodeStrings),
		"json_encode_list":      unary(encodeStrings),
		"json_decode_list":      unary(encodeStrings),
	}
}

func traverse(c *jinja.Call) (value.Value, error) {
	var v, key, fallback value.Value
	delimiter := ":"
	if err := c.Unpack("data", &v, "key", &key, "default?", &fallback, "delimiter?", &delimiter); err != nil {
		return nil, err
	}
	if isUndefined(v) || isUndefined(key) { // Only the default may be.
		_, err := jinja.Iterate(v)
		_, keyErr := jinja.Iterate(key)
		return fallback, errors.Join(err, keyErr)
	}
	steps, isList := value.Sequence(key)
	if !isList {
		steps = value.ListOf(strings.Split(value.Str(key), delimiter)).Items
	}
	for _, step := range steps {
		var found bool
		if v, found = value.Step(v, value.Str(step)); !found {
			return fallback, nil
		}
	}
	return v, nil
}

func compareDicts(old, current *value.Map) (*value.Map, error) {
	changes := value.NewMap(0)
	for key, before := range old.All() {
		if after, kept := current.Get(key); !kept {
			changes.Set(key, value.MapOf("new", "", "old", before))
		} else if !value.Equal(before, after) {
			changes.Set(key, value.MapOf("old", before, "new", after))
		}
	}
	for key, after := range current.All() {
		if !old.Has(key) {
			changes.Set(key, value.MapOf("old", "", "new", after))
		}
	}
	return changes, nil
}

// editPath makes a filter that changes a mapping in place at a path such as a:b, making the way to it.
func editPath(edit func(old, given value.Value) (value.Value, error)) jinja.Function {
	return func(c *jinja.Call) (value.Value, error) {
		var root *value.Map
		var given value.Value
		var ordered bool
		keys, delimiter := "", ":"
		if err := c.Unpack("in_dict", &root, "keys", &keys, "value", &given, "delimiter?", &delimiter, "ordered_dict?", &ordered); err != nil {
			return nil, err
		}
		if delimiter == "" {
			return nil, errors.New("the delimiter is empty")
		}
		steps, m := strings.Split(keys, delimiter), root
		last := steps[len(steps)-1]
		for _, step := range steps[:len(steps)-1] {
			inner, ok := m.At(step).(*value.Map)
			if !ok {
				inner = &value.Map{Ordered: ordered}
				m.Set(step, inner)
			}
			m = inner
		}
		edited, err := edit(m.At(last), given)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", keys, err)
		}
		m.Set(last, edited)
		return root, nil
	}
}

func updated(old, given value.Value) (value.Value, error) {
	if old == nil {
		old = value.NewMap(0)
	}
	m, ok := old.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("a %s cannot be updated", value.TypeName(old))
	}
	if other, ok := given.(*value.Map); ok {
		m.Update(other)
		return m, nil
	}
	pairs, err := jinja.Iterate(given)
	for _, item := range pairs {
		pair, _ := value.Sequence(item)
		if len(pair) != 2 || !value.Hashable(pair[0]) {
			return nil, errors.New("expected a mapping, or a list of pairs")
		}
		m.Set(pair[0], pair[1])
	}
	return m, err
}

func extended(old, given value.Value) (value.Value, error) {
	if old == nil {
		old = value.NewList()
	}
	list, ok := old.(*value.List)
	if !ok {
		return nil, fmt.Errorf("a %s cannot be added to", value.TypeName(old))
	}
	items, err := jinja.Iterate(given)
	list.Append(items...)
	return list, err
}

func orderedDict(c *jinja.Call) (value.Value, error) {
	m := &value.Map{Ordered: true}
	for _, given := range c.Args {
		if _, err := updated(m, given); err != nil {
			return nil, err
		}
	}
	m.Update(c.Named)
	return m, nil
}

func toEntries(v value.Value) (*value.List, error) {
	entries := value.NewList()
	switch v := v.(type) {
	case *value.Map:
		for key, inner := range v.All() {
			entries.Append(value.MapOf("key", key, "value", inner))
		}
	case *value.List:
		for i, item := range v.Items {
			entries.Append(value.MapOf("key", i, "value", item))
		}
	default:
		return nil, fmt.Errorf("expected a mapping or a list, not %s", value.TypeName(v))
	}
	return entries, nil
}

func fromEntries(entries []value.Value) (*value.Map, error) {
	m := value.NewMap(len(entries))
	for i, item := range entries {
		entry, _ := item.(*value.Map)
		fields := value.NewMap(entry.Len())
		for name, v := range entry.All() {
			fields.Set(strings.ToLower(value.Str(name)), v)
		}
		key := fields.At("key")
		if key == nil {
			key = fields.At("name")
		}
		if key == nil || !value.Hashable(key) {
			return nil, fmt.Errorf("entry %d has no usable key or name", i+1)
		}
		m.Set(key, fields.At("value"))
	}
	return m, nil
}

// tableToDict reads the lines of a table that the mysql client drew, into rows by one column.
func tableToDict(lines []value.Value, column string) (*value.Map, error) {
	var header []string
	rows := value.NewMap(0)
	for _, item := range lines {
		line := strings.TrimSpace(value.Str(item))
		if !strings.HasPrefix(line, "|") {
			continue
		}
		cells := strings.Split(strings.TrimSuffix(line[1:], "|"), "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if header == nil {
			header = cells
			continue
		}
		if len(cells) < len(header) || !slices.Contains(header, column) {
			return nil, fmt.Errorf("a row is short, or there is no column %q", column)
		}
		row := value.NewMap(len(header))
		for i, name := range header {
			row.Set(name, parseNumber(cells[i]))
		}
		rows.Set(row.At(column), row)
	}
	return rows, nil
}

// encodeStrings turns every string into bytes, which despite their names is all that Salt's filters do.
func encodeStrings(v value.Value) (value.Value, error) {
	budget := maxItems
	var encode func(v value.Value, depth int) value.Value
	encode = func(v value.Value, depth int) value.Value {
		if budget--; budget < 0 || depth > value.MaxDepth {
			budget = -1
			return nil
		}
		switch v := v.(type) {
		case string:
			return value.Bytes(v)
		case *value.Map:
			m := value.NewMap(v.Len())
			for key, inner := range v.All() {
				m.Set(encode(key, depth+1), encode(inner, depth+1))
			}
			return m
		case *value.List, value.Tuple:
			items, _ := value.Sequence(v)
			list := value.NewList()
			for _, item := range items {
				list.Append(encode(item, depth+1))
			}
			return list
		}
		return v
	}
	if v = encode(v, 0); budget < 0 {
		return nil, errors.New("the value is too large, or contains itself")
	}
	return v, nil
}

// methodCall gives None if there is no such method.
func methodCall(c *jinja.Call) (value.Value, error) {
	if len(c.Args) < 2 {
		return nil, errors.New("the name of a method is missing")
	}
	result, _, err := c.CallMethod(c.Args[0], value.Str(c.Args[1]), c.Args[2:], c.Named)
	return result, err
}

func jsonQuery(v value.Value, expression string) (value.Value, error) {
	return jmespath.Search(expression, v)
}
