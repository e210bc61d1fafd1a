// Package explain shows what a host would get from a tree, and why. Its subpackages draw
// the requisites, compare two trees and describe SLS files to editors.
package explain

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/offline"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/tree/top"
	"github.com/natron-cm/natron/internal/value"
)

// Subject is one host of a site. It gathers the errors and the secrets that it meets,
// so nothing should be masked until all is compiled.
type Subject struct {
	*offline.Run
	Site   *offline.Site
	Errors diag.List
	Fatal  diag.List // Those of Errors that keep some states from being known.
}

// Start compiles a host's pillar.
func Start(ctx context.Context, site *offline.Site, host *offline.Host) *Subject {
	s := &Subject{Run: site.Start(ctx, host), Site: site}
	for _, problem := range s.PillarProblems {
		// The secrets of a file that failed are not known, so no line of it may be quoted.
		unquoted := *problem
		if file := problem.Pos.File; file != nil {
			unquoted.Pos.File = &diag.File{Name: file.Name, Path: file.Path}
		}
		s.fail(diag.List{&unquoted}, true)
	}
	s.learn(s.Pillar)
	for _, layer := range s.Layers { // A value that was overridden is a secret still.
		s.learn(layer.Data)
	}
	return s
}

func (s *Subject) learn(data value.Value) {
	value.Walk(value.Copy(data), func(key, v value.Value, origin *value.Origin) value.Value {
		if isSecret(key, v, origin) {
			s.Scope.Secrets.Add(v, secret.Marked)
		}
		return v
	})
}

func (s *Subject) fail(problems diag.List, stopsTheRun bool) {
	for _, problem := range problems {
		_, unsure := value.StandsIn(problem.Message)
		if problem.Severity == diag.Error && (stopsTheRun || !unsure && !errors.Is(problem, call.ErrOffline)) {
			if s.Errors = append(s.Errors, problem); stopsTheRun {
				s.Fatal = append(s.Fatal, problem)
			}
		}
	}
}

// Compile compiles the named SLS files, or with none what the top file gives the host.
func (s *Subject) Compile(ctx context.Context, names ...string) *offline.Compiled {
	var entries []top.Entry
	for _, name := range names {
		entries = append(entries, top.Entry{Environment: s.Scope.Saltenv, SLS: name})
	}
	if len(names) == 0 {
		var problems diag.List
		entries, problems = s.Top(ctx)
		s.fail(problems, true)
	}
	compiled := s.Run.Compile(ctx, entries)
	s.fail(compiled.Program.Problems, true)
	for _, state := range compiled.States {
		s.fail(slices.Concat(state.Bound.Problems, state.FileProblems), false)
		s.learn(state.Args)
		if t, known := s.Site.Types[state.TypeName()]; known {
			for name, v := range state.Args.All() {
				if p := args.Describe(t.Struct).Param(value.Str(name)); p != nil && p.Secret {
					s.Scope.Secrets.Add(v, secret.Marked)
				}
			}
		}
	}
	return compiled
}

// Runs compiles the named SLS files, or else all that the host could be given: its highstate,
// or each SLS file by itself in a tree that has no top file, such as a formula.
func (s *Subject) Runs(ctx context.Context, names ...string) (runs []*offline.Compiled) {
	if len(names) > 0 || s.hasTop(ctx) {
		return []*offline.Compiled{s.Compile(ctx, names...)}
	}
	fatal := s.Fatal
	for _, name := range s.slsNames(ctx) {
		runs = append(runs, s.Compile(ctx, name))
	}
	s.Fatal = fatal // One file's failure says nothing of the others.
	return runs
}

func (s *Subject) hasTop(ctx context.Context) bool {
	return slices.ContainsFunc(s.Site.States.Names(), func(environment string) bool {
		t, err := s.Site.States.Tree(ctx, environment)
		if err == nil {
			_, err = t.Stat(ctx, strings.TrimPrefix(s.Site.StateTop(), "salt://"))
		}
		return err == nil
	})
}

func (s *Subject) slsNames(ctx context.Context) []string {
	t, err := s.Scope.Tree(ctx, "")
	if err != nil { // A pillar repository has no states.
		return nil
	}
	names, err := top.Names(ctx, t)
	s.fail(diag.From(err), true)
	return names
}

// Mask hides the secrets in a text.
func (s *Subject) Mask(text string) string {
	masked := s.Scope.Secrets.Text(text)
	if masked == text && s.Scope.Secrets.In(text) > secret.None { // A short secret that is a file's only line.
		return secret.Mask + "\n"
	}
	return masked
}
