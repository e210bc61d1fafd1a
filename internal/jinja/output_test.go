package jinja

import (
	"fmt"
	"strings"
	"testing"
)

// placeOf says where the map puts the first HERE in the output.
func placeOf(output Output) string {
	before, _, _ := strings.Cut(output.Text, "HERE")
	pos := output.Map.Locate(strings.Count(before, "\n")+1, len([]rune(before[strings.LastIndex(before, "\n")+1:]))+1)
	return fmt.Sprintf("%s:%d", pos, pos.Column)
}

func TestOutputMapsToWhatTheUserWrote(t *testing.T) {
	const macro = "{% macro m() %}\na:\n  b: HERE\n{% endmacro %}\n"
	env := &Environment{Loader: files{"part": "x\n  HERE\n", "lib": macro, "base": "\n\n{% block a %}\n HERE{% endblock %}"}}
	for text, want := range map[string]string{
		"a\nb\n é HERE":                       "main:3:4",
		"a\r\nb\r\n HERE":                     "main:3:2",
		"{# one\ntwo #}{{ 'é\n\n' }} HERE":    "main:4:6",
		"{% if true -%}\n\n  HERE{% endif %}": "main:3:3",
		"a\n  {{ 'x\\ny\\nHE' ~ 'RE' }}":      "main:2:3",
		"{% for i in range(3) %}\na\n{% if i == 2 %}\nHERE{% endif %}{% endfor %}":                    "main:4:1",
		"{% raw %}\n{{ HERE{% endraw %}":                                                              "main:2:4",
		"a\nb\n{% include 'part' %}":                                                                  "part:2:3",
		"a\nb\n{% include 'part' without context %}":                                                  "part:2:3",
		"{% import 'part' as p %}\n{{ p }}":                                                           "part:2:3",
		"{% extends 'base' %}{% block a %}{{ super() }}{% endblock %}":                                "base:4:2",
		macro + "x\n{{ m() }}":                                                                        "main:3:6",
		"{% from 'lib' import m %}\nx:\n  {{ m()|trim|indent(2) }}":                                   "lib:3:6",
		"{% from 'lib' import m %}{% macro o() %}\n{{ m()|indent(4) }}{% endmacro %}{{ o()|indent }}": "lib:3:6",
		"{% from 'lib' import m %}\n{{ m()|replace('\n', ' ') }}":                                     "main:2:1",
		"{% set s %}\na\n HERE\n{% endset %}\n\n{{ s|indent(2) }}":                                    "main:3:2",
		"{% filter indent(2) %}\na\nHERE{% endfilter %}":                                              "main:3:1",
		"{% macro m() %}\n{{ caller() }}{% endmacro %}{% call m() %}\n\nHERE{% endcall %}":            "main:4:1",
	} {
		if got := placeOf(must(render(t, env, text, nil))); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestPlacesOutsideTheOutputStillHaveAFile(t *testing.T) {
	for text, want := range map[string]string{"": "main", "{# a\n #}b": "main:2", "a\nb\n\n": "main:2"} {
		if got := must(render(t, &Environment{}, text, nil)).Map.Locate(9, 9).String(); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
