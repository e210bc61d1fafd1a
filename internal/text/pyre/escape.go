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
	if c, ok := t.category(); ok {
		t.emitSet(c.set(), c.breaks)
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

// A category is \d, \s or \w, as the members of a set, or the opposite of one.
type category struct {
	members         string
	negated, breaks bool // It breaks if it matches a newline.
}

func (c category) set() string {
	if c.negated {
		return "[^" + c.members + "]"
	}
	return "[" + c.members + "]"
}

func (t *translator) category() (category, bool) {
	if t.rest == "" {
		return category{}, false
	}
	i := strings.IndexByte("dswDSW", t.rest[0])
	if i < 0 {
		return category{}, false
	}
	t.next()
	members := [...]string{`0-9`, `\t-\r `, `0-9A-Z_a-z`}[i%3] + t.byFlag(ASCII, "", [...]string{`\d`, `\s\x1c-\x1f`, `\p{L}\p{N}`}[i%3])
	return category{members: members, negated: i >= 3, breaks: i%2 == 1}, true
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
	all := category{negated: t.skip("^")}
	var opposites []string // The matcher gets a negated category wrong among other members, so these stand apart.
	for first := true; first || !t.skip("]"); first = false {
		part, err := t.classPart()
		if err != nil {
			return err
		}
		if all.breaks = all.breaks || part.breaks; part.negated {
			opposites = append(opposites, part.set())
		} else {
			all.members += part.members
		}
	}
	set := all.set()
	if opposites != nil {
		if all.members != "" {
			opposites = append(opposites, "["+all.members+"]")
		}
		if set = "(?>" + strings.Join(opposites, "|") + ")"; all.negated {
			set = "(?s:(?!" + set + ").)"
		}
	}
	t.emitSet(set, all.breaks != all.negated)
	return nil
}

// classPart reads one character, range or category.
func (t *translator) classPart() (category, error) {
	low, part, err := t.classMember()
	if err != nil || strings.HasPrefix(t.rest, "-]") || !t.skip("-") {
		return part, err
	}
	high, _, err := t.classMember()
	if err == nil && (low < 0 || high < low) {
		err = errors.New("bad character range")
	}
	return category{members: quote(low) + "-" + quote(high), breaks: low <= '\n' && '\n' <= high}, err
}

// classMember gives -1 for a category.
func (t *translator) classMember() (r rune, part category, err error) {
	if t.rest == "" {
		return 0, part, errors.New("unterminated character set")
	}
	if r = t.next(); r == '\\' {
		if c, ok := t.category(); ok {
			return -1, c, nil
		}
		r, err = t.escapedRune()
	}
	return r, category{members: quote(r), breaks: r == '\n'}, err
}
