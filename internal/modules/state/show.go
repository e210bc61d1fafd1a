package state

import (
	"context"
	"errors"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/compile"
)

// show loads states, and answers with a view of them.
func (o Setting) show(ctx context.Context, outer *call.Scope, load loadFunc, view func(*compile.High) (value.Value, error)) (value.Value, error) {
	s, err := o.enter(ctx, outer)
	if err != nil {
		return answer(outer, nil, err)
	}
	if s.Config.FileClient == "local" {
		// Whoever asks can read the pillar files too.
		s.Reveal(secret.Guessed)
	}
	high, err := load(ctx, s)
	if errors.Is(err, errNoMatch) {
		high = &compile.High{}
	} else if err != nil {
		return answer(s, nil, err)
	}
	shown, err := view(high)
	return answer(s, shown, err)
}

func highView(high *compile.High) (value.Value, error) { return high.Value(), nil }

func chunksValue(chunks []*compile.Chunk) *value.List {
	list := &value.List{Items: make([]value.Value, len(chunks))}
	for i, c := range chunks {
		list.Items[i] = c.Value()
	}
	return list
}

// ShowTop returns the SLS names that the top file gives this host, by environment.
type ShowTop struct{ Setting }

// Call implements call.Query.
func (f ShowTop) Call(ctx context.Context, outer *call.Scope) (value.Value, error) {
	s, err := f.enter(ctx, outer)
	if err != nil {
		return answer(outer, nil, err)
	}
	entries, err := f.selected(ctx, s, "", true)
	environments := &value.Map{}
	for _, entry := range entries {
		names, ok := environments.At(entry.Environment).(*value.List)
		if !ok {
			names = &value.List{}
			environments.Set(entry.Environment, names)
		}
		names.Append(entry.SLS)
	}
	return answer(s, environments, err)
}

// ShowHighstate returns the rendered declarations of the SLS files that the top file gives this host.
type ShowHighstate struct{ Setting }

// Call implements call.Query.
func (f ShowHighstate) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.show(ctx, s, f.fromTop(""), highView)
}

// ShowLowstate returns the states of a highstate, with extend, exclude, use and the _in requisites applied.
type ShowLowstate struct{ Setting }

// Call implements call.Query.
func (f ShowLowstate) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.show(ctx, s, f.fromTop(""), func(high *compile.High) (value.Value, error) {
		program := high.Link()
		return chunksValue(program.Chunks), program.Problems.Err()
	})
}

// ShowStates returns the names of the SLS files that have states in a highstate.
type ShowStates struct{ Setting }

// Call implements call.Query.
func (f ShowStates) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.show(ctx, s, f.fromTop(""), func(high *compile.High) (value.Value, error) {
		program, names := high.Link(), &value.Map{}
		for _, c := range program.Chunks {
			names.Set(c.SLS, nil)
		}
		return value.ListOf(slices.Collect(names.Names())), program.Problems.Err()
	})
}

// ShowSLS returns the rendered declarations of the named SLS files.
type ShowSLS struct {
	Mods []string `arg:"mods,required"` // SLS names: a list, or text with commas between them.
	Setting
}

// Call implements call.Query.
func (f ShowSLS) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.show(ctx, s, fromSLS(f.Mods), highView)
}

// ShowLowSLS returns the states of the named SLS files in their declared order, with names
// expanded, and with requisites as they are written.
type ShowLowSLS struct{ ShowSLS }

// Call implements call.Query.
func (f ShowLowSLS) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.show(ctx, s, fromSLS(f.Mods), func(high *compile.High) (value.Value, error) {
		return chunksValue(high.Chunks()), nil
	})
}

// SLSExists reports whether the named SLS files are there and render.
type SLSExists struct{ ShowSLS }

// Call implements call.Query.
func (f SLSExists) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return IDExists{ShowSLS: f.ShowSLS}.Call(ctx, s)
}

// IDExists reports whether the named SLS files declare all of the ids.
type IDExists struct {
	IDs []string `arg:"ids,required"` // Ids: a list, or text with commas between them.
	ShowSLS
}

// Call implements call.Query.
func (f IDExists) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	shown, err := f.ShowSLS.Call(ctx, s)
	s.SetRetcode(0)
	declared, rendered := shown.(*value.Map)
	return rendered && !slices.ContainsFunc(args.CommaSeparated(f.IDs), func(id string) bool { return !declared.Has(id) }), err
}
