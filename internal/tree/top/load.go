// Package top owns top files: which SLS files a host gets, for states and pillar alike.
package top

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

// Request says which top files to read.
type Request struct {
	Repeats bool // Give an SLS once for each target that names it, as state.show_top does.
	Trees   tree.Environments
	File    string // The top file's name; the state_top setting if empty.
	Only    string // The one environment to use, or "" for all.
	Pillar  bool   // Follow the rules of pillar top files, and match no pillar.
	// Render, if set, stands in for render.SLS. What it returns is only read.
	Render func(ctx context.Context, file render.File) (value.Value, error)
	// Warn, if set, gets the problems that are otherwise logged: targets that can match nothing.
	Warn func(*diag.Diagnostic)
}

// document is one top file: its environment, and its rules under theirs.
type document struct {
	environment string
	sections    []section
}

type section struct {
	environment string
	rules       []Rule
}

type loader struct {
	Request
	scope     *call.Scope
	documents []document
	read      map[[2]string]bool
	problems  diag.List
}

// Load renders the top files and merges them into one list of rules, in the order that they apply.
// Its error is a diag.List, and comes with the rules that could be read.
func Load(ctx context.Context, s *call.Scope, request Request) ([]Rule, error) {
	l := loader{Request: request, scope: s, read: map[[2]string]bool{}}
	name := tree.TopName(cmp.Or(l.File, s.Config.StateTop))
	environments := l.environments()
	for _, environment := range environments {
		t, err := l.Trees.Tree(ctx, environment)
		if err == nil {
			_, err = t.Stat(ctx, name)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
		}
		if err != nil {
			l.problems.Add(diag.Pos{}, err)
			continue
		}
		l.load(ctx, render.File{Tree: t, Saltenv: environment, Name: name})
	}
	return l.merge(environments), l.problems.Err()
}

// environments lists those whose top files are read.
func (l *loader) environments() []string {
	settings, known := l.scope.Config, l.Trees.Names()
	switch {
	case l.Only != "":
		return []string{l.Only}
	case !l.Pillar && settings.StateTopSaltenv != "":
		return []string{settings.StateTopSaltenv}
	}
	wanted := append([]string{"base"}, known...)
	if !l.Pillar && len(settings.EnvOrder) > 0 {
		wanted = settings.EnvOrder
	}
	var environments []string
	for _, name := range wanted {
		exists := slices.Contains(known, name) || slices.Contains(known, "__env__")
		if exists && name != "__env__" && !slices.Contains(environments, name) {
			environments = append(environments, name)
		}
	}
	return environments
}

func (l *loader) load(ctx context.Context, file render.File) {
	if l.read[[2]string{file.Saltenv, file.Name}] {
		return
	}
	l.read[[2]string{file.Saltenv, file.Name}] = true
	start := diag.Pos{File: &diag.File{Name: file.Name, Path: file.Tree.Path(file.Name)}}
	data, err := l.render(ctx, file)
	if err != nil {
		l.problems.Add(start, err)
		return
	}
	environments, ok := data.(*value.Map)
	if !ok && data != nil {
		l.fail(start, "a top file must map environments to targets, but this is a %s", value.TypeName(data))
	}
	doc := document{environment: file.Saltenv}
	for _, e := range environments.Entries() {
		if name := value.Str(e.Key); name != "include" {
			doc.sections = append(doc.sections, section{name, l.rules(name, e)})
		}
	}
	l.documents = append(l.documents, doc)
	if includes := environments.Entry("include"); includes != nil {
		for _, item := range l.items(*includes) {
			l.include(ctx, file, item)
		}
	}
}

func (l *loader) render(ctx context.Context, file render.File) (value.Value, error) {
	if l.Render != nil {
		return l.Render(ctx, file)
	}
	return render.SLS(ctx, l.scope.WithSaltenv(file.Saltenv), file)
}

func (l *loader) include(ctx context.Context, file render.File, item value.Entry) {
	names, err := Expand(ctx, file.Tree, value.Str(item.Value))
	l.problems.Add(item.Origin.Pos(), err)
	for _, sls := range names {
		var found bool
		switch file.Name, found, err = Find(ctx, file.Tree, sls); {
		case err != nil:
			l.problems.Add(item.Origin.Pos(), err)
		case found:
			l.load(ctx, file)
		case l.Pillar:
			l.fail(item.Origin.Pos(), "there is no top file %q to include", sls)
		default: // Salt passes over it.
			l.warn(diag.Warningf(item.Origin.Pos(), "there is no top file %q to include", sls))
		}
	}
}

func (l *loader) fail(pos diag.Pos, format string, operands ...any) {
	l.problems = append(l.problems, diag.Errorf(pos, format, operands...))
}

func (l *loader) warn(d *diag.Diagnostic) { l.Request.warn(l.scope, d) }

func (r Request) warn(s *call.Scope, d *diag.Diagnostic) {
	if r.Warn != nil {
		r.Warn(d)
	} else if s.Log != nil {
		s.Log.Warn(d.Error())
	}
}
