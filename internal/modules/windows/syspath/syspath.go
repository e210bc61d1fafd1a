// Package syspath owns the win_path.* functions.
package syspath

import (
	"context"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/syspath"
	"github.com/natron-cm/natron/internal/modules/windows/reg"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[GetPath]("win_path.get_path"),
		call.Observer[Exists]("win_path.exists"),
		call.Changer[Add]("win_path.add"),
		call.Changer[Remove]("win_path.remove"),
		call.Changer[reg.BroadcastChange]("win_path.rehash"),
	}
}

// Folder is the argument that names a folder.
type Folder struct {
	Path string `arg:"path,required"` // The folder.
}

func (f Folder) edit(ctx context.Context, w host.Writer, edit func(syspath.Path) (syspath.Path, error)) (value.Value, error) {
	before, err := syspath.Read(w.Reader)
	if err != nil {
		return nil, err
	}
	after, err := edit(before)
	if err != nil || slices.Equal(before.Folders, after.Folders) {
		return true, err
	}
	change, err := after.Store(f.Path)
	if err != nil {
		return nil, err
	}
	return true, change.Apply(ctx, w)
}

// GetPath lists the folders of the machine's PATH.
type GetPath struct{}

// Call implements call.Query.
func (GetPath) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	path, err := syspath.Read(s.Host)
	folders := value.NewList()
	for _, folder := range path.Folders {
		folders.Append(syspath.Clean(folder))
	}
	return folders, err
}

// Exists tells whether a folder is in the machine's PATH.
type Exists struct{ Folder }

// Call implements call.Query.
func (f Exists) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	path, err := syspath.Read(s.Host)
	return path.Index(f.Path) >= 0, err
}

// Add puts a folder in the machine's PATH.
type Add struct {
	Folder
	Index *int     `arg:"index"` // Its place: 0 is first and -1 last. If unset, a new folder goes last.
	_     struct{} `inert:"rehash"`
}

// Run implements call.Action.
func (f Add) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.edit(ctx, w, func(p syspath.Path) (syspath.Path, error) { return p.With(f.Path, f.Index) })
}

// Remove takes a folder out of the machine's PATH.
type Remove struct {
	Folder
	_ struct{} `inert:"rehash"`
}

// Run implements call.Action.
func (f Remove) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.edit(ctx, w, func(p syspath.Path) (syspath.Path, error) { return p.Without(f.Path), nil })
}
