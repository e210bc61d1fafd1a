// Package grains holds the functions that read and set a host's grains, and read its trusted facts.
package grains

import (
	"context"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/modules/lookup"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists grains.* and trusted.*.
func Functions() []call.Function {
	return []call.Function{
		call.Pure[Get]("grains.get"), call.Pure[Get]("grains.fetch"), call.Pure[Item]("grains.item"), call.Pure[Items]("grains.items"),
		call.Pure[List]("grains.ls"), call.Pure[HasValue]("grains.has_value"), call.Pure[Equals]("grains.equals"),
		call.Pure[FilterBy]("grains.filter_by"), call.Pure[TrustedItems]("trusted.items"),
		call.Changer[Setval]("grains.setval"), call.Changer[Setvals]("grains.setvals"), call.Changer[Set]("grains.set"),
		call.Changer[Append]("grains.append"), call.Changer[Remove]("grains.remove"),
		call.Changer[Delval]("grains.delval"), call.Changer[Delkey]("grains.delkey"),
	}
}

// Get returns one grain.
type Get struct {
	Key       string       `arg:"key,required"`          // A name, or a path such as site:rack.
	Default   *value.Value `arg:"default"`               // What to return if it is missing; "" if not given.
	Delimiter string       `arg:"delimiter" default:":"` // What separates the steps of a path.
	_         struct{}     `inert:"ordered"`
}

func (f Get) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return get(s, f.Key, f.Delimiter, lookup.Given(f.Default, "")), nil
}

func get(s *call.Scope, key, delimiter string, fallback value.Value) value.Value {
	if v, ok := value.Traverse(s.Grains, key, delimiter); ok {
		return v
	}
	return fallback
}

// Item returns some grains, by name.
type Item struct {
	Keys      []string     `arg:"*"`                     // Names, or paths such as site:rack.
	Default   *value.Value `arg:"default"`               // What a missing one gives; "" if not given.
	Delimiter string       `arg:"delimiter" default:":"` // What separates the steps of a path.
	Sanitize  bool         `arg:"sanitize"`              // Hide the host's names and serial number.
}

func (f Item) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	found := value.NewMap(len(f.Keys))
	for _, key := range f.Keys {
		found.Set(key, get(s, key, f.Delimiter, lookup.Given(f.Default, "")))
	}
	return sanitized(found, f.Sanitize), nil
}

// Items returns all grains.
type Items struct {
	Sanitize bool `arg:"sanitize"` // Hide the host's names and serial number.
}

func (f Items) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return sanitized(s.Grains.Clone(), f.Sanitize), nil
}

func sanitized(grains *value.Map, wanted bool) *value.Map {
	if !wanted {
		return grains
	}
	serial := grains.Text("serialnumber")
	shown := len(serial) * 3 / 4
	for key, text := range map[string]string{
		"serialnumber": serial[:shown] + strings.Repeat("X", len(serial)-shown), "domain": "DOMAIN", "fqdn": "MINION.DOMAINNAME",
		"id": "MINION.DOMAINNAME", "host": "MINION", "localhost": "MINION", "nodename": "MINION",
	} {
		if grains.Has(key) {
			grains.Set(key, text)
		}
	}
	return grains
}

// List returns the names of all grains, sorted.
type List struct{}

func (List) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return value.ListOf(slices.Sorted(s.Grains.Names())), nil
}

// HasValue says whether a grain exists.
type HasValue struct {
	Key string `arg:"key,required"` // A name, or a path such as site:rack.
}

func (f HasValue) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	_, found := value.Traverse(s.Grains, f.Key, ":")
	return found, nil
}

// Equals says whether a grain, as text, is the given value.
type Equals struct {
	Key   string      `arg:"key,required"`   // A name, or a path such as site:rack.
	Value value.Value `arg:"value,required"` // What to compare it with.
}

func (f Equals) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return value.Str(get(s, f.Key, ":", "")) == value.Str(f.Value), nil
}

// FilterBy picks the entry of a table that a grain selects, as map.jinja files do.
type FilterBy struct {
	Table *value.Map `arg:"lookup_dict,required"`      // Entries by the grain's value; a key may be a glob.
	Grain string     `arg:"grain" default:"os_family"` // The grain to go by. For a list, its first item that matches counts.
	lookup.Choice
}

func (f FilterBy) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return f.Choose(f.Table, get(s, f.Grain, ":", value.NewList()))
}

// TrustedItems returns the facts in the host's certificate.
type TrustedItems struct{}

func (TrustedItems) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return s.Trusted.Copy(), nil
}
