package render_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPongoHasSaltsVariablesAndFunctions(t *testing.T) {
	s := newScope(t, files{
		"a/part.txt": "part {{ grains.os }}", "base.txt": "[{% block b %}{% endblock %}]",
		"m.txt": `{% macro hi(name, end="!") export %}hi {{ name }}{{ end }}{% endmacro %}`,
	})
	for source, want := range map[string]string{
		"{{ pillar.html }} {{ saltenv }} {{ pillar.ports }}\n":                                "<b> base {'cache': 6379, 'db': 5432, 'web': 80}\n",
		"{% for k, v in pillar.ports %}{{ k }}={{ v }} {% endfor %}":                          "web=80 db=5432 cache=6379 ",
		"{% for k in pillar.ports reversed -%}\n {{ k }}{{ forloop.Counter }}{% endfor %}":    "cache1db2web3",
		"{% for k, v in pillar.ports sorted %}{{ k }} {% endfor %}":                           "cache db web ",
		"{% for k in pillar.none %}x{% empty %}none{% endfor %}":                              "none",
		`{{ salt.slsutil.serialize("json", pillar.ports) }} {{ salt["slsutil.boolstr"](1) }}`: `{"web": 80, "db": 5432, "cache": 6379} true`,
		`{% include "./part.txt" %} {% include "none" if_exists %}`:                           "part Debian ",
		`{% extends "base.txt" %}{% block b %}x{% endblock %}`:                                "[x]",
		"a \n{%- if 1 -%}\n b {# c #} {{- none.x -}} {{ 1|add:2 }}{% endif %} {":              "ab 3 {",
		`{% import "m.txt" hi %}{{ hi("you") }}`:                                              "hi you!",
		`{% verbatim %}{% for a in b %}{% endverbatim %}{{ "{% for a in b %}" }}`:             "{% for a in b %}{% for a in b %}",
	} {
		if got, err := template(t, s, "pongo2", source); got != want || err != nil {
			t.Errorf("%s\n got %q, %v\nwant %q", source, got, err, want)
		}
	}
}

func TestPongoIsContained(t *testing.T) {
	outside := filepath.ToSlash(filepath.Join(t.TempDir(), "outside"))
	if err := os.WriteFile(outside, []byte("private"), 0o600); err != nil {
		t.Fatal(err)
	}
	long := strings.Repeat("x", 5000)
	s := newScope(t, files{"self.txt": `{% include "self.txt" %}`, "lazy.txt": `{% include n %}`})
	for source, want := range map[string]string{
		`{% ssi "` + outside + `" %}`:                     "not allowed",
		`{% include "` + outside + `" %}`:                 "outside",
		`{% include "../../outside" %}`:                   "outside",
		`{% include "self.txt" %}`:                        "recursion",
		`{% include "lazy.txt" with n="lazy.txt" %}`:      "recursion",
		`{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}`: "recursion",
		`{% macro f(a=f()) %}{% endmacro %}{{ f() }}`:     "defaults must be plain",
		`{% for a in "` + long + `" %}{% for b in "` + long + `" %}` + long + `{% endfor %}{% endfor %}`:                              "64 MiB",
		`{% macro f(s) %}{% for a in s %}{% for b in s %}{{ s }}{% endfor %}{% endfor %}{% endmacro %}{{ f("` + long + `")|length }}`: "64 MiB",
		`{% for a in "` + long + `" %}{% set s = s|add:s|add:"x" %}{% endfor %}`:                                                      "64 MiB",
		`{% set natron_step = 1 %}`:                  "reserved",
		`{% for c in "ab" sorted %}{% endfor %}`:     "pongo2 failed",
		"\n{{ salt.slsutil.serialize(\"xml\", 1) }}": "a/t.j2:2",
		"\n\n{% if %}":               "a/t.j2:3",
		strings.Repeat(" ", 300<<10): "at most",
	} {
		_, err := template(t, s, "pongo2", source)
		wantError(t, err, want)
	}
}
