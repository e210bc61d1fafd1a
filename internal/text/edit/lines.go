package edit

import (
	"runtime"
	"slices"
	"strings"
	"unicode"
)

// Newline returns this platform's line ending.
func Newline() string {
	if runtime.GOOS == "windows" {
		return "\r\n"
	}
	return "\n"
}

// newlineOf returns the ending of the text's first line, or else the platform's.
func newlineOf(text string) string {
	switch i := strings.IndexByte(text, '\n'); {
	case i < 0:
		return Newline()
	case i > 0 && text[i-1] == '\r':
		return "\r\n"
	}
	return "\n"
}

// SplitLines returns the text's lines without their endings.
func SplitLines(text string) []string {
	lines := slices.Collect(strings.Lines(text))
	for i, line := range lines {
		lines[i] = bare(line)
	}
	return lines
}

func bare(line string) string { return strings.TrimRight(line, "\r\n") }

// JoinLines ends each line with newline.
func JoinLines(lines []string, newline string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, newline) + newline
}

// Append adds lines at the end, finishing the last line first.
func Append(text string, lines ...string) string {
	newline := newlineOf(text)
	if text != "" && len(lines) > 0 && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	return text + JoinLines(lines, newline)
}

// Prepend adds lines at the start.
func Prepend(text string, lines ...string) string { return JoinLines(lines, newlineOf(text)) + text }

// HasWords reports whether the text has the chunk as whole lines, allowing any white space,
// or none, wherever the chunk has some.
func HasWords(text, chunk string) bool {
	words := strings.Fields(chunk)
	if len(words) == 0 {
		return chunk == "" || slices.ContainsFunc(SplitLines(text), isBlank)
	}
	for { // Only a line with the first word can start it.
		at := strings.Index(text, words[0])
		if at < 0 {
			return false
		}
		text = text[strings.LastIndexByte(text[:at], '\n')+1:]
		if startsWithWords(text, words) {
			return true
		}
		_, text, _ = strings.Cut(text, "\n")
	}
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func startsWithWords(text string, words []string) (found bool) {
	for _, word := range words {
		if text, found = strings.CutPrefix(strings.TrimLeftFunc(text, unicode.IsSpace), word); !found {
			return false
		}
	}
	rest, _, _ := strings.Cut(text, "\n")
	return isBlank(rest)
}
