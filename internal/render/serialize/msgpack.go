package serialize

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/tinylib/msgp/msgp"

	"github.com/natron-cm/natron/internal/value"
)

type msgpackFormat struct{}

func (*msgpackFormat) dump(v value.Value) (string, error) {
	out, err := appendMsgpack(nil, v, 0)
	return string(out), err
}

func appendMsgpack(out []byte, v value.Value, depth int) (_ []byte, err error) {
	if depth > value.MaxDepth {
		return nil, value.ErrTooDeep
	}
	children, isSequence := value.Sequence(v)
	switch v := v.(type) {
	case int:
		if v >= 0 { // Unsigned, where Python picks it.
			return msgp.AppendUint(out, uint(v)), nil
		}
		return msgp.AppendInt(out, v), nil
	case *big.Int:
		if !v.IsUint64() {
			return nil, errors.New("a number is too large for msgpack")
		}
		return msgp.AppendUint64(out, v.Uint64()), nil
	case value.Bytes:
		return msgp.AppendBytes(out, []byte(v)), nil
	case value.Object:
		return appendMsgpack(out, value.Plain(v), depth+1)
	case *value.Map:
		out = msgp.AppendMapHeader(out, uint32(v.Len()))
		for key, inner := range v.All() {
			children = append(children, key, inner)
		}
	default:
		if !isSequence {
			return msgp.AppendIntf(out, v)
		}
		out = msgp.AppendArrayHeader(out, uint32(len(children)))
	}
	for _, child := range children {
		if out, err = appendMsgpack(out, child, depth+1); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (*msgpackFormat) load(text string) (value.Value, error) {
	v, rest, err := readMsgpack([]byte(text), 0)
	if err == nil && len(rest) > 0 {
		return nil, errors.New("there is more after the msgpack value")
	}
	return v, err
}

func readMsgpack(data []byte, depth int) (v value.Value, rest []byte, err error) {
	if depth > value.MaxDepth {
		return nil, nil, value.ErrTooDeep
	}
	switch msgp.NextType(data) {
	case msgp.MapType:
		count, rest, err := msgp.ReadMapHeaderBytes(data)
		if err != nil {
			return nil, nil, err
		}
		pairs, rest, err := readMsgpackItems(rest, 2*int(count), depth)
		return value.MapOf(pairs...), rest, err
	case msgp.ArrayType:
		count, rest, err := msgp.ReadArrayHeaderBytes(data)
		if err != nil {
			return nil, nil, err
		}
		items, rest, err := readMsgpackItems(rest, int(count), depth)
		return value.NewList(items...), rest, err
	}
	switch v, rest, err = msgp.ReadIntfBytes(data); v := v.(type) {
	case nil, bool, string, float64:
		return v, rest, err
	case float32:
		return float64(v), rest, err
	case int64:
		return int(v), rest, err
	case uint64:
		return value.FromBig(new(big.Int).SetUint64(v)), rest, err
	case []byte:
		return value.Bytes(v), rest, err
	}
	return nil, nil, fmt.Errorf("msgpack's %s type has no counterpart here", msgp.NextType(data))
}

func readMsgpackItems(data []byte, count, depth int) (items []value.Value, _ []byte, err error) {
	for range count {
		var item value.Value
		if item, data, err = readMsgpack(data, depth+1); err != nil {
			return nil, nil, err
		}
		items = append(items, item)
	}
	return items, data, nil
}
