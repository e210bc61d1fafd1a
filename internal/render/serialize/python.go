package serialize

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/value"
)

type pythonFormat struct {
	Indent int      `arg:"indent" default:"1"`
	Width  int      `arg:"width" default:"80"`
	Sort   bool     `arg:"sort_dicts" default:"true"`
	_      struct{} `unsupported:"depth,compact,underscore_numbers"`
}

// dump goes through JSON, as Salt does: keys become text, and tuples lists.
func (f *pythonFormat) dump(v value.Value) (string, error) {
	text, err := value.AppendJSON(nil, v, value.JSONOptions{})
	if err != nil {
		return "", err
	}
	if v, err = value.ParseJSON(string(text)); err != nil {
		return "", err
	}
	return f.format(v)
}

// Pretty is Python's pprint.pformat.
func Pretty(v value.Value) (string, error) {
	return (&pythonFormat{Indent: 1, Width: 80, Sort: true}).format(v)
}

func (f *pythonFormat) format(v value.Value) (string, error) {
	if f.Sort {
		var err error
		if v, err = sortedCopy(v, 0); err != nil {
			return "", err
		}
	}
	p := printer{step: min(max(f.Indent, 0), f.Width), width: f.Width}
	p.write(v, 0, 0)
	return p.out.String(), nil
}

func sortedCopy(v value.Value, depth int) (value.Value, error) {
	if depth > value.MaxDepth {
		return nil, value.ErrTooDeep
	}
	if m, ok := v.(*value.Map); ok {
		sorted := value.NewMap(m.Len())
		for _, e := range m.Sorted() {
			inner, err := sortedCopy(e.Value, depth+1)
			if err != nil {
				return nil, err
			}
			sorted.Set(e.Key, inner)
		}
		return sorted, nil
	}
	items, ok := value.Sequence(v)
	if !ok {
		return v, nil
	}
	items = slices.Clone(items)
	for i := range items {
		var err error
		if items[i], err = sortedCopy(items[i], depth+1); err != nil {
			return nil, err
		}
	}
	if _, isTuple := v.(value.Tuple); isTuple {
		return value.Tuple(items), nil
	}
	return value.NewList(items...), nil
}

type printer struct {
	out         strings.Builder
	step, width int
}

func reprWidth(v value.Value) int { return utf8.RuneCountInString(value.Repr(v)) }

// write puts v at a column, leaving room after it for reserved closing characters.
func (p *printer) write(v value.Value, column, reserved int) {
	if reprWidth(v) <= p.width-column-reserved {
		p.out.WriteString(value.Repr(v))
		return
	}
	switch v := v.(type) {
	case *value.Map:
		p.each("{", "}", v.Len(), column, reserved, func(i, column, reserved int) {
			e := v.Entries()[i]
			p.out.WriteString(value.Repr(e.Key) + ": ")
			p.write(e.Value, column+reprWidth(e.Key)+len(": "), reserved)
		})
	case *value.List:
		p.items("[", "]", v.Items, column, reserved)
	case value.Tuple:
		if len(v) == 1 {
			p.items("(", ",)", v, column, reserved)
		} else {
			p.items("(", ")", v, column, reserved)
		}
	case string:
		p.text(v, column, reserved)
	default:
		p.out.WriteString(value.Repr(v))
	}
}

func (p *printer) items(opening, closing string, items []value.Value, column, reserved int) {
	p.each(opening, closing, len(items), column, reserved, func(i, column, reserved int) { p.write(items[i], column, reserved) })
}

func (p *printer) each(opening, closing string, count, column, reserved int, write func(i, column, reserved int)) {
	column += p.step
	p.out.WriteString(opening + strings.Repeat(" ", max(p.step-1, 0)))
	for i := range count {
		if i == count-1 {
			write(i, column, reserved+len(closing))
			break
		}
		write(i, column, len(","))
		p.out.WriteString(",\n" + strings.Repeat(" ", column))
	}
	p.out.WriteString(closing)
}

var wordAndSpace = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\S*\s*`) })

// text writes a long string as adjacent literals, cut after lines and words.
func (p *printer) text(text string, column, reserved int) {
	outermost := p.out.Len() == 0
	if outermost {
		column, reserved = column+len("("), reserved+len(")")
	}
	var literals []string
	left := len(text)
	for line := range strings.Lines(text) {
		piece := ""
		for _, word := range wordAndSpace().FindAllString(line, -1) {
			room := p.width - column
			if left -= len(word); left == 0 {
				room -= reserved
			}
			if piece != "" && reprWidth(piece+word) > room {
				literals, piece = append(literals, value.Repr(piece)), ""
			}
			piece += word
		}
		literals = append(literals, value.Repr(piece))
	}
	joined := strings.Join(literals, "\n"+strings.Repeat(" ", column))
	switch {
	case len(literals) < 2:
		joined = value.Repr(text)
	case outermost:
		joined = "(" + joined + ")"
	}
	p.out.WriteString(joined)
}
