package schema

import (
	"reflect"
	"regexp"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/value"
)

// valueDefinitions mirrors what package args decodes, loose spellings included.
func valueDefinitions() map[string]*Schema {
	spelt := func(pattern string) *Schema { return &Schema{Type: []string{"string"}, Pattern: pattern} }
	orUnknown := func(choices ...*Schema) *Schema { return anyOf(append(choices, ref("unset"), ref("template"))...) }
	target := anyOf(ref("text"), &Schema{Type: []string{"object"}, AdditionalProperties: ref("text")})
	return map[string]*Schema{
		// An editor reads a bare {{ x }} as a mapping with one key and no value.
		"template": anyOf(spelt(`\{[{%]|^__slot__:`),
			&Schema{Type: []string{"object"}, MinProperties: 1, MaxProperties: 1, AdditionalProperties: typed("null")}),
		"unset": anyOf(typed("null"), spelt("^None$")),
		"text":  orUnknown(typed("string", "number", "boolean")),
		"boolean": orUnknown(typed("boolean"), typed("integer"),
			spelt("^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn][Oo]|[Oo][Nn]|[Oo]ff|OFF|[01]?)$")),
		"integer":    orUnknown(typed("integer"), spelt(`^\s*[-+]?[0-9]+(\.0)?\s*$`)),
		"number":     orUnknown(typed("number"), spelt(`^\s*[-+]?[0-9.]+([eE][-+]?[0-9]+)?\s*$`)),
		"mode":       orUnknown(typed("integer"), spelt(`^["' ]*(0o)?0*[0-7]{1,4}["' ]*$`)),
		"mapping":    orUnknown(typed("object"), listOf(typed("object"))),
		"requisites": anyOf(listOf(target), target),
	}
}

func anyStateOf(module string) *Schema {
	return &Schema{Pattern: "^" + regexp.QuoteMeta(module) + `(\.|$)`}
}

func forParam(p *args.Param) *Schema {
	if len(p.Choices) == 0 {
		return forType(p.Type)
	}
	// A choice such as 1 or True arrives as a number or boolean.
	return anyOf(&Schema{Enum: p.Choices}, typed("number", "boolean"), ref("unset"), ref("template"))
}

func forType(t reflect.Type) *Schema {
	switch {
	case t == reflect.TypeFor[*value.Map]():
		return ref("mapping")
	case t == reflect.TypeFor[args.Mode]():
		return ref("mode")
	case t != reflect.TypeFor[args.Text]() && reflect.PointerTo(t).Implements(reflect.TypeFor[args.Decoder]()):
		return &Schema{}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return forType(t.Elem())
	case reflect.Slice:
		return anyOf(listOf(forType(t.Elem())), forType(t.Elem()))
	case reflect.String:
		return ref("text")
	case reflect.Bool:
		return ref("boolean")
	case reflect.Int, reflect.Int64:
		return ref("integer")
	case reflect.Float64:
		return ref("number")
	default:
		return &Schema{}
	}
}
