package file

import (
	"context"
	"errors"
	"runtime"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

const onWindows = runtime.GOOS == "windows"

func (f Subject) flags(ctx context.Context, h host.Reader) (path string, info files.Info, err error) {
	if !onWindows {
		return "", info, errors.New("only files on Windows have these attributes")
	}
	if path, err = f.resolved(ctx, h); err == nil {
		info, err = files.Lstat(h, path)
	}
	return path, info, err
}

// GetAttributes returns which attributes a file has, on Windows.
type GetAttributes struct{ Subject }

// Call implements call.Query.
func (f GetAttributes) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	_, info, err := f.flags(ctx, s.Host)
	if err != nil {
		return nil, err
	}
	has := func(flag files.Flags) bool { return info.Flags&flag != 0 }
	named, err := files.Lstat(s.Host, f.Path)
	return value.MapOf(
		"archive", has(files.Archive), "reparsePoint", named.Flags&0x400 != 0, "compressed", has(0x800), "directory", info.IsDir(),
		"encrypted", has(0x4000), "hidden", has(files.Hidden), "normal", has(0x80), "notIndexed", has(files.NotIndexed), "offline", has(0x1000),
		"readonly", has(files.ReadOnly), "system", has(files.System), "temporary", has(files.Temporary), "symbolicLink", named.IsLink(),
	), err
}

// SetAttributes sets or clears a file's attributes, on Windows. One that is not given stays as it is.
type SetAttributes struct {
	Subject
	Archive    *bool `arg:"archive"`    // It has changed since the last backup.
	Hidden     *bool `arg:"hidden"`     // Listings leave it out.
	Normal     bool  `arg:"normal"`     // Clear them all.
	NotIndexed *bool `arg:"notIndexed"` // Search does not index it.
	ReadOnly   *bool `arg:"readonly"`   // It cannot be written.
	System     *bool `arg:"system"`     // It is the system's.
	Temporary  *bool `arg:"temporary"`  // It is short-lived.
}

// Run implements call.Action.
func (f SetAttributes) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	path, info, err := f.flags(ctx, w.Reader)
	if err != nil {
		return nil, err
	}
	if f.Normal {
		info.Flags = 0
	}
	for flag, on := range map[files.Flags]*bool{
		files.Archive: f.Archive, files.Hidden: f.Hidden, files.NotIndexed: f.NotIndexed, files.ReadOnly: f.ReadOnly, files.System: f.System, files.Temporary: f.Temporary,
	} {
		switch {
		case on == nil:
		case *on && f.Normal:
			return nil, errors.New("normal cannot be combined with another attribute")
		case *on:
			info.Flags |= flag
		default:
			info.Flags &^= flag
		}
	}
	return true, files.SetFlags(path, info.Flags).Apply(ctx, w)
}
