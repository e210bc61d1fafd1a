package value

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/tinylib/msgp/msgp"
)

// MessagePack extension types.
const (
	bigIntExtension  = 40 // Decimal digits.
	typedExtension   = 41 // The text that the number or boolean after it was typed as.
	orderedExtension = 42 // Empty: the map after it is Ordered.
)

// Encode writes v as MessagePack, keeping the order of keys, and numbers' text as typed.
// Tuples become lists, unless they are keys; an Object becomes its Plain value.
func Encode(v Value) ([]byte, error) { return AppendEncoded(nil, v) }

// AppendEncoded is Encode onto a buffer.
func AppendEncoded(out []byte, v Value) ([]byte, error) { return encode(out, v, nil, 0) }

func encode(out []byte, v Value, origin *Origin, depth int) (_ []byte, err error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	if origin != nil && origin.Typed != "" && origin.Typed != Str(v) {
		if out, err = msgp.AppendExtension(out, &msgp.RawExtension{Type: typedExtension, Data: []byte(origin.Typed)}); err != nil {
			return nil, err
		}
	}
	switch v := v.(type) {
	case nil:
		return msgp.AppendNil(out), nil
	case bool:
		return msgp.AppendBool(out, v), nil
	case int:
		return msgp.AppendInt(out, v), nil
	case *big.Int:
		return msgp.AppendExtension(out, &msgp.RawExtension{Type: bigIntExtension, Data: v.Append(nil, 10)})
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
	case Object:
		return encode(out, Plain(v), nil, depth+1)
	}
	return nil, fmt.Errorf("a %T is not a value", v)
}

func encodeMap(out []byte, m *Map, depth int) (_ []byte, err error) {
	if m != nil && m.Ordered {
		if out, err = msgp.AppendExtension(out, &msgp.RawExtension{Type: orderedExtension}); err != nil {
			return nil, err
		}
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

func (d *decoder) readExtension(depth int) (Value, *Origin) {
	if rest, err := msgp.ReadExtensionBytes(d.rest, &msgp.RawExtension{Type: orderedExtension}); err == nil {
		d.rest = rest
		m := d.readMap(depth)
		m.Ordered = true
		return m, nil
	}
	typed := msgp.RawExtension{Type: typedExtension}
	if rest, err := msgp.ReadExtensionBytes(d.rest, &typed); err == nil {
		d.rest = rest
		v, _ := d.read(depth + 1)
		return v, &Origin{Typed: string(typed.Data)}
	}
	const maxDigits = 10000 // Reading them takes quadratic time.
	digits := msgp.RawExtension{Type: bigIntExtension}
	if d.rest, d.err = msgp.ReadExtensionBytes(d.rest, &digits); d.err == nil && len(digits.Data) <= maxDigits {
		if whole, ok := new(big.Int).SetString(string(digits.Data), 10); ok {
			return FromBig(whole), nil
		}
	}
	d.err = errors.New("unknown extension")
	return nil, nil
}
