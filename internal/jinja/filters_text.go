package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/jinja/python"
	"github.com/natron-cm/natron/internal/jinja/syntax"
	"github.com/natron-cm/natron/internal/value"
)

func textFilters() map[string]builtin {
	return map[string]builtin{
		"string":     keepingMarkup(onText(func(text string) string { return text })),
		"lower":      keepingMarkup(onText(strings.ToLower)),
		"upper":      keepingMarkup(onText(python.Upper)),
		"capitalize": keepingMarkup(onText(python.Capitalize)),
		"trim":       keepingMarkup(stripping(strings.TrimFunc)),
		"center":     keepingMarkup(center),
		"indent":     keepingMarkup(indent),
		"truncate":   keepingMarkup(truncate),
		"title":      onText(titleWords),
		"wordcount":  onText(countWords),
		"wordwrap":   wordWrap,
		"replace":    replace,
		"format":     formatPercent,
	}
}

func center(c *Call) (value.Value, error) {
	text, width := printed(""), 80
	if err := c.Unpack("value", &text, "width?", &width); err != nil {
		return nil, err
	}
	return python.Justify(string(text), width, ' ', '^')
}

// indentOf reads an indent that is given as text or as a number of spaces.
func indentOf(v value.Value) (string, error) {
	if text, ok := bare(v).(string); ok {
		return text, nil
	}
	width, ok := python.Int(v)
	if !ok {
		return "", fmt.Errorf("an indent must be a number or a string, not a %s", value.TypeName(v))
	}
	return python.Repeat(" ", width)
}

func indent(c *Call) (value.Value, error) {
	text, width, first, blank := "", value.Value(4), false, false
	if err := c.Unpack("s", &text, "width?", &width, "first?", &first, "blank?", &blank); err != nil {
		return nil, err
	}
	prefix, err := indentOf(width)
	lines := python.SplitLines(text+"\n", false)
	if err = cmp.Or(err, python.CheckGrowth(len(text), len(lines), len(prefix))); err != nil {
		return nil, err
	}
	var out strings.Builder
	out.Grow(len(text) + len(lines)*len(prefix))
	for i, line := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		if i == 0 && first || i > 0 && (blank || line != "") {
			out.WriteString(prefix)
		}
		out.WriteString(line)
	}
	return out.String(), nil
}

func truncate(c *Call) (value.Value, error) {
	text, limit, midWord, end, leeway := "", 255, false, "...", 5
	if err := c.Unpack("s", &text, "length?", &limit, "killwords?", &midWord, "end?", &end, "leeway?", &leeway); err != nil {
		return nil, err
	}
	room := limit - utf8.RuneCountInString(end)
	if room < 0 || leeway < 0 {
		return nil, errors.New("truncate needs a length that has room for the ending, and no negative leeway")
	}
	if utf8.RuneCountInString(text)-leeway <= limit {
		return text, nil
	}
	text = python.Substring(text, 0, room)
	if space := strings.LastIndexByte(text, ' '); space >= 0 && !midWord {
		text = text[:space]
	}
	return text + end, nil
}

// titleWords differs from str.title in where words start: "it's" keeps its small s.
func titleWords(text string) string {
	startsWord := true
	return strings.Map(func(r rune) rune {
		first := startsWord
		if startsWord = python.IsSpace(r) || strings.ContainsRune("-({[<", r); first {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, text)
}

func countWords(text string) (count int) {
	for range strings.FieldsFuncSeq(text, func(r rune) bool { return !python.IsWord(r) }) {
		count++
	}
	return count
}

func wordWrap(c *Call) (value.Value, error) {
	text, newline := "", cmp.Or(c.frame.env.NewlineSequence, "\n")
	w := python.Wrapper{Width: 79, BreakLongWords: true, BreakAtHyphen: true}
	err := c.Unpack("s", &text, "width?", &w.Width, "break_long_words?", &w.BreakLongWords, "wrapstring?", &newline, "break_on_hyphens?", &w.BreakAtHyphen)
	if err != nil || w.Width < 1 {
		return nil, cmp.Or(err, errors.New("wordwrap needs a width above 0"))
	}
	var lines []string
	for _, paragraph := range python.SplitLines(text, false) {
		wrapped := w.Wrap(paragraph)
		if wrapped == nil {
			wrapped = []string{""}
		}
		lines = append(lines, wrapped...)
	}
	return python.Join(lines, newline)
}

func replace(c *Call) (value.Value, error) {
	var text, old, replacement printed
	count := -1
	if err := c.Unpack("s", &text, "old", &old, "new", &replacement, "count?", &count); err != nil {
		return nil, err
	}
	if !c.frame.autoescape || !slices.ContainsFunc(c.Args, isMarkup) {
		return python.Replace(string(text), string(old), string(replacement), count)
	}
	given, _ := c.argument(2, "new")
	escapedSubject, _ := escapedText(c.Args[0])
	escapedReplacement, _ := escapedText(given)
	result, err := python.Replace(escapedSubject, string(old), escapedReplacement, count)
	return markup(result), err
}

func formatPercent(c *Call) (value.Value, error) {
	format, err := python.Str(c.Args[0])
	switch {
	case err != nil:
		return nil, err
	case c.Named.Len() == 0:
		return operate(syntax.Modulo, keepMarkup(c.Args[0], format), value.Tuple(c.Args[1:]))
	case len(c.Args) > 1:
		return nil, errors.New("format takes positional or named arguments, not both")
	}
	return operate(syntax.Modulo, keepMarkup(c.Args[0], format), c.Named)
}
