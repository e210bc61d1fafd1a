package pyre

import (
	"slices"
	"strings"
	"time"
)

// A scanner holds one text as the runes that the matcher wants. Its places count runes.
type scanner struct {
	re       *Regexp
	text     string
	runes    []rune
	offsets  []int32 // Of each rune in text; nil if every rune is one byte.
	deadline time.Time
}

func newScanner(re *Regexp, text string) *scanner {
	s := &scanner{re: re, text: text, runes: []rune(text), deadline: time.Now().Add(re.limit)}
	if len(s.runes) != len(text) {
		s.offsets = make([]int32, 0, len(s.runes)+1)
		for offset := range text {
			s.offsets = append(s.offsets, int32(offset))
		}
		s.offsets = append(s.offsets, int32(len(text)))
	}
	return s
}

func (s *scanner) offset(place int) int {
	if s.offsets == nil {
		return place
	}
	return int(s.offsets[place])
}

func (s *scanner) place(offset int) int {
	if s.offsets != nil {
		offset, _ = slices.BinarySearch(s.offsets, int32(offset))
	}
	return offset
}

// after finds the next match. In Python a longer match may start where an empty one did.
func (s *scanner) after(previous *Match) (*Match, error) {
	end := s.place(previous.End(0))
	if previous.Start(0) != previous.End(0) {
		return s.search(end)
	}
	if m, err := s.run(s.re.notEmpty, end, 0); m != nil || err != nil || end == len(s.runes) {
		return m, err
	}
	return s.search(end + 1)
}

// search tries only the lines that hold the pattern's literal text, if it has such text. The matcher
// alone would try a pattern such as .*Port.* from every character of a large file.
func (s *scanner) search(from int) (*Match, error) {
	if s.re.onFirstLine == "" {
		return s.run(s.re.anywhere, from, 0)
	}
	for rest := s.text[s.offset(from):]; ; {
		found := strings.Index(rest, s.re.onFirstLine)
		if found < 0 {
			return nil, nil
		}
		rest = rest[strings.LastIndexByte(rest[:found], '\n')+1:]
		if m, err := s.run(s.re.onLine, s.place(len(s.text)-len(rest)), len(s.re.groups)); m != nil || err != nil {
			return m, err
		}
		_, rest, _ = strings.Cut(rest, "\n")
	}
}

// run runs a program in which the given group is the whole match.
func (s *scanner) run(p program, from, whole int) (*Match, error) {
	compiled, err := p()
	if err != nil {
		return nil, err
	}
	found, err := compiled.FindRunesMatchStartingAt(s.runes, from)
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
			m.spans = append(m.spans, s.offset(group.Index), s.offset(group.Index+group.Length))
		} else {
			m.spans = append(m.spans, -1, -1)
		}
	}
	return m, nil
}
