package schema_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline/explain/schema"
	"github.com/natron-cm/natron/internal/reference"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
	"github.com/natron-cm/natron/states/builtin"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestAValidatorTellsRightStateFilesFromWrongOnes(t *testing.T) {
	document := must(json.Marshal(schema.SLS(builtin.Types(), reference.BuiltIn(), []string{"acme"})))
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("sls.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(document)))); err != nil {
		t.Fatal(err)
	}
	compiled := must(compiler.Compile("sls.json")) // This also checks it against the draft's own schema.

	cases := map[string]bool{
		"":                                   true,
		"include: [a, .b, {dev: c}]":         true,
		"include: a":                         false,
		"exclude: [{sls: a}, {id: b}]":       true,
		"exclude: [{file: a}]":               false,
		"vim: pkg.instaled":                  false,
		"vim: [pkg.installed]":               false,
		"vim: {pkg.instaled: []}":            false,
		"vim: {pkgs.installed: []}":          false,
		"vim: {pkg.installed: }":             false,
		"vim: {pkg.installed: [refresh]}":    false,
		"vim: {pkg: [instaled]}":             false,
		"vim: {pkg: [installed, {name: x}]}": true,
		"a: {acme.cert: [{anything: 1}]}":    true,
		"a: {acmes.cert: []}":                false,

		"extend: {a: {service: [{watch: [{file: b}]}]}}":                     true,
		"a: {file.managed: [{mode: 0644}, {makedirs: yes}, {require: [b]}]}": true,
		"a: {file.managed: [{sorce: x}]}":                                    false,
		"a: {file: [managed, {sorce: x}]}":                                   false,
		"a: {file.managed: [{template: jinja}, {port: 80}]}":                 true,
		"a: {file.managed: [{makedirs: perhaps}]}":                           false,
		"a: {file.managed: [{makedirs: '{{ deep }}'}]}":                      true,
		"a: {file.managed: [{user: [a, b]}]}":                                false,
		"a: {file.managed: [{context: text}]}":                               false,
		"a: {file.line: [{mode: insert}, {location: end}]}":                  true,
		"a: {file.line: [{mode: insert}, {location: middle}]}":               false,
		"a: {group.present: [{gid: many}]}":                                  false,
		"a: {group.present: [{gid: '12'}, {unless: x}, {cwd: /}]}":           true,
		"a: {group.present: [{gid: '__slot__:salt:test.echo(1)'}]}":          true,
		"a: {group.present: [{provider: x}]}":                                false,
		"a: {group.present: [{umask: '099'}]}":                               false,
		"a: {group.present: [{require: [{pkg: [a, b]}]}]}":                   false,
		"a: {group.present: [{names: [a, {b: [{gid: 1}]}]}, {order: last}]}": true,
	}
	for name := range builtin.Types() {
		cases["a: "+name] = true
		cases["a: {"+name+": [{name: b}, {watch_in: [{service: c}]}]}"] = true
	}
	for text, valid := range cases {
		data := must(value.AppendJSON(nil, must(saltyaml.Load(text, &diag.File{})), value.JSONOptions{}))
		if err := compiled.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(data)))); (err == nil) != valid {
			t.Errorf("%s: want valid=%v, got %v", text, valid, err)
		}
	}
}
