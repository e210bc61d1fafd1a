package changes

import (
	"context"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/offline/explain"
	"github.com/natron-cm/natron/internal/value"
)

// snapshot is what one side gives a host. Each map goes from a name to what is compared.
type snapshot struct {
	*explain.Subject
	pillarErrors, fatalErrors     *value.Map
	errors, pillar, states, files *value.Map
}

func take(ctx context.Context, side Side, host *offline.Host) snapshot {
	s := snapshot{Subject: explain.Start(ctx, side.site, host), pillar: &value.Map{}, states: &value.Map{}, files: &value.Map{}}
	s.pillarErrors = side.named(s.Fatal)
	s.addPillar("", side.unmovedValue(s.Pillar).(*value.Map))
	for _, run := range s.Runs(ctx) {
		for _, state := range run.States {
			s.addState(side, state)
		}
	}
	s.errors, s.fatalErrors = side.named(s.Errors), side.named(s.Fatal)
	return s
}

// named names errors by file and message: one that has only moved to another line is the same error.
func (s Side) named(problems diag.List) *value.Map {
	all := value.NewMap(len(problems))
	for _, problem := range problems {
		all.Set(s.unmoved(diag.Pos{File: problem.Pos.File}.String()+": "+problem.Message), s.unmoved(problem.Error()))
	}
	return all
}

// addPillar keeps each value that is not a mapping as an entry of its own, under its whole path.
func (s snapshot) addPillar(prefix string, data *value.Map) {
	for _, e := range data.Entries() {
		path := prefix + value.Str(e.Key)
		if inner, isMap := e.Value.(*value.Map); isMap && inner.Len() > 0 {
			s.addPillar(path+":", inner)
			continue
		}
		one, _ := s.pillar.At(path).(*value.Map) // The keys a:b and b under a share a path.
		if one == nil {
			one = value.NewMap(1)
		}
		one.Put(e)
		s.pillar.Set(path, one)
	}
}

func (s snapshot) addState(side Side, state offline.State) {
	name := state.ID + " (" + state.Module + ")"
	if slices.ContainsFunc(state.Declaration.Args, func(e value.Entry) bool { return e.Key == "names" }) {
		name = state.ID + " (" + state.Module + ": " + state.Name + ")"
	}
	// The order of the arguments means nothing.
	entries := slices.Clone(explain.Arguments(state.Chunk).Entries())
	slices.SortFunc(entries, func(a, b value.Entry) int { return strings.Compare(value.Str(a.Key), value.Str(b.Key)) })
	arguments := value.NewMap(len(entries))
	for _, e := range entries {
		arguments.Put(e)
	}
	body := side.unmovedValue(value.MapOf(state.TypeName(), arguments))
	// Without a top file a state comes again with each SLS that includes it, and two SLS files may use one id.
	if earlier, seen := s.states.Get(name); seen {
		if name += " in " + state.SLS; value.Equal(earlier, body) || s.states.Has(name) {
			return
		}
	}
	s.states.Set(name, body)
	for _, file := range state.Files {
		path := file.Path
		if file.Partial || s.files.Has(path) {
			path += " (from " + state.ID + ")"
		}
		s.files.Set(path, side.unmoved(file.Content))
	}
	if state.FileProblems.Err() != nil {
		s.files.Set(state.Name, nil)
	}
}

func (s Side) unmovedValue(v value.Value) value.Value {
	v = value.Copy(v)
	value.Walk(v, func(_, leaf value.Value, _ *value.Origin) value.Value {
		if text, ok := leaf.(string); ok {
			return s.unmoved(text)
		}
		return leaf
	})
	return v
}
