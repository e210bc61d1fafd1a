package hiera

import (
	"context"
	"strings"
	"testing"

	"github.com/natron-cm/natron/internal/call/calltest"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/rubyyaml"
)

// FuzzCompile takes a hiera.yaml and the text of its data files. Errors must have a place, and a second run the same result.
func FuzzCompile(f *testing.F) {
	const plain = "version: 5\nhierarchy:\n  - {name: a, paths: ['%{facts.os.family}.yaml', common.yaml]}\n"
	f.Add(plain, "a: '%{lookup(\"b.c.0\")} %{::os.family} %{literal(''%'')} %{trusted.''extensions''.pp_role} %{}'\nb: {c: [1]}\nd: \"%{alias('b')}\"\n")
	f.Add(plain, "lookup_options:\n  '^a': {merge: {strategy: deep, knockout_prefix: '--', merge_hash_arrays: true}}\n  b: {merge: unique, convert_to: Array}\na: {k: ['--x', y]}\nb: [[1], 1]\n")
	f.Add("version: 5\ndefaults: {datadir: data, data_hash: yaml_data}\nhierarchy:\n  - {name: a, glob: '**/{c,D}*.y[a]ml'}\n  - {name: b, mapped_paths: [roles, r, '%{r}.yaml']}\n", "a: \"%{hiera('a')}\"")
	root := f.TempDir()
	calltest.WriteFiles(f, root, map[string]string{configName: "", "data/common.yaml": "", "data/Debian.yaml": ""})
	files, _ := tree.Local([]tree.Root{{Environment: "base", Folders: []string{root}}}).Tree(f.Context(), "base")
	f.Fuzz(func(t *testing.T, config, data string) {
		request := Request{
			Tree: files, Environment: "production", Trusted: parse(t, trustedJSON), Visit: func(string, diag.Pos, *value.Map) {},
			Facts: value.MapOf("os", value.MapOf("family", "Debian"), "roles", value.NewList("common", "../x")),
			Load: func(_ context.Context, name, _ string) (value.Value, error) {
				if name == configName {
					return rubyyaml.Load(&diag.File{Name: name, Text: config})
				}
				return rubyyaml.Load(&diag.File{Name: name, Text: data})
			},
		}
		first, err := Compile(t.Context(), request)
		for _, d := range diag.From(err) {
			if d.Pos.File == nil {
				t.Errorf("%v has no file", d)
			}
		}
		if second, _ := Compile(t.Context(), request); err == nil && value.Repr(first) != value.Repr(second) {
			t.Errorf("first %s, then %s", value.Repr(first), value.Repr(second))
		}
		if got, err := substitute(data, func(string) (string, error) { return "", nil }); !strings.Contains(data, "%{") && got != data {
			t.Errorf("plain text became %q, %v", got, err)
		}
	})
}
