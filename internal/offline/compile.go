package offline

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/compile"
	"github.com/natron-cm/natron/states/engine"
)

// Compiled is what a host would run.
type Compiled struct {
	High    *compile.High
	Program *compile.Program // Its Problems include High's. It is linked whatever they are.
	Doubts  []jinja.Doubt    // Those of the SLS files, without their file templates.
	States  []State          // In the order of Program.Sequence.
	// PassedOver holds the problems that CompileAll met as a real run would.
	PassedOver diag.List
}

// State is a chunk with its arguments decoded and its files rendered.
type State struct {
	*compile.Chunk
	Owner Owner        // Only Natron's types are bound, and the tree's if plugins may run.
	Bound states.Bound // Its Problems include the chunk's.
	// Unsure holds the arguments whose values only a run would tell: slots, and those with stand-ins.
	Unsure       []value.Entry
	Files        []states.Written
	FileProblems diag.List // Of finding and rendering the files. A cause of call.ErrOffline means that a source is not in the tree.
}

// Compile loads and links SLS files, binds each state and renders its files.
func (r *Run) Compile(ctx context.Context, entries []top.Entry) *Compiled {
	before := len(r.Doubts)
	return r.link(ctx, &Compiled{High: compile.Load(ctx, r.Scope, entries)}, before)
}

// CompileAll is Compile that also gives the states of a file with an undefined value, an unknown filter or a
// repeated key, so that their own problems can be found.
func (r *Run) CompileAll(ctx context.Context, entries []top.Entry) *Compiled {
	before := len(r.Doubts)
	c := &Compiled{High: compile.Load(ctx, r.Scope, entries)}
	if c.High.Problems.Err() != nil {
		r.lenient = true
		c.PassedOver, c.High = c.High.Problems, compile.Load(ctx, r.Scope, entries)
		r.lenient = false
	}
	return r.link(ctx, c, before)
}

func (r *Run) link(ctx context.Context, c *Compiled, before int) *Compiled {
	c.Program, c.Doubts = c.High.Link(), slices.Clip(r.Doubts[before:])
	c.States = make([]State, len(c.Program.Sequence))
	shared := &memo.Store{}
	for i, chunk := range c.Program.Sequence {
		c.States[i] = r.bind(chunk)
		if state := &c.States[i]; state.Bound.State != nil {
			r.preview(ctx, state, shared)
		}
	}
	return c
}

func (r *Run) bind(c *compile.Chunk) State {
	state := State{Chunk: c, Owner: r.site.StateOwner(c.TypeName())}
	if state.Owner == SaltOnly || state.Owner == Tree && r.plugins == nil {
		state.Bound.Problems = c.Problems
		return state
	}
	for _, e := range append([]value.Entry{c.NameEntry}, c.Args.Entries()...) {
		if _, ok := value.StandInWithin(e.Value); ok || engine.HasSlot(e.Value) {
			state.Unsure = append(state.Unsure, e)
		}
	}
	// A requisite that names nothing must not hide the problems of the arguments and the files.
	alone := *c
	alone.Problems = nil
	types, kernel := r.site.Types.For(r.Scope.WithSaltenv(c.Saltenv), c.TypeName()), r.Host.Grains.Text("kernel")
	state.Bound = alone.Bind(types, kernel, c.NameEntry, c.Args.Entries())
	// Nor must a system that lacks the type: a bad argument is bad on every platform.
	if kernels := types[c.TypeName()].Kernels; len(kernels) > 0 && !slices.Contains(kernels, kernel) {
		lacking := state.Bound.Problems
		state.Bound = alone.Bind(types, kernels[0], c.NameEntry, c.Args.Entries())
		state.Bound.Problems = slices.Concat(lacking, state.Bound.Problems)
	}
	state.Bound.Problems = slices.Concat(c.Problems, state.Bound.Problems)
	return state
}

func (r *Run) preview(ctx context.Context, state *State, shared *memo.Store) {
	previewer, ok := state.Bound.State.(states.Previewer)
	if !ok {
		return
	}
	env := states.Env{Scope: r.Scope.WithSaltenv(state.Environment()), Self: &state.Ref, Required: state.Required, Dependents: state.Dependents, Run: shared}
	var err error
	state.Files, err = value.Catch(func() ([]states.Written, error) { return previewer.Preview(ctx, env) })
	if err == nil {
		return
	}
	at := state.Argument("source", "sources", "contents_pillar", "contents_grains", "contents", "dataset_pillar")
	for _, problem := range diag.From(err) {
		placed := *problem
		if file := placed.Pos.File; file == nil && strings.HasPrefix(problem.Message, "template format") {
			placed.Pos = state.Argument("template")
		} else if file == nil && at == state.Pos() && strings.HasPrefix(state.Name, "salt://") {
			placed.Pos = state.NameEntry.Origin.Pos()
		} else if file == nil {
			placed.Pos = at
		} else if file.Path == "" && strings.HasPrefix(file.Name, "contents of ") {
			placed.Pos = within(at, problem.Pos)
		} else {
			placed.Notes = append(slices.Clip(placed.Notes), "rendered for "+at.String())
		}
		state.FileProblems = append(state.FileProblems, &placed)
	}
}

// within finds a line of inline text in the file that has it as an argument.
func within(argument, inner diag.Pos) diag.Pos {
	wanted, _ := inner.Excerpt()
	for at := argument; at.File != nil && strings.TrimSpace(wanted) != ""; at.Line++ {
		line, ok := at.Excerpt()
		if !ok {
			break
		}
		if start := strings.Index(line, wanted); start >= 0 {
			return diag.Pos{File: at.File, Line: at.Line, Column: start + inner.Column, Length: inner.Length}
		}
	}
	return argument
}

// Environment is that of the state's salt:// sources.
func (s *State) Environment() string { return cmp.Or(s.Bound.Saltenv, s.Saltenv) }

// Argument is where the first of the named arguments that the state has is written, or else the state itself.
func (s *State) Argument(names ...string) diag.Pos {
	for _, name := range names {
		if e := s.Args.Entry(name); e != nil && e.Origin.Pos().File != nil {
			return e.Origin.Pos()
		}
	}
	return s.Pos()
}
