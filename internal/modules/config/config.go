// Package config holds the functions that look for a value in the settings, the grains and the pillar in turn.
package config

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/modules/lookup"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/pillar"
)

// Functions lists config.*.
func Functions() []call.Function {
	return []call.Function{
		call.Pure[Get]("config.get").Needing(call.NeedsPillar), call.Pure[Option]("config.option").Needing(call.NeedsPillar),
		call.Pure[Merge]("config.merge").Needing(call.NeedsPillar), call.Pure[Items]("config.items"),
		call.Pure[ManageMode]("config.manage_mode"),
	}
}

// source is a place to look. Pillar is loaded only when the search gets that far.
type source func() (*value.Map, error)

type omissions struct{ opts, grains, pillar, master bool }

// sources lists the places, from the strongest.
func sources(ctx context.Context, s *call.Scope, omit omissions, settings source) []source {
	var kept []source
	for i, place := range []source{
		settings,
		func() (*value.Map, error) { return s.Grains, nil },
		func() (*value.Map, error) { return s.Pillar(ctx) },
		func() (*value.Map, error) {
			data, err := s.Pillar(ctx)
			master, _ := data.At("master").(*value.Map)
			return master, err
		},
	} {
		if ![]bool{omit.opts, omit.grains, omit.pillar, omit.master}[i] {
			kept = append(kept, place)
		}
	}
	return kept
}

// setting offers one setting, as a copy: all jobs share the settings. As in Salt, grains and pillar are settings too.
func setting(ctx context.Context, s *call.Scope, name string) source {
	return func() (*value.Map, error) {
		switch name {
		case "grains":
			return value.MapOf(name, s.Grains), nil
		case "pillar":
			data, err := s.Pillar(ctx)
			return value.MapOf(name, data), err
		}
		if v, found := s.Config.Opts.Get(name); found {
			return value.MapOf(name, value.Copy(v)), nil
		}
		return nil, nil
	}
}

// Get returns a value from the settings, or else the grains, the pillar, or the pillar's master key.
type Get struct {
	Key        string       `arg:"key,required"`          // A key, or a path such as app:port.
	Default    *value.Value `arg:"default"`               // What to return if it is nowhere; "" if not given.
	Delimiter  string       `arg:"delimiter" default:":"` // What separates the steps of a path.
	Merge      value.Value  `arg:"merge"`                 // With recurse, merge what all the places have; with overwrite, take the strongest top-level key.
	OmitOpts   bool         `arg:"omit_opts"`             // Pass over the settings.
	OmitPillar bool         `arg:"omit_pillar"`           // Pass over the pillar.
	OmitMaster bool         `arg:"omit_master"`           // Pass over the pillar's master key.
	OmitGrains bool         `arg:"omit_grains"`           // Pass over the grains.
}

func (f Get) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	first, _, _ := strings.Cut(f.Key, f.Delimiter)
	places := sources(ctx, s, omissions{f.OmitOpts, f.OmitGrains, f.OmitPillar, f.OmitMaster}, setting(ctx, s, first))
	if f.Merge != nil && !strings.Contains(f.Key, "::") {
		places = []source{merged(places, first, f.Merge)}
	}
	for _, place := range places {
		data, err := place()
		if err != nil {
			return nil, err
		}
		if v, found := pillar.Lookup(data, f.Key, f.Delimiter); found {
			if text, _ := v.(string); strings.HasPrefix(text, "sdb://") {
				return nil, fmt.Errorf("%s is an sdb:// address, and Natron has no SDB", f.Key)
			}
			return lookup.Shown(s, f.Key, v, false), nil
		}
	}
	return lookup.Given(f.Default, ""), nil
}

// merged lays what the places have under one top-level key over each other. As in Salt, any strategy but overwrite is recurse.
func merged(places []source, key string, strategy value.Value) source {
	var options value.MergeOptions
	if strategy == "overwrite" {
		options.Strategy = "overwrite"
	}
	return func() (*value.Map, error) {
		all := value.NewMap(1)
		for _, place := range slices.Backward(places) {
			data, err := place()
			if v, found := value.Step(data, key); found {
				err = value.Merge(all, value.MapOf(key, value.Copy(v)), options)
			}
			if err != nil {
				return nil, err
			}
		}
		return all, nil
	}
}

// Option is config.get for a top-level key, taken as it is written.
type Option struct {
	Key        string      `arg:"value,required"` // The key.
	Default    value.Value `arg:"default"`        // What to return if it is nowhere; "" if not given.
	OmitOpts   bool        `arg:"omit_opts"`      // Pass over the settings.
	OmitGrains bool        `arg:"omit_grains"`    // Pass over the grains.
	OmitPillar bool        `arg:"omit_pillar"`    // Pass over the pillar.
	OmitMaster bool        `arg:"omit_master"`    // Pass over the pillar's master key.
	OmitAll    bool        `arg:"omit_all"`       // Pass over all four.
	Wildcard   bool        `arg:"wildcard"`       // Take the key as a glob, and return a mapping of all that it matches.
}

func (f Option) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	settings := setting(ctx, s, f.Key)
	if f.Wildcard {
		settings = func() (*value.Map, error) { return s.Config.Opts.Copy(), nil }
	}
	matches := value.NewMap(0)
	for _, place := range sources(ctx, s, omissions{f.OmitOpts || f.OmitAll, f.OmitGrains || f.OmitAll, f.OmitPillar || f.OmitAll, f.OmitMaster || f.OmitAll}, settings) {
		data, err := place()
		if err != nil {
			return nil, err
		}
		if f.Wildcard {
			for key, v := range data.All() {
				if glob.Match(f.Key, value.Str(key)) && !matches.Has(key) {
					matches.Set(key, v)
				}
			}
		} else if v, found := data.Get(f.Key); found {
			return lookup.Shown(s, f.Key, v, false), nil
		}
	}
	switch {
	case matches.Len() > 0 || f.Wildcard && f.Default == nil:
		return matches, nil
	case f.Default == nil:
		return "", nil
	}
	return f.Default, nil
}

// Merge returns a top-level key from the settings, the pillar's master key and the pillar.
// Lists are joined, and mappings combined at their top level.
type Merge struct {
	Key        string       `arg:"value,required"` // The key.
	Default    *value.Value `arg:"default"`        // What to return if it is nowhere; "" if not given.
	OmitOpts   bool         `arg:"omit_opts"`      // Pass over the settings.
	OmitMaster bool         `arg:"omit_master"`    // Pass over the pillar's master key.
	OmitPillar bool         `arg:"omit_pillar"`    // Pass over the pillar.
}

func (f Merge) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	places := slices.Concat(
		sources(ctx, s, omissions{f.OmitOpts, true, true, f.OmitMaster}, setting(ctx, s, f.Key)),
		sources(ctx, s, omissions{true, true, f.OmitPillar, true}, nil))
	var result value.Value
	for _, place := range places {
		data, err := place()
		if err != nil {
			return nil, err
		}
		result = combine(result, data.At(f.Key))
	}
	if result == nil {
		return lookup.Given(f.Default, ""), nil
	}
	return lookup.Shown(s, f.Key, result, false), nil
}

func combine(strong, weak value.Value) value.Value {
	switch strong := strong.(type) {
	case nil:
		return weak
	case *value.Map:
		if weak, ok := weak.(*value.Map); ok {
			both := weak.Clone()
			both.Update(strong)
			return both
		}
	case *value.List:
		items, _ := value.Sequence(weak)
		return value.NewList(slices.Concat(strong.Items, items)...)
	}
	return strong
}

// Items returns every setting.
type Items struct{}

func (Items) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return s.Config.Opts.Copy(), nil
}

// ManageMode returns a file mode as four octal digits.
type ManageMode struct {
	Mode *args.Mode `arg:"mode"` // Such as 644.
}

func (f ManageMode) Call(context.Context, *call.Scope) (value.Value, error) {
	if f.Mode == nil {
		return nil, nil
	}
	return fmt.Sprintf("%04o", *f.Mode), nil
}
