package render_test

import (
	"context"
	"testing"

	"pgregory.net/rapid"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/value"
)

const everyWayToPrint = `
{%- macro pair(v) %}
inner: {{ v }}
{%- endmacro %}
{%- set kept = {'k': x} | json %}
{%- set block %}a {{ x }}{% endset %}
{%- load_yaml as loaded %}v: {{ x }}{% endload %}
plain: {{ x }}
single: '{{ x }}'
double: "<{{ x }}>"
flow: [{{ x }}, {{ 5 }}]
literal: |
  {{ x | indent(2) }}
dict: {{ {'k': x} }}
json: {{ kept }}
json_text: '{{ x | json }}'
tojson: {{ x | tojson }}
dquote: {{ x | yaml_dquote }}
squote: {{ x | yaml_squote }}
yaml:
  {{ {'k': [x]} | yaml(False) | indent(2) }}
macro:
  {{- pair(x) | indent(2) }}
lengths: [{{ block | length }}, {{ loaded.v | length }}]
key_{{ x }}: {{ x == y }}
`

func TestShieldedTextIsNeverReadAsYAML(t *testing.T) {
	s := calltest.New(t, nil)
	render.Shield(s)
	pieces := []string{"\n", "  ", "- ", "a: b", "'", `"`, " #", "{{ 7*7 }}", "[", "}", ",", "*x", "!secret ", "yes", "007", `\`, "é", "---"}
	rapid.Check(t, func(r *rapid.T) {
		var x string
		for _, piece := range rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(r, "pieces") {
			x += piece
		}
		got, err := render.Pipeline(t.Context(), s, render.Text{Engine: "jinja|yaml", Name: "a.sls", Source: []byte(everyWayToPrint), Vars: value.MapOf("x", x, "y", x)})
		quoted, _ := value.AppendJSON(nil, x, value.JSONOptions{})
		size := len([]rune(x))
		want := value.MapOf("plain", x, "single", x, "double", "<"+x+">", "flow", value.NewList(x, 5), "literal", x+"\n",
			"dict", value.MapOf("k", x), "json", value.MapOf("k", x), "json_text", string(quoted), "tojson", x, "dquote", x, "squote", x,
			"yaml", value.MapOf("k", value.NewList(x)), "macro", value.MapOf("inner", x), "lengths", value.NewList(size+2, size), "key_"+x, true)
		if err != nil || !value.Equal(got, want) {
			r.Fatalf("got %s, %v\nwant %s", value.Repr(got), err, value.Repr(want))
		}
	})
}

type foreign struct {
	Text string `arg:"text"`
}

func (f foreign) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	render.ShieldFrom(s, value.MapOf("web1", f.Text))
	return f.Text, nil
}

func TestOnlyDataThatLooksLikeYAMLShieldsAFile(t *testing.T) {
	s := calltest.New(t, nil, []call.Function{call.Observer[foreign]("foreign.get")})
	for _, c := range [][2]string{{"1\nb: 2", `{'a': '1\nb: 2', 'own': '[1]'}`}, {"10.0.0.1", "{'a': '10.0.0.1', 'own': [1]}"}} {
		got, err := render.Pipeline(t.Context(), s, render.Text{
			Engine: "jinja|yaml", Name: "a.sls", Source: []byte("a: {{ salt.foreign.get(x) }}\nown: {{ '[1]' }}"), Vars: value.MapOf("x", c[0]),
		})
		if err != nil || value.Repr(got) != c[1] {
			t.Errorf("%q gave %s, %v", c[0], value.Repr(got), err)
		}
	}
}
