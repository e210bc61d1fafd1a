// Package slsutil holds the slsutil.* functions, which help in writing templates.
package slsutil

import (
	"context"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/render/serialize"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Pure[Update]("slsutil.update"),
		call.Pure[Merge]("slsutil.merge"),
		call.Pure[MergeAll]("slsutil.merge_all"),
		call.Pure[Serialize]("slsutil.serialize"),
		call.Pure[Deserialize]("slsutil.deserialize"),
		call.Pure[BoolStr]("slsutil.boolstr"),
		call.Pure[Banner]("slsutil.banner"),
		call.Pure[Renderer]("slsutil.renderer").Needing(call.NeedsFiles | call.NeedsPillar),
		call.Pure[FileExists]("slsutil.file_exists").Needing(call.NeedsFiles),
		call.Pure[DirExists]("slsutil.dir_exists").Needing(call.NeedsFiles),
		call.Pure[PathExists]("slsutil.path_exists").Needing(call.NeedsFiles),
		call.Pure[FindUp]("slsutil.findup").Needing(call.NeedsFiles),
	}
}

// Update merges one mapping into another in place, and returns that.
type Update struct {
	Dest       *value.Map `arg:"dest,required"`                   // The mapping to change.
	Upd        *value.Map `arg:"upd,required"`                    // The mapping whose values win.
	Recursive  bool       `arg:"recursive_update" default:"true"` // Merge at every depth, and not only the top.
	MergeLists bool       `arg:"merge_lists"`                     // Add to lists, and do not replace them.
}

// Call implements call.Query.
func (f Update) Call(context.Context, *call.Scope) (value.Value, error) {
	if !f.Recursive {
		f.Dest.Update(f.Upd)
		return f.Dest, nil
	}
	return f.Dest, value.Merge(f.Dest, f.Upd, value.MergeOptions{Lists: f.MergeLists})
}

// Merging says how mappings merge.
type Merging struct {
	Strategy   string `arg:"strategy" default:"smart"` // smart, recurse, overwrite, list or none.
	Renderer   string `arg:"renderer" default:"yaml"`  // What smart goes by: any but yamlex means recurse.
	MergeLists bool   `arg:"merge_lists"`              // Add to lists, and do not replace them.
}

func (m Merging) merge(a, b *value.Map) (*value.Map, error) {
	if m.Strategy == "smart" && strings.Contains(m.Renderer, "yamlex") {
		return nil, fmt.Errorf("the renderer %q would need the aggregate strategy, which Natron does not have", m.Renderer)
	}
	merged := a.Copy()
	return merged, value.Merge(merged, b, value.MergeOptions{Strategy: m.Strategy, Lists: m.MergeLists && m.Strategy != "none"})
}

// Merge returns two mappings merged into a new one.
type Merge struct {
	A *value.Map `arg:"obj_a,required"` // The mapping to start from.
	B *value.Map `arg:"obj_b,required"` // The mapping whose values win.
	Merging
}

// Call implements call.Query.
func (f Merge) Call(context.Context, *call.Scope) (value.Value, error) { return f.merge(f.A, f.B) }

// MergeAll returns a list of mappings merged into a new one.
type MergeAll struct {
	All []*value.Map `arg:"lst,required"` // The mappings. Later values win.
	Merging
}

// Call implements call.Query.
func (f MergeAll) Call(context.Context, *call.Scope) (_ value.Value, err error) {
	merged := value.NewMap(0)
	for _, m := range f.All {
		if merged, err = f.merge(merged, m); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// Serialize writes a value as text.
type Serialize struct {
	Format  string      `arg:"serializer,required"` // yaml, json, toml, configparser, python, msgpack or keyvalue.
	Value   value.Value `arg:"obj,required"`        // The value.
	Options *value.Map  `arg:"**"`                  // The serializer's options, such as indent.
}

// Call implements call.Query.
func (f Serialize) Call(context.Context, *call.Scope) (value.Value, error) {
	text, err := serialize.Dump(f.Format, f.Value, f.Options)
	if f.Format == "msgpack" {
		return value.Bytes(text), err
	}
	return text, err
}

// Deserialize reads a value from text.
type Deserialize struct {
	Format  string     `arg:"serializer,required"`       // yaml, json, toml, configparser, msgpack or keyvalue.
	Text    string     `arg:"stream_or_string,required"` // The text.
	Options *value.Map `arg:"**"`                        // The serializer's options.
}

// Call implements call.Query.
func (f Deserialize) Call(context.Context, *call.Scope) (value.Value, error) {
	return serialize.Load(f.Format, f.Text, f.Options)
}

// BoolStr returns one of two words, by whether a value is true.
type BoolStr struct {
	Value value.Value `arg:"value,required"`        // The value to test.
	True  value.Value `arg:"true" default:"true"`   // The result if it is true.
	False value.Value `arg:"false" default:"false"` // The result if it is false.
}

// Call implements call.Query.
func (f BoolStr) Call(context.Context, *call.Scope) (value.Value, error) {
	if value.Truthy(f.Value) {
		return f.True, nil
	}
	return f.False, nil
}
