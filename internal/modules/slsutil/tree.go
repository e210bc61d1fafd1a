package slsutil

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/source"
	"github.com/natron-cm/natron/internal/value"
)

// Renderer runs a file or some text through its #! pipeline, and returns the result.
type Renderer struct {
	Path    string     `arg:"path"`                                  // A salt:// or other URL, or a local path.
	Text    string     `arg:"string"`                                // The text, in place of a path.
	Default string     `arg:"default_renderer" default:"jinja|yaml"` // The pipeline if there is no #! line.
	Vars    *value.Map `arg:"**"`                                    // Variables for the template, as are the keys of context; saltenv also picks the tree.
}

// Call implements call.Query.
func (f Renderer) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if more, ok := f.Vars.At("context").(*value.Map); ok {
		f.Vars.Delete("context")
		f.Vars.Update(more)
	}
	text := render.Text{Engine: f.Default, Saltenv: f.Vars.Text("saltenv"), Name: "<string>", Source: []byte(f.Text), Vars: f.Vars}
	if text.Saltenv != "" {
		s = s.WithSaltenv(text.Saltenv)
	}
	if f.Path == "" && f.Text == "" {
		return nil, errors.New("slsutil.renderer needs a path or a string")
	}
	if f.Path != "" {
		var inTree bool
		if text.Name, _, inTree = tree.ParseURL(f.Path); !inTree {
			text.Name = f.Path
			s.Observe()
		}
		content, err := source.Fetch(ctx, s, source.Spec{Source: f.Path, SkipVerify: true, Discard: true})
		if err != nil {
			return nil, err
		}
		if text.Source, err = content.Read(ctx); err != nil {
			return nil, err
		}
	}
	return render.Pipeline(ctx, s, text)
}

// Name is a path in the state tree.
type Name struct {
	Path    string `arg:"path,required"` // From the root of the tree, without salt://.
	Saltenv string `arg:"saltenv"`       // The environment; the job's if unset.
}

func (n Name) look(ctx context.Context, s *call.Scope) (entry tree.Entry, found bool, err error) {
	files, err := s.Tree(ctx, n.Saltenv)
	if err != nil {
		return entry, false, err
	}
	if entry, err = files.Stat(ctx, n.Path); errors.Is(err, fs.ErrNotExist) {
		return entry, false, nil
	}
	return entry, err == nil, err
}

// FileExists says whether the state tree has a file.
type FileExists struct{ Name }

// Call implements call.Query.
func (f FileExists) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	entry, found, err := f.look(ctx, s)
	return found && !entry.Mode.IsDir(), err
}

// DirExists says whether the state tree has a folder.
type DirExists struct{ Name }

// Call implements call.Query.
func (f DirExists) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	entry, found, err := f.look(ctx, s)
	return found && entry.Mode.IsDir(), err
}

// PathExists says whether the state tree has a file or folder.
type PathExists struct{ Name }

// Call implements call.Query.
func (f PathExists) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	_, found, err := f.look(ctx, s)
	return found, err
}

// FindUp returns the path of the nearest file with one of some names, in a folder of the state tree or above it.
type FindUp struct {
	Start   string   `arg:"startpath"`          // The folder to start in; the root if unset.
	Names   []string `arg:"filenames,required"` // The names to look for in each folder, in order.
	Saltenv string   `arg:"saltenv"`            // The environment; the job's if unset.
}

// Call implements call.Query.
func (f FindUp) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	folder := path.Join(".", f.Start)
	if _, found, err := (Name{folder, f.Saltenv}).look(ctx, s); !found {
		return nil, errors.Join(err, fmt.Errorf("the starting path %s is not in the state tree", folder))
	}
	for ; ; folder = path.Dir(folder) {
		for _, name := range f.Names {
			candidate := Name{path.Join(folder, name), f.Saltenv}
			if _, found, err := candidate.look(ctx, s); found || err != nil {
				return candidate.Path, err
			}
		}
		if folder == "." {
			return nil, fmt.Errorf("there is no %s in %q or any folder above it", strings.Join(f.Names, " or "), f.Start)
		}
	}
}
