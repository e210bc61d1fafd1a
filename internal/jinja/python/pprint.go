package python

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/value"
)

const prettyWidth = 80

// Pretty is pprint.pformat: a repr with sorted keys, broken into lines of 80 characters.
func Pretty(v value.Value) (string, error) {
	if _, err := Measure(v); err != nil {
		return "", err
	}
	var p prettyPrinter
	p.write(sortedKeys(v), 0, 0)
	return p.String(), CheckGrowth(p.Len(), 0, 0)
}

func sortedKeys(v value.Value) value.Value {
	if dict, ok := v.(*value.Map); ok {
		entries := slices.Clone(dict.Entries())
		slices.SortStableFunc(entries, func(a, b value.Entry) int {
			order, err := value.Compare(a.Key, b.Key)
			if err != nil {
				return cmp.Compare(value.TypeName(a.Key), value.TypeName(b.Key))
			}
			return order
		})
		sorted := value.NewMap(len(entries))
		for _, e := range entries {
			sorted.Set(e.Key, sortedKeys(e.Value))
		}
		return sorted
	}
	items, ok := value.Sequence(v)
	if !ok {
		return v
	}
	sorted := make([]value.Value, len(items))
	for i, item := range items {
		sorted[i] = sortedKeys(item)
	}
	return like(v, sorted)
}

type prettyPrinter struct{ strings.Builder }

func reprWidth(v value.Value) int { return utf8.RuneCountInString(value.Repr(v)) }

// write puts v at a column, leaving room for the brackets and comma that will follow it.
func (p *prettyPrinter) write(v value.Value, column, reserved int) {
	if p.Len() > MaxText {
		return
	}
	if reprWidth(v) > prettyWidth-column-reserved {
		switch v := v.(type) {
		case *value.Map:
			p.lines("{", "}", v.Len(), column, reserved, func(i, reserved int) {
				e := v.Entries()[i]
				p.WriteString(value.Repr(e.Key) + ": ")
				p.write(e.Value, column+reprWidth(e.Key)+3, reserved)
			})
			return
		case *value.List:
			p.lines("[", "]", v.Len(), column, reserved, func(i, reserved int) { p.write(v.Items[i], column+1, reserved) })
			return
		case value.Tuple:
			closer := ")"
			if len(v) == 1 {
				closer = ",)"
			}
			p.lines("(", closer, len(v), column, reserved, func(i, reserved int) { p.write(v[i], column+1, reserved) })
			return
		case string:
			p.longString(v, column, reserved)
			return
		}
	}
	p.WriteString(value.Repr(v))
}

func (p *prettyPrinter) lines(opener, closer string, count, column, reserved int, item func(i, reserved int)) {
	p.WriteString(opener)
	for i := 0; i < count && p.Len() <= MaxText; i++ {
		if i == count-1 {
			item(i, reserved+len(closer))
			break
		}
		item(i, 1)
		p.WriteString(",\n" + strings.Repeat(" ", column+1))
	}
	p.WriteString(closer)
}

// longString writes adjacent literals, cut at line ends and then after blanks.
func (p *prettyPrinter) longString(text string, column, reserved int) {
	alone := column == 0
	if alone {
		column, reserved = 1, 1
	}
	var pieces []string
	lines := SplitLines(text, true)
	for i, line := range lines {
		piece := ""
		for line != "" {
			rest := strings.TrimLeftFunc(strings.TrimLeftFunc(line, func(r rune) bool { return !IsSpace(r) }), IsSpace)
			word, room := line[:len(line)-len(rest)], prettyWidth-column
			if line = rest; line == "" && i == len(lines)-1 {
				room -= reserved
			}
			if piece != "" && reprWidth(piece+word) > room {
				pieces, piece = append(pieces, value.Repr(piece)), ""
			}
			piece += word
		}
		pieces = append(pieces, value.Repr(piece))
	}
	joined, err := Join(pieces, "\n"+strings.Repeat(" ", column))
	if len(pieces) < 2 || err != nil {
		joined = value.Repr(text)
	} else if alone {
		joined = "(" + joined + ")"
	}
	p.WriteString(joined)
}
