package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/file"
)

func (f Subject) resolved(ctx context.Context, h host.Reader) (string, error) {
	path, err := file.Path(ctx, h, f.Path)
	if err != nil {
		return "", err
	}
	return files.Resolve(h, path)
}

func succeeds(ctx context.Context, s *call.Scope, w host.Writer, state states.State) (value.Value, error) {
	_, err := converge(ctx, s, w, state)
	return err == nil, err
}

// Touch creates an empty file, or sets the times of what is there.
type Touch struct{ file.Touch }

// Run implements call.Action.
func (f Touch) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return succeeds(ctx, s, w, f.Touch)
}

// Remove removes a file, a link or a whole folder, and reports whether it was there.
type Remove struct {
	Subject
	_ struct{} `inert:"force"`
}

// Run implements call.Action.
func (f Remove) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return converge(ctx, s, w, file.Absent{Name: f.Path})
}

// Rmdir removes an empty folder.
type Rmdir struct {
	Subject
	Recurse   bool     `arg:"recurse"`    // First remove the empty folders below it.
	OlderThan int      `arg:"older_than"` // Remove only folders that last changed this many days ago.
	_         struct{} `unsupported:"verbose"`
}

// Run implements call.Action.
func (f Rmdir) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return converge(ctx, s, w, file.Pruned{Name: f.Path, Recurse: f.Recurse, OlderThan: f.OlderThan})
}

// Mkdir makes a folder and its parents.
type Mkdir struct {
	Path string `arg:"dir_path|path|name,required"` // The absolute path.
	file.Owner
	Mode *args.Mode `arg:"mode"` // Octal permissions for the folders that are made.
}

// Run implements call.Action.
func (f Mkdir) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	if onWindows && (f.Mode != nil || f.Group != "") {
		return nil, errUnixOnly
	}
	path, err := file.Path(ctx, w.Reader, f.Path)
	if err != nil || files.IsDir(w.Reader, path) {
		return true, err
	}
	return succeeds(ctx, s, w, file.Directory{Name: path, Owner: f.Owner, Mode: f.Mode, Makedirs: true})
}

// Makedirs makes the folders above a path. A path that ends in a slash is made too.
type Makedirs struct{ Mkdir }

// Run implements call.Action.
func (f Makedirs) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	f.Path, _ = filepath.Split(f.Path)
	_, err := f.Mkdir.Run(ctx, s, w)
	return nil, err
}

// Symlink makes a symbolic link.
type Symlink struct {
	Src string `arg:"src,required"` // The link's text.
	Subject
	Force bool `arg:"force|atomic"` // Replace a link or file that is there.
}

// Run implements call.Action.
func (f Symlink) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	if text, err := files.Readlink(w.Reader, f.Path); err == nil && text != f.Src && !f.Force {
		return nil, fmt.Errorf("Found existing symlink: %s", f.Path)
	}
	return succeeds(ctx, s, w, file.Symlink{Name: f.Path, Target: f.Src, Atomic: f.Force})
}

// Link makes a hard link.
type Link struct {
	Src string `arg:"src,required"` // The file's absolute path.
	Subject
}

// Run implements call.Action.
func (f Link) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return succeeds(ctx, s, w, file.Hardlink{Name: f.Path, Target: f.Src})
}

// Transfer is the arguments of a function that copies or moves.
type Transfer struct {
	Src string `arg:"src,required"` // The absolute path to take from.
	Dst string `arg:"dst,required"` // The absolute path to put at.
}

func (f Transfer) paths(ctx context.Context, h host.Reader) (from, to string, err error) {
	from, fromErr := file.Path(ctx, h, f.Src)
	to, err = file.Path(ctx, h, f.Dst)
	return from, to, errors.Join(fromErr, err)
}

// Copy copies a file or folder with its owner and mode.
type Copy struct {
	Transfer
	Recurse        value.Value `arg:"recurse"`         // Allow a folder. Any text is true: as a check_cmd, this gets the checked file's path here.
	RemoveExisting bool        `arg:"remove_existing"` // Replace a folder at dst, and do not add to it.
}

// Run implements call.Action.
func (f Copy) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	from, fromErr := Subject{f.Src}.resolved(ctx, w.Reader)
	to, toErr := Subject{f.Dst}.resolved(ctx, w.Reader)
	switch ontoFolder := files.IsDir(w.Reader, to); {
	case fromErr != nil || toErr != nil:
		return nil, errors.Join(fromErr, toErr)
	case !value.Truthy(f.Recurse) && (ontoFolder || files.IsDir(w.Reader, from)):
		return nil, errors.New("Cannot copy a directory, or onto one, without recurse")
	case !ontoFolder || f.RemoveExisting:
		return succeeds(ctx, s, w, file.Copy{Name: to, Source: from, Force: true, Preserve: true})
	}
	change, err := files.Copying{From: from, To: to}.Change(w.Reader)
	if err != nil {
		return nil, err
	}
	return true, change.Apply(ctx, w)
}

// Rename gives a file or folder another path, replacing a file that is there.
type Rename struct{ Transfer }

// Run implements call.Action.
func (f Rename) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	from, to, err := f.paths(ctx, w.Reader)
	if err != nil {
		return nil, err
	}
	return true, files.Rename(from, to).Apply(ctx, w)
}

// Move is file.rename that, if dst is a folder, moves into it.
type Move struct{ Transfer }

// Run implements call.Action.
func (f Move) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	from, to, err := f.paths(ctx, w.Reader)
	if err != nil {
		return nil, err
	}
	if files.IsDir(w.Reader, to) {
		to = filepath.Join(to, filepath.Base(from))
	}
	return value.MapOf("result", true, "comment", fmt.Sprintf("'%s' moved to '%s'", f.Src, f.Dst)), files.Rename(from, to).Apply(ctx, w)
}

var errUnixOnly = errors.New("a group or mode is not supported on Windows: win_acl.managed sets who may use a file")

func (f Subject) set(ctx context.Context, w host.Writer, owner file.Owner, mode *args.Mode) error {
	if onWindows && (mode != nil || owner.User == "") {
		return errUnixOnly
	}
	path, err := f.resolved(ctx, w.Reader)
	if err != nil {
		return err
	}
	a, err := owner.Attributes(ctx, w.Reader, mode)
	if err != nil {
		return err
	}
	return files.Set(path, a).Apply(ctx, w)
}

// SetMode sets a path's permissions, and returns them.
type SetMode struct {
	Subject
	Mode args.Mode `arg:"mode,required"` // Octal permissions.
}

// Run implements call.Action.
func (f SetMode) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return files.Octal(files.FromUnix(uint32(f.Mode))), f.set(ctx, w, file.Owner{}, &f.Mode)
}

// Chown sets a path's owner, and except on Windows its group.
type Chown struct {
	Subject
	file.Owner
}

// Run implements call.Action.
func (f Chown) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return nil, f.set(ctx, w, f.Owner, nil)
}

// Chgrp sets a path's group.
type Chgrp struct {
	Subject
	Group string `arg:"group,required"` // The group, by name or id.
}

// Run implements call.Action.
func (f Chgrp) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return nil, f.set(ctx, w, file.Owner{Group: f.Group}, nil)
}
