package serialize

import (
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/value"
)

const defaultSection = "DEFAULT"

// iniFormat is Python's configparser, without its interpolation: a % is only a character.
type iniFormat struct {
	AllowNoValue bool     `arg:"allow_no_value"`
	Delimiters   []string `arg:"delimiters"`
	_            struct{} `inert:"interpolation" unsupported:"defaults,comment_prefixes,inline_comment_prefixes,strict,empty_lines_in_values,default_section"`
}

func (f *iniFormat) delimiters() []string {
	if len(f.Delimiters) == 0 {
		return []string{"=", ":"}
	}
	return f.Delimiters
}

func (f *iniFormat) dump(v value.Value) (string, error) {
	given, err := mapping("configparser", v)
	if err != nil {
		return "", err
	}
	sections := value.MapOf(defaultSection, value.NewMap(0))
	sections.Update(given)
	var out strings.Builder
	for name, section := range sections.All() {
		options, err := mapping(fmt.Sprintf("section [%s]", value.Str(name)), section)
		if err != nil {
			return "", err
		}
		if name == defaultSection && options.Len() == 0 {
			continue
		}
		fmt.Fprintf(&out, "[%s]\n", value.Str(name))
		if err := f.writeOptions(&out, options); err != nil {
			return "", err
		}
	}
	return out.String(), nil
}

func (f *iniFormat) writeOptions(out *strings.Builder, options *value.Map) error {
	lowered := value.NewMap(options.Len())
	for key, v := range options.All() {
		lowered.Set(strings.ToLower(value.Str(key)), v)
	}
	for key, v := range lowered.All() {
		switch {
		case v != nil:
			fmt.Fprintf(out, "%s %s %s\n", key, f.delimiters()[0], strings.ReplaceAll(value.Str(v), "\n", "\n\t"))
		case f.AllowNoValue:
			fmt.Fprintf(out, "%s\n", key)
		default:
			return fmt.Errorf("option %q has no value; set allow_no_value to write it alone", key)
		}
	}
	out.WriteByte('\n')
	return nil
}

func (f *iniFormat) load(text string) (value.Value, error) {
	r := iniReader{iniFormat: f, sections: value.NewMap(0)}
	for i, line := range strings.Split(text, "\n") {
		if err := r.read(line); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if defaults, ok := r.sections.Delete(defaultSection); ok {
		for i, e := range r.sections.Entries() {
			section := defaults.(*value.Map).Clone()
			section.Update(e.Value.(*value.Map))
			r.sections.Entries()[i].Value = section
		}
	}
	return r.sections, nil
}

type iniReader struct {
	*iniFormat
	sections, section *value.Map
	key               string // The option that a further indented line continues.
	indent, blanks    int
}

func (r *iniReader) read(line string) error {
	content := strings.TrimSpace(line)
	indent := strings.Index(line, content)
	switch {
	case content == "":
		r.blanks++
		return nil
	case content[0] == '#' || content[0] == ';':
		return nil
	case r.key != "" && indent > r.indent:
		r.section.Set(r.key, r.section.Text(r.key)+strings.Repeat("\n", r.blanks+1)+content)
		r.blanks = 0
		return nil
	}
	r.indent, r.blanks, r.key = indent, 0, ""
	end := strings.LastIndexByte(content, ']')
	if content[0] != '[' || end < 2 {
		return r.option(content)
	}
	if r.sections.Has(content[1:end]) {
		return fmt.Errorf("section %s is given twice", content[:end+1])
	}
	r.section = value.NewMap(0)
	r.sections.Set(content[1:end], r.section)
	return nil
}

func (r *iniReader) option(content string) error {
	key, v := content, value.Value(nil)
	for _, delimiter := range r.delimiters() {
		if before, after, found := strings.Cut(content, delimiter); found && len(before) < len(key) {
			key, v = before, strings.TrimSpace(after)
		}
	}
	switch r.key = strings.ToLower(strings.TrimSpace(key)); {
	case r.section == nil:
		return errors.New("an option comes before any [section]")
	case r.key == "" || v == nil && !r.AllowNoValue:
		return errors.New("expected a [section] or key = value")
	case r.section.Has(r.key):
		return fmt.Errorf("option %q is given twice", r.key)
	}
	r.section.Set(r.key, v)
	return nil
}
