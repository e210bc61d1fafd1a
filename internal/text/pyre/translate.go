package pyre

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

const maxNesting = 200

// A translator rewrites a Python pattern in the matcher's .NET syntax. Named groups
// become plain ones, as .NET would number them after the others.
type translator struct {
	pattern, rest string
	out           []byte
	global, flags Flags // Of the whole pattern, and of the open group.
	groups        []string
	open          []openGroup
	tested        int // The highest group that a conditional names.
	atom          int // Where in out the last thing that can be repeated starts, or -1.

	run, longest string // Literal text at the top level: the latest stretch, and the longest finished one.
	alternatives bool
	onFirstLine  string // The longest stretch before anything that can match a newline.
	breaks       bool   // Something so far can match a newline.
}

type openGroup struct {
	start, number int
	outer         Flags
	needsElse     bool // A conditional with one branch so far; the matcher wants two.
}

func translate(pattern string, flags Flags) (*translator, error) {
	t := &translator{pattern: pattern, rest: pattern, global: flags, flags: flags, groups: []string{""}, atom: -1}
	for t.rest != "" {
		position := len(pattern) - len(t.rest)
		if err := t.step(); err != nil {
			return nil, fmt.Errorf("%w at position %d", err, utf8.RuneCountInString(pattern[:position]))
		}
		if t.global != flags { // A group such as (?i) applies to what came before it too.
			return translate(pattern, t.global)
		}
	}
	if len(t.open) > 0 {
		return nil, errors.New("missing ), unterminated subpattern")
	}
	if t.tested >= len(t.groups) {
		return nil, fmt.Errorf("invalid group reference %d", t.tested)
	}
	t.endRun()
	return t, nil
}

func (t *translator) options() regexp2.RegexOptions {
	if t.global&IgnoreCase != 0 {
		return regexp2.IgnoreCase
	}
	return regexp2.None
}

// requiredText gives text that every match contains, and text that starts on the line where it does.
func (t *translator) requiredText() (anywhere, onFirstLine string) {
	if t.alternatives || t.global&IgnoreCase != 0 {
		return "", ""
	}
	return t.longest, t.onFirstLine
}

func (t *translator) endRun() {
	if len(t.run) > len(t.longest) {
		t.longest = t.run
	}
	if len(t.run) > len(t.onFirstLine) && !t.breaks {
		t.onFirstLine = t.run
	}
	t.run = ""
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) skip(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

// emit writes something that can be repeated.
func (t *translator) emit(text string) {
	t.endRun()
	t.atom, t.out = len(t.out), append(t.out, text...)
}

func (t *translator) emitSet(text string, breaks bool) {
	t.emit(text)
	t.breaks = t.breaks || breaks
}

// emitMark writes something that cannot be repeated.
func (t *translator) emitMark(text string) {
	t.emit(text)
	t.atom = -1
}

func (t *translator) emitLiteral(r rune) {
	if r == '\n' {
		t.emitSet(quote(r), true)
		return
	}
	if len(t.open) == 0 && r != utf8.RuneError && len(t.run) < 64 {
		t.run += string(r)
	} else {
		t.endRun()
	}
	t.atom, t.out = len(t.out), append(t.out, quote(r)...)
}

func quote(r rune) string {
	if r < utf8.RuneSelf && !isLetter(byte(r)) || unicode.Is(unicode.Cs, r) {
		return fmt.Sprintf(`\u%04X`, r)
	}
	return string(r)
}

func (t *translator) byFlag(flag Flags, with, without string) string {
	if t.flags&flag != 0 {
		return with
	}
	return without
}

func (t *translator) step() error {
	switch r := t.next(); {
	case t.flags&Verbose != 0 && strings.ContainsRune(" \t\n\r\v\f", r):
	case t.flags&Verbose != 0 && r == '#':
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	case r == '\\':
		return t.escape()
	case r == '[':
		return t.class()
	case r == '(':
		return t.group()
	case r == ')':
		return t.closeGroup()
	case r == '*' || r == '+' || r == '?':
		return t.repeat(string(r))
	case r == '{':
		return t.brace()
	case r == '.':
		t.emitSet(t.byFlag(DotAll, "(?s:.)", "."), t.flags&DotAll != 0)
	case r == '^':
		t.emitMark(t.byFlag(Multiline, "(?m:^)", "^"))
	case r == '$':
		t.emitMark(t.byFlag(Multiline, "(?m:$)", "$"))
	case r == '|':
		if len(t.open) == 0 {
			t.alternatives = true
		} else {
			t.open[len(t.open)-1].needsElse = false
		}
		t.emitMark("|")
	default:
		t.emitLiteral(r)
	}
	return nil
}

func (t *translator) brace() error {
	after := strings.TrimLeft(t.rest, "0123456789,")
	bounds := t.rest[:len(t.rest)-len(after)]
	if bounds == "" || strings.Count(bounds, ",") > 1 || !strings.HasPrefix(after, "}") {
		t.emitLiteral('{')
		return nil
	}
	t.rest = after[1:]
	return t.repeat("{0" + bounds + "}")
}

func (t *translator) repeat(operator string) error {
	if t.atom < 0 {
		return errors.New("nothing to repeat")
	}
	_, size := utf8.DecodeLastRuneInString(t.run)
	t.run = t.run[:len(t.run)-size]
	switch {
	case t.skip("?"):
		operator += "?"
	case t.skip("+"):
		t.out, operator = slices.Insert(t.out, t.atom, []byte("(?>")...), operator+")"
	}
	t.emitMark(operator)
	return nil
}

func (t *translator) group() error {
	if len(t.open) > maxNesting {
		return errors.New("groups are nested too deeply")
	}
	if !t.skip("?") {
		t.capture("")
		return nil
	}
	for _, kind := range []string{":", "=", "!", "<=", "<!", ">"} {
		if t.skip(kind) {
			t.openGroup("(?"+kind, 0)
			return nil
		}
	}
	switch {
	case t.skip("#"):
		_, err := t.until(")")
		return err
	case t.skip("P<"):
		return t.namedGroup()
	case t.skip("P="):
		number, err := t.groupReference()
		if err != nil {
			return err
		}
		return t.backreference(number)
	case t.skip("("):
		number, err := t.groupReference()
		t.openGroup(fmt.Sprintf("(?(%d)", number), 0)
		t.open[len(t.open)-1].needsElse, t.tested = true, max(t.tested, number)
		return err
	}
	return t.flagGroup()
}

func (t *translator) until(end string) (string, error) {
	text, rest, found := strings.Cut(t.rest, end)
	if t.rest = rest; !found {
		return "", fmt.Errorf("missing %s", end)
	}
	return text, nil
}

func (t *translator) groupReference() (int, error) {
	name, err := t.until(")")
	if err != nil {
		return 0, err
	}
	return groupNumber(t.groups, name)
}

func (t *translator) namedGroup() error {
	name, err := t.until(">")
	switch {
	case err != nil:
		return err
	case name == "" || isDigit(name[0]) || strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }):
		return errors.New("bad group name")
	case slices.Contains(t.groups, name):
		return fmt.Errorf("two groups are named %q", name)
	}
	t.capture(name)
	return nil
}

func (t *translator) capture(name string) {
	t.openGroup("(", len(t.groups))
	t.groups = append(t.groups, name)
}

func (t *translator) openGroup(text string, number int) {
	t.open = append(t.open, openGroup{start: len(t.out), number: number, outer: t.flags})
	t.emitMark(text)
}

func (t *translator) closeGroup() error {
	if len(t.open) == 0 {
		return errors.New("unbalanced parenthesis")
	}
	group := t.open[len(t.open)-1]
	if group.needsElse {
		t.emit("|")
	}
	t.emit(")")
	t.open, t.atom, t.flags = t.open[:len(t.open)-1], group.start, group.outer
	return nil
}

func (t *translator) flagLetters() (flags Flags) {
	for t.rest != "" && strings.IndexByte("aimsux", t.rest[0]) >= 0 {
		flag, _ := parseFlag(string(t.next()))
		flags |= flag
	}
	return flags
}

func (t *translator) flagGroup() error {
	on, off := t.flagLetters(), Flags(0)
	if on != 0 && t.skip(")") {
		t.global |= on
		return nil
	}
	if t.skip("-") {
		off = t.flagLetters()
	}
	if on|off == 0 || !t.skip(":") {
		return errors.New("unknown extension after (?")
	}
	t.openGroup("", 0)
	t.flags = (t.flags | on) &^ off
	t.emitMark(t.byFlag(IgnoreCase, "(?i:", "(?-i:"))
	return nil
}

func (t *translator) backreference(number int) error {
	if number == 0 || number >= len(t.groups) || slices.ContainsFunc(t.open, func(g openGroup) bool { return g.number == number }) {
		return fmt.Errorf("invalid group reference %d", number)
	}
	t.emit(fmt.Sprintf(`\k<%d>`, number))
	return nil
}
