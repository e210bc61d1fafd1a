package registry

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/value"
)

// Type is the type of a value, by its number in winnt.h.
type Type uint32

// The types that are more than bytes.
const (
	String         Type = 1
	ExpandString   Type = 2
	Binary         Type = 3
	DWord          Type = 4
	DWordBigEndian Type = 5
	MultiString    Type = 7
	QWord          Type = 11
)

func typeNames() []string {
	return []string{"REG_NONE", "REG_SZ", "REG_EXPAND_SZ", "REG_BINARY", "REG_DWORD", "REG_DWORD_BIG_ENDIAN", "REG_LINK",
		"REG_MULTI_SZ", "REG_RESOURCE_LIST", "REG_FULL_RESOURCE_DESCRIPTOR", "REG_RESOURCE_REQUIREMENTS_LIST", "REG_QWORD"}
}

func (t Type) String() string {
	if names := typeNames(); t < Type(len(names)) {
		return names[t]
	}
	return fmt.Sprintf("0x%x", uint32(t))
}

// DecodeArg implements args.Decoder.
func (t *Type) DecodeArg(v value.Value, _ string) error {
	number := slices.Index(typeNames(), strings.ToUpper(value.Str(v)))
	if number < 0 {
		return fmt.Errorf("%s is not a type such as REG_SZ, REG_EXPAND_SZ, REG_MULTI_SZ, REG_DWORD, REG_QWORD or REG_BINARY", value.Repr(v))
	}
	*t = Type(number)
	return nil
}

// width is the size of a number of this type, or 0.
func (t Type) width() int {
	switch t {
	case DWord, DWordBigEndian:
		return 4
	case QWord:
		return 8
	}
	return 0
}

// Data is a value as the registry stores it.
type Data struct {
	Type  Type
	Bytes []byte
}

// Encode converts what a user wrote. typed is a number's text as it was typed, or "".
func Encode(t Type, v value.Value, typed string) (Data, error) {
	var encoded []byte
	var err error
	switch {
	case t == String || t == ExpandString:
		encoded, err = appendText(nil, v, typed)
	case t == MultiString:
		encoded, err = encodeTexts(v, typed)
	case t.width() > 0:
		encoded, err = encodeNumber(v, t)
	default:
		encoded, err = encodeBytes(v)
	}
	if err != nil {
		return Data{}, fmt.Errorf("vdata of type %s: %w", t, err)
	}
	return Data{t, encoded}, nil
}

func appendText(out []byte, v value.Value, typed string) ([]byte, error) {
	var text args.Text
	if _, isBool := v.(bool); isBool {
		typed = "" // Salt writes True and False, however they are spelt.
	}
	if v != nil {
		if err := text.DecodeArg(v, typed); err != nil {
			return nil, err
		}
	}
	if strings.Contains(string(text), "\x00") {
		return nil, errors.New("text cannot hold a NUL character")
	}
	return binary.Append(out, binary.LittleEndian, append(utf16.Encode([]rune(text)), 0))
}

func encodeTexts(v value.Value, typed string) (out []byte, err error) {
	items, isList := value.Sequence(v)
	if !isList && v != nil && v != "" {
		items = []value.Value{v}
	}
	for i, item := range items {
		if list, ok := v.(*value.List); ok {
			typed = args.TypedText(list.Origin(i))
		}
		if out, err = appendText(out, item, typed); err != nil {
			return nil, err
		}
	}
	return append(out, 0, 0), nil
}

// encodeNumber also takes a negative number, as Salt shows one with the top bit set.
func encodeNumber(v value.Value, t Type) ([]byte, error) {
	text, base := strings.ToLower(strings.TrimSuffix(strings.TrimSpace(value.Str(v)), ".0")), 10
	if digits, isHex := strings.CutPrefix(text, "0x"); isHex {
		text, base = digits, 16
	} else if truth, isBool := v.(bool); isBool {
		text = map[bool]string{false: "0", true: "1"}[truth]
	}
	number, ok := new(big.Int).SetString(text, base)
	limit := new(big.Int).Lsh(big.NewInt(1), uint(t.width()*8))
	if ok && number.Sign() < 0 {
		ok = number.Add(number, limit).Sign() > 0 && number.BitLen() == t.width()*8
	}
	if !ok || number.Cmp(limit) >= 0 {
		return nil, fmt.Errorf("want a whole number of at most %d bits, not %s", t.width()*8, value.Repr(v))
	}
	out := number.FillBytes(make([]byte, t.width()))
	if t != DWordBigEndian {
		slices.Reverse(out)
	}
	return out, nil
}

func encodeBytes(v value.Value) (out []byte, err error) {
	switch v := v.(type) {
	case nil:
		return nil, nil
	case string:
		return []byte(v), nil
	case value.Bytes:
		return []byte(v), nil
	}
	items, ok := value.Sequence(v)
	for _, item := range items {
		number, isInt := item.(int)
		ok = ok && isInt && number >= 0 && number <= 0xff
		out = append(out, byte(number))
	}
	if !ok {
		return nil, errors.New("want text, !!binary data or a list of numbers from 0 to 255")
	}
	return out, nil
}

// texts splits the data at each NUL. Programs may leave out the last ones.
func (d Data) texts() []string {
	units := make([]uint16, len(d.Bytes)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(d.Bytes[2*i:])
	}
	return strings.Split(string(utf16.Decode(units)), "\x00")
}

// Text gives a string's text, with no variable expanded, and "" for any other type.
func (d Data) Text() string {
	if d.Type != String && d.Type != ExpandString {
		return ""
	}
	return d.texts()[0]
}

// Value gives the data as text, a list of texts, a number or bytes.
func (d Data) Value() value.Value {
	switch {
	case d.Type == String || d.Type == ExpandString:
		return d.Text()
	case d.Type == MultiString:
		texts := d.texts()
		// One NUL ends the last text and one the list. Other empty texts are data, as in PendingFileRenameOperations.
		for range 2 {
			if last := len(texts) - 1; last >= 0 && texts[last] == "" {
				texts = texts[:last]
			}
		}
		return value.ListOf(texts)
	case d.Type.width() > 0 && len(d.Bytes) == d.Type.width():
		digits := bytes.Clone(d.Bytes)
		if d.Type != DWordBigEndian {
			slices.Reverse(digits)
		}
		return value.FromBig(new(big.Int).SetBytes(digits))
	}
	return value.Bytes(d.Bytes)
}

// Equal reports whether two values have one type and one meaning.
func (d Data) Equal(other Data) bool {
	return d.Type == other.Type && value.Equal(d.Value(), other.Value())
}
