package render_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/modules/hashutil"
	"github.com/natron-cm/natron/internal/modules/slsutil"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/value"
)

type files = map[string]string

func newScope(t testing.TB, tree files) *call.Scope {
	t.Helper()
	return calltest.New(t, tree, hashutil.Functions(), slsutil.Functions()).
		WithPillar(value.MapOf("ports", value.MapOf("web", 80, "db", 5432, "cache", 6379), "html", "<b>"))
}

// sls renders a/init.sls.
func sls(t testing.TB, s *call.Scope) (value.Value, error) {
	t.Helper()
	tree, err := s.Tree(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	return render.SLS(t.Context(), s, render.File{Tree: tree, Saltenv: "base", Name: "a/init.sls", SLS: "a"})
}

func template(t *testing.T, s *call.Scope, engine, source string) (string, error) {
	t.Helper()
	text, err := render.Template(t.Context(), s, render.Text{Engine: engine, Name: "a/t.j2", Source: []byte(source)})
	if runtime.GOOS == "windows" {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text, err
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestFiltersGiveWhatSaltGives(t *testing.T) {
	recorded, err := os.ReadFile("testdata/filters.txt")
	if err != nil {
		t.Fatal(err)
	}
	s := newScope(t, nil)
	for _, entry := range strings.Split(string(recorded), "\n> ")[1:] {
		expression, want, _ := strings.Cut(entry, "\n")
		if got, err := template(t, s, "jinja", "{{ "+expression+" }}\n"); got != want || err != nil {
			t.Errorf("%s\n got %s, %v\nwant %s", expression, got, err, want)
		}
	}
}

func TestFiltersRefuseBadInput(t *testing.T) {
	for expression, want := range map[string]string{
		"nothing | json":                        "nothing",
		"[nothing] | json":                      "nothing",
		"nothing | traverse('a')":               "nothing",
		"[1] | yaml_encode":                     "only a scalar",
		"'a: [' | load_yaml":                    "invalid YAML",
		"'{' | load_json":                       "invalid JSON",
		"'::/8' | network_hosts":                "more than",
		"range(50) | permutations":              "more than",
		"'1.2.3.4' | ipv4('privat')":            `"privat" is not one of`,
		"{'a b': 1} | xml":                      "cannot be a name",
		"[] | json_query('a[')":                 "incomplete",
		"[1, 'a'] | json_query('sort(@)')":      "must be numbers|strings",
		"'soon' | strftime":                     "not seconds since 1970",
		"raise('no such release')":              "no such release",
		"salt['hashutil.md5_digets']('a')":      "hashutil.md5_digest",
		"salt.hashutil.md5_digets('a')":         "md5_digest",
		"salt.slsutil.serialize('xml', {})":     "not one of",
		"{'a': 1} | tojson(sortkeys=true)":      "sort_keys",
		"{'a': 1} | append_dict_key_value('a')": "value",
	} {
		_, err := template(t, newScope(t, nil), "jinja", "\n{{ "+expression+" }}")
		wantError(t, err, "a/t.j2:2", want)
	}
}

func TestSeededShuffleRepeats(t *testing.T) {
	const source = "{{ range(20) | random_shuffle('%s') }}"
	shuffle := func(seed string) string {
		text, _ := template(t, newScope(t, nil), "jinja", fmt.Sprintf(source, seed))
		return text
	}
	if first := shuffle("web1"); first != shuffle("web1") || first == shuffle("web2") {
		t.Errorf("the order %s does not follow from the seed", first)
	}
}

func TestFiltersLookAtFiles(t *testing.T) {
	s := newScope(t, nil)
	work := s.Grains.Text("work")
	calltest.WriteFiles(t, work, files{"empty": "", "text": "é\n", "d/blob": "\x00\x01"})
	got, err := template(t, s, "jinja", `{% for name in ['empty', 'text', 'd/blob'] %}{% set p = grains.work | path_join(name) -%}
		{{ p | is_empty }} {{ p | is_text_file }} {{ p | is_bin_file }} {{ (p | file_hashsum('md5'))[:4] }}; {% endfor %}{{ grains.work | list_files | last }}`)
	if want := "True True False d41d; False True False 88df; False False True 4410; " + filepath.Join(work, "text"); got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestPipelines(t *testing.T) {
	for _, c := range []struct{ name, source, want string }{
		{"default", "a: {{ 1 + 1 }}", "{'a': 2}"},
		{"empty", " \n", "{}"},
		{"only comments", "{# none #}\n# here\n", "{}"},
		{"yaml alone", "#!yaml\na: '{{ b }}'", "{'a': '{{ b }}'}"},
		{"json", "#! jinja | json\n{\"a\": {{ 2 }}}", "{'a': 2}"},
		{"old spelling", "#!yaml_jinja\na: {{ 2 }}", "{'a': 2}"},
		{"text", "#!jinja -s|text\na: {{ 2 }}\n", `'a: 2\n'`},
		{"a script's first line", "#!/bin/sh\na: {{ 2 }}", "{'a': 2}"},
		{"pongo2", "#!pongo2|yaml\na: {{ pillar.ports.web|add:1 }}\nb: {{ sls }}", "{'a': 81, 'b': 'a'}"},
		{"CRLF and BOM", "\ufeff#!jinja|yaml\r\na: |\r\n  {{ 'x' }}\r\n  y\r\n", `{'a': 'x\ny\n'}`},
		{"paths", "a: {{ [slspath, tpldir, tplfile, saltenv, opts.test, trusted] }}", "{'a': ['a', 'a', 'a/init.sls', 'base', False, {}]}"},
		{"salt", "a: {{ ['slsutil.merge' in salt, 'no.such' in salt, salt.slsutil.boolstr(1), salt['slsutil'].boolstr(0), salt.get('no.such', 1)] }}",
			"{'a': [True, False, 'true', 'false', 1]}"},
		{"load tags", "{% load_yaml as y %}k: on{% endload %}{% load_json as j %}[1]{% endload %}{% load_text as t %}x{% endload %}" +
			"{% profile as 'p' %}a: {{ [y.k, j, t] }}{% endprofile %}", "{'a': [True, [1], 'x']}"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := sls(t, newScope(t, files{"a/init.sls": c.source}))
			if value.Repr(got) != c.want || err != nil {
				t.Errorf("got %s, %v; want %s", value.Repr(got), err, c.want)
			}
		})
	}
}

func TestErrorsNameTheLineThatWasWritten(t *testing.T) {
	const loop = "{% for i in range(3) %}\nk{{ i }}: 1\n{% endfor %}\n"
	for _, c := range []struct {
		tree files
		want []string
	}{
		{files{"a/init.sls": "#!mako\nx"}, []string{"a/init.sls:1", `"mako" is not available`}},
		{files{"a/init.sls": "#!yaml|jinja\nx"}, []string{"a/init.sls:1", "needs text"}},
		{files{"a/init.sls": "#!jinja -x|yaml\nx"}, []string{"a/init.sls:1", "no option -x"}},
		{files{"a/init.sls": loop + "b: [\n"}, []string{"a/init.sls:4", "invalid YAML"}},
		{files{"a/init.sls": loop + "k1: 2\n"}, []string{"a/init.sls:4", "conflicting ID 'k1'", "first given at a/init.sls:2"}},
		{files{"a/init.sls": "#!json\n{\n\"a\": 1,\n}"}, []string{"a/init.sls:4", "invalid JSON"}},
		{files{"a/init.sls": "\n{% import_yaml 'a/d.yaml' as d %}", "a/d.yaml": loop + "b: *c\n"}, []string{"a/d.yaml:4", "a/init.sls:2"}},
		{files{"a/init.sls": "\n{% include '../../secret' %}"}, []string{"a/init.sls:2", "secret"}},
		{files{"a/init.sls": "a: b\nc: caf\xe9\n"}, []string{"a/init.sls:2", "UTF-8"}},
		{files{"a/init.sls": "{{ salt.slsutil.renderer('salt://a/init.sls') }}"}, []string{"32 levels"}},
		{files{"a/init.sls": "#!pongo2|yaml\n{% for k in pillar.ports %}\n{{ k }}: 1\n{% endfor %}\nb: {{ 1 }}: c\n"}, []string{"a/init.sls:5", "invalid YAML"}},
	} {
		_, err := sls(t, newScope(t, c.tree))
		wantError(t, err, c.want...)
	}
}

func TestMissingFileIsNotExist(t *testing.T) {
	if _, err := sls(t, newScope(t, nil)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestJSONEntriesKnowTheirLines(t *testing.T) {
	got, err := sls(t, newScope(t, files{"a/init.sls": "#!json\n{\"a\": [\n1,\n {\"v\":\n1.10}]}"}))
	if err != nil {
		t.Fatal(err)
	}
	list := got.(*value.Map).At("a").(*value.List)
	if pos, typed := list.Origin(1).Pos(), list.Items[1].(*value.Map).Entry("v").Origin.Typed; pos.Line != 4 || pos.Column != 2 || typed != "1.10" {
		t.Errorf("got %d:%d and %q", pos.Line, pos.Column, typed)
	}
}

func TestImports(t *testing.T) {
	got, err := sls(t, newScope(t, files{
		"a/init.sls": `{% from 'b/map.jinja' import where %}{% from './near.jinja' import near %}{% from './sub/x.jinja' import up %}
{% import_yaml './d.yaml' as first %}{% do first.x.append(2) %}{% import_yaml './d.yaml' as second %}
{% import_json 'a/d.json' as json %}{% import_text 'a/d.json' as text %}
r: {{ [where, near, up, first, second, json, text] }}`,
		"b/map.jinja":   "{% set where = [tpldir, tplfile, slspath] %}",
		"b/near.jinja":  "{% set near = 'wrong' %}",
		"a/near.jinja":  "{% set near = tpldir %}",
		"a/sub/x.jinja": "{% from '../near.jinja' import near %}{% set up = near %}",
		"a/d.yaml":      "\ufeffx: &l [1]\r\ny: *l\r\n",
		"a/d.json":      "[1]\n",
	}))
	const want = "{'r': [['b', 'b/map.jinja', 'a'], 'a', 'a', {'x': [1, 2], 'y': [1]}, {'x': [1], 'y': [1]}, [1], '[1]']}"
	if value.Repr(got) != want || err != nil {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

func TestSettings(t *testing.T) {
	const source = "a: |\n  {% if true %}\n  x\n  {% endif %}\n"
	for _, c := range []struct {
		settings     config.Render
		source, want string
	}{
		{config.Render{Renderer: "jinja|yaml", JinjaSLSEnv: config.JinjaOptions{TrimBlocks: true, LstripBlocks: true}}, source, `{'a': 'x\n'}`},
		{config.Render{Renderer: "jinja|yaml", JinjaEnv: config.JinjaOptions{TrimBlocks: true}}, source, `{'a': '\nx\n'}`},
		{config.Render{Renderer: "jinja|yaml", AllowUndefined: true}, "a: x{{ nothing }}", "{'a': 'x'}"},
		{config.Render{Renderer: "json"}, `{"a": "{{"}`, "{'a': '{{'}"},
		{config.Render{Renderer: "jinja|yaml", RendererWhitelist: []string{"yaml"}}, "a: 1", "renderer_whitelist"},
	} {
		s := newScope(t, files{"a/init.sls": c.source})
		s.Config.Render = c.settings
		if got, err := sls(t, s); !strings.Contains(fmt.Sprint(value.Repr(got), err), c.want) {
			t.Errorf("%+v: got %s, %v; want %s", c.settings, value.Repr(got), err, c.want)
		}
	}
}

func TestTemplateCannotChangeTheSettings(t *testing.T) {
	s := newScope(t, nil)
	if got, err := template(t, s, "jinja", "{% do opts.update({'mine': 1}) %}{{ opts.mine }}"); got != "1" || s.Config.Opts.Has("mine") {
		t.Errorf("got %q, %v, and the settings have it: %v", got, err, s.Config.Opts.Has("mine"))
	}
}

func TestFileTemplatesEndAsInSalt(t *testing.T) {
	for source, want := range map[string]string{
		"{{ 1 }}":                   "1",
		"{{ 1 }}\n":                 "1\n",
		"{{ 1 }}\n\n":               "1\n\n",
		"{% if 1 -%}{% endif -%}\n": "\n",
		"a\r\n{{ 1 }}\r\n":          "a\n1\n",
		"\ufeff{{ 1 }}":             "\ufeff1",
		"#!yaml\n{{ 1 }}":           "#!yaml\n1",
		"\x89PNG\x00{{\xff":         "\x89PNG\x00{{\xff",
		"caf\xe9":                   "caf\xe9",
		"{{ sls is defined }}":      "False",
	} {
		if got, err := template(t, newScope(t, nil), "jinja", source); got != want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", source, got, err, want)
		}
	}
	_, err := template(t, newScope(t, nil), "jinja", "{{ 1 }}\ncaf\xe9")
	wantError(t, err, "a/t.j2:2", "UTF-8")
	_, err = template(t, newScope(t, nil), "mako", "")
	wantError(t, err, `"mako" is not supported`)
}

func BenchmarkSmallTemplate(b *testing.B) {
	s := newScope(b, nil)
	text := render.Text{Engine: "jinja", Name: "t.j2", Source: []byte("port = {{ pillar.ports.web }}\nos = {{ grains.os }}\n")}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := render.Template(b.Context(), s, text); err != nil {
			b.Fatal(err)
		}
	}
}

func TestChanceAndTheClockAreObserved(t *testing.T) {
	for expression, want := range map[string]bool{
		"[1, 2] | random": true, "lipsum(1)": true, "[1, 2] | random_shuffle": true, "4 | random_str": true, "none | strftime": true,
		"'/' | is_empty": true, "[1, 2] | random_shuffle(1)": false, "'a' | md5": false,
	} {
		s := newScope(t, nil)
		if _, err := template(t, s, "jinja", "{{ "+expression+" }}"); err != nil || s.Observed() != want {
			t.Errorf("%s: observed is %v, %v", expression, s.Observed(), err)
		}
	}
}
