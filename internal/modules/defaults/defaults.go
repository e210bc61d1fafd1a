// Package defaults holds the defaults.* functions, which lay a formula's defaults under its settings.
package defaults

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/render/serialize"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/saltyaml"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Pure[Get]("defaults.get").Needing(call.NeedsFiles), call.Pure[Merge]("defaults.merge"),
		call.Pure[Update]("defaults.update"), call.Pure[DeepCopy]("defaults.deepcopy"),
	}
}

// Get reads a value from a formula's defaults.yaml or defaults.json.
type Get struct {
	Key     string       `arg:"key,required"` // The formula's folder, then the path to the value: core:users:root.
	Default *value.Value `arg:"default"`      // The result if there is no such value; an empty string if unset.
}

// Call implements call.Query.
func (f Get) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	formula, path, _ := strings.Cut(f.Key, ":")
	all, err := load(ctx, s, formula)
	if path == "" || err != nil {
		return all, err
	}
	if found, ok := value.Traverse(all, path, ":"); ok {
		return found, nil
	}
	if f.Default == nil {
		return "", nil
	}
	return *f.Default, nil
}

func load(ctx context.Context, s *call.Scope, formula string) (value.Value, error) {
	files, err := s.Tree(ctx, "")
	if err != nil {
		return nil, err
	}
	name, parse := formula+"/defaults.yaml", saltyaml.Load
	data, err := files.Read(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		name, parse = formula+"/defaults.json", serialize.LoadJSON
		if data, err = files.Read(ctx, name); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	text, err := textfile.Clean(name, data)
	if err != nil {
		return nil, err
	}
	v, err := parse(text, &diag.File{Name: name, Path: files.Path(name), Text: text})
	if v == nil {
		v = value.NewMap(0)
	}
	return v, err
}

// Placement says where the result of a merge goes.
type Placement struct {
	InPlace     bool `arg:"in_place" default:"true"`     // Change dest itself, and not a copy.
	ConvertNone bool `arg:"convert_none" default:"true"` // Take None as an empty mapping.
}

// target returns the mapping to change, given dest and what is merged with it.
func (p Placement) target(dest, other *value.Map) (*value.Map, error) {
	switch {
	case !p.ConvertNone && (dest == nil || other == nil):
		return nil, errors.New("cannot merge None unless convert_none is set")
	case !p.InPlace:
		return dest.Copy(), nil
	case dest == nil:
		return nil, errors.New("cannot merge into None in place")
	}
	return dest, nil
}

// Merge merges one mapping into another at every depth, and returns the result.
type Merge struct {
	Dest       *value.Map `arg:"dest"`        // The mapping to merge into.
	Src        *value.Map `arg:"src"`         // The mapping whose values win.
	MergeLists bool       `arg:"merge_lists"` // Add to lists, and do not replace them.
	Placement
}

// Call implements call.Query.
func (f Merge) Call(context.Context, *call.Scope) (value.Value, error) {
	merged, err := f.target(f.Dest, f.Src)
	if err != nil {
		return nil, err
	}
	return merged, value.Merge(merged, f.Src, value.MergeOptions{Lists: f.MergeLists})
}

// Update lays the same defaults under each value of a mapping, and returns the result.
type Update struct {
	Dest       *value.Map `arg:"dest"`                       // A mapping of names to their own settings.
	Defaults   *value.Map `arg:"defaults"`                   // The settings that each starts from.
	MergeLists bool       `arg:"merge_lists" default:"true"` // Add to the defaults' lists, and do not replace them.
	Placement
}

// Call implements call.Query.
func (f Update) Call(context.Context, *call.Scope) (value.Value, error) {
	nodes, err := f.target(f.Dest, f.Defaults)
	if err != nil {
		return nil, err
	}
	for i, node := range nodes.Entries() {
		own, isMap := node.Value.(*value.Map)
		if !isMap && (node.Value != nil || !f.ConvertNone) {
			return nil, fmt.Errorf("%s is a %s, not a mapping", value.Repr(node.Key), value.TypeName(node.Value))
		}
		merged := f.Defaults.Copy()
		if err := value.Merge(merged, own, value.MergeOptions{Lists: f.MergeLists}); err != nil {
			return nil, err
		}
		nodes.Entries()[i].Value = merged
	}
	return nodes, nil
}

// DeepCopy returns a copy that shares no list or mapping with the original.
type DeepCopy struct {
	Source value.Value `arg:"source,required"` // The value to copy.
}

// Call implements call.Query.
func (f DeepCopy) Call(context.Context, *call.Scope) (value.Value, error) {
	return value.Copy(f.Source), nil
}
