package slsutil

import (
	"fmt"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/render"
)

func TestFunctionsFromATemplate(t *testing.T) {
	s := calltest.New(t, map[string]string{"a/map.jinja": "", "a/b/c/x.sls": "k: {{ [given, saltenv] }}"}, Functions())
	for expression, want := range map[string]string{
		"[u.merge(a, {'k': {'l': [2]}}, merge_lists=true), a]":                       "[{'k': {'l': [1, 2], 'm': 1}}, {'k': {'l': [1], 'm': 1}}]",
		"u.merge(a, {'k': {'n': 2}}, strategy='overwrite')":                          "{'k': {'n': 2}}",
		"u.merge(a, a, strategy='aggregate')":                                        "not one of",
		"u.merge_all([a, {'k': {'m': 2}}, {'z': 3}])":                                "{'k': {'l': [1], 'm': 2}, 'z': 3}",
		"[u.update(a, {'k': {'m': 2}}) is sameas a, a]":                              "[True, {'k': {'l': [1], 'm': 2}}]",
		"u.update(a, {'k': {'m': 2}}, recursive_update=false)":                       "{'k': {'m': 2}}",
		"u.deserialize('msgpack', u.serialize('msgpack', a))":                        "{'k': {'l': [1], 'm': 1}}",
		"u.serialize('json', {'k': nothing})":                                        `"nothing" is undefined`,
		"[u.boolstr(0), u.boolstr(1, 'on', 'off')]":                                  "['false', 'on']",
		"u.renderer('salt://a/b/c/x.sls', given=1)":                                  "{'k': [1, 'base']}",
		"u.renderer(string='{{ x }}', default_renderer='jinja', context={'x': 'y'})": "y",
		"[u.file_exists('a'), u.dir_exists('a'), u.path_exists('a/map.jinja')]":      "[False, True, True]",
		"u.findup('a/b/c', ['none', 'map.jinja'])":                                   "a/map.jinja",
		"u.findup('a/b', 'x.sls')":                                                   "there is no x.sls",
		"u.banner(16, '//', '=', title='Hi you', text='a well-known abcdefghijklm')": `//============//
//            //
//   Hi you   //
//            //
// a well-    //
// known abcd //
// efghijklm  //
//============//`,
	} {
		source := "{% set u, a = salt.slsutil, {'k': {'l': [1], 'm': 1}} %}{{ " + expression + " }}"
		got, err := render.Pipeline(t.Context(), s, render.Text{Engine: "jinja", Name: "t", Source: []byte(source)})
		if err == nil && got != want || err != nil && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, %v; want %s", expression, got, err, want)
		}
	}
}
