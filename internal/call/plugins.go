package call

import (
	"context"
	"reflect"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// Plugins is the code that a job's tree brings along. Each method looks at the tree only as far as it must.
type Plugins interface {
	// Begin is told of the job's own function before it runs, and brings the plugins' grains up to date.
	Begin(ctx context.Context, s *Scope, request Request) error
	// Function finds a function. builtIn says whether Natron has one of that name.
	Function(s *Scope, name string, builtIn bool) (f Function, found bool, err error)
	// Functions lists those of the modules that wanted accepts, but for any that cannot be loaded.
	Functions(s *Scope, wanted func(module string) bool) Table
	// RunPython returns what the function run of a #!py file does, with vars as its globals.
	RunPython(ctx context.Context, s *Scope, file *diag.File, vars *value.Map) (value.Value, error)
	// Pillar asks a source of external pillar about a host, whose pillar so far is given.
	Pillar(ctx context.Context, s *Scope, source Request, id string, soFar *value.Map) (value.Value, error)
}

// Signature is what a plugin declares of a function or a state type, in place of a struct.
type Signature struct {
	Doc         string
	Params      []Param
	Rest, Extra bool // It takes further positional, or named, arguments.
}

// Param is one argument of a Signature.
type Param struct {
	Name, Doc string
	Required  bool
	Default   value.Value
}

// anyArguments stands for the struct of a plugin's function.
type anyArguments struct {
	Rest  []value.Value `arg:"*"`
	Extra *value.Map    `arg:"**"`
}

// Plugged defines a plugin's function, which checks its own arguments.
func Plugged(name string, effect Effect, signature Signature, run func(context.Context, *Scope, Request) (value.Value, error)) Function {
	return Function{Name: name, Effect: effect, Type: reflect.TypeFor[anyArguments](), Signature: &signature, run: run}
}

// Lookup finds a function, among the tree's before the built-in ones, or says what was probably meant.
func (s *Scope) Lookup(name string) (Function, error) {
	if f, found, err := s.plugged(name); found || err != nil {
		return f, err
	}
	f, ok := s.Functions[name]
	if !ok {
		return f, notAvailable(name, s.Advise(name))
	}
	return f, nil
}

func (s *Scope) plugged(name string) (Function, bool, error) {
	if s.Plugins == nil {
		return Function{}, false, nil
	}
	_, builtIn := s.Functions[name]
	return s.Plugins.Function(s, name, builtIn)
}

// PluginFunctions lists the tree's functions in the modules that wanted accepts.
func (s *Scope) PluginFunctions(wanted func(module string) bool) Table {
	if s.Plugins == nil {
		return nil
	}
	return s.Plugins.Functions(s, wanted)
}

// SharesPillar reports whether two scopes see the same pillar, without loading it.
func (s *Scope) SharesPillar(other *Scope) bool { return s.pillar == other.pillar }
