// Package hiera turns a Hiera 5 hierarchy into pillar: every key of every level, with the value
// that "puppet lookup" would give.
package hiera

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/yaml/rubyyaml"
)

const (
	configName = "hiera.yaml"
	optionsKey = "lookup_options"
)

// Request is a pillar root and a host.
type Request struct {
	Tree           tree.Tree
	Environment    string
	Facts, Trusted *value.Map
	// Load is the function Load on Tree, or a cache of it. What it returns is only read.
	Load func(ctx context.Context, name, format string) (value.Value, error)
	// Visit is given each data file that exists and the level that chose it, from the weakest to the strongest.
	Visit func(name string, level diag.Pos, data *value.Map)
}

// Load reads a file whose format is yaml_data or json_data, and opens its secrets.
func Load(ctx context.Context, s *call.Scope, t tree.Tree, name, format string) (value.Value, error) {
	data, err := t.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	file := &diag.File{Name: name, Path: t.Path(name)}
	if file.Text, err = textfile.Clean(name, data); err != nil {
		return nil, err
	}
	var v value.Value
	if format == "yaml_data" {
		v, err = rubyyaml.Load(file)
	} else if v, err = value.ParseJSON(file.Text); err != nil {
		err = diag.Errorf(file.Locate(0, 0), "%w", err)
	}
	if _, isMap := v.(*value.Map); err == nil && v != nil && !isMap {
		err = diag.Errorf(file.Locate(1, 0), "want keys and values, not a %s", value.TypeName(v))
	}
	if err != nil {
		return nil, err
	}
	return render.OpenSecrets(ctx, s, file.Text, v, false)
}

type dataFile struct {
	name  string
	level int
	pos   diag.Pos
	data  *value.Map
}

// found is a key's entry in one file.
type found struct {
	value.Entry
	file *dataFile
}

type hierarchy struct {
	Request
	files    []*dataFile // From the strongest to the weakest.
	entries  map[string][]found
	options  map[string]strategy
	patterns []keyOptions
	resolved map[string]value.Value
	open     []string // The keys that are being resolved.
	spent    int      // The size of what interpolation has made.
	problems diag.List
}

// Compile returns the hierarchy's data, or nil if the tree has no hiera.yaml. The result shares
// parts with what Load gave. The error is a diag.List.
func Compile(ctx context.Context, request Request) (*value.Map, error) {
	if _, err := request.Tree.Stat(ctx, configName); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	h := &hierarchy{Request: request, entries: map[string][]found{}, resolved: map[string]value.Value{}}
	for i, level := range h.levels(ctx) {
		for _, name := range h.locate(ctx, level) {
			h.read(ctx, &dataFile{name: name, level: i, pos: level.origin.Pos()}, level.Format)
		}
	}
	h.readOptions()
	data := value.NewMap(len(h.entries))
	for _, file := range slices.Backward(h.files) {
		h.Visit(file.name, file.pos, file.data)
		for key := range file.data.Names() {
			if key != optionsKey && !data.Has(key) {
				data.Put(value.Entry{Key: key, Value: h.resolve(key), Origin: h.entries[key][0].Origin})
			}
		}
	}
	return data, h.problems.Err()
}

func (h *hierarchy) read(ctx context.Context, file *dataFile, format string) {
	entry, err := h.Tree.Stat(ctx, file.name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && entry.Mode.IsDir() {
		return
	}
	v, err := h.Load(ctx, file.name, format)
	h.problems.Add(file.pos, err)
	file.data, _ = v.(*value.Map)
	h.files = append(h.files, file)
	for _, e := range file.data.Entries() {
		key := value.Str(e.Key)
		h.entries[key] = append(h.entries[key], found{e, file})
	}
}

// resolve gives a key's merged value; nil if it has none, or after a problem.
func (h *hierarchy) resolve(key string) value.Value {
	if v, done := h.resolved[key]; done || len(h.entries[key]) == 0 {
		return v
	}
	candidates := h.entries[key]
	if slices.Contains(h.open, key) || len(h.open) > value.MaxDepth {
		h.fail(candidates[0].pos(), "the lookup of %q leads back to itself, or too deep: %.300s", key, strings.Join(append(h.open, key), " -> "))
		return nil
	}
	h.open = append(h.open, key)
	defer func() { h.open = h.open[:len(h.open)-1] }()
	options := h.optionsFor(key)
	if options.Strategy == "first" {
		candidates = candidates[:1]
	}
	// Puppet merges the files of a level first, which matters to a knockout.
	var levels [][]value.Value
	for i, c := range candidates {
		v := h.interpolate(c.Value, c)
		if err := options.accepts(v, len(candidates)); err != nil {
			h.fail(c.pos(), "%s: %w", key, err)
			return nil
		}
		if i == 0 || c.file.level != candidates[i-1].file.level {
			levels = append(levels, nil)
		}
		levels[len(levels)-1] = append(levels[len(levels)-1], v)
	}
	merged := make([]value.Value, len(levels))
	for i, values := range levels {
		merged[i] = options.fold(values)
	}
	h.resolved[key] = options.convert(options.fold(merged))
	return h.resolved[key]
}

func (f found) pos() diag.Pos {
	if pos := f.Origin.Pos(); pos.File != nil {
		return pos
	}
	return diag.Pos{File: &diag.File{Name: f.file.name}}
}

func (h *hierarchy) fail(pos diag.Pos, format string, operands ...any) {
	h.problems = append(h.problems, diag.Errorf(pos, format, operands...))
}
