// Package python owns the parts of Python's behaviour that templates rely on: arithmetic, slices,
// string formatting and text handling. Its errors name types, never values, which may be secret.
package python

import (
	"fmt"

	"github.com/natron-cm/natron/internal/value"
)

// The limits of one value.
const (
	MaxText    = 64 << 20 // Bytes.
	MaxItems   = 4 << 20
	MaxIntBits = 1 << 16
)

// The errors at the limits.
var (
	ErrTextTooLong = fmt.Errorf("the text would be larger than the limit of %d MiB", MaxText>>20)
	ErrTooMany     = fmt.Errorf("the value would hold more than the limit of %d items", MaxItems)
	ErrIntTooLarge = fmt.Errorf("the number would be larger than the limit of %d bits", MaxIntBits)
)

// Missing is a stand-in for a value that does not exist. Err is not nil if printing it is an error.
type Missing interface{ Err() error }

// Container is an object whose Repr shows other values.
type Container interface{ Contents() []value.Value }

// Str is str(v), within the limits.
func Str(v value.Value) (string, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case Missing:
		return "", v.Err()
	}
	if _, err := Measure(v); err != nil {
		return "", err
	}
	return value.Str(v), nil
}

// Repr is repr(v), within the limits.
func Repr(v value.Value) (string, error) {
	if _, err := Measure(v); err != nil {
		return "", err
	}
	return value.Repr(v), nil
}

// Measure counts the items in v, and refuses one that is too large to walk. A short
// template can make such a value by putting one list into another twice, many times over.
func Measure(v value.Value) (items int, err error) {
	var m measure
	err = m.add(v, 0)
	return m.items, err
}

type measure struct{ items, bytes int }

func (m *measure) add(v value.Value, depth int) error {
	var items []value.Value
	switch v := v.(type) {
	case string:
		m.bytes += len(v)
	case value.Bytes:
		m.bytes += len(v)
	case int, bool, nil:
	case *value.List:
		items = v.Items
	case value.Tuple:
		items = v
	case *value.Map:
		return m.addEntries(v, depth)
	case Container:
		items = v.Contents()
	case interface{ BitLen() int }:
		m.bytes += v.BitLen() / 3
	case fmt.Stringer:
		m.bytes += len(v.String())
	}
	err := m.count(depth)
	for i := 0; err == nil && i < len(items); i++ {
		err = m.add(items[i], depth+1)
	}
	return err
}

func (m *measure) addEntries(dict *value.Map, depth int) error {
	err := m.count(depth)
	for i, entries := 0, dict.Entries(); err == nil && i < len(entries); i++ {
		if err = m.add(entries[i].Key, depth+1); err == nil {
			err = m.add(entries[i].Value, depth+1)
		}
	}
	return err
}

func (m *measure) count(depth int) error {
	switch m.items++; {
	case depth > value.MaxDepth:
		return value.ErrTooDeep
	case m.items > MaxItems:
		return ErrTooMany
	case m.bytes > MaxText:
		return ErrTextTooLong
	}
	return nil
}

// CheckGrowth refuses to add count pieces of the given size to a text of base bytes if that passes MaxText.
func CheckGrowth(base, count, size int) error {
	if base > MaxText || size > 0 && count > (MaxText-base)/size {
		return ErrTextTooLong
	}
	return nil
}
