package saltyaml

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

type scalar struct {
	text      string
	tag       string
	quote     byte // The style asked for, or 0.
	ambiguous bool // Without quotes it would be read as another type.
}

var timestamp = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d{4}-(\d\d-\d\d|\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?)$`)
})

// isAmbiguous includes dates, which are text to Salt but not to other readers.
func isAmbiguous(text string) bool {
	_, typed := resolve(text)
	if _, digits := cutSign(strings.TrimRight(text, "_")); digits == "0b" || digits == "0x" {
		return strings.HasSuffix(text, "_") // PyYAML takes it for a number, and then fails.
	}
	return typed || text == "<<" || text == "=" || len(text) >= 10 && text[4] == '-' && timestamp().MatchString(text)
}

func isBreak(r rune) bool {
	return r == '\n' || r == '\r' || r == 0x85 || r == 0x2028 || r == 0x2029
}

// isPrintable follows libyaml, which escapes tabs and everything beyond the basic plane.
func (e *emitter) isPrintable(r rune) bool {
	return r == '\n' || r >= ' ' && r <= '~' || e.Unicode && r >= 0xa0 && r <= 0xfffd && r != 0xfeff
}

func (e *emitter) scalar(s scalar, simpleKey bool) {
	if s.tag != "" {
		e.indicator(s.tag, spaced)
	}
	outer := e.deepen(true)
	switch e.chooseQuote(s, simpleKey) {
	case '"':
		e.doubleQuoted(s.text, !simpleKey)
	case '\'':
		e.singleQuoted(s.text, !simpleKey)
	case '|':
		e.literal(s.text)
	default:
		e.plain(s.text, !simpleKey)
	}
	e.indent = outer
}

func (e *emitter) chooseQuote(s scalar, simpleKey bool) byte {
	var previous rune
	multiline, spaceAfterBreak := false, false
	for _, r := range s.text {
		if !e.isPrintable(r) || previous == ' ' && isBreak(r) {
			return '"'
		}
		multiline = multiline || isBreak(r)
		spaceAfterBreak = spaceAfterBreak || r == ' ' && isBreak(previous)
		previous = r
	}
	switch {
	case s.quote == '|' && s.text != "" && previous != ' ' && e.inFlow == 0 && !simpleKey:
		return '|'
	case s.quote == '|' || s.quote == '"' || spaceAfterBreak:
		return '"'
	case s.quote != 0 || s.ambiguous || multiline || hasIndicator(s.text, e.inFlow > 0):
		return '\''
	}
	return 0
}

// hasIndicator reports whether one line of text, unquoted, would be read as syntax.
func hasIndicator(text string, inFlow bool) bool {
	padded := text + " "
	return strings.ContainsAny(text[:1], " #,[]{}&*!|>'\"%@`") || strings.HasSuffix(text, " ") ||
		strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...") ||
		strings.HasPrefix(padded, "- ") || strings.HasPrefix(padded, "? ") ||
		strings.Contains(padded, ": ") || strings.Contains(text, " #") ||
		inFlow && strings.ContainsAny(text, ",?[]{}:")
}

// foldsAt reports whether the line is full and byte i is the first of a run of spaces inside text.
func (e *emitter) foldsAt(text string, i int) bool {
	return text[i] == ' ' && e.column > e.Width && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

func (e *emitter) plain(text string, fold bool) {
	if !e.afterSpace {
		e.put(' ')
	}
	for i, r := range text {
		if fold && e.foldsAt(text, i) && text[i+1] != ' ' {
			e.newLine()
			continue
		}
		e.put(r)
		e.onlyIndent = false
	}
	e.afterSpace = false
}

func (e *emitter) singleQuoted(text string, fold bool) {
	e.indicator("'", spaced)
	afterBreak := false
	for i, r := range text {
		switch {
		case fold && e.foldsAt(text, i) && text[i+1] != ' ':
			e.newLine()
		case isBreak(r):
			if r == '\n' && !afterBreak {
				e.putBreak('\n') // A single break would be read as a space.
			}
			e.putBreak(r)
			e.onlyIndent, e.afterSpace, afterBreak = true, true, true
		default:
			if afterBreak {
				e.newLine()
			}
			if r == '\'' {
				e.put(r)
			}
			e.put(r)
			e.onlyIndent, afterBreak = false, false
		}
	}
	if afterBreak {
		e.newLine()
	}
	e.indicator("'", 0)
}

func (e *emitter) doubleQuoted(text string, fold bool) {
	e.indicator(`"`, spaced)
	for i, r := range text {
		switch {
		case r == '"' || r == '\\' || isBreak(r) || !e.isPrintable(r):
			e.putASCII(escape(r))
		case fold && e.foldsAt(text, i):
			if e.newLine(); text[i+1] == ' ' {
				e.put('\\')
			}
		default:
			e.put(r)
		}
	}
	e.indicator(`"`, 0)
}

// The characters that have an escape of one letter, and those letters.
const (
	escapable     = "\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029"
	escapeLetters = `0abtnvfre"\N_LP`
)

func escape(r rune) string {
	switch i := strings.IndexRune(escapable, r); {
	case i >= 0:
		return `\` + string(escapeLetters[utf8.RuneCountInString(escapable[:i])])
	case r <= 0xff:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

func (e *emitter) literal(text string) {
	header := "|"
	if first, _ := utf8.DecodeRuneInString(text); first == ' ' || isBreak(first) {
		header += strconv.Itoa(e.Indent)
	}
	body := strings.TrimRightFunc(text, isBreak)
	keep := body == "" || utf8.RuneCountInString(text[len(body):]) > 1
	if keep {
		header += "+"
	} else if body == text {
		header += "-"
	}
	e.indicator(header, spaced)
	e.openEnded = keep
	e.putBreak('\n')
	e.onlyIndent, e.afterSpace = true, true
	for _, r := range text {
		if isBreak(r) {
			e.putBreak(r)
			e.onlyIndent = true
			continue
		}
		if e.onlyIndent {
			e.newLine()
		}
		e.put(r)
		e.onlyIndent = false
	}
}
