package pillar

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
)

// maxRenders bounds one host's pillar, which includes with keys could otherwise double at each level.
const maxRenders = 50_000

// environment loads the SLS files of one pillar environment.
type environment struct {
	*compiler
	name string
	tree tree.Tree
	own  map[string]*value.Map // By SLS name, what a file set itself when last loaded.
	open []string              // The SLS names that are being loaded.
}

// reference is a top file entry or an include.
type reference struct {
	sls      string
	pos      diag.Pos
	defaults *value.Map
	under    []string // The keys that the includes so far put its data under.
	optional bool
}

// expand keeps a pattern that matches nothing, so that it is reported as missing.
func (e *environment) expand(ctx context.Context, pattern string) ([]string, error) {
	names, err := top.Expand(ctx, e.tree, pattern)
	if len(names) == 0 && err == nil {
		names = []string{pattern}
	}
	return names, err
}

// load returns a file's data merged with that of its includes. The result is only to be read.
func (e *environment) load(ctx context.Context, ref reference) *value.Map {
	name, data := e.read(ctx, ref)
	if data == nil {
		return nil
	}
	includes := data.Entry("include")
	if includes != nil {
		data = data.Clone()
		data.Delete("include")
	}
	e.own[ref.sls] = data
	if includes == nil {
		e.visitFile(name, ref, data)
		return data
	}
	e.open = append(e.open, ref.sls)
	defer func() { e.open = e.open[:len(e.open)-1] }()
	merged := newStack(e.scope.Config)
	steps := []func(){
		func() { e.includeAll(ctx, merged, name, ref, includes) },
		func() { e.visitFile(name, ref, data); merged.push(data) },
	}
	if e.scope.Config.PillarIncludesWin {
		slices.Reverse(steps)
	}
	for _, step := range steps {
		step()
	}
	e.report(ref.pos, merged.err)
	return merged.data
}

func (e *environment) visitFile(name string, ref reference, data *value.Map) {
	if e.Visit != nil {
		e.Visit(Layer{Source: "top", Environment: e.name, File: name, Via: ref.pos, Data: nest(ref.under, data, nil)})
	}
}

func (e *environment) read(ctx context.Context, ref reference) (string, *value.Map) {
	if e.renders++; e.renders > maxRenders {
		e.report(diag.Pos{}, diag.Errorf(diag.Pos{}, "the includes come to more than %d files", maxRenders))
		return "", nil
	}
	name, found, err := top.Find(ctx, e.tree, ref.sls)
	if err == nil && !found && !ref.optional {
		known, _ := top.Names(ctx, e.tree)
		err = diag.Errorf(ref.pos, "there is no pillar SLS %q in environment %q", ref.sls, e.name).WithHelp(top.Advice(ref.sls, known))
	}
	if !found {
		e.report(ref.pos, err)
		return "", nil
	}
	rendered, err := e.render(ctx, render.File{Tree: e.tree, Saltenv: e.name, Name: name, SLS: ref.sls, Vars: ref.defaults})
	data, isMap := rendered.(*value.Map)
	if err == nil && !isMap && value.Truthy(rendered) {
		err = diag.Errorf(diag.Pos{}, "a pillar file must map keys to values, but this is a %s", value.TypeName(rendered))
	}
	if err != nil {
		e.report(diag.Pos{File: &diag.File{Name: name, Path: e.tree.Path(name)}}, err)
		return "", nil
	}
	return name, data
}

func (e *environment) includeAll(ctx context.Context, merged *stack, file string, from reference, includes *value.Entry) {
	list, ok := includes.Value.(*value.List)
	if !ok {
		if includes.Value != nil { // It is None when a template has left out every item.
			e.report(includes.Origin.Pos(), diag.Errorf(diag.Pos{}, "include must be a list of SLS names, not a %s", value.TypeName(includes.Value)))
		}
		return
	}
	for i, item := range list.Items {
		origin := cmp.Or(list.Origin(i), includes.Origin)
		include, err := parseInclude(item)
		if err != nil {
			e.report(origin.Pos(), err)
			continue
		}
		// As in Salt, defaults also reach the includes that follow, and those of the included file.
		if include.hasOptions {
			from.defaults = include.Defaults
		}
		var keys []string
		if include.Key != "" {
			keys = strings.Split(include.Key, ":")
		}
		names, err := e.resolve(ctx, include.name, file, from.sls)
		e.report(origin.Pos(), err)
		for _, sls := range names {
			ref := reference{sls: sls, pos: origin.Pos(), defaults: from.defaults, under: slices.Concat(from.under, keys)}
			if data := e.include(ctx, ref, include.hasOptions); data.Len() > 0 {
				merged.push(nest(keys, data, origin))
			}
		}
	}
}

// include follows Salt for a file that comes a second time: it gives its own data again, but not that of
// its includes. With a key or defaults it is loaded afresh, where Salt would ignore the new defaults.
func (e *environment) include(ctx context.Context, ref reference, hasOptions bool) *value.Map {
	data, seen := e.own[ref.sls]
	if !seen || hasOptions && !slices.Contains(e.open, ref.sls) {
		return e.load(ctx, ref)
	}
	if e.Visit != nil {
		name, _, _ := top.Find(ctx, e.tree, ref.sls)
		e.visitFile(name, ref, data)
	}
	return data
}

// resolve expands an include. One that starts with dots is relative to the including file;
// if there is no such file it is taken from the root, where Salt looks too.
func (e *environment) resolve(ctx context.Context, name, file, from string) ([]string, error) {
	name = strings.ReplaceAll(name, "/", ".")
	bare := strings.TrimLeft(name, ".")
	if bare == name {
		return e.expand(ctx, name)
	}
	folders := strings.Split(file, "/")
	relative := strings.Join(append(folders[:max(len(folders)-len(name)+len(bare), 0)], bare), ".")
	for _, pattern := range []string{relative, bare} {
		names, err := e.expand(ctx, pattern)
		if err != nil {
			return nil, err
		}
		if _, found, err := top.Find(ctx, e.tree, names[0]); err != nil || found && names[0] != from || len(names) > 1 {
			return names, err
		}
	}
	return []string{relative}, nil
}

type include struct {
	Key        string     `arg:"key"`
	Defaults   *value.Map `arg:"defaults"`
	name       string
	hasOptions bool
}

func parseInclude(item value.Value) (include, error) {
	switch item := item.(type) {
	case string, int:
		if name := value.Str(item); strings.Trim(name, "./") != "" {
			return include{name: name}, nil
		}
	case *value.Map:
		if item.Len() == 1 {
			e := item.Entries()[0]
			if options, ok := e.Value.(*value.Map); ok || e.Value == nil {
				parsed := include{name: value.Str(e.Key), hasOptions: true}
				return parsed, args.Bind(&parsed, nil, options)
			}
		}
	}
	return include{}, diag.Errorf(diag.Pos{}, "an include must be an SLS name, or a name with key and defaults indented below it")
}

func nest(keys []string, data *value.Map, origin *value.Origin) *value.Map {
	for _, key := range slices.Backward(keys) {
		outer := value.NewMap(1)
		outer.Put(value.Entry{Key: key, Value: data, Origin: origin})
		data = outer
	}
	return data
}
