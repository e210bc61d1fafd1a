package state

import (
	"context"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
)

// Apply applies the named SLS files, or with none named, those that the top file gives this host.
type Apply struct {
	Mods []string `arg:"mods"` // SLS names: a list, or text with commas between them.
	Running
}

// Run implements call.Action.
func (f Apply) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	if len(args.CommaSeparated(f.Mods)) == 0 {
		return f.run(ctx, s, h, f.fromTop(""), "")
	}
	return f.run(ctx, s, h, fromSLS(f.Mods), "")
}

// Test is state.apply as a dry run.
type Test struct{ Apply }

// Run implements call.Action.
func (f Test) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	f.Test = new(true)
	return f.Apply.Run(ctx, s, h)
}

// Highstate applies the SLS files that the top file gives this host.
type Highstate struct{ Running }

// Run implements call.Action.
func (f Highstate) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return f.run(ctx, s, h, f.fromTop(""), "")
}

// Top is state.highstate with another top file.
type Top struct {
	File string `arg:"topfn,required"` // Its name in the file roots.
	Running
}

// Run implements call.Action.
func (f Top) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return f.run(ctx, s, h, f.fromTop(f.File), "")
}

// SLS applies the named SLS files.
type SLS struct {
	Mods []string `arg:"mods,required"` // SLS names: a list, or text with commas between them.
	Running
}

// Run implements call.Action.
func (f SLS) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return f.run(ctx, s, h, fromSLS(f.Mods), "")
}

// SLSID applies the states with one id, and those that they need.
type SLSID struct {
	ID string `arg:"id_|id,required"` // The id.
	SLS
}

// Run implements call.Action.
func (f SLSID) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return f.run(ctx, s, h, fromSLS(f.Mods), f.ID)
}

// Single applies one state, given on the command line.
type Single struct {
	Type string `arg:"fun,required"`  // Such as file.managed.
	Name string `arg:"name,required"` // The state's name.
	Running
	Arguments *value.Map `arg:"**"` // The state's arguments.
}

// Run implements call.Action.
func (f Single) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	arguments := &value.List{}
	for _, e := range f.Arguments.Entries() {
		argument := &value.Map{}
		argument.Put(e)
		arguments.Append(argument)
	}
	return f.run(ctx, s, h, fromValue(value.MapOf(f.Name, value.MapOf(f.Type, arguments))), "")
}

// High applies states that are given as data.
type High struct {
	Data *value.Map `arg:"data,required"` // What an SLS file would hold.
	Running
}

// Run implements call.Action.
func (f High) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return f.run(ctx, s, h, fromValue(f.Data), "")
}
