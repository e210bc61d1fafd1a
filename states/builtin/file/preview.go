package file

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Preview implements states.Previewer.
func (s Managed) Preview(ctx context.Context, env states.Env) ([]states.Written, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	var content files.Content
	var err error
	switch {
	case s.Inline.count() > 0:
		content, err = s.inlineContent(ctx, env)
	case value.Truthy(s.Source):
		content, err = source.Fetch(ctx, env.Scope, s.sourceSpec(env, s.Name))
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return written(ctx, s.Name, content, fileMode(s.Mode.given()))
}

func written(ctx context.Context, name string, content files.Content, mode *fs.FileMode) ([]states.Written, error) {
	data, err := content.Read(ctx)
	return []states.Written{{Path: name, Content: string(data), Mode: mode}}, err
}

// Preview implements states.Previewer.
func (s Recurse) Preview(ctx context.Context, env states.Env) (all []states.Written, err error) {
	if s.Extra.At("mode") != nil {
		return nil, errRecurseMode
	}
	l, err := s.list(ctx, env.Scope)
	if err != nil {
		return nil, err
	}
	var problems diag.List
	for _, name := range slices.Sorted(maps.Keys(l.leaves)) {
		leaf, target := l.leaves[name], path.Join(s.Name, name)
		if s.KeepSymlinks && leaf.Link != "" {
			continue
		}
		content, err := source.InTree(env.Scope, s.leafSpec(target), leaf.tree, leaf.saltenv, leaf.Entry).Content(ctx)
		var one []states.Written
		if err == nil {
			one, err = written(ctx, target, content, fileMode(s.FileMode.given()))
		}
		all, problems = append(all, one...), append(problems, diag.From(err)...)
	}
	return all, problems.Err()
}

// Preview implements states.Previewer, for each state that adds the text of other files to a file.
func (s Sources) Preview(ctx context.Context, env states.Env) ([]states.Written, error) {
	texts, err := s.texts(ctx, env)
	if len(texts) == 0 {
		return nil, err
	}
	return []states.Written{{Path: env.Self.Name, Content: strings.Join(texts, ""), Partial: true}}, nil
}

// Preview implements states.Previewer. It writes nothing, but later templates see what it gathers.
func (s Accumulated) Preview(ctx context.Context, env states.Env) ([]states.Written, error) {
	_, err := s.Plan(ctx, env)
	return nil, err
}
