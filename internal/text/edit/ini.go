package edit

import (
	"slices"
	"strings"
)

// INI is a file of sections and options. It keeps comments, unknown lines, and repeated keys and sections.
type INI struct {
	separator, newline string
	sections           []*section            // The first has no name, and holds what comes before any header.
	byName             map[string][]*section // Each part of a section. The name "" stands for the top of the file.
}

type section struct {
	name  string
	lines []iniLine
	last  map[string]int // The last line of each key. Nil until one is asked for, and once lines have moved.
}

func (s *section) find(key string) *iniLine {
	if s.last == nil {
		s.last = make(map[string]int, len(s.lines))
		for i, l := range s.lines {
			s.last[l.key] = i
		}
	}
	if i, found := s.last[key]; found && key != "" {
		return &s.lines[i]
	}
	return nil
}

// iniLine is an option, with its continuation lines in its value, or else text to keep.
type iniLine struct {
	indentation, key string
	value            string
}

// ParseINI reads any text.
func ParseINI(text, separator string) *INI {
	f := &INI{separator: separator, newline: newlineOf(text), byName: map[string][]*section{}}
	current := f.add("")
	for _, line := range SplitLines(text) {
		trimmed := strings.TrimSpace(line)
		if len(trimmed) > 2 && trimmed[0] == '[' && trimmed[len(trimmed)-1] == ']' {
			current = f.add(trimmed[1 : len(trimmed)-1])
			continue
		}
		parsed := f.parseLine(line)
		if last := len(current.lines) - 1; last >= 0 && current.lines[last].isContinuedBy(line) {
			current.lines[last].value += f.newline + line
		} else if last >= 0 || trimmed != "" {
			current.lines = append(current.lines, parsed)
		}
	}
	for _, s := range f.sections {
		for len(s.lines) > 0 && s.lines[len(s.lines)-1].key == "" && isBlank(s.lines[len(s.lines)-1].value) {
			s.lines = s.lines[:len(s.lines)-1]
		}
	}
	return f
}

func (f *INI) add(name string) *section {
	s := &section{name: name}
	f.sections, f.byName[name] = append(f.sections, s), append(f.byName[name], s)
	return s
}

func isINIComment(line string) bool {
	return strings.HasPrefix(unindented(line), "#") || strings.HasPrefix(unindented(line), ";")
}

func (l iniLine) isContinuedBy(line string) bool {
	return l.key != "" && !isBlank(line) && !isINIComment(line) && len(line)-len(unindented(line)) > len(l.indentation)
}

func (f *INI) parseLine(line string) iniLine {
	rest := unindented(line)
	key, value, isOption := strings.Cut(rest, f.separator)
	indentation := line[:len(line)-len(rest)]
	if !isOption || isBlank(key) || isINIComment(line) {
		return iniLine{indentation: indentation, value: line}
	}
	return iniLine{indentation: indentation, key: strings.TrimSpace(key), value: strings.TrimSpace(value)}
}

// String lays the file out as Salt does: spaces around the separator, and a blank line before each section.
func (f *INI) String() string {
	separator := f.separator
	if separator != " " {
		separator = " " + separator + " "
	}
	var lines []string
	for i, s := range f.sections {
		if i > 0 && len(lines) > 0 {
			lines = append(lines, "")
		}
		if i > 0 {
			lines = append(lines, "["+s.name+"]")
		}
		for _, l := range s.lines {
			if l.key != "" {
				l.value = l.indentation + l.key + separator + l.value
			}
			lines = append(lines, l.value)
		}
	}
	return JoinLines(lines, f.newline)
}

// Sections lists the sections' names, each once.
func (f *INI) Sections() []string {
	var names []string
	for _, s := range f.sections[1:] {
		if f.byName[s.name][0] == s {
			names = append(names, s.name)
		}
	}
	return names
}

// Options lists a section's options in order. Where a key is repeated, the last counts.
func (f *INI) Options(name string) []Pair {
	var pairs []Pair
	for _, s := range f.byName[name] {
		for _, l := range s.lines {
			if l.key != "" {
				pairs = append(pairs, Pair{l.key, l.value})
			}
		}
	}
	return pairs
}

func (f *INI) find(name, key string) *iniLine {
	for _, s := range slices.Backward(f.byName[name]) {
		if found := s.find(key); found != nil {
			return found
		}
	}
	return nil
}

// Get returns an option's value.
func (f *INI) Get(name, key string) (string, bool) {
	if l := f.find(name, key); l != nil {
		return l.value, true
	}
	return "", false
}

// AddSection adds a section at the end, and reports whether it was missing.
func (f *INI) AddSection(name string) bool {
	missing := len(f.byName[name]) == 0
	if missing {
		f.add(name)
	}
	return missing
}

// RemoveSection removes a section, and reports whether it was there.
func (f *INI) RemoveSection(name string) bool {
	if name == "" || f.byName[name] == nil {
		return false
	}
	delete(f.byName, name)
	f.sections = slices.DeleteFunc(f.sections, func(s *section) bool { return s.name == name })
	return true
}

// Set sets an option. A new one takes the place of a line that has it behind a #, or else goes last.
func (f *INI) Set(name, key, value string) {
	if l := f.find(name, key); l != nil {
		l.value = value
		return
	}
	f.AddSection(name)
	s := f.byName[name][0]
	option := iniLine{key: key, value: value}
	for i, l := range s.lines {
		if l.key != "" {
			option.indentation = l.indentation
		} else if strings.HasPrefix(l.value, "#") && f.parseLine(strings.TrimLeft(l.value, "#")).key == key {
			// Neither it nor what follows may come to read as the rest of a value.
			inPlace := option
			if next := slices.IndexFunc(s.lines[i:], func(l iniLine) bool { return l.key != "" || !isBlank(l.value) && !isINIComment(l.value) }); next >= 0 {
				inPlace.indentation = s.lines[i+next].indentation
			}
			if i == 0 || !s.lines[i-1].isContinuedBy(inPlace.indentation+key) {
				s.lines[i], s.last = inPlace, nil
				return
			}
		}
	}
	if s.last != nil {
		s.last[key] = len(s.lines)
	}
	s.lines = append(s.lines, option)
}

// Remove removes options wherever the section has them.
func (f *INI) Remove(name string, keys ...string) {
	unwanted := make(map[string]bool, len(keys))
	for _, key := range keys {
		unwanted[key] = key != ""
	}
	for _, s := range f.byName[name] {
		s.lines, s.last = slices.DeleteFunc(s.lines, func(l iniLine) bool { return unwanted[l.key] }), nil
	}
}
