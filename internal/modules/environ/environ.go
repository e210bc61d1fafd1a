// Package environ holds the functions that read and set environment variables.
package environ

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the environ functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[Get]("environ.get"),
		call.Observer[HasValue]("environ.has_value"),
		call.Observer[Item]("environ.item"),
		call.Observer[Items]("environ.items"),
		call.Changer[Setval]("environ.setval"),
		call.Changer[Setenv]("environ.setenv"),
	}
}

// Get returns a variable's value.
type Get struct {
	Key     string       `arg:"key,required"` // Its name.
	Default *value.Value `arg:"default"`      // The answer if it is not set; an empty string if not given.
}

// Call implements call.Query.
func (f Get) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	text, ok := s.Host.Environ()[win32.Variable(s.Host, f.Key)]
	if !ok && f.Default != nil {
		return *f.Default, nil
	}
	return text, nil
}

// HasValue reports whether a variable is set.
type HasValue struct {
	Key   string  `arg:"key,required"` // Its name.
	Value *string `arg:"value"`        // The value that it must have.
}

// Call implements call.Query.
func (f HasValue) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	text, ok := s.Host.Environ()[win32.Variable(s.Host, f.Key)]
	return ok && (f.Value == nil || *f.Value == text), nil
}

// Item returns some variables, by name.
type Item struct {
	Keys    []string     `arg:"keys,required"` // Their names.
	Default *value.Value `arg:"default"`       // The value of one that is not set.
}

// Call implements call.Query.
func (f Item) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	found := &value.Map{}
	for _, key := range f.Keys {
		v, err := Get{key, f.Default}.Call(ctx, s)
		if err != nil {
			return nil, err
		}
		found.Set(key, v)
	}
	return found, nil
}

// Items returns every variable.
type Items struct{}

// Call implements call.Query.
func (Items) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return Item{Keys: slices.Sorted(maps.Keys(s.Host.Environ()))}.Call(ctx, s)
}

// Change holds the arguments that say how variables are set.
type Change struct {
	FalseUnsets  bool       `arg:"false_unsets"`  // Let False unset a variable, and not just empty it.
	ClearAll     bool       `arg:"clear_all"`     // Treat every other variable as False.
	UpdateMinion bool       `arg:"update_minion"` // Keep the values for later jobs too, until the minion restarts.
	Permanent    Permanence `arg:"permanent"`     // On Windows, store them too: True or HKCU for the minion's own account, HKLM for the machine.
}

// Differences returns what must be set for the variables to be as wanted; None means unset.
func (c Change) Differences(h host.Reader, wanted *value.Map) (*value.Map, error) {
	current, all := h.Environ(), value.NewMap(wanted.Len())
	for name, v := range wanted.All() {
		all.Set(win32.Variable(h, value.Str(name)), v)
	}
	for _, name := range slices.Sorted(maps.Keys(current)) {
		if c.ClearAll && !all.Has(name) {
			all.Set(name, false)
		}
	}
	changes := &value.Map{}
	for name, v := range all.All() {
		text, isSet := current[value.Str(name)]
		if _, isText := v.(string); !isText && v != false {
			return nil, fmt.Errorf("the value of %s must be text or False, not a %s", name, value.TypeName(v))
		}
		switch {
		case v == false && c.FalseUnsets && isSet:
			changes.Set(name, nil)
		case v == false && !c.FalseUnsets && (!isSet || text != ""):
			changes.Set(name, "")
		case v != false && (!isSet || text != v):
			changes.Set(name, v)
		}
	}
	return changes, nil
}

// Make makes the Differences.
func (c Change) Make(h host.Writer, changes *value.Map) (err error) {
	for key, v := range changes.All() {
		name := value.Str(key)
		text, isText := v.(string)
		switch {
		case !isText:
			if h.Setenv(name, nil); c.UpdateMinion {
				err = os.Unsetenv(name)
			}
		default:
			if h.Setenv(name, &text); c.UpdateMinion {
				err = os.Setenv(name, text)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Setenv sets variables for the rest of the job, and returns those that it changed.
type Setenv struct {
	Environ *value.Map `arg:"environ,required"` // Names and values.
	Change
}

// Run implements call.Action.
func (f Setenv) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	changes, err := f.Differences(h.Reader, f.Environ)
	if err == nil {
		err = f.store(ctx, h, f.Environ, changes)
	}
	if err != nil {
		return nil, err
	}
	return changes, f.Make(h, changes)
}

// Setval sets one variable for the rest of the job, and returns its value.
type Setval struct {
	Key         string      `arg:"key,required"` // Its name.
	Value       value.Value `arg:"val,required"` // Text, or False.
	FalseUnsets bool        `arg:"false_unsets"` // Let False unset it, and not just empty it.
	Permanent   Permanence  `arg:"permanent"`    // On Windows, store it too, as for environ.setenv.
}

// Run implements call.Action.
func (f Setval) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	if _, err := (Setenv{value.MapOf(f.Key, f.Value), Change{FalseUnsets: f.FalseUnsets, Permanent: f.Permanent}}).Run(ctx, s, h); err != nil {
		return nil, err
	}
	return Get{f.Key, new(value.Value)}.Call(ctx, s)
}
