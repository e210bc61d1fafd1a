// Package render turns the files of a tree into data and text, as Salt's renderers do.
// It owns #! pipelines, and the variables and tags that Salt gives to templates.
package render

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/text/textfile"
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
	Engine  string    // jinja, pongo2 or py. For Pipeline, the renderers to use if Source has no #! line.
	Tree    tree.Tree // Holds what it imports; nil means the scope's tree for Saltenv.
	Saltenv string    // "" means the scope's.
	Name    string    // Its name in Tree, or a path or label for one from elsewhere.
	Source  []byte
	Vars    *value.Map // Further variables, which override the usual ones.
}

// SLS runs a file through its #! pipeline, or else the renderer setting's. An empty file gives
// an empty map, and a missing one an error that is fs.ErrNotExist. Other errors are diagnostics.
// Under a lenient guide, an error such as a repeated key comes with the rest of the data.
func SLS(ctx context.Context, s *call.Scope, f File) (value.Value, error) {
	data, err := f.Tree.Read(ctx, f.Name)
	if err != nil {
		return nil, err
	}
	r := rendering{scope: s, File: f, inPipeline: true}
	return r.pipeline(ctx, data, s.Config.Renderer)
}

// Pipeline is SLS for text that is not a state or pillar file.
func Pipeline(ctx context.Context, s *call.Scope, t Text) (value.Value, error) {
	r := t.rendering(s)
	r.inPipeline = true
	return r.pipeline(ctx, t.Source, t.Engine)
}

// Template renders a file's contents. As in Salt, a binary file comes back as it is, a UTF-8 byte
// order mark is kept, and lines end as they do on this system.
func Template(ctx context.Context, s *call.Scope, t Text) (string, error) {
	engine := engineNamed(t.Engine)
	if engine == nil {
		return "", fmt.Errorf("template format %q is not supported: use jinja, pongo2 or py", t.Engine)
	}
	if isBinary(t.Source) {
		return string(t.Source), nil
	}
	r := t.rendering(s)
	file, err := r.source(t.Name, t.Source)
	if err != nil {
		return "", err
	}
	out, err := r.expand(ctx, engine, file)
	if err != nil {
		return "", err
	}
	if mark := "\ufeff"; bytes.HasPrefix(t.Source, []byte(mark)) {
		out.Text = mark + out.Text
	}
	if runtime.GOOS == "windows" {
		return strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(out.Text), nil
	}
	return out.Text, nil
}

// isBinary is false for text in another encoding that has tags: copying that would lose them silently.
func isBinary(data []byte) bool {
	switch {
	case bytes.IndexByte(data, 0) >= 0:
		return !bytes.HasPrefix(data, []byte("\xff\xfe")) && !bytes.HasPrefix(data, []byte("\xfe\xff")) ||
			!hasTags(bytes.ReplaceAll(data, []byte{0}, nil))
	case utf8.Valid(data):
		return false
	}
	return !hasTags(data)
}

func hasTags(data []byte) bool {
	return bytes.Contains(data, []byte("{{")) || bytes.Contains(data, []byte("{%"))
}

// rendering is one file on its way through the renderers.
type rendering struct {
	scope  *call.Scope
	shield *shield // Nil if values are printed as they are.
	File
	inPipeline bool // False for a file template, which has no sls or tpldir, and whose output is not parsed.
}

func (t Text) rendering(s *call.Scope) *rendering {
	return &rendering{scope: s, File: File{Tree: t.Tree, Saltenv: cmp.Or(t.Saltenv, s.Saltenv), Name: t.Name, Vars: t.Vars}}
}

func (r *rendering) source(name string, data []byte) (*diag.File, error) {
	text, err := textfile.Clean(name, data)
	file := &diag.File{Name: name, Text: text}
	if r.Tree != nil {
		file.Path = r.Tree.Path(name)
	}
	return file, err
}

// read loads a file that a template imports.
func (r *rendering) read(ctx context.Context, name string) (*diag.File, error) {
	name, err := tree.CleanName(name)
	if err != nil {
		return nil, err
	}
	if r.Tree == nil {
		if r.Tree, err = r.scope.Tree(ctx, r.Saltenv); err != nil {
			return nil, err
		}
	}
	data, err := r.Tree.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	return r.source(name, data)
}
