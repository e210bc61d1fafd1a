package validate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/diag"
)

// blame moves a problem from where a parser noticed it to the line that is out of place, if the text shows one.
func blame(d *diag.Diagnostic) *diag.Diagnostic {
	if d.Pos.File == nil || d.Pos.Line == 0 || d.Severity != diag.Error {
		return d
	}
	var find func(lines []string, noticed int) (index int, why string)
	switch {
	case strings.HasPrefix(d.Message, "there is no environment"):
		find = environmentKey
	case mentions(d.Message, "expected ',' or", "expected node content"):
		find = openBracket
	case strings.HasPrefix(d.Message, "invalid YAML"):
		find = keyWithoutColon
	case mentions(d.Message, `unexpected "e`, "never closed", "end of the tag", "braces do not nest", "is undefined"):
		find = halfTag
	default:
		return d
	}
	lines := strings.Split(d.Pos.File.Text, "\n")
	if d.Pos.Line > len(lines) {
		return d
	}
	index, why := find(lines, d.Pos.Line-1)
	if index < 0 || index == d.Pos.Line-1 {
		return d
	}
	moved := *d
	moved.Pos = diag.Pos{File: d.Pos.File, Line: index + 1, Column: indentOf(lines[index]) + 1, Length: utf8.RuneCountInString(strings.TrimSpace(lines[index]))}
	if why != "" {
		moved.Help, moved.Notes = why, append(slices.Clip(d.Notes), fmt.Sprintf("it shows at line %d", d.Pos.Line))
	}
	return &moved
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// isYAML is false of blank lines, comments and Jinja's statements.
func isYAML(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#' && !strings.HasPrefix(line, "{%") && !strings.HasPrefix(line, "{#")
}

func environmentKey(lines []string, noticed int) (int, string) {
	if strings.HasPrefix(strings.TrimSpace(lines[noticed]), "- ") && strings.Contains(lines[noticed], ": ") {
		return noticed, "" // The item names its own environment.
	}
	for noticed >= 0 && (!isYAML(lines[noticed]) || indentOf(lines[noticed]) > 0) {
		noticed--
	}
	return noticed, ""
}

func openBracket(lines []string, noticed int) (int, string) {
	open := 0
	for i := noticed; i >= 0; i-- {
		line, _, _ := strings.Cut(lines[i], " #")
		if open += strings.Count(line, "[") + strings.Count(line, "{") - strings.Count(line, "]") - strings.Count(line, "}"); open > 0 {
			return i, "a bracket on this line is not closed"
		}
	}
	return -1, ""
}

// keyWithoutColon finds a lone word above the refused line, which YAML took for the start of a longer text.
func keyWithoutColon(lines []string, noticed int) (int, string) {
	above := noticed - 1
	for above >= 0 && !isYAML(lines[above]) {
		above--
	}
	if above >= 0 && indentOf(lines[above]) < len(lines[noticed])-len(strings.TrimLeft(lines[noticed], " -")) {
		if words, _, _ := strings.Cut(lines[above], " #"); len(strings.Fields(words)) == 1 && !strings.ContainsAny(words, `:{["'`) && strings.TrimSpace(words)[0] != '-' {
			return above, "this key needs a colon after it"
		}
	}
	return firstOfBlock(lines, noticed)
}

// firstOfBlock finds a block's first line if that is indented further than the line that YAML
// refused, and it is the refused one that is indented as the rest of the file is.
func firstOfBlock(lines []string, noticed int) (int, string) {
	own, first, parent := indentOf(lines[noticed]), -1, -1
	for i := noticed - 1; i >= 0 && parent < 0; i-- {
		if isYAML(lines[i]) && indentOf(lines[i]) > own {
			first = i
		} else if isYAML(lines[i]) {
			parent = i
		}
	}
	if parent < 0 && own == 0 || parent >= 0 && own == indentOf(lines[parent])+usualStep(lines) {
		return first, "this line is indented further than the next of its block: is it shifted, or is a key missing above it?"
	}
	return -1, ""
}

// usualStep is the commonest growth of indentation from one line to the next.
func usualStep(lines []string) int {
	steps, usual, previous := map[int]int{}, 2, 0
	for _, line := range lines {
		if !isYAML(line) {
			continue
		}
		if step := indentOf(line) - previous; step > 0 {
			if steps[step]++; steps[step] > steps[usual] {
				usual = step
			}
		}
		previous = indentOf(line)
	}
	return usual
}

// halfTag finds the only line whose statement lacks a delimiter.
func halfTag(lines []string, _ int) (int, string) {
	text := strings.Join(lines, "\n")
	if strings.Count(text, "{%") == strings.Count(text, "%}") || strings.Contains(text, "raw") {
		return -1, ""
	}
	opened := -1
	for _, at := range regexp.MustCompile(`\{%|%\}`).FindAllStringIndex(text, -1) {
		opens := text[at[0]] == '{'
		switch {
		case opens && opened < 0:
			opened = at[0]
		case opens:
			return strings.Count(text[:opened], "\n"), "the tag on this line has no %}"
		case opened < 0:
			return strings.Count(text[:at[1]], "\n"), "the tag on this line has no {%"
		default:
			opened = -1
		}
	}
	if opened < 0 {
		return -1, ""
	}
	return strings.Count(text[:opened], "\n"), "the tag on this line has no %}"
}
