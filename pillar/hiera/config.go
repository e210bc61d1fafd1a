package hiera

import (
	"cmp"
	"context"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

type configFile struct {
	Version   int          `arg:"version"`
	Defaults  *value.Map   `arg:"defaults"`
	Hierarchy *value.Value `arg:"hierarchy"`
	_         struct{}     `inert:"plan_hierarchy"`
}

// backend is what a level can leave to the defaults.
type backend struct {
	Datadir string   `arg:"datadir"`
	Format  string   `arg:"data_hash" choices:"yaml_data,json_data"`
	_       struct{} `inert:"options"` // Neither format has any.
}

type level struct {
	backend
	Name   string   `arg:"name,required"`
	Paths  []string `arg:"paths|path"`
	Globs  []string `arg:"globs|glob"`
	Mapped []string `arg:"mapped_paths"`
	origin *value.Origin
}

func (h *hierarchy) levels(ctx context.Context) []level {
	start := diag.Pos{File: &diag.File{Name: configName, Path: h.Tree.Path(configName)}, Line: 1}
	v, err := h.Load(ctx, configName, "yaml_data")
	settings, _ := v.(*value.Map)
	if err == nil && settings.At("version") != 5 {
		err = diag.Errorf(start, "only version 5 of hiera.yaml is read").WithHelp(`it must say "version: 5"`)
	}
	var file configFile
	if err == nil {
		err = args.Bind(&file, nil, settings)
	}
	defaults := backend{Datadir: "data", Format: "yaml_data"}
	if err == nil {
		err = bindLevel(&defaults, file.Defaults)
	}
	if h.problems.Add(start, err); err != nil {
		return nil
	}
	if file.Hierarchy == nil {
		return []level{{backend: defaults, Paths: []string{"common.yaml"}}}
	}
	list, ok := (*file.Hierarchy).(*value.List)
	if !ok {
		h.fail(settings.Entry("hierarchy").Origin.Pos(), "hierarchy must be a list of levels")
		return nil
	}
	var levels []level
	for i, item := range list.Items {
		l := level{backend: defaults, origin: list.Origin(i)}
		keys, _ := item.(*value.Map)
		switch err := bindLevel(&l, keys); {
		case err != nil:
			h.problems.Add(cmp.Or(l.origin.Pos(), start), err)
		case min(len(l.Paths), 1)+min(len(l.Globs), 1)+min(len(l.Mapped), 1) != 1:
			h.fail(l.origin.Pos(), "level %q needs exactly one of path, paths, glob, globs and mapped_paths", l.Name)
		case l.Mapped != nil && len(l.Mapped) != 3:
			h.fail(l.origin.Pos(), "mapped_paths must list a variable, a name for each of its items, and a path")
		default:
			levels = append(levels, l)
		}
	}
	return levels
}

func bindLevel(target any, keys *value.Map) error {
	for _, name := range []string{"lookup_key", "data_dig", "hiera3_backend", "uri", "uris"} {
		if e := keys.Entry(name); e != nil {
			return diag.Errorf(e.Origin.Pos(), "%s names a Ruby backend; only data_hash with yaml_data or json_data is read", name)
		}
	}
	return args.Bind(target, nil, keys)
}
