// Package reference describes functions, state types and settings for their users. The text is
// the comments on their structs, which go generate copies into an embedded file.
package reference

//go:generate go run ./generate ../..

import (
	_ "embed"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/value"
)

// Comments holds the comments on types and fields, by TypeKey and FieldKey.
type Comments map[string]string

//go:embed comments.tsv
var embedded string

var builtIn = sync.OnceValue(func() Comments {
	comments := Comments{}
	for line := range strings.Lines(embedded) {
		key, quoted, _ := strings.Cut(strings.TrimSpace(line), "\t")
		comments[key], _ = strconv.Unquote(quoted) // The generator wrote it with strconv.Quote.
	}
	return comments
})

// BuiltIn returns the comments that were embedded in this program. Callers must not change them.
func BuiltIn() Comments { return builtIn() }

// TypeKey names a type by its package's folder, such as states/builtin/file.Managed.
func TypeKey(t reflect.Type) string { return Folder(t) + "." + goName(t) }

// FieldKey names an argument's field.
func FieldKey(p *args.Param) string { return TypeKey(p.Owner) + "." + p.Field }

// Folder gives the folder of a type's package, from the root of the module.
func Folder(t reflect.Type) string {
	module := strings.TrimSuffix(reflect.TypeFor[Comments]().PkgPath(), "internal/reference")
	return strings.TrimPrefix(t.PkgPath(), module)
}

// goName leaves out type arguments.
func goName(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	return name
}

// Entry is the description of one function or state type.
type Entry struct {
	Name        string
	Doc         string
	Arguments   []Argument
	Unsupported []string
	Inert       []string
}

// Argument is the description of one argument or setting.
type Argument struct {
	Name  string   // * stands for further positional arguments, and ** for further named ones.
	Facts []string // Its type, default, choices and other names.
	Doc   string
}

// Params lists a struct's arguments, with those that take all the rest.
func Params(t reflect.Type) []*args.Param {
	d := args.Describe(t)
	return slices.DeleteFunc(append(slices.Clone(d.Params), d.Rest, d.Extra), func(p *args.Param) bool { return p == nil })
}

// Describe documents the struct t under the name that users know it by.
func (c Comments) Describe(name string, t reflect.Type) Entry {
	d := args.Describe(t)
	entry := Entry{Name: name, Doc: c[TypeKey(t)], Unsupported: d.Unsupported, Inert: d.Inert}
	if rest, ok := strings.CutPrefix(entry.Doc, goName(t)+" "); ok {
		entry.Doc = name + " " + rest
	}
	for _, p := range Params(t) {
		entry.Arguments = append(entry.Arguments, Argument{Name: p.Name, Facts: facts(p), Doc: c[FieldKey(p)]})
	}
	return entry
}

func facts(p *args.Param) (found []string) {
	add := func(applies bool, fact string) {
		if applies {
			found = append(found, fact)
		}
	}
	add(len(p.Choices) == 0 && typeName(p.Type) != "", typeName(p.Type))
	add(len(p.Choices) > 0, strings.Join(p.Choices, " / "))
	add(p.Required, "required")
	add(p.Default != "", "default "+p.Default)
	add(len(p.Aliases) > 0, "also "+strings.Join(p.Aliases, ", "))
	return found
}

// typeName says what kind of value fills a field, or "" if it takes several.
func typeName(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[*value.Map]():
		return "mapping"
	case t == reflect.TypeFor[args.Mode]():
		return "octal mode"
	case t.Kind() == reflect.Pointer:
		return typeName(t.Elem())
	case t != reflect.TypeFor[args.Text]() && reflect.PointerTo(t).Implements(reflect.TypeFor[args.Decoder]()):
		return ""
	}
	return map[reflect.Kind]string{
		reflect.String: "text", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer",
		reflect.Float64: "number", reflect.Slice: "list",
	}[t.Kind()]
}

// Text gives the entry as sys.doc shows it.
func (e Entry) Text() string {
	lines := []string{e.Doc}
	if len(e.Arguments) > 0 {
		lines = append(lines, "")
	}
	for _, a := range e.Arguments {
		heading := a.Name
		if len(a.Facts) > 0 {
			heading += " (" + strings.Join(a.Facts, "; ") + ")"
		}
		lines = append(lines, heading)
		if a.Doc != "" {
			lines = append(lines, "    "+strings.ReplaceAll(a.Doc, "\n", "\n    "))
		}
	}
	if len(e.Unsupported) > 0 {
		lines = append(lines, "", "Refused: "+strings.Join(e.Unsupported, ", "))
	}
	if len(e.Inert) > 0 {
		lines = append(lines, "", "No effect: "+strings.Join(e.Inert, ", "))
	}
	return strings.Join(lines, "\n")
}
