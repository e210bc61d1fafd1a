package jinja

import (
	"cmp"
	"html"
	"strings"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

// markup is a string that is safe in HTML as it is, and that escapes the strings that are added to it.
type markup string

func (markup) TypeName() string               { return "Markup" }
func (m markup) Repr() string                 { return "Markup(" + value.Repr(string(m)) + ")" }
func (m markup) String() string               { return string(m) }
func (m markup) Truthy() bool                 { return m != "" }
func (m markup) Equal(other value.Value) bool { return value.Equal(string(m), bare(other)) }

func isMarkup(v value.Value) bool { return is[markup](v) }

func escapedText(v value.Value) (string, error) {
	text, err := python.Str(v)
	if isMarkup(v) || is[*module](v) {
		return text, err
	}
	return html.EscapeString(text), err
}

func escape(v value.Value) (value.Value, error) {
	text, err := escapedText(v)
	return markup(text), err
}

// keepMarkup makes a string that was derived from markup markup too.
func keepMarkup(source, derived value.Value) value.Value {
	if isMarkup(source) {
		return recast[string, markup](derived, false)
	}
	return derived
}

func keepingMarkup(filter builtin) builtin {
	return func(c *Call) (value.Value, error) {
		result, err := filter(c)
		return keepMarkup(c.Args[0], result), err
	}
}

// escapeStrings escapes a string, or those that a tuple, list or dict holds.
func escapeStrings(v value.Value) value.Value {
	one := func(v value.Value) value.Value {
		if text, ok := v.(string); ok {
			return html.EscapeString(text)
		}
		return bare(v)
	}
	if dict, ok := v.(*value.Map); ok {
		escaped := value.NewMap(dict.Len())
		for key, item := range dict.All() {
			escaped.Set(key, one(item))
		}
		return escaped
	}
	items, ok := value.Sequence(v)
	if !ok {
		return one(v)
	}
	escaped := make(value.Tuple, len(items))
	for i, item := range items {
		escaped[i] = one(item)
	}
	return escaped
}

func operateOnMarkup(operator syntax.Operator, a, b value.Value) (value.Value, error) {
	if operator == syntax.Add || operator == syntax.Modulo {
		a, b = escapeStrings(a), escapeStrings(b)
	}
	result, err := arithmetic(operator, bare(a), bare(b))
	return recast[string, markup](result, false), err
}

func markupMethods(text map[string]builtin) map[string]builtin {
	methods := map[string]builtin{"striptags": onText(stripTags), "unescape": onText(html.UnescapeString)}
	for name, method := range text {
		methods[name] = keepingMarkup(method)
	}
	for name, firstEscaped := range map[string]int{"format": 1, "join": 1, "replace": 2} {
		methods[name] = keepingMarkup(func(c *Call) (value.Value, error) {
			for i := firstEscaped; i < len(c.Args); i++ {
				c.Args[i] = escapeStrings(c.Args[i])
			}
			c.Named = escapeStrings(cmp.Or(c.Named, &value.Map{})).(*value.Map)
			return text[name](c)
		})
	}
	return methods
}

func stripTags(text string) string {
	for _, brackets := range [...][2]string{{"<!--", "-->"}, {"<", ">"}} {
		var kept strings.Builder
		for {
			before, inside, opened := strings.Cut(text, brackets[0])
			_, after, closed := strings.Cut(inside, brackets[1])
			if !opened || !closed {
				break
			}
			kept.WriteString(before)
			text = after
		}
		text = kept.String() + text
	}
	return html.UnescapeString(strings.Join(python.Split(text, "", -1), " "))
}
