package value

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ErrTooDeep reports a value nested beyond MaxDepth, or one that contains itself.
var ErrTooDeep = fmt.Errorf("value is nested more than %d levels deep, or contains itself", MaxDepth)

// Str is Python's str(v). An Object may differ from its Repr with a String method.
func Str(v Value) string {
	switch v := v.(type) {
	case string:
		return v
	case int:
		return strconv.Itoa(v)
	case fmt.Stringer:
		return v.String()
	}
	return Repr(v)
}

// Repr is Python's repr(v).
func Repr(v Value) string { return string(appendRepr(nil, v, nil)) }

// open holds the lists and maps that are being written, to find those that contain themselves.
func appendRepr(out []byte, v Value, open []Value) []byte {
	switch v := v.(type) {
	case nil:
		return append(out, "None"...)
	case bool:
		if v {
			return append(out, "True"...)
		}
		return append(out, "False"...)
	case int:
		return strconv.AppendInt(out, int64(v), 10)
	case *big.Int:
		return v.Append(out, 10)
	case float64:
		return append(out, FormatFloat(v)...)
	case string:
		return appendQuoted(out, v, false)
	case Bytes:
		return appendQuoted(append(out, 'b'), string(v), true)
	case *List:
		if len(open) > MaxDepth || slices.Contains(open, Value(v)) {
			return append(out, "[...]"...)
		}
		return append(appendItems(append(out, '['), v.Items, append(open, v)), ']')
	case Tuple:
		if len(open) > MaxDepth {
			return append(out, "(...)"...)
		}
		out = appendItems(append(out, '('), v, append(open, nil))
		if len(v) == 1 {
			out = append(out, ',')
		}
		return append(out, ')')
	case *Map:
		return appendMapRepr(out, v, open)
	case Object:
		return append(out, v.Repr()...)
	}
	return fmt.Appendf(out, "<%T>", v)
}

func appendItems(out []byte, items, open []Value) []byte {
	for i, item := range items {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = appendRepr(out, item, open)
	}
	return out
}

func appendMapRepr(out []byte, m *Map, open []Value) []byte {
	if len(open) > MaxDepth || slices.Contains(open, Value(m)) {
		return append(out, "{...}"...)
	}
	out, open = append(out, '{'), append(open, m)
	for i, e := range m.Entries() {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = appendRepr(append(appendRepr(out, e.Key, open), ": "...), e.Value, open)
	}
	return append(out, '}')
}

func appendQuoted(out []byte, text string, bytewise bool) []byte {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	out = append(out, byte(quote))
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		rawByte := bytewise || r == utf8.RuneError && size == 1
		if rawByte {
			r, size = rune(text[0]), 1
		}
		text = text[size:]
		switch {
		case r == quote || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\r':
			out = append(out, `\r`...)
		case r == '\t':
			out = append(out, `\t`...)
		case unicode.IsPrint(r) && (r < utf8.RuneSelf || !rawByte):
			out = utf8.AppendRune(out, r)
		case r <= 0xff:
			out = fmt.Appendf(out, `\x%02x`, r)
		case r <= 0xffff:
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = fmt.Appendf(out, `\U%08x`, r)
		}
	}
	return append(out, byte(quote))
}

// FormatFloat is Python's repr of a float.
func FormatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size >= 1e16 || size < 1e-4 && f != 0:
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
