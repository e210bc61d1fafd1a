// Package render turns the files of a tree into data and text, as Salt's renderers do.
// It owns #! pipelines, and the variables, tags and filters that Salt gives to templates.
package render

import (
	"context"
	"errors"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/saltyaml"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
)

// File names a state, pillar or top file.
type File struct {
	Tree    tree.Tree // Holds the file and what it imports.
	Saltenv string
	Name    string     // Such as a/init.sls.
	SLS     string     // Such as a; "" for a top file.
	Vars    *value.Map // Further variables, which override the usual ones.
}

// Text is the source of a `template:` argument.
type Text struct {
	Engine  string    // jinja or pongo2.
	Tree    tree.Tree // Holds what it imports; nil means the scope's tree for Saltenv.
	Saltenv string    // "" means the scope's.
	Name    string    // Its name in Tree, or a path or label for one from elsewhere.
	SLS     string    // Of the state that uses it.
	Source  []byte
	Vars    *value.Map // Further variables, which override the usual ones.
}

// SLS runs a file through its #! pipeline, or else the renderer setting's. An empty file gives
// an empty map, and a missing one an error that is fs.ErrNotExist. Other errors are diagnostics.
func SLS(ctx context.Context, _ *call.Scope, f File) (value.Value, error) {
	data, err := f.Tree.Read(ctx, f.Name)
	if err != nil {
		return nil, err
	}
	v, err := saltyaml.Load(string(data), &diag.File{Name: f.Name, Text: string(data)})
	if v == nil && err == nil {
		v = value.NewMap(0)
	}
	return v, err
}

// Template renders a file's contents.
func Template(_ context.Context, _ *call.Scope, _ Text) (string, error) {
	return "", errors.ErrUnsupported
}
