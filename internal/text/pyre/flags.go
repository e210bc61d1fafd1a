package pyre

import (
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// Flags are the flags of Python's re module, with the same numbers.
type Flags int

// The flags.
const (
	IgnoreCase Flags = 2
	Multiline  Flags = 8
	DotAll     Flags = 16
	Unicode    Flags = 32 // The default.
	Verbose    Flags = 64
	ASCII      Flags = 256

	allFlags = IgnoreCase | Multiline | DotAll | Unicode | Verbose | ASCII
)

// ParseFlags reads flags as users write them: a number, a name such as IGNORECASE or I, or a list of these.
func ParseFlags(v value.Value) (Flags, error) {
	items, ok := value.Sequence(v)
	if !ok && v != nil {
		items = []value.Value{v}
	}
	var flags Flags
	for _, item := range items {
		flag, ok := parseFlag(item)
		if !ok {
			return 0, fmt.Errorf("%s is not a regular expression flag: use IGNORECASE, MULTILINE, DOTALL, VERBOSE, ASCII or UNICODE", value.Repr(item))
		}
		flags |= flag
	}
	return flags, nil
}

func parseFlag(v value.Value) (Flags, bool) {
	if number, ok := v.(int); ok {
		return Flags(number), Flags(number)&^allFlags == 0
	}
	switch name, _ := v.(string); strings.ToUpper(name) {
	case "I", "IGNORECASE":
		return IgnoreCase, true
	case "M", "MULTILINE":
		return Multiline, true
	case "S", "DOTALL":
		return DotAll, true
	case "U", "UNICODE":
		return Unicode, true
	case "X", "VERBOSE":
		return Verbose, true
	case "A", "ASCII":
		return ASCII, true
	}
	return 0, false
}
