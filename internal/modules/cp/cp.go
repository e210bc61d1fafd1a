// Package cp holds the functions that list and fetch the files of the tree and the web.
package cp

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the cp functions.
func Functions() []call.Function {
	functions := []call.Function{
		call.Pure[Envs]("cp.envs"),
		call.Pure[ListMaster]("cp.list_master"),
		call.Pure[ListMasterDirs]("cp.list_master_dirs"),
		call.Pure[ListMasterSymlinks]("cp.list_master_symlinks"),
		call.Pure[ListStates]("cp.list_states"),
		call.Observer[GetFileStr]("cp.get_file_str"),
		call.Observer[HashFile]("cp.hash_file"),
		call.Observer[IsCached]("cp.is_cached"),
		call.Observer[StatFile]("cp.stat_file"),
		call.Changer[CacheDir]("cp.cache_dir"),
		call.Changer[CacheFile]("cp.cache_file"),
		call.Changer[CacheFiles]("cp.cache_files"),
		call.Changer[GetDir]("cp.get_dir"),
		call.Changer[GetFile]("cp.get_file"),
		call.Changer[GetURL]("cp.get_url"),
	}
	for i, f := range functions {
		functions[i] = f.Needing(call.NeedsFiles)
	}
	return append(functions, call.Changer[GetTemplate]("cp.get_template").Needing(call.NeedsFiles|call.NeedsPillar))
}

// Environment is the argument that chooses a tree.
type Environment struct {
	Saltenv string `arg:"saltenv"` // The environment; the job's if unset.
}

func (e Environment) in(s *call.Scope) *call.Scope {
	return s.WithSaltenv(cmp.Or(e.Saltenv, s.Saltenv))
}

// Listing is the arguments of a function that lists the tree.
type Listing struct {
	Environment
	Prefix string `arg:"prefix"` // List only the names that start with this.
}

func (l Listing) entries(ctx context.Context, s *call.Scope) ([]tree.Entry, error) {
	t, err := s.Tree(ctx, l.Saltenv)
	if err != nil {
		return nil, err
	}
	prefix := strings.Trim(l.Prefix, "/")
	entries, err := t.List(ctx, path.Dir(prefix))
	if source.IsMissing(err) {
		return nil, nil
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e tree.Entry) bool { return !strings.HasPrefix(e.Name, prefix) }), err
}

func (l Listing) names(ctx context.Context, s *call.Scope, folders bool) (names []string, err error) {
	entries, err := l.entries(ctx, s)
	for _, e := range entries {
		if e.Mode.IsDir() == folders {
			names = append(names, e.Name)
		}
	}
	return names, err
}

// ListMaster lists the tree's files.
type ListMaster struct{ Listing }

// Call implements call.Query.
func (f ListMaster) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	names, err := f.names(ctx, s, false)
	return value.ListOf(names), err
}

// ListMasterDirs lists the tree's folders.
type ListMasterDirs struct{ Listing }

// Call implements call.Query.
func (f ListMasterDirs) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	names, err := f.names(ctx, s, true)
	return value.ListOf(names), err
}

// ListMasterSymlinks maps the tree's links to their texts.
type ListMasterSymlinks struct{ Listing }

// Call implements call.Query.
func (f ListMasterSymlinks) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	entries, err := f.entries(ctx, s)
	links := value.NewMap(0)
	for _, e := range entries {
		if e.Link != "" {
			links.Set(e.Name, e.Link)
		}
	}
	return links, err
}

// ListStates lists the names of the tree's SLS files.
type ListStates struct{ Environment }

// Call implements call.Query.
func (f ListStates) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	names, err := Listing{Environment: f.Environment}.names(ctx, s, false)
	var states []string
	for _, name := range names {
		if sls, ok := strings.CutSuffix(name, ".sls"); ok {
			states = append(states, strings.ReplaceAll(strings.TrimSuffix(sls, "/init"), "/", "."))
		}
	}
	slices.Sort(states)
	return value.ListOf(slices.Compact(states)), err
}

// Envs lists the environments.
type Envs struct{}

// Call implements call.Query.
func (Envs) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return value.ListOf(s.Trees.Names()), nil
}
