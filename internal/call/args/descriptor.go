// Package args binds arguments to the fields of a tagged struct. It serves states,
// functions and settings alike, and describes them for documentation and schemas.
//
// A field takes the argument that its tag names, and positional ones in field order:
//
//	Name  string        `arg:"name,required"`
//	RunAs string        `arg:"runas|user"`            // Names after the first are aliases.
//	Keep  bool          `arg:"keep" default:"true"`
//	Mode  string        `arg:"mode" choices:"a,b"`
//	Key   string        `arg:"key,secret"`            // Never shown.
//	Rest  []value.Value `arg:"*"`                     // Further positional arguments.
//	Extra *value.Map    `arg:"**"`                    // Arguments that no field takes.
//	_     struct{}      `unsupported:"a,b"`           // Salt has them and we do not: an error.
//	_     struct{}      `inert:"use_vt"`              // Documented as having no effect here.
//
// A field is a string, Text, bool, int, float64, value.Value, *value.Map, a Decoder, or a
// pointer to or slice of one of those. A pointer stays nil unless the argument is given, and
// a slice also takes a single item. None leaves a field at its default, but makes a bool false
// and sets a *value.Value. Embedded structs add their fields.
package args

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Param describes one argument.
type Param struct {
	Name     string
	Aliases  []string
	Required bool
	Secret   bool
	Default  string
	Choices  []string
	Type     reflect.Type
	Owner    reflect.Type // The struct that declares it, which may be an embedded one.
	Field    string
	index    []int
}

// Descriptor describes a struct's arguments.
type Descriptor struct {
	Params      []*Param
	Rest, Extra *Param
	Unsupported []string
	Inert       []string
	positional  int // How many of Params come before Rest.
	byName      map[string]int
}

var descriptors sync.Map // A cache: reflect.Type to *Descriptor.

// Describe reads a struct type's tags.
func Describe(t reflect.Type) *Descriptor {
	if known, ok := descriptors.Load(t); ok {
		return known.(*Descriptor)
	}
	d := &Descriptor{byName: map[string]int{}}
	d.addFields(t, nil)
	if d.Rest == nil {
		d.positional = len(d.Params)
	}
	descriptors.Store(t, d)
	return d
}

// Param finds an argument by its name or an alias, or returns nil.
func (d *Descriptor) Param(name string) *Param {
	if i, ok := d.byName[name]; ok {
		return d.Params[i]
	}
	return nil
}

// Knows reports whether name is an argument, an alias, or listed as unsupported or inert.
func (d *Descriptor) Knows(name string) bool {
	return d.Param(name) != nil || slices.Contains(d.Unsupported, name) || slices.Contains(d.Inert, name)
}

// Names iterates over every argument's names.
func (d *Descriptor) Names() iter.Seq[string] { return maps.Keys(d.byName) }

func (d *Descriptor) addFields(t reflect.Type, outer []int) {
	for field := range t.Fields() {
		index := slices.Concat(outer, field.Index)
		tag, tagged := field.Tag.Lookup("arg")
		switch {
		case tagged:
			d.addParam(t, field, tag, index)
		case field.Anonymous && field.Type.Kind() == reflect.Struct:
			d.addFields(field.Type, index)
		default:
			d.Unsupported = append(d.Unsupported, tagList(field, "unsupported")...)
			d.Inert = append(d.Inert, tagList(field, "inert")...)
		}
	}
}

func (d *Descriptor) addParam(owner reflect.Type, field reflect.StructField, tag string, index []int) {
	options := strings.Split(tag, ",")
	names := strings.Split(options[0], "|")
	p := &Param{
		Name: names[0], Aliases: names[1:],
		Required: slices.Contains(options[1:], "required"), Secret: slices.Contains(options[1:], "secret"),
		Default: field.Tag.Get("default"), Choices: tagList(field, "choices"),
		Type: field.Type, Owner: owner, Field: field.Name, index: index,
	}
	switch p.Name {
	case "*":
		d.Rest, d.positional = p, len(d.Params)
	case "**":
		d.Extra = p
	default:
		for _, name := range names {
			d.byName[name] = len(d.Params)
		}
		d.Params = append(d.Params, p)
	}
}

func tagList(field reflect.StructField, key string) []string {
	return strings.FieldsFunc(field.Tag.Get(key), func(r rune) bool { return r == ',' })
}

// Leading returns the arguments that can be given by position before those of a "*" field.
func (d *Descriptor) Leading() []*Param { return d.Params[:d.positional] }
