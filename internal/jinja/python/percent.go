package python

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/value"
)

type percentFormat struct {
	scanner
	operand value.Value
	unused  []value.Value
}

// Percent is format % operand.
func Percent(format string, operand value.Value) (string, error) {
	p := percentFormat{scanner: scanner{format}, operand: operand, unused: []value.Value{operand}}
	if tuple, ok := operand.(value.Tuple); ok {
		p.unused = tuple
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(p.rest, "%")
		if out.WriteString(before); !found {
			break
		}
		p.rest = rest
		text, err := p.conversion()
		if err = cmp.Or(err, CheckGrowth(out.Len(), 1, len(text))); err != nil {
			return "", err
		}
		out.WriteString(text)
	}
	switch operand.(type) {
	case *value.Map, *value.List, Missing: // Python takes whatever has items for a mapping, which need not be used.
	default:
		if len(p.unused) > 0 {
			return "", errors.New("not all arguments converted during string formatting")
		}
	}
	return out.String(), nil
}

func (p *percentFormat) next() (value.Value, error) {
	if len(p.unused) == 0 {
		return nil, errors.New("not enough arguments for format string")
	}
	v := p.unused[0]
	p.unused = p.unused[1:]
	return v, nil
}

func (p *percentFormat) selectKey() error {
	key, rest, closed := strings.Cut(p.rest, ")")
	mapping, ok := p.operand.(*value.Map)
	if !closed || !ok {
		return errors.New("a %(name)s format needs a closing bracket and a dict")
	}
	v, found := mapping.Get(key)
	if !found {
		return errors.New("the dict lacks a key that the format names")
	}
	p.rest, p.unused = rest, []value.Value{v}
	return nil
}

// size reads a width or precision, which * takes from the arguments.
func (p *percentFormat) size() (int, error) {
	if p.oneOf("*") == 0 {
		return p.number(), nil
	}
	v, err := p.next()
	n, ok := Int(v)
	if err == nil && !ok {
		err = errors.New("* in a format needs an integer")
	}
	return n, err
}

func (p *percentFormat) spec() (f spec, err error) {
	before := p.rest
	p.rest = strings.TrimLeft(before, "-+ #0")
	flags := before[:len(before)-len(p.rest)]
	f.precision, f.alternate = -1, strings.Contains(flags, "#")
	if strings.Contains(flags, "+") {
		f.sign = '+'
	} else if strings.Contains(flags, " ") {
		f.sign = ' '
	}
	if f.width, err = p.size(); err == nil && p.oneOf(".") != 0 {
		f.precision, err = p.size()
	}
	p.oneOf("hlL")
	f.kind = p.oneOf("sradiuoxXeEfFgGc")
	if f.width < 0 || strings.Contains(flags, "-") {
		f.width, f.align = max(f.width, -f.width), '<'
	} else if strings.Contains(flags, "0") && strings.IndexByte("srac", f.kind) < 0 {
		f.fill, f.align = '0', '='
	}
	if err == nil && f.kind == 0 {
		err = errors.New("a % in the format has no known conversion after it; write %% for a percent sign")
	}
	return f, err
}

func (p *percentFormat) conversion() (string, error) {
	if p.oneOf("%") != 0 {
		return "%", nil
	}
	if p.oneOf("(") != 0 {
		if err := p.selectKey(); err != nil {
			return "", err
		}
	}
	f, err := p.spec()
	if err != nil {
		return "", err
	}
	v, err := p.next()
	if missing, ok := v.(Missing); ok {
		err = missing.Err()
	}
	if err != nil {
		return "", err
	}
	return f.percent(v)
}

func (f spec) percent(v value.Value) (string, error) {
	switch f.kind {
	case 's', 'r', 'a':
		text, err := convert(v, f.kind)
		if err != nil {
			return "", err
		}
		return f.text(text)
	case 'e', 'E', 'f', 'F', 'g', 'G':
		if number, ok := Float(v); ok {
			return f.float(number)
		}
	case 'd', 'i', 'u':
		if whole, ok := Truncate(v); ok {
			v = whole
		}
		fallthrough
	default:
		if text, ok := v.(string); ok && f.kind == 'c' && utf8.RuneCountInString(text) == 1 {
			return f.pad("", text)
		}
		if whole := bigInt(v); whole != nil {
			f.minDigits = f.precision
			return f.integer(whole)
		}
	}
	return "", fmt.Errorf("%%%c cannot format a '%s' value", f.kind, value.TypeName(v))
}

// convert is str, repr or ascii, by its first letter.
func convert(v value.Value, kind byte) (string, error) {
	if kind == 's' {
		return Str(v)
	}
	text, err := Repr(v)
	if kind == 'r' {
		return text, err
	}
	var out strings.Builder
	for _, r := range text {
		out.WriteString(escapeWide(r))
	}
	return out.String(), err
}

// escapeWide writes a character beyond ASCII as Python's escape for it.
func escapeWide(r rune) string {
	switch {
	case r < utf8.RuneSelf:
		return string(r)
	case r <= 0xff:
		return fmt.Sprintf(`\x%02x`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04x`, r)
	}
	return fmt.Sprintf(`\U%08x`, r)
}
