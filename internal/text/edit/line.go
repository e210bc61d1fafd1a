package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/text/pyre"
)

// Line adds, changes or removes one line.
type Line struct {
	Content  *string `arg:"content"`                      // The line.
	Match    string  `arg:"match"`                        // A regular expression or text that finds the line to replace or delete; content if unset.
	Mode     string  `arg:"mode,required"`                // ensure, insert, replace or delete.
	Location string  `arg:"location" choices:"start,end"` // Where insert puts the line, in place of before and after.
	Before   string  `arg:"before"`                       // A regular expression or text that finds the one line to go before.
	After    string  `arg:"after"`                        // A regular expression or text that finds the one line to go after.
	Indent   bool    `arg:"indent" default:"true"`        // Indent the line as its neighbour is.
}

// Apply returns the changed text.
func (l Line) Apply(text string) (string, error) {
	if mode := strings.ToLower(l.Mode); mode == "delete" || mode == "replace" {
		if re, err := pyre.Compile(l.pattern(), 0); err == nil {
			return narrowly(text, l.apply, re.Required(), l.pattern())
		}
	}
	return l.apply(text)
}

// pattern finds the lines to replace or delete.
func (l Line) pattern() string {
	if l.Match == "" && l.Before == "" && l.After == "" && l.Content != nil {
		return *l.Content
	}
	return l.Match
}

func (l Line) apply(text string) (string, error) {
	mode := strings.ToLower(l.Mode)
	if l.Content == nil && mode != "delete" {
		return "", errors.New("content can only be empty if mode is delete")
	}
	e := lineEditor{Line: l, lines: endedLines(text), newline: newlineOf(text)}
	var err error
	switch mode {
	case "delete", "replace":
		err = e.change(mode == "delete")
	case "insert", "ensure":
		err = e.place(mode == "ensure")
	default:
		err = fmt.Errorf("mode must be ensure, insert, replace or delete, not %s", l.Mode)
	}
	return strings.Join(e.lines, ""), err
}

type lineEditor struct {
	Line
	lines   []string
	newline string
}

// find returns the lines that hold the pattern as a regular expression, or as plain text.
func (e *lineEditor) find(pattern string) ([]int, error) {
	if pattern == "" {
		return nil, nil
	}
	found, err := matching(e.lines, pattern, 0)
	if err != nil && e.Content != nil && pattern == *e.Content {
		err = nil // A line need not be a valid expression.
	}
	for i, line := range e.lines {
		if strings.Contains(line, pattern) {
			found = append(found, i)
		}
	}
	slices.Sort(found)
	return slices.Compact(found), err
}

func (e *lineEditor) change(remove bool) error {
	found, err := e.find(e.pattern())
	switch {
	case len(found) == 0:
	case remove:
		for _, i := range found {
			e.lines[i] = ""
		}
	case !slices.ContainsFunc(found, e.isExactlyContent):
		e.set(found[0], found[0])
	}
	return err
}

// indented returns the content, indented as the line at model is.
func (e *lineEditor) indented(model int) string {
	content := strings.TrimRight(*e.Content, " \t\r\n")
	if !e.Indent {
		return content
	}
	indentation := ""
	if model >= 0 && model < len(e.lines) {
		line := e.lines[model]
		indentation = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	}
	return indentation + strings.TrimLeft(content, " \t\r\n")
}

func (e *lineEditor) isExactlyContent(i int) bool { return bare(e.lines[i]) == e.indented(i) }

// hasContent reports whether the content's lines, however indented, start at a line.
func (e *lineEditor) hasContent(at int) bool {
	want := SplitLines(strings.TrimSpace(*e.Content) + "\n")
	return at >= 0 && at+len(want) <= len(e.lines) &&
		slices.EqualFunc(want, e.lines[at:at+len(want)], func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) })
}

func (e *lineEditor) height() int { return strings.Count(strings.TrimSpace(*e.Content), "\n") + 1 }

func (e *lineEditor) set(at, model int) {
	e.lines[at] = e.indented(model) + e.lines[at][len(bare(e.lines[at])):]
}

// insert puts a line at a place, unless the content is already next to its anchor, from there.
func (e *lineEditor) insert(at, there int, line string) {
	if e.hasContent(there) {
		return
	}
	if at > 0 && !strings.HasSuffix(e.lines[at-1], "\n") {
		e.lines[at-1] += e.newline
	}
	e.lines = slices.Insert(e.lines, at, line+e.newline)
}

// anchor returns the one line that a pattern finds, or -1 if it finds none.
func (e *lineEditor) anchor(name, pattern string) (int, error) {
	found, err := e.find(pattern)
	if len(found) > 1 { // The line that an earlier run added may match too.
		found = slices.DeleteFunc(found, e.hasContent)
	}
	switch {
	case err != nil || len(found) == 0:
		return -1, err
	case len(found) > 1:
		return -1, fmt.Errorf("found more than one line for the %q expression", name)
	}
	return found[0], nil
}

func (e *lineEditor) place(ensure bool) error {
	if !ensure && e.Location == "start" {
		e.insert(0, 0, strings.TrimRight(*e.Content, " \t\r\n"))
		return nil
	}
	if end := len(e.lines); !ensure && e.Location == "end" {
		e.insert(end, end-e.height(), e.indented(end))
		return nil
	}
	before, beforeErr := e.anchor("before", e.Before)
	after, afterErr := e.anchor("after", e.After)
	switch {
	case beforeErr != nil || afterErr != nil:
		return errors.Join(beforeErr, afterErr)
	case before < 0 && after < 0:
		return errors.New("there is nowhere to put the line: neither before nor after is found in the file")
	case before < 0:
		e.insert(after+1, after+1, e.indented(after))
	case !ensure:
		e.insert(before, before-e.height(), e.indented(before))
	case after < 0 || after+1 == before:
		e.insert(before, before-e.height(), e.indented(before-1))
	case after+2 == before:
		e.set(after+1, after)
	case after+1+e.height() != before || !e.hasContent(after+1):
		return errors.New(`found more than one line between boundaries "before" and "after"`)
	}
	return nil
}
