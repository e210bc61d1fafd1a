package output

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Color is a terminal colour, as the parameter of its escape sequence.
type Color string

// The colours.
const (
	Plain   Color = ""
	Dim     Color = "2"
	Red     Color = "31"
	Green   Color = "32"
	Yellow  Color = "33"
	Blue    Color = "34"
	Magenta Color = "35"
	Cyan    Color = "36"
)

// page gathers lines of text. All that goes on it is cleaned.
type page struct {
	text    []byte
	colored bool
}

func (p *page) line(color Color, indent int, parts ...string) {
	for range indent {
		p.text = append(p.text, ' ')
	}
	colored := p.colored && color != Plain
	if colored {
		p.text = append(p.text, "\x1b["+color+"m"...)
	}
	for _, part := range parts {
		p.text = append(p.text, Clean(part)...)
	}
	if colored {
		p.text = append(p.text, "\x1b[0m"...)
	}
	p.text = append(p.text, '\n')
}

// Clean spells out whatever could drive a terminal or reorder its text: control characters
// but for newline and tab, direction overrides, and bytes that are not UTF-8.
func Clean(text string) string {
	if isClean(text) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case size == 1 && (r == utf8.RuneError || drivesTerminal(r)):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case drivesTerminal(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

func isClean[Text string | []byte](text Text) bool {
	for i := range len(text) {
		if c := text[i]; c > '~' || c < ' ' && c != '\n' {
			rest := string(text[i:])
			return utf8.ValidString(rest) && !strings.ContainsFunc(rest, drivesTerminal)
		}
	}
	return true
}

func drivesTerminal(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// splitLines ends a line at LF, CRLF or CR.
func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// indented is text whose later lines are indented, so that none can pass for another minion's.
func indented(text string, indent int) string {
	if !strings.ContainsAny(text, "\r\n") {
		return text
	}
	return strings.Join(splitLines(text), "\n"+strings.Repeat(" ", indent))
}
