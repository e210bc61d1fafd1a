// Package schema describes SLS files to editors, as a JSON Schema made from the state types' structs.
package schema

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/reference"
	"github.com/natron-cm/natron/states"
)

// Schema is a JSON Schema of draft 7, the latest that the common YAML editors know in full.
type Schema struct {
	Dialect              string             `json:"$schema,omitempty"`
	Ref                  string             `json:"$ref,omitempty"`
	Title                string             `json:"title,omitempty"`
	Description          string             `json:"description,omitempty"`
	Type                 []string           `json:"type,omitempty"`
	Enum                 []string           `json:"enum,omitempty"`
	Pattern              string             `json:"pattern,omitempty"`
	Items                *Schema            `json:"items,omitempty"`
	Contains             *Schema            `json:"contains,omitempty"`
	Required             []string           `json:"required,omitempty"`
	MinProperties        int                `json:"minProperties,omitempty"`
	MaxProperties        int                `json:"maxProperties,omitempty"`
	Properties           map[string]*Schema `json:"properties,omitempty"`
	PatternProperties    map[string]*Schema `json:"patternProperties,omitempty"`
	AdditionalProperties *Schema            `json:"additionalProperties,omitempty"`
	PropertyNames        *Schema            `json:"propertyNames,omitempty"`
	AnyOf                []*Schema          `json:"anyOf,omitempty"`
	AllOf                []*Schema          `json:"allOf,omitempty"`
	Not                  *Schema            `json:"not,omitempty"`
	If                   *Schema            `json:"if,omitempty"`
	Then                 *Schema            `json:"then,omitempty"`
	Definitions          map[string]*Schema `json:"definitions,omitempty"`
}

func ref(name string) *Schema          { return &Schema{Ref: "#/definitions/" + name} }
func typed(types ...string) *Schema    { return &Schema{Type: types} }
func anyOf(choices ...*Schema) *Schema { return &Schema{AnyOf: choices} }
func listOf(item *Schema) *Schema      { return &Schema{Type: []string{"array"}, Items: item} }

// described wraps s, because draft 7 ignores whatever stands beside a $ref.
func described(description string, s *Schema) *Schema {
	return &Schema{Description: description, AllOf: []*Schema{s}}
}

// SLS describes a state file. Any state of the open modules passes, whatever its arguments.
func SLS(types states.Table, comments reference.Comments, open []string) *Schema {
	b := builder{comments: comments, definitions: valueDefinitions()}
	b.defineCommon()
	id := &Schema{
		Type: []string{"object", "string"}, Properties: map[string]*Schema{},
		If: typed("string"), Then: ref("type-name"), PropertyNames: ref("state-key"),
	}
	names := slices.Sorted(maps.Keys(types))
	modules := map[string][]string{}
	for _, name := range names {
		module, function, _ := strings.Cut(name, ".")
		modules[module] = append(modules[module], function)
		id.Properties[name] = described(b.define(types[name]), &Schema{
			AllOf: []*Schema{ref(name), listOf(typed("object", "null"))},
		})
	}
	for module, functions := range modules {
		id.Properties[module] = moduleForm(module, functions)
	}
	b.definitions["id"] = id
	b.definitions["type-name"] = anyOf(&Schema{Enum: names}, ref("template"))
	b.definitions["state-key"] = anyOf(ref("type-name"), &Schema{Enum: slices.Sorted(maps.Keys(modules))}, &Schema{Pattern: "^__"})
	for _, module := range open {
		b.definitions["type-name"].AnyOf = append(b.definitions["type-name"].AnyOf, anyStateOf(module))
	}
	return &Schema{
		Dialect: "http://json-schema.org/draft-07/schema#", Title: "Natron state file", Type: []string{"object", "null"},
		Properties: map[string]*Schema{
			"include": described("SLS files whose states join this one's. A leading dot starts from this file's folder.",
				listOf(anyOf(typed("string"), &Schema{Type: []string{"object"}, MaxProperties: 1}))),
			"exclude": described("States to take out of the run, each as `id: NAME` or `sls: NAME`.", &Schema{
				Type:  []string{"array", "string", "null"},
				Items: &Schema{Type: []string{"object", "string"}, MaxProperties: 1, PropertyNames: &Schema{Enum: []string{"id", "sls"}}},
			}),
			"extend": {Description: "Changes to states that other files declare, by id.", Type: []string{"object"}, AdditionalProperties: ref("id")},
		},
		PatternProperties: map[string]*Schema{"^__": {}}, AdditionalProperties: ref("id"), Definitions: b.definitions,
	}
}

// moduleForm describes `file: [managed, ...]`. Under extend the function may be left out.
func moduleForm(module string, functions []string) *Schema {
	form := listOf(anyOf(&Schema{Enum: functions}, typed("object", "null"), ref("template")))
	for _, function := range functions {
		form.AllOf = append(form.AllOf, &Schema{If: &Schema{Contains: &Schema{Enum: []string{function}}}, Then: ref(module + "." + function)})
	}
	return form
}

type builder struct {
	comments    reference.Comments
	definitions map[string]*Schema
}

// defineCommon defines the arguments that every state takes.
func (b builder) defineCommon() {
	common := b.arguments("", reflect.TypeFor[states.Common]())
	common["name"] = described("What the state acts on; its id if unset.", ref("text"))
	common["names"] = described("Several names, each of which gets a state of its own.", anyOf(typed("array"), ref("template")))
	for _, name := range states.RequisiteNames() {
		common[name] = described("A requisite: states, each as an id, `module: id` or `sls: name`.", ref("requisites"))
	}
	for _, name := range states.ShellArguments() {
		if common[name] == nil {
			common[name] = &Schema{Description: "For the commands of onlyif and unless."}
		}
	}
	b.definitions["common"] = &Schema{Properties: common}
}

// define adds a type's list of arguments, and returns its documentation.
func (b builder) define(t states.Type) string {
	own := b.arguments(t.Name, t.Struct)
	for name := range b.definitions["common"].Properties {
		if own[name] == nil {
			own[name] = ref("common/properties/" + name)
		}
	}
	list := listOf(&Schema{Properties: own})
	known := listOf(&Schema{PropertyNames: &Schema{Enum: slices.Sorted(maps.Keys(own))}})
	switch d := args.Describe(t.Struct); {
	case d.Extra == nil:
		list.AllOf = []*Schema{known}
	case d.Knows("template"): // Further arguments are the template's variables.
		list.If = &Schema{Not: &Schema{Contains: &Schema{Type: []string{"object"}, Required: []string{"template"}}}}
		list.Then = known
	}
	b.definitions[t.Name] = list
	doc := b.comments.Describe(t.Name, t.Struct).Doc
	if len(t.Kernels) > 0 {
		doc += "\n\nOnly on " + strings.Join(t.Kernels, " and ") + "."
	}
	return doc
}

func (b builder) arguments(typeName string, t reflect.Type) map[string]*Schema {
	d, entry := args.Describe(t), b.comments.Describe(typeName, t)
	all := map[string]*Schema{}
	for i, p := range d.Params {
		doc := entry.Arguments[i].Doc
		if facts := entry.Arguments[i].Facts; len(facts) > 0 {
			doc = strings.TrimSpace(doc + " (" + strings.Join(facts, "; ") + ")")
		}
		for _, name := range append([]string{p.Name}, p.Aliases...) {
			all[name] = described(doc, forParam(p))
		}
	}
	for _, name := range d.Inert {
		all[name] = &Schema{Description: "It has no effect in Natron."}
	}
	for _, name := range d.Unsupported {
		all[name] = &Schema{Description: "Natron does not implement it.", Type: []string{"null"}}
	}
	return all
}
