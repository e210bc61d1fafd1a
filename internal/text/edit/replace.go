package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/text/pyre"
)

// Fallback says where to add what was not found, if anywhere.
type Fallback struct {
	Append  bool `arg:"append_if_not_found"`  // If it is not found, add it at the end.
	Prepend bool `arg:"prepend_if_not_found"` // If it is not found, add it at the start.
}

func (f Fallback) check() error {
	if f.Append && f.Prepend {
		return errors.New("only one of append_if_not_found and prepend_if_not_found is permitted")
	}
	return nil
}

func (f Fallback) add(text string, lines ...string) string {
	switch {
	case f.Append:
		return Append(text, lines...)
	case f.Prepend:
		return Prepend(text, lines...)
	}
	return text
}

// Replacement replaces what a regular expression matches.
type Replacement struct {
	Pattern, With string
	Flags         pyre.Flags
	Count         int  // The most to replace; 0 for all.
	Literal       bool // With has no escapes or groups.
	Fallback
	NotFound *string // What Fallback adds, in place of With.
}

// Apply returns the changed text.
func (r Replacement) Apply(text string) (string, error) {
	if err := r.check(); err != nil {
		return "", err
	}
	re, err := pyre.Compile(r.Pattern, r.Flags)
	if err != nil {
		return "", err
	}
	with := r.With
	if r.Literal {
		with = strings.ReplaceAll(with, `\`, `\\`)
	}
	changed, replaced, err := re.Sub(with, text, r.Count)
	if err != nil || replaced > 0 || r.Fallback == (Fallback{}) {
		return changed, err
	}
	missing := r.With
	if r.NotFound != nil {
		missing = *r.NotFound
	}
	// What an earlier run added need not match the pattern.
	if re, err = pyre.Compile("(?m)^"+pyre.Escape(missing)+`\r?$`, r.Flags); err != nil {
		return "", err
	}
	if there, err := re.Search(text); there != nil || err != nil {
		return text, err
	}
	return r.add(text, missing), nil
}

// Block replaces the lines between two markers.
type Block struct {
	Start, End, Content string
	// Newline says whether one goes between the content and the end marker. If nil, one does unless the content has its own.
	Newline *bool
	Fallback
	Before, After string // Where a missing block goes: by the first line that matches.
}

// Apply returns the changed text.
func (b Block) Apply(text string) (string, error) {
	if ways := []bool{b.Append, b.Prepend, b.Before != "", b.After != ""}; len(slices.DeleteFunc(ways, func(way bool) bool { return !way })) > 1 {
		return "", errors.New("only one of append_if_not_found, prepend_if_not_found, insert_before_match and insert_after_match is permitted")
	}
	if b.Start == "" || b.End == "" {
		return "", errors.New("a marker cannot be empty")
	}
	newline := newlineOf(text)
	content := strings.ReplaceAll(strings.ReplaceAll(b.Content, "\r\n", "\n"), "\n", newline)
	if b.Newline == nil && !strings.HasSuffix(content, "\n") || b.Newline != nil && *b.Newline {
		content += newline
	}
	var out strings.Builder
	inside, found := false, false
	for line := range strings.Lines(text) {
		if !inside {
			out.WriteString(line)
			inside = strings.Contains(line, b.Start)
		} else if at := strings.Index(line, b.End); at >= 0 {
			out.WriteString(content + bare(line[at:]) + newline)
			inside, found = false, true
		}
	}
	switch {
	case inside:
		return "", errors.New("unterminated marked block: the end of the file comes before marker_end")
	case found:
		return out.String(), nil
	}
	return b.insert(text, b.Start+newline+content+bare(b.End))
}

func (b Block) insert(text, block string) (string, error) {
	if b.Append || b.Prepend {
		return b.add(text, block), nil
	}
	if pattern := b.Before + b.After; pattern != "" {
		lines := endedLines(text)
		matched, err := matching(lines, pattern, 0)
		if err != nil {
			return "", err
		}
		if len(matched) > 0 {
			at := matched[0]
			if b.After != "" {
				at++
			}
			return Append(strings.Join(lines[:at], ""), block) + strings.Join(lines[at:], ""), nil
		}
	}
	return "", errors.New("cannot edit marked block: the markers were not found in the file")
}

// matching returns the indexes of the lines in which a regular expression is found.
func matching(lines []string, pattern string, flags pyre.Flags) ([]int, error) {
	re, err := pyre.Compile(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	var indexes []int
	for i, line := range lines {
		m, err := re.Search(line)
		if err != nil {
			return nil, err
		}
		if m != nil {
			indexes = append(indexes, i)
		}
	}
	return indexes, nil
}
