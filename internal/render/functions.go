package render

import (
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/render/filters"
	"github.com/natron-cm/natron/internal/value"
)

// functions is the variable salt.
type functions struct{ scope *call.Scope }

func (functions) TypeName() string { return "salt" }
func (functions) Repr() string     { return "<salt>" }

// Item serves salt['mod.fn'] and 'mod.fn' in salt.
func (f functions) Item(key value.Value) (value.Value, bool) {
	name, _ := key.(string)
	if !f.scope.Has(name) || f.scope.Offline == nil && !f.hasProgram(f.scope.Functions[name]) {
		return nil, false
	}
	return filters.Invoker(name), true
}

// needsProgram is a function that Salt loads only where a program is installed. Templates test for those.
type needsProgram interface{ Program() string }

func (f functions) hasProgram(function call.Function) bool {
	if function.Type == nil || !function.Type.Implements(reflect.TypeFor[needsProgram]()) {
		return true
	}
	f.scope.Observe()
	_, err := f.scope.Host.LookPath(reflect.Zero(function.Type).Interface().(needsProgram).Program())
	return err == nil
}

// Attr serves salt.mod, and the methods of a dict that templates use.
func (f functions) Attr(name string) (value.Value, bool) {
	switch name {
	case "get":
		return jinja.Function(f.get), true
	case "keys":
		return jinja.Function(func(c *jinja.Call) (value.Value, error) { return value.NewList(f.Elements()...), c.Unpack() }), true
	}
	m := module{f, name + "."}
	for range m.Names() {
		return m, true
	}
	return m, f.scope.Has(m.prefix) || len(f.scope.PluginFunctions(func(module string) bool { return module == name })) > 0
}

func (f functions) get(c *jinja.Call) (value.Value, error) {
	var key, fallback value.Value
	err := c.Unpack("key", &key, "default?", &fallback)
	if found, ok := f.Item(key); ok {
		return found, err
	}
	return fallback, err
}

func (f functions) Names() iter.Seq[string] { return maps.Keys(f.scope.Functions) }

func (f functions) Advise(name string) string { return f.scope.Advise(name) }

func (f functions) Elements() []value.Value { return value.ListOf(slices.Sorted(f.Names())).Items }

// module is salt.mod.
type module struct {
	all    functions
	prefix string // With its dot.
}

func (m module) TypeName() string { return "salt." + strings.TrimSuffix(m.prefix, ".") }
func (m module) Repr() string     { return "<" + m.TypeName() + ">" }

func (m module) Attr(name string) (value.Value, bool) { return m.all.Item(m.prefix + name) }

func (m module) Names() iter.Seq[string] {
	return func(yield func(string) bool) {
		for full := range m.all.Names() {
			if name, ok := strings.CutPrefix(full, m.prefix); ok && !yield(name) {
				return
			}
		}
	}
}
