package syntax

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/value"
)

const decimalDigits = "0123456789"

// word passes one name, number, string or operator.
func (l *lexer) word() tokenKind {
	rest := l.source[l.at:]
	first, size := utf8.DecodeRuneInString(rest)
	switch {
	case '0' <= first && first <= '9':
		l.number()
		return numberToken
	case first == '_' || unicode.IsLetter(first):
		l.at += len(rest) - len(strings.TrimLeftFunc(rest, python.IsNamePart))
		return nameToken
	case first == '"' || first == '\'':
		l.quoted()
		return stringToken
	}
	for _, operator := range [...]string{"//", "**", "==", "!=", "<=", ">="} {
		if l.skip(operator) {
			return operatorToken
		}
	}
	if !strings.ContainsRune("+-/*%~[](){}<>=.:|,;", first) {
		problem := fail(span(l.at, l.at+size), "unexpected character %q", string(first))
		if first == '&' || first == '!' {
			problem.help("Jinja's logical operators are and, or and not")
		}
		problem.raise()
	}
	l.at++
	return operatorToken
}

// digits passes a prefix and the digits after it, which single underscores may part, if there are any.
func (l *lexer) digits(prefix, set string) bool {
	start := l.at
	if !l.skip(prefix) {
		return false
	}
	for end := start; ; end = l.at {
		if end > start || len(prefix) == 2 && prefix[0] == '0' {
			l.skip("_")
		}
		if l.at == len(l.source) || strings.IndexByte(set, l.source[l.at]) < 0 {
			l.at = end
			return end > start
		}
		l.at++
	}
}

func (l *lexer) number() {
	start := l.at
	if prefix := l.source[start:min(start+2, len(l.source))]; len(prefix) == 2 && prefix[0] == '0' {
		base := strings.IndexByte("box", prefix[1]|0x20)
		if base >= 0 && l.digits(prefix, [...]string{"01", "01234567", decimalDigits + "abcdefABCDEF"}[base]) {
			return
		}
	}
	l.digits("", decimalDigits)
	whole := l.at
	if start == 0 || l.source[start-1] != '.' { // a.0.1 is two lookups.
		l.digits(".", decimalDigits)
		for _, exponent := range [...]string{"e", "E", "e+", "E+", "e-", "E-"} {
			if l.digits(exponent, decimalDigits) {
				break
			}
		}
	}
	if l.at == whole && l.source[start] == '0' && strings.Trim(l.source[start:whole], "0_") != "" {
		fail(span(start, whole), "a number cannot start with 0").help("put it in quotes if it is a file mode").raise()
	}
}

func (l *lexer) quoted() {
	for i := l.at + 1; i < len(l.source); i++ {
		switch l.source[i] {
		case '\\':
			i++
		case l.source[l.at]:
			l.at = i + 1
			return
		}
	}
	fail(span(l.at, l.at+1), "this string is never closed").raise()
}

func (p *parser) numberValue(t token) value.Value {
	if number, ok := python.ParseInt(p.textOf(t), 0); ok {
		return number
	}
	number, ok := python.ParseFloat(p.textOf(t))
	if !ok || !strings.ContainsAny(p.textOf(t), ".eE") {
		fail(t.Span, "this number has too many digits").raise()
	}
	return number
}

// stringValue decodes Python's escapes. An unknown one, such as \d, stays as it is.
func (p *parser) stringValue(t token) string {
	rest := p.withNewlines(p.source[t.Start+1 : t.End-1])
	if !strings.Contains(rest, `\`) {
		return rest
	}
	var out strings.Builder
	for {
		before, escape, found := strings.Cut(rest, `\`)
		if out.WriteString(before); !found {
			return out.String()
		}
		text, size := unescape(escape)
		if size < 0 {
			fail(t.Span, `this string has a bad \%c escape`, escape[0]).help(`write \\ for a backslash`).raise()
		}
		out.WriteString(text)
		rest = escape[size:]
	}
}

// unescape reads what follows a backslash. The size is -1 if that is malformed.
func unescape(escape string) (text string, size int) {
	if i := strings.IndexByte(`abfnrtv\'"`, escape[0]); i >= 0 {
		return "\a\b\f\n\r\t\v\\'\""[i : i+1], 1
	}
	if octal := min(3, len(escape)-len(strings.TrimLeft(escape, "01234567"))); octal > 0 {
		code, _ := strconv.ParseUint(escape[:octal], 8, 16)
		return string(rune(code)), octal
	}
	if width := strings.IndexByte("xuU", escape[0]); width >= 0 {
		size = 1 + 2<<width
		code, err := strconv.ParseUint(escape[1:min(size, len(escape))], 16, 32)
		if err != nil || size > len(escape) || code > unicode.MaxRune {
			return "", -1
		}
		return string(rune(code)), size
	}
	switch escape[0] {
	case '\n':
		return "", 1
	case 'N':
		return "", -1
	}
	return `\`, 0
}
