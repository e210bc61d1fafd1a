package defaults

import (
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/render"
)

func TestFunctionsFromATemplate(t *testing.T) {
	s := calltest.New(t, map[string]string{"y/defaults.yaml": "a: {b: 1}", "j/defaults.json": `{"a": 2}`, "bad/defaults.yaml": "\na: ["}, Functions())
	for expression, want := range map[string]string{
		"[d.get('y:a:b'), d.get('j'), d.get('y:no'), d.get('no:a', none)]": "[1, {'a': 2}, '', None]",
		"d.get('bad:a')": "bad/defaults.yaml:2",
		"[d.merge(a, {'l': [2]}, merge_lists=true), a]":      "[{'l': [1, 2]}, {'l': [1, 2]}]",
		"[d.merge(a, {'l': [2]}, in_place=false), a]":        "[{'l': [2]}, {'l': [1]}]",
		"[d.merge(a, none), d.merge(none, a, false, false)]": "[{'l': [1]}, {'l': [1]}]",
		"d.merge(none, a)": "in place",
		"[d.update({'x': {'l': [2]}, 'y': none}, a), a]": "[{'x': {'l': [1, 2]}, 'y': {'l': [1]}}, {'l': [1]}]",
		"[d.deepcopy(a).l.append(2), a]":                 "[None, {'l': [1]}]",
	} {
		source := "{% set d, a = salt.defaults, {'l': [1]} %}{{ " + expression + " }}"
		got, err := render.Template(t.Context(), s, render.Text{Engine: "jinja", Name: "t", Source: []byte(source)})
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, %v; want %s", expression, got, err, want)
		}
	}
}
