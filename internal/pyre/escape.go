package pyre

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

const asciiWord = `[0-9A-Z_a-z]`

func (t *translator) escape() error {
	const asciiBoundary = `(?<=` + asciiWord + `)(?!` + asciiWord + `)|(?<!` + asciiWord + `)(?=` + asciiWord + `)`
	switch {
	case t.skip("A"):
		t.emitMark(`\A`)
	case t.skip("Z"):
		t.emitMark(`\z`)
	case t.skip("b"):
		t.emitMark(t.byFlag(ASCII, "(?:"+asciiBoundary+")", `\b`))
	case t.skip("B"):
		t.emitMark(t.byFlag(ASCII, "(?!"+asciiBoundary+")", `\B`))
	default:
		return t.escapedAtom()
	}
	return nil
}

func (t *translator) escapedAtom() error {
	if members, ok := t.category(); ok {
		t.emit("[" + members + "]")
		return nil
	}
	if t.rest != "" && isDigit(t.rest[0]) {
		if number, size, octal := numberEscape(t.rest); !octal {
			t.rest = t.rest[size:]
			return t.backreference(number)
		}
	}
	r, err := t.escapedRune()
	t.emitLiteral(r)
	return err
}

// category reads the letter of \d, \s, \w or an opposite, and gives what stands for it in brackets.
func (t *translator) category() (string, bool) {
	const rest = "-\U0010FFFF"
	if t.rest == "" {
		return "", false
	}
	i := strings.IndexByte("dswDSW", t.rest[0])
	if i < 0 {
		return "", false
	}
	ascii := [...]string{`0-9`, `\t-\r `, `0-9A-Z_a-z`, `\x00-/:` + rest, `\x00-\x08\x0e-\x1f!` + rest, `\x00-/:-@\x5b-\x5e\x60{` + rest}
	return t.byFlag(ASCII, ascii[i], `\`+string(t.next())), true
}

// escapedRune reads the character that follows a backslash.
func (t *translator) escapedRune() (rune, error) {
	if t.rest == "" {
		return 0, errors.New("the pattern ends in a lone backslash")
	}
	if number, size := leadingNumber(t.rest, 8, 3); size > 0 {
		t.rest = t.rest[size:]
		return rune(number), nil
	}
	r := t.next()
	if control := strings.IndexRune("abfnrtv", r); control >= 0 {
		return rune("\a\b\f\n\r\t\v"[control]), nil
	}
	if width := strings.IndexRune("xuU", r); width >= 0 {
		number, size := leadingNumber(t.rest, 16, 2<<width)
		if t.rest = t.rest[size:]; size < 2<<width || number > unicode.MaxRune {
			return 0, fmt.Errorf(`incomplete escape \%c`, r)
		}
		return rune(number), nil
	}
	if r <= unicode.MaxASCII && (isLetter(byte(r)) || isDigit(byte(r))) {
		return 0, fmt.Errorf(`bad escape \%c`, r)
	}
	return r, nil
}

func (t *translator) class() error {
	var out strings.Builder
	if out.WriteByte('['); t.skip("^") {
		out.WriteByte('^')
	}
	for first := true; first || !t.skip("]"); first = false {
		low, members, err := t.classMember()
		if err != nil {
			return err
		}
		out.WriteString(members)
		if strings.HasPrefix(t.rest, "-]") || !t.skip("-") {
			continue
		}
		high, members, err := t.classMember()
		if err != nil {
			return err
		}
		if low < 0 || high < low {
			return errors.New("bad character range")
		}
		out.WriteString("-" + members)
	}
	t.emit(out.String() + "]")
	return nil
}

// classMember reads one character, or a category, for which it gives -1.
func (t *translator) classMember() (r rune, members string, err error) {
	if t.rest == "" {
		return 0, "", errors.New("unterminated character set")
	}
	if r = t.next(); r == '\\' {
		if members, ok := t.category(); ok {
			return -1, members, nil
		}
		r, err = t.escapedRune()
	}
	return r, quote(r), err
}
