package secret

import (
	"context"
	"log/slog"

	"github.com/natron-cm/natron/internal/value"
)

// Value returns v with the secrets of a level, and those above it, masked. It leaves v as it is.
// A deferred value shows as the call that it stands for.
func (s *Set) Value(v value.Value, from Level) value.Value {
	m := masker{set: s, from: from, empty: s.Highest() < from}
	masked, _ := m.mask(nil, v, 0)
	return masked
}

type masker struct {
	set   *Set
	from  Level
	empty bool
}

// mask copies only the lists and maps that hold something to mask.
func (m masker) mask(key, v value.Value, depth int) (_ value.Value, changed bool) {
	if depth > value.MaxDepth {
		return Mask, true
	}
	switch v := v.(type) {
	case *value.Deferred:
		return v.Notation(), true
	case *value.Map:
		return m.maskMap(v, depth)
	case *value.List:
		return m.maskItems(key, v, v.Items, depth)
	case value.Tuple:
		return m.maskItems(key, v, v, depth)
	case value.Object:
		masked, _ := m.mask(key, value.Plain(v), depth+1)
		return masked, true
	}
	if m.empty {
		return v, false
	}
	return m.maskScalar(key, v)
}

func (m masker) maskScalar(key, v value.Value) (value.Value, bool) {
	switch text := v.(type) {
	case nil, bool:
	case string:
		if SuggestsSecret(key) && m.set.is(text) >= m.from {
			return Mask, true
		}
		if masked := m.set.text(text, m.from); masked != text {
			return masked, true
		}
	case value.Bytes:
		if m.set.text(string(text), m.from) != string(text) {
			return Mask, true
		}
	default:
		// Small numbers are everywhere in results: exit codes, counts.
		if number := value.Str(v); len(number) >= shortestMarked && m.set.is(number) >= max(m.from, Marked) && key != "__run_num__" {
			return Mask, true
		}
	}
	return v, false
}

func (m masker) maskItems(key, original value.Value, items []value.Value, depth int) (value.Value, bool) {
	var masked *value.List
	for i, item := range items {
		if item, changed := m.mask(key, item, depth+1); changed {
			if masked == nil {
				masked = value.NewList(append([]value.Value(nil), items...)...)
			}
			masked.Items[i] = item
		}
	}
	if masked == nil {
		return original, false
	}
	return masked, true
}

func (m masker) maskMap(original *value.Map, depth int) (value.Value, bool) {
	var masked *value.Map
	for i, e := range original.Entries() {
		item, changed := m.mask(e.Key, e.Value, depth+1)
		key, keyChanged := m.maskKey(e.Key)
		if masked == nil && (changed || keyChanged) {
			masked = value.NewMap(original.Len())
			masked.Ordered = original.Ordered
			for _, earlier := range original.Entries()[:i] {
				masked.Put(earlier)
			}
		}
		if masked == nil {
			continue
		}
		// Two states whose names differ only in a secret must both be reported.
		for n, base := 2, key; keyChanged && masked.Has(key); n++ {
			key = value.Str(n) + "*" + value.Str(base)
		}
		if changed {
			e.Origin = nil // It holds a number's text as typed.
		}
		masked.Put(value.Entry{Key: key, Value: item, Origin: e.Origin})
	}
	if masked == nil {
		return original, false
	}
	return masked, true
}

// maskKey spares the keys that results are read by, and a password that is the word password.
func (m masker) maskKey(key value.Value) (value.Value, bool) {
	name, ok := key.(string)
	if !ok || m.empty {
		return key, false
	}
	switch name {
	case "name", "changes", "result", "comment", "duration", "start_time", "__id__", "__sls__", "__run_num__":
		return key, false
	}
	if SuggestsSecret(key) {
		m.from = max(m.from, Marked)
	}
	if masked := m.set.within(name, m.from); masked != name {
		return masked, true
	}
	return key, false
}

// Handler returns a log handler that masks messages and attributes before next gets them.
func (s *Set) Handler(next slog.Handler) slog.Handler { return handler{next, s} }

type handler struct {
	slog.Handler
	set *Set
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	masked := slog.NewRecord(record.Time, record.Level, h.set.Text(record.Message), record.PC)
	for attribute := range record.Attrs {
		masked.AddAttrs(h.mask(attribute))
	}
	return h.Handler.Handle(ctx, masked)
}

func (h handler) mask(attribute slog.Attr) slog.Attr {
	text := attribute.Value.Resolve().String()
	if masked := h.set.Text(text); masked != text {
		return slog.String(attribute.Key, masked)
	}
	return attribute
}

func (h handler) WithAttrs(attributes []slog.Attr) slog.Handler {
	masked := make([]slog.Attr, len(attributes))
	for i, attribute := range attributes {
		masked[i] = h.mask(attribute)
	}
	return handler{h.Handler.WithAttrs(masked), h.set}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.set}
}
