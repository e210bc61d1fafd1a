// Package sys holds the functions that describe the others, and the state types.
package sys

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/call/cliarg"
	"github.com/natron-cm/natron/internal/reference"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin"
)

// Functions lists the sys functions.
func Functions() []call.Function {
	return []call.Function{
		call.Pure[Doc]("sys.doc"),
		call.Pure[StateDoc]("sys.state_doc"),
		call.Pure[ListFunctions]("sys.list_functions"),
		call.Pure[ListStateFunctions]("sys.list_state_functions"),
		call.Pure[ListModules]("sys.list_modules"),
		call.Pure[ListStateModules]("sys.list_state_modules"),
		call.Pure[Argspec]("sys.argspec"),
		call.Pure[StateArgspec]("sys.state_argspec"),
	}
}

// Selection is the argument of every sys function.
type Selection struct {
	Names []string `arg:"*"` // Modules (pkg), full names (pkg.install) or globs (pkg.list_*). All if none is given.
}

// structs holds the structs of functions or state types by name.
type structs map[string]form

// form is a struct, or the signature that a plugin declares in its place.
type form struct {
	reflect.Type
	signature *call.Signature
}

func (sel Selection) takes(name string) bool {
	module, _, _ := strings.Cut(name, ".")
	return len(sel.Names) == 0 || slices.ContainsFunc(sel.Names, func(pattern string) bool {
		return glob.Match(pattern, name) || glob.Match(strings.TrimSuffix(pattern, "."), module)
	})
}

func (sel Selection) findFunctions(s *call.Scope) structs {
	found := structs{}
	for name, f := range s.Functions {
		if sel.takes(name) {
			found[name] = form{Type: f.Type}
		}
	}
	for name, f := range s.PluginFunctions(sel.mayTake) {
		if sel.takes(name) {
			found[name] = form{signature: f.Signature}
		}
	}
	return found
}

func (sel Selection) findStates(s *call.Scope) structs {
	found := structs{}
	for name, t := range builtin.Types() {
		if sel.takes(name) && (len(t.Kernels) == 0 || slices.Contains(t.Kernels, s.Grains.Text("kernel"))) {
			found[name] = form{Type: t.Struct}
		}
	}
	if plugins, ok := s.Plugins.(states.Plugins); ok {
		for name, t := range plugins.StateTypes(s, sel.mayTake) {
			if sel.takes(name) {
				found[name] = form{signature: t.Signature}
			}
		}
	}
	return found
}

func (all structs) names() []string { return slices.Sorted(maps.Keys(all)) }

func (all structs) modules() *value.List {
	names := all.names()
	for i := range names {
		names[i], _, _ = strings.Cut(names[i], ".")
	}
	return value.ListOf(slices.Compact(names))
}

func (all structs) each(describe func(name string, t form) value.Value) *value.Map {
	described := value.NewMap(len(all))
	for _, name := range all.names() {
		described.Set(name, describe(name, all[name]))
	}
	return described
}

func doc(name string, t form) value.Value {
	if t.signature != nil {
		return pluginDoc(name, t.signature)
	}
	return reference.BuiltIn().Describe(name, t.Type).Text()
}

// argspec has Python's shape: the defaults belong to the last of the arguments.
func argspec(_ string, t form) value.Value {
	if t.signature != nil {
		return pluginArgspec(t.signature)
	}
	d := args.Describe(t.Type)
	names, defaults := value.NewList(), value.NewList()
	for _, p := range d.Params {
		names.Append(p.Name)
		switch {
		case p.Default != "" && p.Type.Kind() != reflect.String:
			defaults.Append(cliarg.Value(p.Default))
		case p.Default != "":
			defaults.Append(p.Default)
		case p.Type.Kind() == reflect.Bool:
			defaults.Append(false)
		case !p.Required || defaults.Len() > 0:
			defaults.Append(nil)
		}
	}
	return specOf(names, defaults, d.Rest != nil, d.Extra != nil)
}

func specOf(names, defaults *value.List, rest, extra bool) value.Value {
	spec := value.MapOf("args", names, "defaults", defaults, "varargs", rest, "kwargs", extra)
	for i, e := range spec.Entries() {
		if !value.Truthy(e.Value) {
			spec.Entries()[i].Value = nil
		}
	}
	return spec
}

// Doc describes functions and their arguments.
type Doc struct{ Selection }

// Call implements call.Query.
func (f Doc) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return f.functions(s).each(doc), nil
}

// StateDoc describes state types and their arguments.
type StateDoc struct{ Selection }

// Call implements call.Query.
func (f StateDoc) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return f.states(s).each(doc), nil
}

// ListFunctions lists the names of functions.
type ListFunctions struct{ Selection }

// Call implements call.Query.
func (f ListFunctions) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return value.ListOf(f.functions(s).names()), nil
}

// ListStateFunctions lists the names of the state types that this host has.
type ListStateFunctions struct{ Selection }

// Call implements call.Query.
func (f ListStateFunctions) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return value.ListOf(f.states(s).names()), nil
}

// ListModules lists the modules of functions.
type ListModules struct{ Selection }

// Call implements call.Query.
func (f ListModules) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return f.functions(s).modules(), nil
}

// ListStateModules lists the modules of the state types that this host has.
type ListStateModules struct{ Selection }

// Call implements call.Query.
func (f ListStateModules) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return f.states(s).modules(), nil
}

// Argspec gives the names and defaults of functions' arguments.
type Argspec struct{ Selection }

// Call implements call.Query.
func (f Argspec) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return f.functions(s).each(argspec), nil
}

// StateArgspec gives the names and defaults of state types' arguments.
type StateArgspec struct{ Selection }

// Call implements call.Query.
func (f StateArgspec) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return f.states(s).each(argspec), nil
}
