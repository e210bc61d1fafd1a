// Package value owns the template data model: Python-like values, as Salt's
// templates, pillar, grains, arguments and results hold them.
package value

import (
	"math/big"

	"github.com/natron-cm/natron/internal/diag"
)

// Value is nil, bool, int, *big.Int (only beyond int's range), float64, string,
// Bytes, *List, Tuple, *Map, or an Object.
type Value = any

// Bytes is Python's bytes.
type Bytes string

// Tuple is Python's tuple. It is never changed once made.
type Tuple []Value

// Object is a value of a type that another package defines, such as a macro or a set.
type Object interface {
	TypeName() string
	Repr() string
}

// MaxDepth bounds the nesting of a value wherever one is walked.
const MaxDepth = 200

// Origin says where a map entry or list item was written.
type Origin struct {
	Source       diag.Locator
	Line, Column int32
	Typed        string // A number's or boolean's text as typed, such as 1.10 or 0644.
	Secret       bool   // The value was tagged !secret, or decrypted.
}

// Pos returns the place in the user's file. A nil Origin has none.
func (o *Origin) Pos() diag.Pos {
	if o == nil || o.Source == nil {
		return diag.Pos{}
	}
	return o.Source.Locate(int(o.Line), int(o.Column))
}

// TypeName gives Python's name for v's type.
func TypeName(v Value) string {
	switch v := v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int, *big.Int:
		return "int"
	case float64:
		return "float"
	case string:
		return "str"
	case Bytes:
		return "bytes"
	case *List:
		return "list"
	case Tuple:
		return "tuple"
	case *Map:
		return "dict"
	case Object:
		return v.TypeName()
	}
	return "object"
}

// Truthy is Python's bool(v). An Object may decide for itself with a Truthy method.
func Truthy(v Value) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case int:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case Bytes:
		return v != ""
	case *List:
		return v.Len() > 0
	case Tuple:
		return len(v) > 0
	case *Map:
		return v.Len() > 0
	case interface{ Truthy() bool }:
		return v.Truthy()
	}
	return true
}

// OrNone gives text, or None in place of the empty string.
func OrNone(text string) Value {
	if text == "" {
		return nil
	}
	return text
}
