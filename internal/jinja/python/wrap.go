package python

import (
	"slices"
	"strings"
	"unicode"
)

// Wrapper is textwrap.wrap, with tabs and other white space left as they are.
type Wrapper struct {
	Width                         int // At least 1.
	BreakLongWords, BreakAtHyphen bool
}

func isBlank(r rune) bool { return r == ' ' || '\t' <= r && r <= '\r' }

// Wrap breaks one paragraph into lines.
func (w Wrapper) Wrap(paragraph string) (lines []string) {
	for chunks := w.chunks([]rune(paragraph)); len(chunks) > 0; {
		if len(lines) > 0 && len(chunks[0]) > 0 && isBlank(chunks[0][0]) {
			chunks = chunks[1:]
		}
		var line, last []rune
		for len(chunks) > 0 && len(line)+len(chunks[0]) <= w.Width {
			line, last, chunks = append(line, chunks[0]...), chunks[0], chunks[1:]
		}
		switch {
		case len(chunks) == 0 || len(chunks[0]) <= w.Width:
		case w.BreakLongWords:
			cut := w.cut(chunks[0], w.Width-len(line))
			last, chunks[0] = chunks[0][:cut], chunks[0][cut:]
			line = append(line, last...)
		case len(line) == 0:
			line, last, chunks = chunks[0], chunks[0], chunks[1:]
		}
		if len(last) > 0 && isBlank(last[0]) {
			line = line[:len(line)-len(last)]
		}
		if len(line) > 0 {
			lines = append(lines, string(line))
		}
	}
	return lines
}

// cut says how much of a long word goes into the room that is left on a line.
func (w Wrapper) cut(word []rune, room int) int {
	for i := room - 1; w.BreakAtHyphen && i > 0; i-- {
		if word[i] == '-' && slices.ContainsFunc(word[:i], func(r rune) bool { return r != '-' }) {
			return i + 1
		}
	}
	return room
}

// chunks cuts text at each place where a line may break.
func (w Wrapper) chunks(text []rune) (chunks [][]rune) {
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || isBlank(text[i]) != isBlank(text[i-1]) || w.BreakAtHyphen && breaksAtHyphen(text, i) {
			chunks, start = append(chunks, text[start:i:i]), i
		}
	}
	return chunks
}

// breaksAtHyphen allows a break before text[i] inside a hyphenated word, and on both sides of a dash of two hyphens or more.
func breaksAtHyphen(text []rune, i int) bool {
	at := func(offset int) rune {
		if i+offset < 0 || i+offset >= len(text) {
			return ' '
		}
		return text[i+offset]
	}
	if (at(-1) == '-') == (at(0) == '-') {
		return false
	}
	letter := func(offset int) bool { return IsWord(at(offset)) && !unicode.IsDigit(at(offset)) }
	before, after := -1, 0
	for at(before) == '-' {
		before--
	}
	for at(after) == '-' {
		after++
	}
	if after-before > 2 {
		return IsWord(at(after)) && (IsWord(at(before)) || strings.ContainsRune(`!"'&.,?`, at(before)))
	}
	return letter(-2) && (letter(-3) || at(-3) == '-' && letter(-4)) && letter(0) && (letter(1) || at(1) == '-' && letter(2))
}
