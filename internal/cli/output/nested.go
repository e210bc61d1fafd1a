package output

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/value"
)

const rule = "----------"

// nested is Salt's default format: a tree by indentation, with keys sorted unless the user ordered them.
func (p *page) nested(v value.Value, indent int, prefix string, keys Color) {
	if items, ok := value.Sequence(v); ok {
		for _, item := range items {
			if _, isList := value.Sequence(item); isList {
				p.line(keys, indent, "|_")
				p.nested(item, indent+2, "- ", keys)
			} else if _, isMap := item.(*value.Map); isMap {
				p.line(keys, indent, "|_")
				p.nested(item, indent+2, "", keys)
			} else {
				p.nested(item, indent, "- ", keys)
			}
		}
		return
	}
	switch v := asText(v).(type) {
	case string:
		for _, line := range splitLines(v) {
			p.line(Green, indent, prefix, line)
			prefix = strings.Repeat(" ", len(prefix))
		}
	case *value.Map:
		if indent > 0 {
			p.line(keys, indent, rule)
		}
		entries := v.Entries()
		if !v.Ordered {
			entries = slices.SortedStableFunc(slices.Values(entries), byKey)
		}
		for _, e := range entries {
			p.line(keys, indent, indented(value.Str(e.Key), indent), ":")
			p.nested(e.Value, indent+4, "", keys)
		}
	default:
		p.line(Yellow, indent, prefix, value.Str(v))
	}
}

func byKey(a, b value.Entry) int {
	if order, err := value.Compare(a.Key, b.Key); err == nil {
		return order
	}
	return strings.Compare(value.Str(a.Key), value.Str(b.Key))
}

func asText(v value.Value) value.Value {
	if data, ok := v.(value.Bytes); ok && utf8.ValidString(string(data)) {
		return string(data)
	}
	return v
}

// txt puts the minion's id before each line, for grep.
func (p *page) txt(v value.Value) {
	byMinion, ok := v.(*value.Map)
	if !ok {
		p.line(Plain, 0, value.Str(v))
		return
	}
	for id, answer := range byMinion.All() {
		for _, line := range splitLines(value.Str(asText(answer))) {
			p.line(Plain, 0, value.Str(id), ": ", line)
		}
	}
}
