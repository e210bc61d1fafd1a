package value

import (
	"strconv"
	"strings"
)

// Traverse follows a path such as a:b:0 as Salt does. In a list, a step is an index, or a
// key of the first mapping in it that has one. A step also finds a number or boolean key.
func Traverse(v Value, path, delimiter string) (Value, bool) {
	if delimiter == "" {
		delimiter = ":"
	}
	for step := range strings.SplitSeq(path, delimiter) {
		var found bool
		if v, found = Step(v, step); !found {
			return nil, false
		}
		v = Forced(v)
	}
	return v, true
}

// Step is one step of Traverse.
func Step(v Value, step string) (Value, bool) {
	if m, ok := v.(*Map); ok {
		if inner, found := m.Get(step); found {
			return inner, true
		}
		if key, ok := scalarKey(step); ok {
			return m.Get(key)
		}
		return nil, false
	}
	items, _ := Sequence(v)
	var key Value = step
	index, err := strconv.Atoi(step)
	if err == nil {
		key = index
	}
	for _, item := range items {
		if m, ok := item.(*Map); ok && m.Has(key) {
			return m.Get(key)
		}
	}
	if index < 0 {
		index += len(items)
	}
	if err != nil || index < 0 || index >= len(items) {
		return nil, false
	}
	return items[index], true
}

func scalarKey(step string) (Value, bool) {
	switch strings.ToLower(step) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	case "null", "none":
		return nil, true
	}
	if step == "" || !strings.ContainsAny(step[:1], "+-0123456789") {
		return nil, false
	}
	if whole, err := strconv.Atoi(step); err == nil {
		return whole, true
	}
	number, err := strconv.ParseFloat(step, 64)
	return number, err == nil
}
