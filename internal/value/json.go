package value

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// JSONOptions are the arguments of Python's json.dumps, whose exact output users' files depend on.
type JSONOptions struct {
	Indent        *string // One level of indentation. If nil, all goes on one line.
	SortKeys      bool
	ASCII         bool   // Write other characters as \uXXXX.
	ItemSeparator string // By default ", ", or "," when indenting.
	KeySeparator  string // By default ": ".
}

// Spaces makes an Indent.
func Spaces(n int) *string { return new(strings.Repeat(" ", max(n, 0))) }

// AppendJSON appends v as JSON. An Object is written as what its Plain method gives, or as text.
func AppendJSON(out []byte, v Value, options JSONOptions) ([]byte, error) {
	if options.ItemSeparator == "" {
		options.ItemSeparator = ", "
		if options.Indent != nil {
			options.ItemSeparator = ","
		}
	}
	if options.KeySeparator == "" {
		options.KeySeparator = ": "
	}
	w := jsonWriter{JSONOptions: options, out: out}
	err := w.write(v, 0)
	return w.out, err
}

type jsonWriter struct {
	JSONOptions
	out []byte
}

func (w *jsonWriter) write(v Value, depth int) error {
	if depth > MaxDepth {
		return ErrTooDeep
	}
	// Left to append, a large buffer grows by a quarter, and so is copied five times over.
	if room := cap(w.out) - len(w.out); room < len(w.out)/16 {
		w.out = slices.Grow(w.out, len(w.out))
	}
	switch v := v.(type) {
	case string:
		w.writeString(v)
	case Bytes:
		w.writeString(string(v))
	case *Map:
		return w.writeMap(v, depth)
	case *List:
		return w.writeItems(v.Items, depth)
	case Tuple:
		return w.writeItems(v, depth)
	case Object:
		return w.write(Plain(v), depth+1)
	default:
		text, err := jsonLiteral(v)
		w.out = append(w.out, text...)
		return err
	}
	return nil
}

func jsonLiteral(v Value) (string, error) {
	switch v := v.(type) {
	case nil:
		return "null", nil
	case bool:
		return strconv.FormatBool(v), nil
	case int, *big.Int:
		return Str(v), nil
	case float64:
		switch {
		case math.IsNaN(v):
			return "NaN", nil
		case math.IsInf(v, 0):
			return strings.Replace(FormatFloat(v), "inf", "Infinity", 1), nil
		}
		return FormatFloat(v), nil
	}
	return "", fmt.Errorf("a %s cannot be written as JSON here", TypeName(v))
}

func (w *jsonWriter) writeItems(items []Value, depth int) error {
	w.out = append(w.out, '[')
	for i, item := range items {
		w.separate(i, depth+1)
		if err := w.write(item, depth+1); err != nil {
			return err
		}
	}
	w.close(']', len(items), depth)
	return nil
}

func (w *jsonWriter) writeMap(m *Map, depth int) error {
	entries := m.Entries()
	if w.SortKeys {
		entries = m.Sorted()
	}
	w.out = append(w.out, '{')
	for i, e := range entries {
		w.separate(i, depth+1)
		if err := w.writeKey(e.Key); err != nil {
			return err
		}
		w.out = append(w.out, w.KeySeparator...)
		if err := w.write(e.Value, depth+1); err != nil {
			return err
		}
	}
	w.close('}', len(entries), depth)
	return nil
}

func (w *jsonWriter) writeKey(key Value) error {
	switch key.(type) {
	case string, Bytes, Object:
		return w.write(key, 0)
	}
	text, err := jsonLiteral(key)
	w.writeString(text)
	return err
}

func (w *jsonWriter) separate(position, depth int) {
	if position > 0 {
		w.out = append(w.out, w.ItemSeparator...)
	}
	w.newLine(depth)
}

func (w *jsonWriter) close(bracket byte, count, depth int) {
	if count > 0 {
		w.newLine(depth)
	}
	w.out = append(w.out, bracket)
}

func (w *jsonWriter) newLine(depth int) {
	if w.Indent != nil {
		w.out = append(w.out, '\n')
		for range depth {
			w.out = append(w.out, *w.Indent...)
		}
	}
}

func (w *jsonWriter) writeString(text string) {
	const special, letters = "\"\\\n\r\t\b\f", `"\nrtbf`
	out, start := w.out, 0
	out = append(out, '"')
	for i := 0; i < len(text); {
		if c := text[i]; c >= ' ' && c < 0x7f && c != '"' && c != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		out = append(out, text[start:i]...)
		switch at := strings.IndexRune(special, r); {
		case at >= 0:
			out = append(out, '\\', letters[at])
		case r < ' ' || w.ASCII:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		default:
			out = utf8.AppendRune(out, r)
		}
		i += size
		start = i
	}
	out = append(out, text[start:]...)
	out = append(out, '"')
	w.out = out
}

// Sorted returns the entries by key. Keys that Python could not order go by their text.
func (m *Map) Sorted() []Entry {
	entries := slices.Clone(m.Entries())
	slices.SortStableFunc(entries, func(a, b Entry) int {
		order, err := Compare(a.Key, b.Key)
		if err != nil {
			return strings.Compare(Str(a.Key), Str(b.Key))
		}
		return order
	})
	return entries
}

// Plain returns the data that stands for an Object once it leaves a template:
// what its Plain method gives (a set's items, say), or else its text.
func Plain(o Object) Value {
	if data, ok := o.(interface{ Plain() Value }); ok {
		return data.Plain()
	}
	return Str(o)
}
