package grains

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/grains"
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/modules/lookup"
	"github.com/natron-cm/natron/internal/value"
)

// Setvals stores several top-level grains in the grains file.
type Setvals struct {
	Grains      *value.Map `arg:"grains,required"` // Values by name.
	Destructive bool       `arg:"destructive"`     // Remove a grain whose value is None.
	_           struct{}   `inert:"refresh_pillar"`
}

func (f Setvals) Run(ctx context.Context, s *call.Scope, _ host.Writer) (value.Value, error) {
	change := func(all *value.Map) {
		for key, v := range f.Grains.Copy().All() {
			if v == nil && f.Destructive {
				all.Delete(key)
			} else {
				all.Set(key, v)
			}
		}
	}
	if !s.GrainsInMemory {
		if err := grains.Edit(s.Config, change); err != nil {
			return nil, err
		}
	}
	change(s.Grains)
	if s.GrainsChanged != nil {
		return f.Grains, s.GrainsChanged(ctx)
	}
	return f.Grains, nil
}

// Setval stores one top-level grain in the grains file.
type Setval struct {
	Key         string      `arg:"key,required"` // The grain's name.
	Value       value.Value `arg:"val,required"` // Its value.
	Destructive bool        `arg:"destructive"`  // Remove the grain if the value is None.
	_           struct{}    `inert:"refresh_pillar"`
}

func (f Setval) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return Setvals{Grains: value.MapOf(f.Key, f.Value), Destructive: f.Destructive}.Run(ctx, s, h)
}

// Set stores a grain at any depth. It returns result, changes and comment.
type Set struct {
	Key         string       `arg:"key,required"`          // A name, or a path such as site:rack.
	Value       *value.Value `arg:"val"`                   // The value; "" if not given.
	Force       bool         `arg:"force"`                 // Allow a list or mapping to replace, or be replaced by, another value.
	Destructive bool         `arg:"destructive"`           // Remove the key if the value is None.
	Delimiter   string       `arg:"delimiter" default:":"` // What separates the steps of a path.
}

func (f Set) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	v := lookup.Given(f.Value, "")
	old, exists := value.Traverse(s.Grains, f.Key, f.Delimiter)
	removing := v == nil && f.Destructive
	switch {
	case exists && value.Equal(old, v) && !removing:
		return outcome(true, "Grain is already set", value.NewMap(0)), nil
	case !f.Force && value.IsContainer(old):
		return refusal("The key '%s' exists but is a dict or a list.", f.Key), nil
	case !f.Force && old != nil && value.IsContainer(v):
		return refusal("The key '%s' exists and the given value is a dict or a list.", f.Key), nil
	}
	key, v, refused := enclose(s, f.Key, f.Delimiter, v, f.Force, removing)
	if refused != nil {
		return refused, nil
	}
	changes, err := Setval{Key: key, Value: v, Destructive: f.Destructive}.Run(ctx, s, h)
	return outcome(true, "", changes), err
}

func outcome(result bool, comment string, changes value.Value) *value.Map {
	return value.MapOf("comment", comment, "changes", changes, "result", result)
}

func refusal(format string, operands ...any) *value.Map {
	return outcome(false, fmt.Sprintf(format, operands...)+" Use 'force=True' to overwrite.", value.NewMap(0))
}

// enclose returns the top-level grain that a path leads into, as it is with v at that path.
func enclose(s *call.Scope, path, delimiter string, v value.Value, force, removing bool) (string, value.Value, *value.Map) {
	for cut := strings.LastIndex(path, delimiter); cut >= 0 && delimiter != ""; cut = strings.LastIndex(path, delimiter) {
		step := path[cut+len(delimiter):]
		path = path[:cut]
		switch parent := value.Copy(get(s, path, delimiter, value.NewMap(1))).(type) {
		case *value.Map:
			if parent.Set(step, v); removing {
				parent.Delete(step)
			}
			v = parent
		case *value.List:
			setInList(parent, step, v)
			v = parent
		default:
			if parent != step && !force {
				return "", nil, refusal("The key '%s' value is '%s', which is different from the provided key '%s'.", path, value.Str(parent), step)
			}
			v = value.MapOf(step, v)
		}
		removing = false
	}
	return path, v, nil
}

// setInList takes a list for a mapping that is spread over its items, as a path does.
func setInList(list *value.List, key string, v value.Value) {
	found := false
	for i, item := range list.Items {
		if m, ok := item.(*value.Map); ok && m.Has(key) {
			m.Set(key, v)
			found = true
		} else if text, ok := item.(string); ok && text == key {
			list.Items[i], found = value.MapOf(key, v), true
		}
	}
	if !found {
		list.Append(value.MapOf(key, v))
	}
}

// Delval sets a grain to None, or removes it.
type Delval struct {
	Key         string `arg:"key,required"` // A name, or a path such as site:rack.
	Destructive bool   `arg:"destructive"`  // Remove the key too.
	Force       bool   `arg:"force"`        // Allow it for a list or mapping.
}

func (f Delval) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return Set{Key: f.Key, Value: new(value.Value), Force: f.Force, Destructive: f.Destructive, Delimiter: ":"}.Run(ctx, s, h)
}

// Delkey removes a grain from the grains file.
type Delkey struct {
	Key   string `arg:"key,required"` // A name, or a path such as site:rack.
	Force bool   `arg:"force"`        // Allow it for a list or mapping.
}

func (f Delkey) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	return Delval{Key: f.Key, Destructive: true, Force: f.Force}.Run(ctx, s, h)
}

// Append adds to a grain that is a list, and makes the list if need be.
type Append struct {
	Key       string      `arg:"key,required"`          // A name, or a path such as site:roles.
	Value     value.Value `arg:"val,required"`          // An item, or a list of items.
	Convert   bool        `arg:"convert"`               // Turn a single value into a list first.
	Delimiter string      `arg:"delimiter" default:":"` // What separates the steps of a path.
}

func (f Append) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	old := get(s, f.Key, f.Delimiter, value.NewList())
	items, isList := value.Sequence(old)
	switch {
	case !isList && !f.Convert:
		return notAList(s, f.Key), nil
	case !isList && old != nil:
		items = []value.Value{old}
	}
	if indexOf(items, f.Value) >= 0 {
		return fmt.Sprintf("The val %s was already in the list %s", value.Str(f.Value), f.Key), nil
	}
	added, isList := value.Sequence(f.Value)
	if !isList {
		added = []value.Value{f.Value}
	}
	return storeList(ctx, s, h, f.Key, f.Delimiter, slices.Concat(items, added))
}

// Remove takes an item out of a grain that is a list.
type Remove struct {
	Key       string      `arg:"key,required"`          // A name, or a path such as site:roles.
	Value     value.Value `arg:"val,required"`          // The item.
	Delimiter string      `arg:"delimiter" default:":"` // What separates the steps of a path.
}

func (f Remove) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	items, isList := value.Sequence(get(s, f.Key, f.Delimiter, value.NewList()))
	if !isList {
		return notAList(s, f.Key), nil
	}
	i := indexOf(items, f.Value)
	if i < 0 {
		return fmt.Sprintf("The val %s was not in the list %s", value.Str(f.Value), f.Key), nil
	}
	return storeList(ctx, s, h, f.Key, f.Delimiter, slices.Concat(items[:i], items[i+1:]))
}

// notAList gives Salt's answer, but with an exit code that says that nothing was stored.
func notAList(s *call.Scope, key string) string {
	s.SetRetcode(1)
	return fmt.Sprintf("The key %s is not a valid list", key)
}

func indexOf(items []value.Value, wanted value.Value) int {
	return slices.IndexFunc(items, func(item value.Value) bool { return value.Equal(item, wanted) })
}

func storeList(ctx context.Context, s *call.Scope, h host.Writer, path, delimiter string, items []value.Value) (value.Value, error) {
	key, v, refused := enclose(s, path, delimiter, value.NewList(items...), false, false)
	if refused != nil {
		return refused, nil
	}
	return Setval{Key: key, Value: v}.Run(ctx, s, h)
}
