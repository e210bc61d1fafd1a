package pyre

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// A scanner searches one text. Its places count bytes.
type scanner struct {
	re       *Regexp
	text     string
	deadline time.Time
	window
}

// window is part of the text, as the runes that the matcher wants. For a pattern that can match no newline it is some
// whole lines and a byte on each side, which is all that the pattern can see from those lines. For any other it is all.
type window struct {
	first, end int // Its lines. The end of the text counts as a byte of the last.
	base       int // The place of runes[0].
	runes      []rune
	offsets    []int32 // Of each rune, from base; empty if every rune is one byte.
}

func newScanner(re *Regexp, text string) *scanner {
	if extra := time.Duration(len(text)/bytesPerSecond) * time.Second; extra > 0 {
		if patient, err := compile(re.pattern, re.flags, re.limit+extra); err == nil {
			re = patient
		}
	}
	return &scanner{re: re, text: text, deadline: time.Now().Add(re.limit)}
}

// cover moves the window, unless it has the place, to the lines from there to at least size bytes on.
func (s *scanner) cover(place, size int) {
	if s.first <= place && place < s.end {
		return
	}
	s.first, s.end = 0, len(s.text)+1
	if !s.re.breaks {
		s.first = strings.LastIndexByte(s.text[:place], '\n') + 1
		far := min(place+size, len(s.text))
		if newline := strings.IndexByte(s.text[far:], '\n'); newline >= 0 {
			s.end = far + newline + 1
		}
	}
	s.base = max(s.first-1, 0)
	part := s.text[s.base:min(s.end+1, len(s.text))]
	s.runes, s.offsets = slices.Grow(s.runes[:0], len(part)), s.offsets[:0]
	for _, r := range part {
		s.runes = append(s.runes, r)
	}
	if len(s.runes) != len(part) {
		s.offsets = slices.Grow(s.offsets, len(s.runes)+1)
		for offset := range part {
			s.offsets = append(s.offsets, int32(offset))
		}
		s.offsets = append(s.offsets, int32(len(part)))
	}
}

func (w *window) placeOf(index int) int {
	if len(w.offsets) == 0 {
		return w.base + index
	}
	return w.base + int(w.offsets[index])
}

func (w *window) indexOf(place int) int {
	if len(w.offsets) == 0 {
		return place - w.base
	}
	index, _ := slices.BinarySearch(w.offsets, int32(place-w.base))
	return index
}

// after finds the next match. In Python a longer match may start where an empty one did.
func (s *scanner) after(previous *Match) (*Match, error) {
	end := previous.End(0)
	if previous.Start(0) != end {
		return s.search(end)
	}
	if m, err := s.run(s.re.notEmpty, end, 0); m != nil || err != nil || end == len(s.text) {
		return m, err
	}
	_, size := utf8.DecodeRuneInString(s.text[end:])
	return s.search(end + size)
}

// search tries only the lines that hold the pattern's literal text, if it has such text. The matcher
// alone would try a pattern such as .*Port.* from every character of a large file.
func (s *scanner) search(from int) (*Match, error) {
	if s.re.onFirstLine == "" {
		return s.searchAll(from)
	}
	for rest := s.text[from:]; ; {
		found := strings.Index(rest, s.re.onFirstLine)
		if found < 0 {
			return nil, nil
		}
		rest = rest[strings.LastIndexByte(rest[:found], '\n')+1:]
		if m, err := s.run(s.re.onLine, len(s.text)-len(rest), len(s.re.groups)); m != nil || err != nil {
			return m, err
		}
		_, rest, _ = strings.Cut(rest, "\n")
	}
}

func (s *scanner) searchAll(from int) (*Match, error) {
	for ; from <= len(s.text); from = s.end {
		s.cover(from, s.re.stride)
		if m, err := s.run(s.re.anywhere, from, 0); err != nil || m != nil && m.Start(0) < s.end {
			return m, err
		}
	}
	return nil, nil
}

// run runs a program in which the given group is the whole match.
func (s *scanner) run(p program, from, whole int) (*Match, error) {
	compiled, err := p()
	if err != nil {
		return nil, err
	}
	s.cover(from, 0)
	found, err := compiled.FindRunesMatchStartingAt(s.runes, s.indexOf(from))
	if err != nil || time.Now().After(s.deadline) {
		return nil, ErrTimeLimit // The matcher's own message quotes the text, which may be secret.
	}
	if found == nil {
		return nil, nil
	}
	m := &Match{re: s.re, text: s.text, spans: make([]int, 0, 2*len(s.re.groups))}
	for number := range s.re.groups {
		if number == 0 {
			number = whole
		}
		if group := found.GroupByNumber(number); len(group.Captures) > 0 {
			m.spans = append(m.spans, s.placeOf(group.Index), s.placeOf(group.Index+group.Length))
		} else {
			m.spans = append(m.spans, -1, -1)
		}
	}
	return m, nil
}
