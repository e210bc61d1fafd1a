package hiera

import (
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
)

// strategy says how the values of one key combine.
type strategy struct {
	Strategy   string `arg:"strategy,required" choices:"first,unique,hash,deep"`
	Knockout   string `arg:"knockout_prefix"`
	Sort       bool   `arg:"sort_merged_arrays"`
	HashArrays bool   `arg:"merge_hash_arrays"`
	toArray    bool
}

// keyOptions is an entry of lookup_options whose key starts with ^.
type keyOptions struct {
	strategy
	pattern *pyre.Regexp
}

// readOptions merges lookup_options as a hash: the strongest file that names a key decides all of its options.
func (h *hierarchy) readOptions() {
	all := value.NewMap(0)
	for _, f := range slices.Backward(h.entries[optionsKey]) {
		m, ok := h.interpolate(f.Value, f).(*value.Map)
		if !ok && f.Value != nil {
			h.fail(f.pos(), "lookup_options must map keys to their options")
		}
		all.Update(m)
	}
	h.options = make(map[string]strategy, all.Len())
	for _, e := range all.Entries() {
		key := value.Str(e.Key)
		s, err := parseStrategy(e.Value)
		var pattern *pyre.Regexp
		if err == nil && strings.HasPrefix(key, "^") {
			pattern, err = pyre.Compile(key, 0)
		}
		switch {
		case err != nil:
			h.problems.Add(e.Origin.Pos(), err)
		case pattern != nil:
			h.patterns = append(h.patterns, keyOptions{s, pattern})
		default:
			h.options[key] = s
		}
	}
}

func parseStrategy(v value.Value) (strategy, error) {
	var options struct {
		Merge   value.Value `arg:"merge" default:"first"`
		Convert string      `arg:"convert_to" choices:"Array"`
	}
	given, ok := v.(*value.Map)
	if !ok {
		return strategy{}, fmt.Errorf(`want options such as "merge: deep", not a %s`, value.TypeName(v))
	}
	if err := args.Bind(&options, nil, given); err != nil {
		return strategy{}, err
	}
	merge, ok := options.Merge.(*value.Map)
	if !ok {
		merge = value.MapOf("strategy", options.Merge)
	}
	s := strategy{toArray: options.Convert != ""}
	return s, args.Bind(&s, nil, merge)
}

func (h *hierarchy) optionsFor(key string) strategy {
	if s, ok := h.options[key]; ok {
		return s
	}
	for _, options := range h.patterns {
		found, err := options.pattern.Search(key)
		h.problems.Add(h.entries[key][0].pos(), err)
		if found != nil {
			return options.strategy
		}
	}
	return strategy{Strategy: "first"}
}

// accepts checks one of count values that are to be merged.
func (s strategy) accepts(v value.Value, count int) error {
	if _, isMap := v.(*value.Map); count > 1 && (s.Strategy == "hash" && !isMap || s.Strategy == "unique" && isMap) {
		return fmt.Errorf("a %s merge cannot take a %s", s.Strategy, value.TypeName(v))
	}
	return nil
}

func (s strategy) convert(v value.Value) value.Value {
	if s.toArray {
		return value.NewList(itemsOf(v)...)
	}
	return v
}

// fold merges values that are in order from the strongest. It changes none of them.
func (s strategy) fold(values []value.Value) value.Value {
	if s.Strategy == "unique" {
		return value.NewList(distinct(flatten(nil, values))...)
	}
	merged := values[0]
	for _, weaker := range values[1:] {
		if s.Strategy == "deep" {
			merged = s.deep(merged, weaker)
			continue
		}
		m := weaker.(*value.Map).Clone()
		m.Update(merged.(*value.Map))
		merged = m
	}
	return merged
}

func flatten(out, items []value.Value) []value.Value {
	for _, item := range items {
		if inner, isList := value.Sequence(item); isList {
			out = flatten(out, inner)
		} else {
			out = append(out, item)
		}
	}
	return out
}

func distinct(items []value.Value) []value.Value {
	seen := make(map[string]bool, len(items))
	return slices.DeleteFunc(items, func(item value.Value) bool {
		if holds(item, isDeferred) {
			return false // What it will be is not known here.
		}
		text, _ := value.AppendJSON(nil, item, value.JSONOptions{SortKeys: true})
		repeated := seen[string(text)]
		seen[string(text)] = true
		return repeated
	})
}

func (s strategy) deep(strong, weak value.Value) value.Value {
	switch strong := strong.(type) {
	case nil:
		return weak
	case string:
		if s.knocksOut(strong) {
			return ""
		}
	case *value.Map:
		if weak, ok := weak.(*value.Map); ok {
			merged := weak.Clone()
			for _, e := range strong.Entries() {
				old, _ := weak.Get(e.Key)
				e.Value = s.deep(e.Value, old)
				merged.Put(e)
			}
			return merged
		}
	case *value.List:
		if weak, ok := weak.(*value.List); ok {
			return value.NewList(s.deepItems(strong.Items, weak.Items)...)
		}
		return value.NewList(slices.DeleteFunc(slices.Clone(strong.Items), s.knocksOut)...)
	}
	return strong
}

func (s strategy) knocksOut(v value.Value) bool {
	text, _ := v.(string)
	return s.Knockout != "" && strings.HasPrefix(text, s.Knockout)
}

func (s strategy) deepItems(strong, weak []value.Value) []value.Value {
	merged := slices.Clone(weak)
	for _, item := range strong {
		if s.knocksOut(item) {
			target := strings.TrimPrefix(value.Str(item), s.Knockout)
			merged = slices.DeleteFunc(merged, func(v value.Value) bool { return target == "" || v == target || v == item })
		}
	}
	strong = slices.DeleteFunc(slices.Clone(strong), s.knocksOut)
	notMap := func(v value.Value) bool { _, ok := v.(*value.Map); return !ok }
	if s.HashArrays && !slices.ContainsFunc(strong, notMap) && !slices.ContainsFunc(merged, notMap) {
		paired := min(len(strong), len(merged))
		for i := range paired {
			merged[i] = s.deep(strong[i], merged[i])
		}
		return append(merged, strong[paired:]...)
	}
	merged = distinct(append(merged, strong...))
	if s.Sort {
		slices.SortStableFunc(merged, func(a, b value.Value) int { order, _ := value.Compare(a, b); return order })
	}
	return merged
}
