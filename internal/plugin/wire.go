package plugin

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/value"
)

// What JSON has no form for travels as an object with one of these as its only key.
const (
	bytesTag = "$bytes" // Base64.
	pairsTag = "$pairs" // A mapping with a key that is not text.
	floatTag = "$float" // inf, -inf or nan.
)

// toWire makes deferred calls, and so must run within value.Catch.
func toWire(v value.Value, depth int) (value.Value, error) {
	if depth > value.MaxDepth/2 {
		return nil, value.ErrTooDeep
	}
	switch v := v.(type) {
	case string:
		if !utf8.ValidString(v) {
			return toWire(value.Bytes(v), depth)
		}
	case value.Bytes:
		return value.MapOf(bytesTag, base64.StdEncoding.EncodeToString([]byte(v))), nil
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return value.MapOf(floatTag, value.FormatFloat(v)), nil
		}
	case *value.Map:
		return mapToWire(v, depth)
	case *value.List, value.Tuple:
		items, _ := value.Sequence(v)
		list := value.NewList()
		for _, item := range items {
			sent, err := toWire(item, depth+1)
			if err != nil {
				return nil, err
			}
			list.Append(sent)
		}
		return list, nil
	case value.Object:
		return toWire(value.Plain(v), depth+1)
	}
	return v, nil
}

func mapToWire(m *value.Map, depth int) (value.Value, error) {
	entries := m.Entries()
	if slices.ContainsFunc(entries, func(e value.Entry) bool {
		key, isText := e.Key.(string)
		return !isText || len(entries) == 1 && strings.HasPrefix(key, "$")
	}) {
		pairs := make(value.Tuple, len(entries))
		for i, e := range entries {
			pairs[i] = value.Tuple{e.Key, e.Value}
		}
		sent, err := toWire(pairs, depth)
		return value.MapOf(pairsTag, sent), err
	}
	sent := value.NewMap(len(entries))
	for _, e := range entries {
		item, err := toWire(e.Value, depth+1)
		if err != nil {
			return nil, err
		}
		sent.Set(e.Key, item)
	}
	return sent, nil
}

// fromWire changes v in place where it can.
func fromWire(v value.Value) (_ value.Value, err error) {
	switch v := v.(type) {
	case *value.List:
		for i := 0; i < len(v.Items) && err == nil; i++ {
			v.Items[i], err = fromWire(v.Items[i])
		}
	case *value.Map:
		entries := v.Entries()
		for i := 0; i < len(entries) && err == nil; i++ {
			entries[i].Value, err = fromWire(entries[i].Value)
		}
		if len(entries) == 1 && err == nil {
			return untag(v, entries[0])
		}
	}
	return v, err
}

func untag(m *value.Map, only value.Entry) (value.Value, error) {
	switch only.Key {
	case bytesTag:
		data, err := base64.StdEncoding.DecodeString(value.Str(only.Value))
		return value.Bytes(data), err
	case floatTag:
		return strconv.ParseFloat(value.Str(only.Value), 64)
	case pairsTag:
		pairs, _ := value.Sequence(only.Value)
		m = value.NewMap(len(pairs))
		for _, item := range pairs {
			pair, _ := value.Sequence(item)
			if len(pair) != 2 {
				return nil, fmt.Errorf("%s holds %s, which is no pair", pairsTag, value.Repr(item))
			}
			if parts, ok := value.Sequence(pair[0]); ok {
				pair[0] = value.Tuple(parts)
			}
			if !value.Hashable(pair[0]) {
				return nil, fmt.Errorf("a %s cannot be a key", value.TypeName(pair[0]))
			}
			m.Set(pair[0], pair[1])
		}
	}
	return m, nil
}

// sendable is toWire for a whole message.
func sendable(message *value.Map) (*value.Map, error) {
	sent, err := value.Catch(func() (value.Value, error) { return toWire(message, 0) })
	m, _ := sent.(*value.Map)
	return m, err
}
