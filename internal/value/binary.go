package value

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"

	"github.com/tinylib/msgp/msgp"
)

// MessagePack extension types.
const (
	bigIntExtension   = 40 // Decimal digits.
	typedExtension    = 41 // The text that the number or boolean after it was typed as.
	orderedExtension  = 42 // Empty: the map after it is Ordered.
	secretExtension   = 43 // Empty: the value after it is secret.
	deferredExtension = 44 // The function of a Deferred, whose arguments follow.
)

// Encode writes v as MessagePack, keeping the order of keys, numbers' text as typed and secret marks.
// Tuples become lists, unless they are keys; an Object becomes its Plain value.
func Encode(v Value) ([]byte, error) { return AppendEncoded(nil, v) }

// AppendEncoded is Encode onto a buffer.
func AppendEncoded(out []byte, v Value) ([]byte, error) { return encode(out, v, nil, 0) }

func encode(out []byte, v Value, origin *Origin, depth int) (_ []byte, err error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	if origin != nil && origin.Secret {
		out = appendExtension(out, secretExtension, "")
	}
	if origin != nil && origin.Typed != "" && isTypedOtherwise(v, origin.Typed) {
		out = appendExtension(out, typedExtension, origin.Typed)
	}
	switch v := v.(type) {
	case nil:
		return msgp.AppendNil(out), nil
	case bool:
		return msgp.AppendBool(out, v), nil
	case int:
		return msgp.AppendInt(out, v), nil
	case *big.Int:
		return appendExtension(out, bigIntExtension, v.String()), nil
	case float64:
		return msgp.AppendFloat64(out, v), nil
	case string:
		return msgp.AppendString(out, v), nil
	case Bytes:
		return msgp.AppendBytes(out, []byte(v)), nil
	case Tuple:
		return encode(out, &List{Items: v}, nil, depth)
	case *List:
		out = msgp.AppendArrayHeader(out, uint32(v.Len()))
		for i := 0; i < v.Len() && err == nil; i++ {
			out, err = encode(out, v.Items[i], v.Origin(i), depth+1)
		}
		return out, err
	case *Map:
		return encodeMap(out, v, depth)
	case *Deferred:
		return encode(appendExtension(out, deferredExtension, v.Function), Tuple(v.Args), nil, depth+1)
	case Object:
		return encode(out, Plain(v), nil, depth+1)
	}
	return nil, fmt.Errorf("a %T is not a value", v)
}

func isTypedOtherwise(v Value, typed string) bool {
	switch v.(type) {
	case bool, int, float64:
		return Str(v) != typed
	}
	return false
}

func appendExtension(out []byte, kind int8, data string) []byte {
	out, _ = msgp.AppendExtension(out, &msgp.RawExtension{Type: kind, Data: []byte(data)}) // A raw one cannot fail.
	return out
}

func encodeMap(out []byte, m *Map, depth int) (_ []byte, err error) {
	if m != nil && m.Ordered {
		out = appendExtension(out, orderedExtension, "")
	}
	out = msgp.AppendMapHeader(out, uint32(m.Len()))
	for _, e := range m.Entries() {
		if out, err = encode(out, e.Key, nil, depth+1); err != nil {
			return nil, err
		}
		if out, err = encode(out, e.Value, e.Origin, depth+1); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// Decode reads what Encode wrote. It is safe on data from anyone.
func Decode(data []byte) (Value, error) {
	d := decoder{rest: data}
	v, _ := d.read(0)
	if d.err == nil && len(d.rest) > 0 {
		d.err = errors.New("data follows the value")
	}
	if d.err != nil {
		return nil, fmt.Errorf("damaged value: %w", d.err)
	}
	return v, nil
}

type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) read(depth int) (v Value, origin *Origin) {
	if d.err == nil && depth > MaxDepth {
		d.err = ErrTooDeep
	}
	if d.err != nil {
		return nil, nil
	}
	switch msgp.NextType(d.rest) {
	case msgp.NilType:
		d.rest, d.err = msgp.ReadNilBytes(d.rest)
	case msgp.BoolType:
		v, d.rest, d.err = msgp.ReadBoolBytes(d.rest)
	case msgp.IntType, msgp.UintType:
		v, d.rest, d.err = msgp.ReadIntBytes(d.rest)
	case msgp.Float64Type:
		v, d.rest, d.err = msgp.ReadFloat64Bytes(d.rest)
	case msgp.BinType:
		var raw []byte
		raw, d.rest, d.err = msgp.ReadBytesZC(d.rest)
		v = Bytes(raw)
	case msgp.ArrayType:
		v = d.readList(depth)
	case msgp.MapType:
		v = d.readMap(depth)
	case msgp.ExtensionType:
		return d.readExtension(depth)
	default:
		v, d.rest, d.err = msgp.ReadStringBytes(d.rest)
	}
	return v, nil
}

// A header can claim any size, so only this much room is made on its word.
const trustedSize = 64

func (d *decoder) readList(depth int) *List {
	var size uint32
	size, d.rest, d.err = msgp.ReadArrayHeaderBytes(d.rest)
	list := &List{Items: make([]Value, 0, min(size, trustedSize))}
	for ; size > 0 && d.err == nil; size-- {
		item, origin := d.read(depth + 1)
		if origin != nil || list.Origins != nil {
			list.Origins = append(list.Origins, make([]*Origin, len(list.Items)-len(list.Origins))...)
			list.Origins = append(list.Origins, origin)
		}
		list.Append(item)
	}
	return list
}

func (d *decoder) readMap(depth int) *Map {
	var size uint32
	size, d.rest, d.err = msgp.ReadMapHeaderBytes(d.rest)
	m := NewMap(int(min(size, trustedSize)))
	for ; size > 0 && d.err == nil; size-- {
		key, _ := d.read(depth + 1)
		if list, ok := key.(*List); ok {
			key = Tuple(list.Items)
		}
		item, origin := d.read(depth + 1)
		m.Put(Entry{Key: key, Value: item, Origin: origin})
	}
	return m
}

// extension reads the next item if it is an extension of the given kind.
func (d *decoder) extension(kind int8) (data string, ok bool) {
	raw := msgp.RawExtension{Type: kind}
	rest, err := msgp.ReadExtensionBytes(d.rest, &raw)
	if err == nil {
		d.rest = rest
	}
	return string(raw.Data), err == nil
}

func (d *decoder) readExtension(depth int) (Value, *Origin) {
	if _, ok := d.extension(orderedExtension); ok {
		m := d.readMap(depth)
		m.Ordered = true
		return m, nil
	}
	if typed, ok := d.extension(typedExtension); ok {
		v, _ := d.read(depth + 1)
		return v, &Origin{Typed: typed}
	}
	if _, ok := d.extension(secretExtension); ok {
		v, origin := d.read(depth + 1)
		origin = cmp.Or(origin, &Origin{})
		origin.Secret = true
		return v, origin
	}
	if function, ok := d.extension(deferredExtension); ok {
		return &Deferred{Function: function, Args: d.readList(depth).Items}, nil
	}
	const maxDigits = 10000 // Reading them takes quadratic time.
	if digits, ok := d.extension(bigIntExtension); ok && len(digits) <= maxDigits {
		if whole, ok := new(big.Int).SetString(digits, 10); ok {
			return FromBig(whole), nil
		}
	}
	d.err = errors.New("unknown extension")
	return nil, nil
}
