package file

import (
	"context"
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Accumulated gathers text for a file.managed, whose template finds it in the variable
// accumulator, or for a file.blockreplace. That state must require this one.
type Accumulated struct {
	Name     string      `arg:"name,required"`     // The accumulator's name.
	Filename string      `arg:"filename,required"` // The name of the state that uses it.
	Text     value.Value `arg:"text,required"`     // What to add: one item or a list.
}

// accumulators is what a run has gathered.
type accumulators struct {
	byFile map[string]*value.Map // For each file, each accumulator's list.
	meant  map[meantFor]bool
	has    map[gatheredItem]bool
}

// meantFor says that the state with an id requires an accumulator.
type meantFor struct{ file, accumulator, id string }

// gatheredItem names an item by its Python form.
type gatheredItem struct{ file, accumulator, item string }

func accumulatorsOf(env states.Env) *accumulators { return memo.Of[accumulators](env.Run) }

func (a *accumulators) of(file string) *value.Map { return a.byFile[file] }

// lines returns the items of the accumulators that a state requires, or else of all for its file.
func (a *accumulators) lines(file, id string) []string {
	var all, own []string
	for name, items := range a.of(file).All() {
		all = append(all, texts(items)...)
		if a.meant[meantFor{file, value.Str(name), id}] {
			own = append(own, texts(items)...)
		}
	}
	if own == nil {
		return all
	}
	return own
}

// Plan implements states.State.
func (s Accumulated) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	if s.Text == nil {
		return states.Plan{}, fmt.Errorf("No text supplied for accumulator %s", s.Name)
	}
	dependents := slices.Collect(env.Dependents)
	if !slices.ContainsFunc(dependents, func(r *states.Ref) bool { return r.Module == "file" }) {
		return states.Plan{}, fmt.Errorf("Orphaned accumulator %s in %s:%s: no file state requires it", s.Name, env.Self.SLS, env.Self.ID)
	}
	a := accumulatorsOf(env)
	if a.byFile == nil {
		a.byFile, a.meant, a.has = map[string]*value.Map{}, map[meantFor]bool{}, map[gatheredItem]bool{}
	}
	for _, dependent := range dependents {
		a.meant[meantFor{s.Filename, s.Name, dependent.ID}] = true
	}
	if a.byFile[s.Filename] == nil {
		a.byFile[s.Filename] = value.NewMap(1)
	}
	gathered, ok := a.byFile[s.Filename].At(s.Name).(*value.List)
	if !ok {
		gathered = value.NewList()
		a.byFile[s.Filename].Set(s.Name, gathered)
	}
	items, isList := value.Sequence(s.Text)
	if !isList {
		items = []value.Value{s.Text}
	}
	for _, item := range items {
		if key := (gatheredItem{s.Filename, s.Name, value.Repr(item)}); !a.has[key] {
			a.has[key] = true
			gathered.Append(item)
		}
	}
	return unchanged("Accumulator " + s.Name + " for file " + s.Filename + " was charged by text")
}
