package pillar

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/modules/grains"
	"github.com/natron-cm/natron/internal/modules/match"
	"github.com/natron-cm/natron/internal/modules/random"
	"github.com/natron-cm/natron/internal/modules/secret"
	"github.com/natron-cm/natron/internal/modules/test"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

// fixture is a pillar root and a request for it. The files below dev/ are a second environment.
type fixture struct {
	Request
	t     testing.TB
	root  string
	setup call.Setup
}

// newFixture gives the files a top file that names the SLS a, unless they have one.
func newFixture(t testing.TB, archive string) *fixture {
	f := &fixture{t: t, root: t.TempDir(), setup: calltest.New(t, nil, grains.Functions(), match.Functions(), random.Functions(), secret.Functions()).Setup}
	f.write("-- top.sls --\nbase: {'*': [a]}\n" + archive)
	roots := []tree.Root{{Environment: "base", Folders: []string{f.root}}}
	if strings.Contains(archive, "-- dev/") {
		roots = append(roots, tree.Root{Environment: "dev", Folders: []string{filepath.Join(f.root, "dev")}})
	}
	f.Trees = tree.Local(roots)
	return f
}

func (f *fixture) write(archive string) {
	files := map[string]string{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = string(file.Data)
	}
	calltest.WriteFiles(f.t, f.root, files)
}

func (f *fixture) host(id string, extra ...value.Value) *call.Scope {
	setup, settings := f.setup, *f.setup.Config
	settings.ID, settings.Opts = id, value.MapOf("id", id)
	setup.Config, setup.Grains = &settings, setup.Grains.Clone()
	setup.Grains.Update(value.MapOf(append([]value.Value{"id", id}, extra...)...))
	setup.Trusted = value.MapOf("certname", id)
	return call.NewScope(setup)
}

// compile gives a host's pillar as Python prints it, or else the error.
func (f *fixture) compile(id string, extra ...value.Value) string {
	data, err := Compile(f.t.Context(), f.host(id, extra...), f.Request)
	if err != nil {
		return err.Error()
	}
	return value.Repr(data)
}

func (f *fixture) expect(want, id string, extra ...value.Value) {
	f.t.Helper()
	if got := f.compile(id, extra...); got != want {
		f.t.Errorf("%s:\n got %s\nwant %s", id, got, want)
	}
}

func TestFilesMergeAsTheSettingsSay(t *testing.T) {
	const two = "-- top.sls --\nbase: {'*': [a, b]}\n-- a.sls --\nm: {l: [1, 2], x: 1}\n-- b.sls --\nm: {l: [2, 3]}\n"
	const including = "-- a.sls --\ninclude: [b]\nk: a\n-- b.sls --\nk: b\n"
	const environments = "-- a.sls --\nk: base\nb: 1\n-- dev/top.sls --\ndev: {'*': [a]}\n-- dev/a.sls --\nk: dev\n"
	for name, c := range map[string]struct {
		files    string
		settings *value.Map
		want     string
	}{
		"deeply":                {two, nil, "{'m': {'l': [2, 3], 'x': 1}}"},
		"lists joined":          {two, value.MapOf("pillar_merge_lists", true), "{'m': {'l': [1, 2, 3], 'x': 1}}"},
		"overwritten":           {two, value.MapOf("pillar_source_merging_strategy", "overwrite"), "{'m': {'l': [2, 3]}}"},
		"includer wins":         {including, nil, "{'k': 'a'}"},
		"included wins":         {including, value.MapOf("pillar_includes_override_sls", true), "{'k': 'b'}"},
		"every environment":     {environments, nil, "{'k': 'dev', 'b': 1}"},
		"one environment":       {environments, value.MapOf("pillarenv", "dev"), "{'k': 'dev'}"},
		"from saltenv":          {environments, value.MapOf("saltenv", "dev", "pillarenv_from_saltenv", true), "{'k': 'dev'}"},
		"strategy none":         {environments, value.MapOf("pillar_source_merging_strategy", "none"), "{'k': 'base', 'b': 1}"},
		"base serves all":       {including, value.MapOf("pillarenv", "dev"), "{'k': 'a'}"},
		"order and globs":       {"-- top.sls --\nbase: {'w*': [order: 2, a], '*': ['d.*'], 'we*': [ignore_missing: true, gone]}\n-- a.sls --\nk: a\n-- d/x.sls --\nk: x\n-- d/y/init.sls --\nj: y\n", nil, "{'k': 'a', 'j': 'y'}"},
		"an alias stays itself": {"-- top.sls --\nbase: {'*': [a, b]}\n-- a.sls --\np: &m {k: 1}\nq: *m\n-- b.sls --\np: {k: 2}\n", nil, "{'p': {'k': 2}, 'q': {'k': 1}}"},
		"includes in a circle":  {"-- a.sls --\ninclude: [b]\nx: 1\n-- b.sls --\ninclude: [a: {key: k}]\ny: 2\n", nil, "{'k': {'x': 1}, 'y': 2, 'x': 1}"},
		"defaults each time":    {"-- a.sls --\ninclude: [b: {key: 'p:q', defaults: {n: 1}}, b: {key: r, defaults: {n: 2}}]\n-- b.sls --\nv: {{ n }}\n", nil, "{'p': {'q': {'v': 1}}, 'r': {'v': 2}}"},
		"relative includes":     {"-- a/init.sls --\ninclude: [.b, .c]\n-- a/b.sls --\ninclude: [..d]\nb: 1\n-- b.sls --\nwrong: 1\n-- c.sls --\nc: 1\n-- d.sls --\nd: 1\n", nil, "{'d': 1, 'b': 1, 'c': 1}"},
		"saved on Windows":      {"-- top.sls --\n\ufeffbase:\r\n  '*':\r\n    - a\r\n-- a.sls --\n\ufeffk: |\r\n  é\r\n", nil, "{'k': 'é\\n'}"},
		"empty":                 {"-- a.sls --\n# nothing\n", nil, "{}"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.files)
			if err := args.Bind(&f.setup.Config.Common, nil, c.settings); err != nil {
				t.Fatal(err)
			}
			f.expect(c.want, "web")
		})
	}
}

func TestEveryProblemIsReportedAtItsLine(t *testing.T) {
	f := newFixture(t, `-- top.sls --
base:
  '*': [good, undefined, twice, list, includes]
  'w*': [missing]
  'db*': [for_others]
nowhere:
  '*': [a]
-- good.sls --
k: 1
-- undefined.sls --

k: {{ nothing }}
-- twice.sls --
k: 1
k: 2
-- list.sls --
- 1
-- includes.sls --
include:
  - twice
  - goood
  - good: {kye: k}
`)
	data, err := Compile(t.Context(), f.host("web"), f.Request)
	failure, ok := errors.AsType[*Error](err)
	if !ok || data != nil {
		t.Fatalf("got %v, %v", data, err)
	}
	var places []string
	for _, d := range failure.Problems {
		places = append(places, d.Pos.String())
	}
	want := "[undefined.sls:2 twice.sls:2 list.sls includes.sls:3 includes.sls:4 top.sls:3 top.sls:6]"
	if fmt.Sprint(places) != want || !strings.Contains(err.Error(), `did you mean "good"`) {
		t.Errorf("got %v\n%v", places, err)
	}
}

func TestAnUnknownPillarenvIsNotAnEmptyPillar(t *testing.T) {
	f := newFixture(t, "-- dev/top.sls --\n")
	f.Pillarenv = "prod"
	if got := f.compile("web"); !strings.Contains(got, "prod") {
		t.Error(got)
	}
}

func TestAHungTemplateIsStoppedAtTheTimeLimit(t *testing.T) {
	f := newFixture(t, "-- a.sls --\nk: 1\nslow: {{ salt.test.sleep(3600) }}\n")
	f.setup = calltest.New(t, nil, test.Functions()).Setup
	f.setup.Config.PillarTimeout = 0.2
	if got := f.compile("web"); !strings.Contains(got, "pillar_timeout") || !strings.Contains(got, "a.sls:2") {
		t.Error(got)
	}
}

func TestAClaimedIDSelectsNothing(t *testing.T) {
	f := newFixture(t, "-- top.sls --\nbase: {'*': [a], 'G@id:db': [db]}\n-- a.sls --\nme: {{ grains.id }}\n-- db.sls --\nsecret: 1\n")
	f.PinID = true
	f.expect("{'me': 'web'}", "web", "id", "db")
}

func TestExplainListsWhatEachSourceSaid(t *testing.T) {
	f := newFixture(t, `-- hiera.yaml --
version: 5
-- data/common.yaml --
app: {port: 1}
-- top.sls --
base: {'*': [wipe, a]}
-- wipe.sls --
app: off
-- a.sls --
include: [b: {key: app}]
app:
  port: 3
-- b.sls --
{% set port = 2 %}
port: {{ port }}
`)
	f.Classifier, f.Override = value.MapOf("app", value.MapOf("port", 4)), value.MapOf("app", value.MapOf("port", 5))
	explanation, err := Explain(t.Context(), f.host("web"), f.Request, "app:port")
	var got []string
	for _, s := range explanation.Settings {
		got = append(got, fmt.Sprintf("%s %s=%v", s.Source, s.Pos, s.Value))
	}
	want := "hiera data/common.yaml:1=1, top wipe.sls:1=false, top b.sls:2=2, top a.sls:3=3, classifier =4, override =5"
	if err != nil || strings.Join(got, ", ") != want || explanation.Value != 5 {
		t.Errorf("got %q, %v, %v", got, explanation.Value, err)
	}
}
