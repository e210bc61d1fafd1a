package pyre

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

// Match is one match. Group 0 is the whole of it.
type Match struct {
	re    *Regexp
	text  string
	spans []int
}

// Start gives a group's first byte in the text, or -1 if it took no part.
func (m *Match) Start(group int) int { return m.spans[2*group] }

// End gives the byte after a group, or -1 if it took no part.
func (m *Match) End(group int) int { return m.spans[2*group+1] }

// Group gives a group's text, or "" if it took no part.
func (m *Match) Group(group int) string {
	if m.Start(group) < 0 {
		return ""
	}
	return m.text[m.Start(group):m.End(group)]
}

// Groups is Python's groups(): the groups from 1 on, with nil for those that took no part.
func (m *Match) Groups() value.Tuple {
	groups := make(value.Tuple, m.re.Groups())
	for i := range groups {
		if m.Start(i+1) >= 0 {
			groups[i] = m.Group(i + 1)
		}
	}
	return groups
}

// Expand fills a replacement template from the match.
func (m *Match) Expand(replacement string) (string, error) {
	template, err := m.re.parseTemplate(replacement)
	if err != nil {
		return "", err
	}
	return template.expand(m), nil
}

// A template is texts[0], groups[0], texts[1], and so on.
type template struct {
	texts  []string
	groups []int
}

func (t template) expand(m *Match) string {
	text := t.texts[0]
	for i, group := range t.groups {
		text += m.Group(group) + t.texts[i+1]
	}
	return text
}

func (re *Regexp) parseTemplate(rest string) (template, error) {
	var t template
	var text strings.Builder
	for {
		before, escape, found := strings.Cut(rest, `\`)
		text.WriteString(before)
		if !found {
			t.texts = append(t.texts, text.String())
			return t, nil
		}
		literal, group, size, err := re.templateEscape(escape)
		if err == nil && group > re.Groups() {
			err = fmt.Errorf("the pattern has no group %d", group)
		}
		if err != nil {
			return t, fmt.Errorf("bad replacement: %w", err)
		}
		if text.WriteString(literal); group >= 0 {
			t.texts, t.groups = append(t.texts, text.String()), append(t.groups, group)
			text.Reset()
		}
		rest = escape[size:]
	}
}

// templateEscape reads what follows a backslash: literal text (group is -1), or a group.
func (re *Regexp) templateEscape(text string) (literal string, group, size int, err error) {
	if text == "" {
		return "", 0, 0, errors.New("it ends in a lone backslash")
	}
	c := text[0]
	if control := strings.IndexByte(`abfnrtv\`, c); control >= 0 {
		return "\a\b\f\n\r\t\v\\"[control : control+1], -1, 1, nil
	}
	switch {
	case c == 'g':
		end := strings.IndexByte(text, '>')
		if !strings.HasPrefix(text, "g<") || end < 0 {
			return "", 0, 0, errors.New(`\g needs a group, as in \g<1>`)
		}
		group, err := groupNumber(re.groups, text[2:end])
		return "", group, end + 1, err
	case isDigit(c):
		number, size, octal := numberEscape(text)
		if !octal {
			return "", number, size, nil
		}
		if number > 0o377 {
			return "", 0, 0, errors.New(`an octal escape is above \377`)
		}
		return string(rune(number)), -1, size, nil
	case isLetter(c):
		return "", 0, 0, fmt.Errorf(`bad escape \%c`, c)
	}
	return `\`, -1, 0, nil
}

// numberEscape reads digits after a backslash: a leading 0 or three octal digits
// make a character, and otherwise up to two digits name a group.
func numberEscape(text string) (number, size int, octal bool) {
	if number, size = leadingNumber(text, 8, 3); size == 3 || text[0] == '0' {
		return number, size, true
	}
	number, size = leadingNumber(text, 10, 2)
	return number, size, false
}

func leadingNumber(text string, base, maxDigits int) (number, size int) {
	for ; size < min(maxDigits, len(text)); size++ {
		digit, err := strconv.ParseUint(text[size:size+1], base, 8)
		if err != nil {
			break
		}
		number = number*base + int(digit)
	}
	return number, size
}

func groupNumber(names []string, name string) (int, error) {
	if number, err := strconv.ParseUint(name, 10, 16); err == nil {
		return int(number), nil
	}
	if number := slices.Index(names, name); number > 0 {
		return number, nil
	}
	return 0, fmt.Errorf("the pattern has no group named %q", name)
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
