package saltyaml

import (
	"cmp"
	"sort"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
)

const (
	unclosedQuote = "found unexpected end of stream"
	missingValue  = "did not find expected node content"
)

// syntaxError places a parser's error. yaml.v3 often names the start of the enclosing block,
// so this finds the fewest lines that fail in the same way.
func (l *loader) syntaxError(text string, err error) *diag.Diagnostic {
	ends := []int{0}
	for line := range strings.Lines(text) {
		ends = append(ends, ends[len(ends)-1]+len(line))
	}
	// Text that is cut short inside brackets lacks a value too, so it is given one.
	filler := ""
	if problemOf(err.Error()) == missingValue {
		filler = " x"
	}
	failure := func(lines int) string {
		// For a block that starts on the first line, yaml.v3 would name another place.
		if _, err := parse("\n" + text[:ends[lines]] + filler); err != nil {
			return err.Error()
		}
		return ""
	}
	firstWith := func(message string, within int) int {
		return sort.Search(within, func(lines int) bool { return failure(lines) == message })
	}
	message := cmp.Or(failure(len(ends)-1), err.Error())
	number := max(firstWith(message, len(ends)-1), 1)
	// A quote that was left open is closed by the next one, and the parser fails after that.
	if before := failure(number - 1); problemOf(before) == unclosedQuote {
		message, number = before, firstWith(before, number-1)
	}
	line := text[ends[number-1]:ends[number]]
	problem, help := explain(problemOf(message), line)
	column := len(line) - len(strings.TrimLeft(line, " ")) + 1
	return diag.Errorf(l.pos(number, column), "invalid YAML: %s", problem).WithHelp(help)
}

func problemOf(message string) string {
	message = strings.TrimPrefix(message, "yaml: ")
	if strings.HasPrefix(message, "line ") {
		_, message, _ = strings.Cut(message, ": ")
	}
	return message
}

// explain rewords the parser's problem with a line, and says what usually mends it.
func explain(problem, line string) (message, help string) {
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "illegal tab character", "indent with spaces"
	case strings.Contains(line, "\u00a0"):
		return problem, "the line has a no-break space (U+00A0), which YAML takes as text; type a plain space"
	case problem == unclosedQuote:
		return "a quote is not closed", ""
	case strings.HasPrefix(problem, "did not find expected ','") && strings.Contains(line, "?"):
		return problem, "quote a value that has a ? inside [...] or {...}"
	case strings.HasPrefix(problem, "did not find expected ','"):
		return problem, "check the brackets and commas"
	case strings.HasPrefix(problem, "mapping values are not allowed"):
		return problem, `check the indentation, and the colon on the line before; quote a value that contains ": "`
	case problem == "did not find expected key", problem == "did not find expected '-' indicator",
		problem == "did not find expected <document start>":
		return problem, "check the indentation and the quotes"
	case problem == "could not find expected ':'":
		return problem, "a key needs a colon and a space after it"
	case problem == "found character that cannot start any token":
		return problem, "quote a value that starts with %, @ or `"
	case strings.HasPrefix(problem, "unknown anchor"), problem == "did not find expected alphabetic or numeric character":
		return problem, "quote a value that starts with * or &"
	}
	return problem, ""
}
