package file

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/value"
)

// Subject is the argument of a function that is about one path.
type Subject struct {
	Path string `arg:"path,required"` // The path.
}

// Basename returns what follows a path's last separator.
type Basename struct{ Subject }

// Call implements call.Query.
func (f Basename) Call(context.Context, *call.Scope) (value.Value, error) {
	_, name := filepath.Split(f.Path)
	return name, nil
}

// Dirname returns what comes before a path's last separator.
type Dirname struct{ Subject }

// Call implements call.Query.
func (f Dirname) Call(context.Context, *call.Scope) (value.Value, error) {
	folder, _ := filepath.Split(f.Path)
	if trimmed := strings.TrimRightFunc(folder, func(c rune) bool { return c == '/' || c == filepath.Separator }); trimmed != filepath.VolumeName(folder) {
		return trimmed, nil
	}
	return folder, nil
}

// Join joins paths. An absolute one replaces what came before it.
type Join struct {
	Parts []string `arg:"*"` // The paths.
}

// Call implements call.Query.
func (f Join) Call(context.Context, *call.Scope) (value.Value, error) {
	joined := ""
	for _, part := range f.Parts {
		switch {
		case joined == "" || filepath.IsAbs(part):
			joined = part
		case os.IsPathSeparator(joined[len(joined)-1]):
			joined += part
		default:
			joined += string(filepath.Separator) + part
		}
	}
	return joined, nil
}

// Normpath returns a path without its redundant parts.
type Normpath struct{ Subject }

// Call implements call.Query.
func (f Normpath) Call(context.Context, *call.Scope) (value.Value, error) {
	return filepath.Clean(f.Path), nil
}

// Pardir returns the name of a parent folder.
type Pardir struct{}

// Call implements call.Query.
func (Pardir) Call(context.Context, *call.Scope) (value.Value, error) { return "..", nil }

// ApplyTemplateOnContents renders a text.
type ApplyTemplateOnContents struct {
	Contents string     `arg:"contents,required"` // The text.
	Template string     `arg:"template"`          // The engine; with none, the text is returned as it is.
	Context  *value.Map `arg:"context"`           // Variables, which override defaults.
	Defaults *value.Map `arg:"defaults"`          // Variables.
	Saltenv  string     `arg:"saltenv"`           // The environment that it imports from.
}

// Call implements call.Query.
func (f ApplyTemplateOnContents) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if f.Template == "" {
		return f.Contents, nil
	}
	vars := value.NewMap(0)
	vars.Update(f.Defaults)
	vars.Update(f.Context)
	return render.Template(ctx, s, render.Text{Engine: f.Template, Saltenv: f.Saltenv, Name: "contents", Source: []byte(f.Contents), Vars: vars})
}
