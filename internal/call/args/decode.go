package args

import (
	"cmp"
	"fmt"
	"io/fs"
	"math/big"
	"reflect"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// Decoder is a field type that reads its own argument. typed is a number's or boolean's
// text as the user typed it, or "". It is not called for None.
type Decoder interface {
	DecodeArg(v value.Value, typed string) error
}

// Text is a string that keeps a number as it was typed: the version 1.10 stays 1.10.
type Text string

// DecodeArg implements Decoder.
func (t *Text) DecodeArg(v value.Value, typed string) error {
	text, err := scalarText(v)
	*t = Text(cmp.Or(typed, text))
	return err
}

// CommaSeparated gives the words of a list whose items may each hold several, with commas between them.
func CommaSeparated(items []string) (words []string) {
	for word := range strings.SplitSeq(strings.Join(items, ","), ",") {
		if word = strings.TrimSpace(word); word != "" {
			words = append(words, word)
		}
	}
	return words
}

// Mode is Unix permission bits, with setuid, setgid and sticky as 04000, 02000 and 01000.
// It reads the digits as octal however they are typed: 644, 0644, '0644' or 0o644.
type Mode uint32

// DecodeArg implements Decoder.
func (m *Mode) DecodeArg(v value.Value, typed string) error {
	text := cmp.Or(typed, value.Str(v))
	bits, err := strconv.ParseUint(strings.TrimPrefix(strings.Trim(text, `"' `), "0o"), 8, 12)
	if err != nil {
		return fmt.Errorf("%s is not an octal mode such as 0644", text)
	}
	*m = Mode(bits)
	return nil
}

// Umask returns the permission bits of an optional mode, as a command's Spec takes them.
func (m *Mode) Umask() *fs.FileMode {
	if m == nil {
		return nil
	}
	return new(fs.FileMode(*m).Perm())
}

// TypedText returns the text that a number or boolean was typed as, or "".
func TypedText(origin *value.Origin) string {
	if origin == nil {
		return ""
	}
	return origin.Typed
}

var (
	valueType = reflect.TypeFor[value.Value]()
	mapType   = reflect.TypeFor[*value.Map]()
)

func decode(field reflect.Value, v value.Value, typed string) error {
	t, v := field.Type(), value.Forced(v)
	if isUnset(t, v) {
		if t.Kind() == reflect.Bool {
			field.SetBool(false)
		}
		return nil
	}
	if decoder, ok := field.Addr().Interface().(Decoder); ok {
		return decoder.DecodeArg(v, typed)
	}
	switch {
	case t == valueType:
		if v != nil {
			field.Set(reflect.ValueOf(v))
		}
		return nil
	case t == mapType:
		m, err := toMap(v)
		field.Set(reflect.ValueOf(m))
		return err
	case t.Kind() == reflect.Pointer:
		field.Set(reflect.New(t.Elem()))
		return decode(field.Elem(), v, typed)
	case t.Kind() == reflect.Slice:
		return decodeSlice(field, v, typed)
	}
	return decodeScalar(field, v)
}

// isUnset also takes the text None, which is what a template prints for a missing value,
// unless the field could hold it.
func isUnset(t reflect.Type, v value.Value) bool {
	if v != nil && v != "None" {
		return false
	}
	if t.Kind() == reflect.Pointer && t != mapType {
		t = t.Elem()
	}
	return t != valueType && (v == nil || t.Kind() != reflect.String)
}

func decodeSlice(field reflect.Value, v value.Value, typed string) error {
	items, isSequence := value.Sequence(v)
	if !isSequence {
		items = []value.Value{v}
	}
	field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
	for i, item := range items {
		if list, ok := v.(*value.List); ok {
			typed = TypedText(list.Origin(i))
		}
		if err := decode(field.Index(i), item, typed); err != nil {
			return err
		}
	}
	return nil
}

func decodeScalar(field reflect.Value, v value.Value) error {
	text, err := scalarText(v)
	if err != nil {
		return err
	}
	switch field.Kind() {
	case reflect.String:
		field.SetString(text)
	case reflect.Bool:
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			field.SetBool(true)
		case "false", "no", "off", "0", "":
			field.SetBool(false)
		default:
			return fmt.Errorf("want True or False, not %s", value.Repr(v))
		}
	case reflect.Int, reflect.Int64:
		n, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimSpace(text), ".0"), 10, 64)
		if err != nil {
			return fmt.Errorf("want a whole number, not %s", value.Repr(v))
		}
		field.SetInt(n)
	case reflect.Float64:
		f, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return fmt.Errorf("want a number, not %s", value.Repr(v))
		}
		field.SetFloat(f)
	default:
		return fmt.Errorf("no argument can fill a field of type %s", field.Type())
	}
	return nil
}

func scalarText(v value.Value) (string, error) {
	switch v := v.(type) {
	case value.Bytes:
		return string(v), nil
	case string, bool, int, float64, *big.Int, fmt.Stringer:
		return value.Str(v), nil
	}
	return "", fmt.Errorf("want a single value, not a %s", value.TypeName(v))
}

// toMap also takes a list of mappings, which Salt's users write as often.
func toMap(v value.Value) (*value.Map, error) {
	if m, ok := v.(*value.Map); ok {
		return m, nil
	}
	items, ok := value.Sequence(v)
	if !ok {
		return nil, fmt.Errorf("want a mapping, not a %s", value.TypeName(v))
	}
	merged := value.NewMap(len(items))
	for _, item := range items {
		m, ok := item.(*value.Map)
		if !ok {
			return nil, fmt.Errorf("want a mapping, not a list that holds a %s", value.TypeName(item))
		}
		merged.Update(m)
	}
	return merged, nil
}
