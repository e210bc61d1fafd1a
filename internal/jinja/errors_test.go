package jinja

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

const secret = "hunter2hunter2"

func failure(t *testing.T, text string) *diag.Diagnostic {
	t.Helper()
	env := &Environment{
		MaxSteps: 1_000_000,
		Loader: files{
			"lib": "{% macro m(a) %}\n{{ a.b }}{% endmacro %}", "outer": "\n{% include 'inner' %}", "inner": "\n\n{{ 1 / 0 }}",
			"bad": "\n{% if %}", "self": "{% include 'self' %}", "child": "{% extends 'child' %}", "circle": "{% import 'circle' as c %}",
		},
		Globals: value.MapOf("secret", secret, "pillar", value.MapOf("port", 1, "sshd", value.MapOf("users", nil), "list", value.NewList())),
	}
	output, err := render(t, env, text, nil)
	if err == nil {
		t.Fatalf("%s gave %.100q, want an error", text, output.Text)
	}
	return diag.From(err)[0]
}

func TestErrorShowsItsPlace(t *testing.T) {
	want := `error: pillar has no key "allowed_users"
  --> main:2:22
   |
 2 | {% for usér in pillar['allowed_users'] %}{% endfor %}
   |                      ^^^^^^^^^^^^^^^^^
   = help: it has sshd:users`
	if got := failure(t, "\n{% for usér in pillar['allowed_users'] %}{% endfor %}").Detail(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	for text, want := range map[string]string{
		"{{ pilar }}":                             `main:1: variable "pilar" is undefined; did you mean "pillar"?`,
		"{{ pillar.prot }}":                       `main:1: pillar has no key "prot"; did you mean "port"?`,
		"{{ pillar['sshd:users'] }}":              `main:1: pillar has no key "sshd:users"; a key with colons is not a path here; write one lookup for each level`,
		"{{ pillar.list[0] }}":                    `main:1: pillar.list has no item 0`,
		"{{ pillar[secret] }}":                    `main:1: pillar has no key for the value of secret`,
		"{{ pillar.sshd.users.items() }}":         `main:1: pillar.sshd.users, of type NoneType, has no attribute "items"`,
		"{{ 'a'.startwith('a') }}":                `main:1: the value, of type str, has no attribute "startwith"; did you mean "startswith"?`,
		"{% set a = pillar.zzz %}\n{{ a|int }}":   `main:1: pillar has no key "zzz" (used at main:2)`,
		"{{ [pillar]|map(attribute='x')|join }}":  `main:1: an item has no key "x"`,
		"{{ {'a': {'b': nope}} }}":                `main:1: variable "nope" is undefined`,
		"{{ 1|lenght }}":                          `main:1: there is no filter named "lenght"; did you mean "length"?`,
		"{{ 'a'|indent(widht=1) }}":               `main:1: indent has no argument "widht"; did you mean "width"?`,
		"{{ 'a' + 1 }}":                           `main:1: unsupported operand types for +: 'str' and 'int'; use ~ to join values as text`,
		"{% include 'outer' %}":                   `inner:3: division by zero (included from outer:2; included from main:1)`,
		"{% import 'bad' as b %}":                 `bad:2: expected an expression, found "%}" (imported from main:1)`,
		"{% from 'lib' import m %}\n{{ m(1) }}":   `lib:2: a, of type int, has no attribute "b" (called from main:2)`,
		"{% from 'lib' import m %}\n{{ m() }}":    `main:2: parameter "a" of macro "m" was not given (used at lib:2)`,
		"{% from 'lib' import mm %}{{ mm() }}":    `main:1: lib does not export "mm"`,
		"{% if 1 %}\n{% for a in b %}{% endif %}": `main:2: unexpected "endif"; the "for" block on line 2 needs its endfor first`,
		"{{ 'a }}\n{{ b }}":                       `main:1: this string is never closed`,
		"a\n{# b":                                 `main:2: this comment is never closed; end it with #}; if it is shell text such as ${#list[@]}, put it in a raw block`,
		"{% if 1 %}\n\n":                          `main:1: this "if" block is never closed; end it with endif`,
		"{% if 1 %}{% elseif 2 %}":                `main:1: unknown tag "elseif"; did you mean "elif"?`,
		"{{ a\nb: c\nd: {{ e }}":                  `main:2: expected the end of the expression, found "b"; the tag starts on line 1; is it closed?`,
		"{{ a\nit's\n":                            `main:2: expected the end of the expression, found "it"; the tag starts on line 1; is it closed?`,
		"{% if a }\nb\n{% endif %}":               `main:1: unexpected "}"`,
		"\n{{ f(a }}":                             `main:2: this "(" is never closed; expected ")" before "}"`,
		"{{ f({{ a }}) }}":                        `main:1: braces do not nest inside a tag; write the variable's name alone, and join text with ~`,
		"{% set m = 0644 %}":                      `main:1: a number cannot start with 0; put it in quotes if it is a file mode`,
	} {
		if got := failure(t, text).Error(); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestErrorsShowNoValues(t *testing.T) {
	for _, expression := range []string{
		"pillar[secret]", "pillar[secret ~ '']", "secret.a", "secret + 1", "secret()", "[].index(secret)", "{}.pop(secret)",
		"'%d' % secret", "secret % 1", "('%(' ~ secret ~ ')s') % {}", "('{' ~ secret ~ '}').format()", "'{:{}}'.format(1, secret)",
		"secret|round", "secret|filesizeformat", "range(secret)", "[{}]|map(attribute=secret)|join", "[secret, 1]|sort",
		"1 '" + secret + "'", "{'a': '" + secret + "'}.b", "secret.encode(secret)",
	} {
		if got := failure(t, "{{ "+expression+" }}").Error(); strings.Contains(got, secret) {
			t.Errorf("%s: %s", expression, got)
		}
	}
}

func TestRunawayTemplatesStopAtALimit(t *testing.T) {
	const doubling = "{% set ns = namespace(a=[1], b=[1], t=(1,)) %}{% for i in range(60) %}" +
		"{% set ns.a, ns.b, ns.t = [ns.a, ns.a], [ns.b, ns.b], (ns.t, ns.t) %}{% endfor %}"
	for text, want := range map[string]string{
		"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}":                                                                        "400 levels",
		"{% for a in [1] recursive %}{{ loop([1]) }}{% endfor %}":                                                                "400 levels",
		"{% block a %}{{ self.a() }}{% endblock %}":                                                                              "400 levels",
		"{% macro m(a) %}{{ " + strings.Repeat("dict(a=", 240) + "m()" + strings.Repeat(")", 240) + " }}{% endmacro %}{{ m() }}": "400 levels",
		"{% include 'self' %}":       "400 levels",
		"{% extends 'child' %}":      "400 levels",
		"{% import 'circle' as c %}": "400 levels",
		"{{ range(10 ** 9) }}":       "100000 numbers",
		"{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}": "1000000 steps",
		"{% set l = [1] %}{% for a in l %}{% do l.append(1) %}{% endfor %}":            "1000000 steps",
		"{% set s = 'x' * 1000000 %}{% for a in range(99) %}{{ s }}{% endfor %}":       "64 MiB",
		"{{ 'x' * 10 ** 12 }}":                                                "64 MiB",
		"{{ '%999999999999d' % 1 }}":                                          "64 MiB",
		"{{ '{:>999999999999}'.format(1) }}":                                  "64 MiB",
		"{{ ('x' * 99999).replace('x', 'y' * 99999) }}":                       "64 MiB",
		"{{ range(99999)|join('y' * 99999) }}":                                "64 MiB",
		"{{ ('\n' * 99999)|indent(99999) }}":                                  "64 MiB",
		"{{ ['y' * 99999] * 99999 }}":                                         "64 MiB",
		"{{ [1] * 10 ** 12 }}":                                                "4194304 items",
		"{{ 9 ** (9 ** 9) }}":                                                 "65536 bits",
		doubling + "{{ ns.a }}":                                               "4194304 items",
		doubling + "{{ ns.a == ns.b }}":                                       "4194304 items",
		doubling + "{{ {ns.t: 1} }}":                                          "4194304 items",
		"{% set l = [] %}{% do l.append(l) %}{{ l|tojson }}":                  "contains itself",
		"{% set ns = namespace() %}{% set ns.a = ns %}{{ ns }}":               "contains itself",
		"{{ " + strings.Repeat("(", 9999) + strings.Repeat(")", 9999) + " }}": "500 levels",
		"{{ 1" + strings.Repeat("|abs", 9999) + " }}":                         "500 levels",
		strings.Repeat("{% if 1 %}", 9999):                                    "500 levels",
	} {
		if got := failure(t, text); !strings.Contains(got.Message, want) || got.Pos.Line == 0 || len(got.Notes) > maxNotes {
			t.Errorf("%.80s: got %v, want %s", text, got, want)
		}
	}
}

func TestCancellingStopsARender(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	env := &Environment{Globals: value.MapOf("stop", Function(func(*Call) (value.Value, error) { cancel(); return nil, nil }))}
	_, err := env.Render(ctx, &diag.File{Text: "{% do stop() %}{% for a in range(99999) %}{% endfor %}"}, nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
