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
	lines := endedLines(text)
	for i, line := range lines {
		lines[i] = bare(line)
	}
	return lines
}

// endedLines returns the text's lines with their endings.
func endedLines(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

// linesHaving returns the lines in which one of the parts starts, by searching the text as a whole,
// which is several times faster than a line at a time. An empty part gives them all.
func linesHaving(text string, parts ...string) string {
	if slices.Contains(parts, "") {
		return text
	}
	var starts []int
	for _, part := range parts {
		for from := 0; ; {
			at := strings.Index(text[from:], part)
			if at < 0 {
				break
			}
			start := strings.LastIndexByte(text[:from+at], '\n') + 1
			starts, from = append(starts, start), start+len(firstLine(text[start:]))
		}
	}
	slices.Sort(starts)
	var lines strings.Builder
	for _, start := range slices.Compact(starts) {
		lines.WriteString(firstLine(text[start:]))
	}
	return lines.String()
}

func firstLine(text string) string {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return text
}

// narrowly tries an edit on the lines that have one of the parts, which must be all that it heeds.
// Only if it changes those is it made to the whole text.
func narrowly(text string, apply func(string) (string, error), parts ...string) (string, error) {
	if few := linesHaving(text, parts...); len(few) < len(text) {
		if after, err := apply(few); after == few && err == nil {
			return text, nil
		}
	}
	return apply(text)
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
