package edit

import (
	"errors"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/text/pyre"
)

// ErrNotFound says that no line matches, with or without its comment mark.
var ErrNotFound = errors.New("pattern not found")

// remarks sorts the lines that match a pattern from their start.
type remarks struct {
	lines     []string
	active    []int // Matching as they are.
	indented  []int // Matching after their indentation.
	commented []int // Matching after a mark at their start.
	nested    []int // Matching after a mark that is indented or repeated.
}

func findRemarks(text, pattern, mark string) (r remarks, err error) {
	if mark == "" {
		return r, errors.New("char cannot be empty")
	}
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return r, err
	}
	matches := func(line string) bool {
		m, failure := re.Match(bare(line))
		if failure != nil {
			err = failure
		}
		return m != nil
	}
	r.lines = slices.Collect(strings.Lines(text))
	for i := 0; i < len(r.lines) && err == nil; i++ {
		line := r.lines[i]
		rest, isComment := strings.CutPrefix(unindented(line), mark)
		switch {
		case !isComment && matches(line):
			r.active = append(r.active, i)
		case !isComment:
			if matches(unindented(line)) {
				r.indented = append(r.indented, i)
			}
		case strings.HasPrefix(line, mark) && (matches(rest) || matches(unindented(rest))):
			r.commented = append(r.commented, i)
		case matches(rest) || matches(unindented(strings.TrimLeft(rest, mark))):
			r.nested = append(r.nested, i)
		}
	}
	return r, err
}

func unindented(line string) string { return strings.TrimLeft(line, " \t") }

// Comment puts a mark before each line that the pattern matches from its start.
func Comment(text, pattern, mark string) (string, error) {
	r, err := findRemarks(text, pattern, mark)
	if err == nil && len(r.active)+len(r.commented)+len(r.nested) == 0 {
		return text, ErrNotFound
	}
	for _, i := range r.active {
		r.lines[i] = mark + r.lines[i]
	}
	return strings.Join(r.lines, ""), err
}

// Uncomment takes the mark from the start of each line that the pattern then matches.
// An indented mark is taken only if no other line matches.
func Uncomment(text, pattern, mark string) (string, error) {
	r, err := findRemarks(text, pattern, mark)
	if err == nil && len(r.active)+len(r.indented)+len(r.commented) == 0 {
		if r.commented = r.nested; len(r.nested) == 0 {
			return text, ErrNotFound
		}
	}
	for _, i := range r.commented {
		indentation, rest, _ := strings.Cut(r.lines[i], mark)
		r.lines[i] = indentation + strings.TrimLeft(rest, mark)
	}
	return strings.Join(r.lines, ""), err
}
