package serialize

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/natron-cm/natron/internal/value"
)

// tomlFormat lays a file out as Python's toml package does, so that files written by Salt stay unchanged.
type tomlFormat struct{}

type tomlTable struct {
	path    string // Dotted, and quoted where needed.
	entries *value.Map
	depth   int
}

func (*tomlFormat) dump(v value.Value) (string, error) {
	root, err := mapping("TOML", v)
	if err != nil {
		return "", err
	}
	text, queue, err := tomlTable{entries: root}.body()
	out := []byte(text)
	// Tables come level by level. One that holds only tables needs no header.
	for i := 0; i < len(queue) && err == nil; i++ {
		var inner []tomlTable
		text, inner, err = queue[i].body()
		if queue = append(queue, inner...); text == "" && inner != nil {
			continue
		}
		if len(out) > 0 && string(out[len(out)-2:]) != "\n\n" {
			out = append(out, '\n')
		}
		out = fmt.Appendf(out, "[%s]\n%s", queue[i].path, text)
	}
	return string(out), err
}

// body writes a table's values and arrays of tables, and returns the tables in it.
func (t tomlTable) body() (text string, tables []tomlTable, err error) {
	if t.depth > value.MaxDepth {
		return "", nil, value.ErrTooDeep
	}
	var values, arrays strings.Builder
	for key, v := range t.entries.All() {
		name := tomlKey(key)
		inner := tomlTable{path: strings.TrimPrefix(t.path+"."+name, "."), depth: t.depth + 1}
		items, _ := value.Sequence(v)
		switch inner.entries, _ = v.(*value.Map); {
		case v == nil:
		case inner.entries != nil:
			tables = append(tables, inner)
		case len(items) > 0 && !slices.ContainsFunc(items, isNotMap):
			err = inner.writeArray(&arrays, items)
		default:
			text, err = tomlValue(v, inner.depth)
			values.WriteString(name + " = " + text + "\n")
		}
		if err != nil {
			return "", nil, err
		}
	}
	return values.String() + arrays.String(), tables, nil
}

func isNotMap(v value.Value) bool {
	_, ok := v.(*value.Map)
	return !ok
}

func (t tomlTable) writeArray(out *strings.Builder, items []value.Value) error {
	for _, item := range items {
		t.entries = item.(*value.Map)
		text, queue, err := t.body()
		if strings.HasPrefix(text, "[") {
			text = "\n" + text
		} else {
			text += "\n"
		}
		fmt.Fprintf(out, "[[%s]]\n%s", t.path, text)
		for i := 0; i < len(queue) && err == nil; i++ {
			var inner []tomlTable
			if text, inner, err = queue[i].body(); text != "" || inner == nil {
				fmt.Fprintf(out, "[%s]\n%s", queue[i].path, text)
			}
			queue = append(queue, inner...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func tomlKey(key value.Value) string { return toml.Key{value.Str(key)}.String() }

func tomlValue(v value.Value, depth int) (string, error) {
	if depth > value.MaxDepth {
		return "", value.ErrTooDeep
	}
	switch v := v.(type) {
	case nil:
		return "", errors.New("TOML has no null, so an array cannot hold one")
	case tomlTime:
		return string(v), nil
	case bool, int, *big.Int, float64:
		return strings.NewReplacer("e+0", "e+", "e-0", "e-").Replace(strings.ToLower(value.Str(v))), nil
	case *value.Map:
		var fields []string
		for key, inner := range v.All() {
			text, err := tomlValue(inner, depth+1)
			if err != nil {
				return "", err
			}
			fields = append(fields, tomlKey(key)+" = "+text)
		}
		return "{ " + strings.Join(fields, ", ") + " }", nil
	case *value.List, value.Tuple:
		items, _ := value.Sequence(v)
		out := []byte("[")
		for _, item := range items {
			text, err := tomlValue(item, depth+1)
			if err != nil {
				return "", err
			}
			out = fmt.Appendf(out, " %s,", text)
		}
		return string(out) + "]", nil
	}
	text, err := value.AppendJSON(nil, v, value.JSONOptions{})
	return strings.ReplaceAll(string(text), "\x7f", `\u007f`), err
}

func (*tomlFormat) load(text string) (value.Value, error) {
	var document map[string]any
	meta, err := toml.Decode(text, &document)
	if err != nil {
		return nil, err
	}
	order := map[string]int{}
	for i, key := range slices.Backward(meta.Keys()) {
		for ; len(key) > 0; key = key[:len(key)-1] {
			order[key.String()] = i
		}
	}
	return fromTOML(document, nil, order), nil
}

// fromTOML restores the order of keys, from where each path first occurs.
func fromTOML(v any, path toml.Key, order map[string]int) value.Value {
	switch v := v.(type) {
	case map[string]any:
		below := func(key string) toml.Key { return append(slices.Clip(path), key) }
		m := value.NewMap(len(v))
		for _, key := range slices.SortedFunc(maps.Keys(v), func(a, b string) int {
			return cmp.Or(order[below(a).String()]-order[below(b).String()], cmp.Compare(a, b))
		}) {
			m.Set(key, fromTOML(v[key], below(key), order))
		}
		return m
	case []map[string]any:
		return listFromTOML(v, path, order)
	case []any:
		return listFromTOML(v, path, order)
	case int64:
		return int(v)
	case time.Time:
		text, _ := toml.Marshal(v)
		return tomlTime(text)
	}
	return v
}

func listFromTOML[T any](items []T, path toml.Key, order map[string]int) *value.List {
	list := value.NewList()
	for _, item := range items {
		list.Append(fromTOML(item, path, order))
	}
	return list
}

// tomlTime is a date or time, kept apart from text so that it is written back without quotes.
type tomlTime string

func (tomlTime) TypeName() string { return "datetime" }
func (t tomlTime) Repr() string   { return string(t) }
