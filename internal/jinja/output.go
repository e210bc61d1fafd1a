package jinja

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/jinja/syntax"
)

// Beyond this many pieces, the rest of an output maps to one place.
const maxSegments = 2 << 20

// A segment says where the output from start on came from.
type segment struct {
	start    int32
	verbatim bool
	whole    bool // The text is all of inner's, unchanged.
	from     syntax.Span
	unit     *unit
	inner    *sourceMap // Of rendered text that the expression may have printed, such as a macro's.
}

func (f *frame) write(text string, s segment) error {
	if text == "" {
		return nil
	}
	if len(f.out)+len(text) > python.MaxText {
		return f.fail(s.from, fmt.Errorf("the output is larger than the limit of %d MiB", python.MaxText>>20))
	}
	if !f.unmapped && len(f.segments) < maxSegments {
		s.start, s.unit = int32(len(f.out)), f.unit
		s.whole = s.inner != nil && s.inner.text == text
		if len(f.segments) == maxSegments-1 {
			s = segment{start: s.start, unit: s.unit, from: s.from}
		}
		f.segments = append(doubled(f.segments, 1), s)
	}
	f.out = append(doubled(f.out, len(text)), text...)
	return nil
}

// doubled makes room in fewer copies than append, which grows a large slice by a quarter.
func doubled[T any](items []T, more int) []T {
	if len(items)+more <= cap(items) {
		return items
	}
	return slices.Grow(items, len(items)+more+16)
}

// A mark is a place in the output, from which it can be cut again.
type mark struct{ bytes, segments int }

func (r *renderer) mark() mark { return mark{len(r.out), len(r.segments)} }

// cut takes back what was written since m. Text of several lines leaves its map in r.origin.
func (r *renderer) cut(m mark) string {
	text := string(r.out[m.bytes:])
	if r.origin = nil; !r.unmapped && strings.Contains(text, "\n") {
		r.origin = r.mapSince(m, text)
	}
	r.out, r.segments = r.out[:m.bytes], r.segments[:m.segments]
	r.steps += len(text) / bytesPerStep
	if r.env.Shield != nil {
		return r.env.Shield.Capture(text)
	}
	return text
}

// mapped takes back what write writes, with its map, however short it is.
func (r *renderer) mapped(file *diag.File, write func() error) (*sourceMap, error) {
	m, unmapped := r.mark(), r.unmapped
	r.unmapped = false
	err := write()
	output := r.mapSince(m, string(r.out[m.bytes:]))
	r.out, r.segments, r.unmapped, output.file = r.out[:m.bytes], r.segments[:m.segments], unmapped, file
	return output, err
}

func (r *renderer) mapSince(m mark, text string) *sourceMap {
	segments := slices.Clone(r.segments[m.segments:])
	for i := range segments {
		segments[i].start -= int32(m.bytes)
	}
	return &sourceMap{text: text, segments: segments}
}

// A sourceMap leads from rendered text back to the templates. It does its work when asked.
type sourceMap struct {
	text     string
	segments []segment
	file     *diag.File // For a text that is empty.

	indexing sync.Once
	lines    []int
}

func (m *sourceMap) lineStarts() []int {
	m.indexing.Do(func() {
		start := 0
		for line := range strings.Lines(m.text) {
			m.lines = append(m.lines, start)
			start += len(line)
		}
	})
	return m.lines
}

func (m *sourceMap) line(number int) string {
	line, _, _ := strings.Cut(m.text[m.lineStarts()[number-1]:], "\n")
	return line
}

func (m *sourceMap) position(offset int) (line, column int) {
	line, _ = slices.BinarySearch(m.lineStarts(), offset+1)
	return line, utf8.RuneCountInString(m.text[m.lines[line-1]:offset]) + 1
}

func indentation(text string) int { return len(text) - len(strings.TrimLeft(text, " \t\r\n")) }

// Locate implements diag.Locator. With no column, a line is placed by its first visible character.
func (m *sourceMap) Locate(line, column int) diag.Pos {
	if len(m.segments) == 0 || line < 1 {
		return diag.Pos{File: m.file}
	}
	line = min(line, len(m.lineStarts()))
	within := len(python.Substring(m.line(line), 0, column-1))
	if column < 1 {
		within = indentation(m.line(line))
	}
	pos := m.locate(min(m.lines[line-1]+within, len(m.text)-1))
	if column < 1 {
		pos.Column, pos.Length = 0, 0
	}
	return pos
}

func (m *sourceMap) locate(offset int) diag.Pos {
	i, _ := slices.BinarySearchFunc(m.segments, offset+1, func(s segment, target int) int { return int(s.start) - target })
	s, end := m.segments[i-1], len(m.text)
	if i < len(m.segments) {
		end = int(m.segments[i].start)
	}
	if s.verbatim {
		line, column := m.position(offset)
		firstLine, firstColumn := m.position(int(s.start))
		sourceLine, sourceColumn := s.unit.Position(s.from.Start)
		if line == firstLine {
			column += sourceColumn - firstColumn
		}
		return diag.Pos{File: s.unit.File, Line: sourceLine + line - firstLine, Column: column}
	}
	if s.whole {
		return s.inner.locate(offset - int(s.start))
	}
	if s.inner != nil && len(s.inner.segments) > 0 {
		if inner, ok := m.follow(offset, int(s.start), end, s.inner); ok {
			return s.inner.locate(inner)
		}
	}
	return s.unit.pos(s.from)
}

// follow finds in inner the byte that was printed at offset, as part of m.text[start:end]. It sees
// through filters such as indent and trim, by pairing the lines from the first that is not blank.
func (m *sourceMap) follow(offset, start, end int, inner *sourceMap) (int, bool) {
	line, _ := m.position(offset)
	first, _ := m.position(min(start+indentation(m.text[start:end]), end-1))
	innerLine, _ := inner.position(indentation(inner.text))
	if innerLine += line - first; innerLine < 1 || innerLine > len(inner.lines) {
		return 0, false
	}
	from := max(start, m.lines[line-1])
	printed, _, _ := strings.Cut(m.text[from:end], "\n")
	original := inner.line(innerLine)
	if strings.TrimSpace(printed) != strings.TrimSpace(original) {
		return 0, false
	}
	within := min(indentation(original)+max(offset-from-indentation(printed), 0), len(original))
	return min(inner.lines[innerLine-1]+within, len(inner.text)-1), true
}
