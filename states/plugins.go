package states

import (
	"reflect"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// Plugins is a call.Plugins that has state types too.
type Plugins interface {
	// StateType finds a type. builtIn says whether Natron has one of that name.
	StateType(s *call.Scope, name string, builtIn bool) (t Type, found bool, err error)
	// StateTypes lists those of the modules that wanted accepts, but for any that cannot be loaded.
	StateTypes(s *call.Scope, wanted func(module string) bool) Table
}

// Plugged defines a plugin's state type. build gets the arguments that are not the engine's.
func Plugged(name string, signature call.Signature, build func(arguments *value.Map) (State, error)) Type {
	return Type{Name: name, Struct: reflect.TypeFor[struct{}](), Signature: &signature, build: build}
}

// For returns a table in which name is the tree's type, if it has one, and otherwise t.
func (t Table) For(s *call.Scope, name string) Table {
	plugins, ok := s.Plugins.(Plugins)
	if !ok {
		return t
	}
	_, builtIn := t[name]
	own, found, err := plugins.StateType(s, name, builtIn)
	if err != nil {
		own = Plugged(name, call.Signature{Extra: true}, func(*value.Map) (State, error) { return nil, err })
	} else if !found {
		return t
	}
	return Table{name: own}
}

func (t Type) bindPlugged(name value.Entry, arguments []value.Entry) (bound Bound) {
	declares := func(key string) bool {
		return slices.ContainsFunc(t.Signature.Params, func(p call.Param) bool { return p.Name == key })
	}
	common, own := args.Describe(reflect.TypeFor[Common]()), &value.Map{}
	if len(arguments) > 0 {
		bound.Shell = t.shellArguments(args.Describe(t.Struct), arguments, nil)
	}
	var forEngine []value.Entry
	for _, e := range arguments {
		if key := value.Str(e.Key); common.Knows(key) && (!declares(key) || !takenOver(key)) {
			forEngine = append(forEngine, e)
		}
	}
	_, bound.Problems = args.BindKnown(&bound.Common, nil, forEngine)
	hasCondition := len(bound.Onlyif)+len(bound.Unless) > 0
	if declares("name") || t.Signature.Extra {
		own.Put(name)
	}
	for _, e := range arguments {
		key := value.Str(e.Key)
		forCondition := hasCondition && bound.Shell.Has(key)
		if declares(key) || !common.Knows(key) && (t.Signature.Extra || !forCondition) {
			own.Put(e)
		}
	}
	for _, key := range bound.CmdOptsExclude {
		bound.Shell.Delete(key)
	}
	state, err := t.build(own)
	if bound.Problems = append(bound.Problems, diag.From(err)...); bound.Problems.Err() == nil {
		bound.State = state
	}
	return bound
}
