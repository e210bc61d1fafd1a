package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/builtin/file"
)

func (f Subject) expanded(ctx context.Context, s *call.Scope) (string, error) {
	return file.Expand(ctx, s.Host, f.Path)
}

// is answers False for a path that cannot be looked at, as Python's tests do.
func (f Subject) is(ctx context.Context, s *call.Scope, stat func(host.Reader, string) (files.Info, error), kind fs.FileMode) (value.Value, error) {
	path, err := f.expanded(ctx, s)
	if err == nil && path != "" {
		if info, err := stat(s.Host, path); err == nil {
			return info.Mode.Type() == kind, nil
		}
	}
	return false, nil
}

// FileExists reports whether a path leads to a plain file.
type FileExists struct{ Subject }

// Call implements call.Query.
func (f FileExists) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.is(ctx, s, files.Stat, 0)
}

// DirectoryExists reports whether a path leads to a folder.
type DirectoryExists struct{ Subject }

// Call implements call.Query.
func (f DirectoryExists) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.is(ctx, s, files.Stat, fs.ModeDir)
}

// IsLink reports whether a path is a symbolic link.
type IsLink struct{ Subject }

// Call implements call.Query.
func (f IsLink) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.is(ctx, s, files.Lstat, fs.ModeSymlink)
}

// IsFifo reports whether a path leads to a named pipe.
type IsFifo struct{ Subject }

// Call implements call.Query.
func (f IsFifo) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.is(ctx, s, files.Stat, fs.ModeNamedPipe)
}

// IsBlkdev reports whether a path leads to a block device.
type IsBlkdev struct{ Subject }

// Call implements call.Query.
func (f IsBlkdev) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.is(ctx, s, files.Stat, fs.ModeDevice)
}

// IsChrdev reports whether a path leads to a character device.
type IsChrdev struct{ Subject }

// Call implements call.Query.
func (f IsChrdev) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.is(ctx, s, files.Stat, fs.ModeDevice|fs.ModeCharDevice)
}

// IsHardlink reports whether a path leads to a file that has another name too.
type IsHardlink struct{ Subject }

// Call implements call.Query.
func (f IsHardlink) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	_, info, err := Followed{f.Subject, true}.stat(ctx, s)
	return err == nil && info.IsRegular() && info.Links > 1, nil
}

// PathExistsGlob reports whether any path matches a glob.
type PathExistsGlob struct{ Subject }

// Call implements call.Query.
func (f PathExistsGlob) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	pattern, err := f.expanded(ctx, s)
	if err != nil {
		return nil, err
	}
	matches, err := filepath.Glob(pattern)
	return len(matches) > 0, err
}

// Readlink returns a link's text.
type Readlink struct {
	Subject
	Canonicalize bool `arg:"canonicalize"` // Return where it leads in the end.
}

// Call implements call.Query.
func (f Readlink) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	path, err := file.Path(ctx, s.Host, f.Path)
	if err != nil {
		return nil, err
	}
	if f.Canonicalize {
		return files.RealPath(s.Host, path)
	}
	return files.Readlink(s.Host, path)
}

// Readdir lists the names in a folder, with . and .. first.
type Readdir struct{ Subject }

// Call implements call.Query.
func (f Readdir) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	path, err := file.Path(ctx, s.Host, f.Path)
	if err != nil {
		return nil, err
	}
	entries, err := files.ReadDir(s.Host, path)
	names := value.NewList(".", "..")
	for _, e := range entries {
		names.Append(e.Name)
	}
	return names, err
}

// Followed is the arguments of a function that describes a path.
type Followed struct {
	Subject
	FollowSymlinks bool `arg:"follow_symlinks" default:"true"` // If False, describe a link itself.
}

func (f Followed) stat(ctx context.Context, s *call.Scope) (path string, info files.Info, err error) {
	if path, err = f.expanded(ctx, s); err != nil {
		return path, info, err
	}
	if f.FollowSymlinks && files.Exists(s.Host, path) {
		info, err = files.Stat(s.Host, path)
	} else if info, err = files.Lstat(s.Host, path); files.IsMissing(err) {
		err = fmt.Errorf("Path not found: %s", path)
	}
	return path, info, err
}

func (f Followed) field(ctx context.Context, s *call.Scope, name string) (value.Value, error) {
	stats, err := f.stats(ctx, s)
	return stats.At(name), err
}

func (f Followed) stats(ctx context.Context, s *call.Scope) (*value.Map, error) {
	path, info, err := f.stat(ctx, s)
	if err != nil {
		return nil, err
	}
	user, userErr := UIDToUser{info.UID}.Call(ctx, s)
	group, groupErr := GIDToGroup{strconv.Itoa(info.GID)}.Call(ctx, s)
	target, err := files.RealPath(s.Host, path)
	seconds := func(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
	kinds := map[fs.FileMode]string{
		0: "file", fs.ModeDir: "dir", fs.ModeSymlink: "link", fs.ModeNamedPipe: "pipe", fs.ModeSocket: "socket",
		fs.ModeDevice: "block", fs.ModeDevice | fs.ModeCharDevice: "char",
	}
	stats := value.MapOf(
		"inode", value.FromBig(new(big.Int).SetUint64(info.Inode)), "uid", info.UID, "gid", info.GID, "group", group, "user", user,
		"atime", seconds(info.Accessed), "mtime", seconds(info.Modified), "ctime", seconds(info.Changed),
		"size", int(info.Size), "mode", files.Octal(info.Mode), "type", kinds[info.Mode.Type()], "target", target,
	)
	if !onWindows || err != nil {
		return stats, errors.Join(userErr, groupErr, err)
	}
	if info.IsLink() {
		target = path
	}
	return stats, addWindowsOwner(s.Host, stats, info.Securable(target))
}

// addWindowsOwner answers as Salt does there: the group is the owner again, and pgroup the primary group.
func addWindowsOwner(h host.Reader, stats *value.Map, o security.Object) error {
	d, err := security.Read(h, o, security.OwnerPart|security.GroupPart)
	short := func(sid security.SID) string {
		name := security.Name(h, sid)
		return name[strings.IndexByte(name, '\\')+1:]
	}
	stats.Update(value.MapOf("uid", string(d.Owner), "gid", string(d.Owner), "pgid", string(d.Group),
		"user", short(d.Owner), "group", short(d.Owner), "pgroup", short(d.Group)))
	return err
}

// Stats describes a path: its type, owner, mode, size and times.
type Stats struct {
	Subject
	HashType       string `arg:"hash_type"`                      // Add a hash of this type, as sum.
	FollowSymlinks bool   `arg:"follow_symlinks" default:"true"` // If False, describe a link itself.
}

// Call implements call.Query.
func (f Stats) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	stats, err := Followed{f.Subject, f.FollowSymlinks}.stats(ctx, s)
	if err != nil || f.HashType == "" {
		return stats, err
	}
	sum, err := GetHash{Subject: f.Subject, Form: f.HashType}.Call(ctx, s)
	stats.Set("sum", sum)
	return stats, err
}

// GetMode returns a path's permissions, as four octal digits.
type GetMode struct{ Followed }

// Call implements call.Query.
func (f GetMode) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.field(ctx, s, "mode")
}

// GetUser returns the name of a path's owner.
type GetUser struct{ Followed }

// Call implements call.Query.
func (f GetUser) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.field(ctx, s, "user")
}

// GetGroup returns the name of a path's group.
type GetGroup struct{ Followed }

// Call implements call.Query.
func (f GetGroup) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.field(ctx, s, "group")
}

// GetUID returns the id of a path's owner.
type GetUID struct{ Followed }

// Call implements call.Query.
func (f GetUID) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.field(ctx, s, "uid")
}

// GetGID returns the id of a path's group.
type GetGID struct{ Followed }

// Call implements call.Query.
func (f GetGID) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.field(ctx, s, "gid")
}
