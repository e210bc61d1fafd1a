package state

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/compile"
)

var errNoMatch = errors.New("no entry of a top file matches this minion: add one to top.sls in the file roots, or name an SLS")

// selected returns what the top files and the classifier give this host. An empty name means the state_top setting.
func (o Setting) selected(ctx context.Context, s *call.Scope, name string, repeats bool) ([]top.Entry, error) {
	name = cmp.Or(name, s.Config.StateTop)
	if inTree, _, isURL := tree.ParseURL(name); isURL {
		name = inTree
	}
	entries, err := top.Select(ctx, s, top.Request{Trees: s.Trees, File: name, Repeats: repeats, Only: cmp.Or(s.Placed.Environment, o.Saltenv, s.Config.Saltenv)})
	for _, class := range s.Placed.Classes {
		if !slices.ContainsFunc(entries, func(e top.Entry) bool { return e.Environment == s.Saltenv && e.SLS == class }) {
			entries = append(entries, top.Entry{Environment: s.Saltenv, SLS: class})
		}
	}
	return entries, err
}

func (o Setting) fromTop(name string) loadFunc {
	return func(ctx context.Context, s *call.Scope) (*compile.High, error) {
		entries, err := o.selected(ctx, s, name, false)
		if err == nil && len(entries) == 0 {
			err = errNoMatch
		}
		if err != nil {
			return nil, err
		}
		return loaded(compile.Load(ctx, s, entries))
	}
}

// fromSLS takes a list of names, each of which may be several with commas between them.
func fromSLS(mods []string) loadFunc {
	return func(ctx context.Context, s *call.Scope) (*compile.High, error) {
		var entries []top.Entry
		for _, name := range args.CommaSeparated(mods) {
			entries = append(entries, top.Entry{Environment: s.Saltenv, SLS: name})
		}
		return loaded(compile.Load(ctx, s, entries))
	}
}

func fromValue(declarations *value.Map) loadFunc {
	return func(ctx context.Context, s *call.Scope) (*compile.High, error) {
		return loaded(compile.LoadValue(ctx, s, &compile.File{Saltenv: s.Saltenv}, declarations))
	}
}

// loaded stops at a file that did not load, since every requisite on its states would fail too.
func loaded(high *compile.High) (*compile.High, error) { return high, high.Problems.Err() }
