// Package pillar holds the functions that read a host's pillar.
package pillar

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/modules/lookup"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/pillar"
)

// Functions lists pillar.*.
func Functions() []call.Function {
	functions := []call.Function{
		call.Pure[Get]("pillar.get"), call.Pure[Get]("pillar.fetch"), call.Pure[Item]("pillar.item"),
		call.Pure[Items]("pillar.items"), call.Pure[Items]("pillar.data"), call.Pure[Raw]("pillar.raw"),
		call.Pure[List]("pillar.ls"), call.Pure[Keys]("pillar.keys"), call.Pure[Obfuscate]("pillar.obfuscate"),
		call.Pure[FilterBy]("pillar.filter_by"),
	}
	for i, f := range functions {
		functions[i] = f.Needing(call.NeedsPillar)
	}
	return functions
}

// Source is the arguments that say which pillar to read.
type Source struct {
	Pillarenv string `arg:"pillarenv"` // Read this environment's pillar, not the job's.
	Saltenv   string `arg:"saltenv"`   // Stands for pillarenv if pillarenv_from_saltenv is set.
	Unmask    bool   `arg:"unmask"`    // Show secrets in the answer, except deferred ones.
}

func (f Source) load(ctx context.Context, s *call.Scope) (*value.Map, error) {
	if f.Unmask {
		s.Reveal(secret.Marked)
	}
	if f.Pillarenv == "" && s.Config.PillarenvFromSaltenv {
		f.Pillarenv = f.Saltenv
	}
	if f.Pillarenv != "" {
		return s.LoadPillar(ctx, f.Pillarenv)
	}
	return s.Pillar(ctx)
}

// Get returns one pillar value.
type Get struct {
	Key        string       `arg:"key,required"`          // A key, or a path such as db:hosts:0.
	Default    *value.Value `arg:"default"`               // What to return if it is missing; "" if not given.
	Merge      value.Value  `arg:"merge"`                 // If true, merge the value over a default that is a mapping or list.
	MergeLists *bool        `arg:"merge_nested_lists"`    // Join the lists in such a merge; pillar_merge_lists if not given.
	Delimiter  string       `arg:"delimiter" default:":"` // What separates the steps of a path.
	Source
}

func (f Get) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	data, err := f.load(ctx, s)
	if err != nil {
		return nil, err
	}
	v, found := pillar.Lookup(data, f.Key, f.Delimiter)
	switch fallback := lookup.Given(f.Default, ""); {
	case !found && f.Default == nil && s.Config.PillarRaiseOnMissing:
		return nil, missing(ctx, s, data, f.Key)
	case !value.Truthy(f.Merge) && !found:
		return fallback, nil
	case !found:
		return value.Copy(fallback), nil
	case value.Truthy(f.Merge):
		lists := s.Config.PillarMergeLists
		if f.MergeLists != nil {
			lists = *f.MergeLists
		}
		// Merging one level up leaves the value alone if the two are not of one kind.
		_, isList := v.(*value.List)
		merged := value.MapOf("", value.Copy(fallback))
		err := value.Merge(merged, value.MapOf("", v), value.MergeOptions{Lists: lists || isList})
		return merged.At(""), err
	}
	return lookup.Shown(s, f.Key, v, f.Unmask), nil
}

func missing(ctx context.Context, s *call.Scope, data *value.Map, key string) error {
	return diag.Errorf(diag.Pos{}, "pillar has no key %q", key).WithHelp(cmp.Or(diag.DidYouMean(key, data.Names()), s.WhyNoPillar(ctx)))
}

// Item returns some pillar values, by key.
type Item struct {
	Keys      []string     `arg:"*"`                     // Keys, or paths such as db:hosts:0.
	Default   *value.Value `arg:"default"`               // What a missing one gives; "" if not given.
	Delimiter string       `arg:"delimiter" default:":"` // What separates the steps of a path.
	Source
}

func (f Item) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	data, err := f.load(ctx, s)
	if err != nil {
		return nil, err
	}
	return f.pick(data), nil
}

func (f Item) pick(data *value.Map) *value.Map {
	picked := value.NewMap(len(f.Keys))
	for _, key := range f.Keys {
		v, found := pillar.Lookup(data, key, f.Delimiter)
		if !found {
			v = lookup.Given(f.Default, "")
		}
		picked.Set(key, v)
	}
	return picked
}

// Items returns the whole pillar. It fails if any of the host's pillar files is broken.
type Items struct {
	Keys   []string   `arg:"*"`             // Return only these keys.
	Pillar *value.Map `arg:"pillar,secret"` // Data to merge over it.
	Source
	_ struct{} `unsupported:"pillar_enc"`
}

func (f Items) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	data, err := f.items(ctx, s)
	if err != nil {
		return nil, err
	}
	return data, nil
}

func (f Items) items(ctx context.Context, s *call.Scope) (*value.Map, error) {
	data, err := f.load(ctx, s)
	if err != nil {
		return nil, err
	}
	s.Adopt(ctx, f.Pillar)
	if data, err = pillar.Override(s.Config, data, f.Pillar); err == nil && len(f.Keys) > 0 {
		data = Item{Keys: f.Keys, Delimiter: ":"}.pick(data)
	}
	return data, err
}

// List returns the pillar's top-level keys.
type List struct{ Items }

func (f List) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	data, err := f.items(ctx, s)
	return keysOf(data), err
}

func keysOf(m *value.Map) *value.List {
	keys := value.NewList()
	for key := range m.All() {
		keys.Append(key)
	}
	return keys
}

// Obfuscate returns the pillar with each value replaced by the name of its type.
type Obfuscate struct{ Items }

func (f Obfuscate) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	data, err := f.items(ctx, s)
	if err != nil {
		return nil, err
	}
	return typesOf(data, 0), nil
}

func typesOf(v value.Value, depth int) value.Value {
	if m, ok := v.(*value.Map); ok && depth < value.MaxDepth {
		types := value.NewMap(m.Len())
		for key, inner := range m.All() {
			types.Set(key, typesOf(inner, depth+1))
		}
		return types
	}
	if items, ok := value.Sequence(v); ok && depth < value.MaxDepth {
		types := slices.Clone(items)
		for i, item := range items {
			types[i] = typesOf(item, depth+1)
		}
		return value.NewList(types...)
	}
	return "<" + value.TypeName(v) + ">"
}

// Raw returns the job's pillar, or one top-level key of it.
type Raw struct {
	Key    string `arg:"key"`    // A top-level key; a missing one gives an empty mapping.
	Unmask bool   `arg:"unmask"` // Show secrets in the answer, except deferred ones.
}

func (f Raw) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	data, err := Source{Unmask: f.Unmask}.load(ctx, s)
	if err != nil {
		return nil, err
	}
	if f.Key == "" {
		return data.Clone(), nil
	}
	if v, found := data.Get(f.Key); found {
		return lookup.Shown(s, f.Key, v, f.Unmask), nil
	}
	return value.NewMap(0), nil
}

// Keys returns the keys of a mapping in the pillar.
type Keys struct {
	Key       string `arg:"key,required"`          // A key, or a path such as db:options.
	Delimiter string `arg:"delimiter" default:":"` // What separates the steps of a path.
}

func (f Keys) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	data, err := s.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	v, found := pillar.Lookup(data, f.Key, f.Delimiter)
	if !found {
		return nil, missing(ctx, s, data, f.Key)
	}
	m, ok := v.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("pillar key %q is a %s, not a mapping", f.Key, value.TypeName(v))
	}
	return keysOf(m), nil
}

// FilterBy picks the entry of a table that a pillar value selects.
type FilterBy struct {
	Table  *value.Map `arg:"lookup_dict,required"` // Entries by the pillar value; a key may be a glob.
	Pillar string     `arg:"pillar,required"`      // The key to go by. For a list, its first item that matches counts.
	lookup.Choice
}

func (f FilterBy) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	data, err := s.Pillar(ctx)
	if err != nil {
		return nil, err
	}
	subject, found := pillar.Lookup(data, f.Pillar, ":")
	if !found {
		subject = value.NewList()
	}
	return f.Choose(f.Table, subject)
}
