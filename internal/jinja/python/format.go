package python

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// Formatter is str.format. It serves one call.
type Formatter struct {
	Args   []value.Value
	Named  *value.Map
	Lookup func(of, key value.Value) (value.Value, error) // For {0.name} and {0[key]}.

	automatic int
	manual    bool
}

var errBraces = errors.New("the format has an unmatched brace; write {{ or }} for a literal one")

// Format fills in the fields of a format.
func (f *Formatter) Format(format string) (string, error) { return f.format(format, 0) }

func (f *Formatter) format(rest string, depth int) (string, error) {
	var out strings.Builder
	for {
		i := strings.IndexAny(rest, "{}")
		if i < 0 {
			out.WriteString(rest)
			return out.String(), nil
		}
		if i+1 < len(rest) && rest[i+1] == rest[i] {
			out.WriteString(rest[:i+1])
			rest = rest[i+2:]
			continue
		}
		end := i + closingBrace(rest[i:])
		if end <= i || depth > 1 {
			return "", errBraces
		}
		text, err := f.field(rest[i+1:end], depth)
		if err = cmp.Or(err, CheckGrowth(out.Len(), 1, len(text))); err != nil {
			return "", err
		}
		out.WriteString(rest[:i])
		out.WriteString(text)
		rest = rest[end+1:]
	}
}

func closingBrace(text string) int {
	for i, open := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '{':
			open++
		case '}':
			if open--; open <= 0 {
				return i
			}
		}
	}
	return -1
}

func (f *Formatter) field(field string, depth int) (string, error) {
	s := &scanner{field}
	v, err := f.argument(s.until(".[!:"))
	if err == nil {
		v, err = f.follow(v, s)
	}
	if err == nil && s.oneOf("!") != 0 {
		kind := s.oneOf("sra")
		if kind == 0 {
			return "", errors.New("a field's conversion must be !s, !r or !a")
		}
		v, err = convert(v, kind)
	}
	if err != nil {
		return "", err
	}
	if s.oneOf(":") == 0 && s.rest != "" {
		return "", errors.New("a field of the format is malformed")
	}
	specifier, err := f.format(s.rest, depth+1)
	if err != nil {
		return "", err
	}
	return FormatValue(v, specifier)
}

func (s *scanner) until(set string) (text string) {
	end := strings.IndexAny(s.rest, set)
	if end < 0 {
		end = len(s.rest)
	}
	text, s.rest = s.rest[:end], s.rest[end:]
	return text
}

func fieldKey(name string) value.Value {
	if name != "" && name[0] <= '9' {
		if index, err := strconv.ParseUint(name, 10, 31); err == nil {
			return int(index)
		}
	}
	return name
}

func (f *Formatter) argument(name string) (value.Value, error) {
	index, numbered := fieldKey(name).(int)
	switch {
	case name == "":
		index = f.automatic
		f.automatic++
	case numbered:
		f.manual = true
	default:
		if v, ok := f.Named.Get(name); ok {
			return v, nil
		}
		return nil, errors.New("the format names an argument that was not given")
	}
	switch {
	case f.manual && f.automatic > 0:
		return nil, errors.New("a format cannot mix {} with numbered fields")
	case index >= len(f.Args):
		return nil, errors.New("the format has more fields than there are arguments")
	}
	return f.Args[index], nil
}

func (f *Formatter) follow(v value.Value, s *scanner) (_ value.Value, err error) {
	for err == nil {
		switch s.oneOf(".[") {
		case '.':
			v, err = f.Lookup(v, s.until(".[!:"))
		case '[':
			v, err = f.Lookup(v, fieldKey(s.until("]")))
			s.oneOf("]")
		default:
			return v, nil
		}
	}
	return nil, err
}
