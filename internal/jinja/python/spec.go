package python

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/value"
)

// A spec is how to write one value, for both % and format.
type spec struct {
	fill             rune
	align, sign      byte
	alternate, zero  bool
	grouping, kind   byte
	width, precision int // The precision is -1 if not given.
	minDigits        int
}

// A scanner reads a format from left to right.
type scanner struct{ rest string }

// oneOf passes the next byte and returns it if it is in set, or else returns 0.
func (s *scanner) oneOf(set string) (c byte) {
	if s.rest != "" && strings.IndexByte(set, s.rest[0]) >= 0 {
		c, s.rest = s.rest[0], s.rest[1:]
	}
	return c
}

func (s *scanner) number() (n int) {
	for digit := s.oneOf("0123456789"); digit != 0; digit = s.oneOf("0123456789") {
		n = min(n*10+int(digit-'0'), MaxText+1)
	}
	return n
}

func parseSpec(text string) (spec, error) {
	f, s := spec{precision: -1}, scanner{text}
	if fill, size := utf8.DecodeRuneInString(text); size < len(text) && strings.IndexByte("<>=^", text[size]) >= 0 {
		f.fill, s.rest = fill, text[size:]
	}
	f.align, f.sign = s.oneOf("<>=^"), s.oneOf("+- ")
	f.alternate, f.zero = s.oneOf("#") != 0, s.oneOf("0") != 0
	f.width, f.grouping = s.number(), s.oneOf(",_")
	if s.oneOf(".") != 0 {
		f.precision = s.number()
	}
	if f.kind = s.oneOf("bcdeEfFgGnosxX%"); s.rest != "" {
		return f, errors.New("invalid format specifier")
	}
	if f.grouping == ',' && strings.IndexByte("bcoxX", f.kind) >= 0 || f.grouping != 0 && f.kind == 'n' {
		return f, errors.New("this format type takes no such separator")
	}
	if f.zero && f.fill == 0 {
		f.fill = '0'
	}
	return f, nil
}

// FormatValue is format(v, specifier).
func FormatValue(v value.Value, specifier string) (string, error) {
	if missing, ok := v.(Missing); specifier == "" || ok && missing.Err() != nil {
		return Str(v)
	}
	f, err := parseSpec(specifier)
	if err != nil {
		return "", err
	}
	if text, ok := v.(string); ok && (f.kind == 0 || f.kind == 's') && f.sign == 0 && f.align != '=' && f.grouping == 0 && !f.alternate {
		f.align = cmp.Or(f.align, '<')
		return f.text(text)
	}
	if f.zero {
		f.align = cmp.Or(f.align, '=')
	}
	if whole := bigInt(v); whole != nil && f.precision < 0 && strings.IndexByte("\x00bcdnoxX", f.kind) >= 0 {
		return f.integer(whole)
	}
	_, isFloat := v.(float64)
	if number, ok := Float(v); ok && (f.kind == 0 && isFloat || f.kind == 'n' && isFloat || strings.IndexByte("eEfFgG%", f.kind) >= 0) {
		return f.float(number)
	}
	return "", fmt.Errorf("this format specifier does not suit a '%s' value", value.TypeName(v))
}

func (f spec) text(text string) (string, error) {
	if f.precision >= 0 {
		text = Substring(text, 0, f.precision)
	}
	return f.pad("", text)
}

func (f spec) pad(prefix, body string) (string, error) {
	gap := f.width - len(prefix) - utf8.RuneCountInString(body)
	if gap <= 0 {
		return prefix + body, nil
	}
	fill := string(cmp.Or(f.fill, ' '))
	padding, err := Repeat(fill, gap)
	switch {
	case err != nil:
		return "", err
	case f.align == '<':
		return prefix + body + padding, nil
	case f.align == '=':
		return prefix + padding + body, nil
	case f.align == '^':
		left := gap / 2 * len(fill)
		return padding[:left] + prefix + body + padding[left:], nil
	}
	return padding + prefix + body, nil
}

func (f spec) integer(n *big.Int) (string, error) {
	base, prefix, groupSize := 10, "", 3
	switch f.kind {
	case 'c':
		if !n.IsInt64() || n.Sign() < 0 || n.Int64() > unicode.MaxRune {
			return "", errors.New("the number is not a character code")
		}
		return f.pad("", string(rune(n.Int64())))
	case 'b', 'o', 'x', 'X':
		base, groupSize = [...]int{2, 8, 16, 16}[strings.IndexByte("boxX", f.kind)], 4
		if f.alternate {
			prefix = "0" + string(f.kind)
		}
	}
	digits := strings.TrimPrefix(n.Text(base), "-")
	if f.kind == 'X' {
		digits = strings.ToUpper(digits)
	}
	zeros, err := Repeat("0", f.minDigits-len(digits))
	if err != nil {
		return "", err
	}
	return f.number(n.Sign() < 0, prefix, zeros+digits, "", groupSize)
}

// number lays out a sign, a prefix such as 0x, the digits before the point, and the rest.
func (f spec) number(negative bool, prefix, digits, rest string, groupSize int) (string, error) {
	if negative {
		prefix = "-" + prefix
	} else if f.sign == '+' || f.sign == ' ' {
		prefix = string(f.sign) + prefix
	}
	if f.grouping == 0 || digits == "" {
		return f.pad(prefix, digits+rest)
	}
	if room := min(f.width, MaxText) - len(prefix) - len(rest); f.fill == '0' && f.align == '=' { // The zeros are grouped too.
		digits = strings.Repeat("0", max(0, room-(room-1)/(groupSize+1)-len(digits))) + digits
	}
	var grouped strings.Builder
	for i := range len(digits) {
		if i > 0 && (len(digits)-i)%groupSize == 0 {
			grouped.WriteByte(f.grouping)
		}
		grouped.WriteByte(digits[i])
	}
	return f.pad(prefix, grouped.String()+rest)
}

func (f spec) float(n float64) (string, error) {
	if f.precision > maxDigits {
		return "", errors.New("the precision is too large")
	}
	text := f.magnitude(math.Abs(n))
	if 'A' <= f.kind && f.kind <= 'Z' {
		text = strings.ToUpper(text)
	}
	rest := strings.TrimLeft(text, "0123456789")
	digits := text[:len(text)-len(rest)]
	if f.alternate && digits != "" && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	if f.kind == '%' {
		rest += "%"
	}
	return f.number(math.Signbit(n) && !math.IsNaN(n), "", digits, rest, 3)
}

func (f spec) magnitude(n float64) string {
	if math.IsInf(n, 0) || math.IsNaN(n) || f.kind == 0 && f.precision < 0 {
		return value.FormatFloat(n)
	}
	precision := f.precision
	if precision < 0 {
		precision = 6
	}
	switch f.kind {
	case 'e', 'E', 'f', 'F':
		return strconv.FormatFloat(n, f.kind|0x20, precision, 64)
	case '%':
		return strconv.FormatFloat(n*100, 'f', precision, 64)
	}
	return f.general(n, max(precision, 1))
}

// general is the g format. With no type, a whole number keeps ".0", which counts as a digit.
func (f spec) general(n float64, digits int) string {
	text, exponent, _ := strings.Cut(strconv.FormatFloat(n, 'e', digits-1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	if exponent = "e" + exponent; -4 <= power && power < digits && (f.kind != 0 || power < digits-1) {
		text, exponent = strconv.FormatFloat(n, 'f', digits-1-power, 64), ""
	}
	if !f.alternate && strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if f.kind == 0 && exponent == "" && !strings.Contains(text, ".") {
		text += ".0"
	}
	return text + exponent
}
