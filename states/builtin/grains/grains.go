// Package grains holds the states that keep grains in the minion's grains file.
package grains

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the grains states.
func Types() []states.Type {
	return []states.Type{
		states.Define[Exists]("grains.exists"),
		states.Define[Present]("grains.present"),
		states.Define[Absent]("grains.absent"),
		states.Define[ListPresent]("grains.list_present"),
		states.Define[ListAbsent]("grains.list_absent"),
		states.Define[Append]("grains.append"),
	}
}

// Grain names a grain.
type Grain struct {
	Name      string `arg:"name,required"`         // The grain; a:b is the key b within the grain a.
	Delimiter string `arg:"delimiter" default:":"` // What stands between the keys of name.
}

// foreseen holds the grains that a dry run would have set, by name. A deleted one has no entry in its map.
type foreseen struct{ grains map[string]*value.Map }

func (g Grain) path() string { return strings.ReplaceAll(g.Name, g.Delimiter, ":") }

func (g Grain) current(env states.Env) (value.Value, bool) {
	if held, ok := host.Forecast[foreseen](env.Host).grains[g.path()]; ok {
		return held.Get("value")
	}
	return value.Traverse(env.Grains, g.Name, g.Delimiter)
}

// change is how to store a grain, and how Salt words that.
type change struct {
	value            value.Value
	force, remove    bool
	changes, preview *value.Map // If changes is nil, they are what grains.set reports.
	done             string
}

func (g Grain) plan(env states.Env, c change) states.Plan {
	plan := states.Plan{Comment: c.done, Pending: fmt.Sprintf("Grain %s is set to be changed", g.Name)}
	step := plan.AddReporting(c.changes, func(ctx context.Context, _ host.Writer) (states.Outcome, error) {
		options := value.MapOf("force", c.force, "destructive", c.remove)
		result, err := env.Invoke(ctx, call.Request{Function: "grains.set", Args: []value.Value{g.path(), c.value}, Kwargs: options})
		answer, _ := result.Value.(*value.Map)
		if err == nil && answer.At("result") != true {
			err = errors.New(answer.Text("comment"))
		}
		if err != nil || c.changes != nil {
			return states.Outcome{}, err
		}
		changes, _ := answer.At("changes").(*value.Map)
		return states.Outcome{Changes: changes}, nil
	})
	step.Preview = c.preview
	step.Foresee = func(h host.Reader) {
		record := host.Forecast[foreseen](h)
		if record.grains == nil {
			record.grains = map[string]*value.Map{}
		}
		if record.grains[g.path()] = value.MapOf("value", c.value); c.remove {
			record.grains[g.path()] = nil
		}
	}
	return plan
}

func isCollection(v value.Value) bool {
	_, isList := v.(*value.List)
	_, isMap := v.(*value.Map)
	return isList || isMap
}

// Exists fails unless a grain is there.
type Exists struct{ Grain }

// Plan implements states.State.
func (s Exists) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	if _, found := s.current(env); !found {
		return states.Plan{}, host.Absentf("grain %s does not exist", s.Name)
	}
	return states.Plan{Comment: "Grain exists"}, nil
}

// Present makes sure that a grain has a value.
type Present struct {
	Grain
	Value value.Value `arg:"value,required"` // The value.
	Force bool        `arg:"force"`          // Replace a list or mapping, or replace another value with one.
}

// Plan implements states.State.
func (s Present) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	old, found := s.current(env)
	c := change{value: s.Value, force: s.Force, preview: value.MapOf("new", s.Name), done: fmt.Sprintf("Set grain %s to %s", s.Name, value.Str(s.Value))}
	switch {
	case !found:
	case value.Equal(old, s.Value):
		return states.Plan{Comment: "Grain is already set"}, nil
	case !s.Force && (isCollection(old) || old != nil && isCollection(s.Value)):
		return states.Plan{}, fmt.Errorf("grain %s is a %s; replacing it with this %s needs force: True", s.Name, value.TypeName(old), value.TypeName(s.Value))
	default:
		c.preview = value.MapOf("changed", value.MapOf(s.Name, s.Value))
	}
	return s.plan(env, c), nil
}

// Absent sets a grain to None, or deletes it.
type Absent struct {
	Grain
	Destructive bool `arg:"destructive"` // Delete the key too.
	Force       bool `arg:"force"`       // Do so even if it is a list or mapping.
}

// Plan implements states.State.
func (s Absent) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	old, found := s.current(env)
	c := change{force: s.Force, remove: s.Destructive, changes: value.MapOf("deleted", s.Name), done: fmt.Sprintf("Grain %s was deleted", s.Name)}
	switch {
	case !found || old == nil && !s.Destructive:
		return states.Plan{Comment: fmt.Sprintf("Grain %s does not exist", s.Name)}, nil
	case isCollection(old) && !s.Force:
		return states.Plan{}, fmt.Errorf("grain %s is a %s; removing it needs force: True", s.Name, value.TypeName(old))
	case !s.Destructive:
		c.changes, c.done = value.MapOf("grain", s.Name, "value", nil), fmt.Sprintf("Value for grain %s was set to None", s.Name)
	}
	return s.plan(env, c), nil
}

// Members names a list grain and some values.
type Members struct {
	Grain
	Values []value.Value `arg:"value,required"` // One value, or a list of them.
}

// split returns the grain's items, and those of the values that it has and lacks.
func (m Members) split(env states.Env) (items, had, lacked []value.Value, err error) {
	old, _ := m.current(env)
	items, isList := value.Sequence(old)
	if !isList && value.Truthy(old) {
		return nil, nil, nil, fmt.Errorf("grain %s is not a valid list", m.Name)
	}
	for _, v := range m.Values {
		if contains(items, v) {
			had = append(had, v)
		} else if !contains(lacked, v) {
			lacked = append(lacked, v)
		}
	}
	return items, had, lacked, nil
}

func contains(items []value.Value, v value.Value) bool {
	return slices.ContainsFunc(items, func(item value.Value) bool { return value.Equal(item, v) })
}

// ListPresent makes sure that a list grain holds some values. It creates the list if need be.
type ListPresent struct{ Members }

// Plan implements states.State.
func (s ListPresent) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	items, _, lacked, err := s.split(env)
	if len(lacked) == 0 {
		return states.Plan{Comment: "The values are already in grain " + s.Name}, err
	}
	list := value.NewList(slices.Concat(items, lacked)...)
	return s.plan(env, change{value: list, force: true, changes: value.MapOf("new", value.MapOf(s.Name, list)), done: "Appended to grain " + s.Name}), nil
}

// ListAbsent makes sure that a list grain does not hold some values.
type ListAbsent struct{ Members }

// Plan implements states.State.
func (s ListAbsent) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	items, had, _, err := s.split(env)
	if len(had) == 0 {
		return states.Plan{Comment: "The values are absent from grain " + s.Name}, err
	}
	kept := slices.DeleteFunc(slices.Clone(items), func(item value.Value) bool { return contains(had, item) })
	return s.plan(env, change{value: value.NewList(kept...), force: true, changes: value.MapOf("deleted", value.NewList(had...)), done: "Deleted from grain " + s.Name}), nil
}

// Append adds a value to a list grain that exists.
type Append struct {
	Grain
	Value   value.Value `arg:"value,required"` // The value.
	Convert bool        `arg:"convert"`        // Make a list of a grain that is not one.
}

// Plan implements states.State.
func (s Append) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	old, found := s.current(env)
	items, isList := value.Sequence(old)
	switch {
	case !found:
		return states.Plan{}, host.Absentf("grain %s does not exist", s.Name)
	case !isList && !s.Convert:
		return states.Plan{}, fmt.Errorf("grain %s is not a valid list", s.Name)
	case contains(items, s.Value):
		return states.Plan{Comment: "The value is already in grain " + s.Name}, nil
	case !isList && old != nil:
		items = []value.Value{old}
	}
	list := value.NewList(append(slices.Clip(items), s.Value)...)
	return s.plan(env, change{value: list, force: true, changes: value.MapOf("added", s.Value), done: "The value was added to grain " + s.Name}), nil
}
