package file

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states/builtin/windows/access"
)

// Mode is a mode argument that may also be keep, for the source's own.
type Mode struct {
	bits args.Mode
	keep bool
}

// DecodeArg implements args.Decoder.
func (m *Mode) DecodeArg(v value.Value, typed string) error {
	if m.keep = strings.EqualFold(value.Str(v), "keep"); m.keep {
		return nil
	}
	return m.bits.DecodeArg(v, typed)
}

// given returns the mode, unless there is none or it is keep.
func (m *Mode) given() *args.Mode {
	if m == nil || m.keep {
		return nil
	}
	return &m.bits
}

func (m *Mode) isKeep() bool { return m != nil && m.keep }

func fileMode(m *args.Mode) *fs.FileMode {
	if m == nil {
		return nil
	}
	return new(files.FromUnix(uint32(*m)))
}

// Suffix is a backup argument: what is added to the file's name, or False for no backup.
type Suffix string

// DecodeArg implements args.Decoder.
func (s *Suffix) DecodeArg(v value.Value, _ string) error {
	switch {
	case !value.Truthy(v):
		*s = ""
	case v == true:
		*s = ".bak"
	default:
		*s = Suffix(value.Str(v))
	}
	return nil
}

// Words is a program's options: a list, or a text that is split as a shell would.
type Words []string

// DecodeArg implements args.Decoder.
func (w *Words) DecodeArg(v value.Value, _ string) (err error) {
	if _, isList := value.Sequence(v); isList {
		*w = texts(v)
		return nil
	}
	*w, err = shellquote.Split(value.Str(v))
	return err
}

// Owner holds the arguments that say whose a file is.
type Owner struct {
	User  string `arg:"user|owner"` // The owner, by name or id; on Windows by name or SID.
	Group string `arg:"group"`      // The group, by name or id. On Windows it is ignored, with a warning.
}

// Attributes looks the owner up. A number that names no account is an id. On Windows there is
// only the user: each state's Check says so of the group and the mode.
func (o Owner) Attributes(ctx context.Context, h host.Reader, mode *args.Mode) (a files.Attributes, err error) {
	if onWindows {
		return o.withAccess(h, access.Salt{}, security.File)
	}
	a.Mode = fileMode(mode)
	if o.User != "" {
		user, found, err := accounts.LookupUser(ctx, h, o.User)
		if a.UID, err = idOf("User", o.User, user.UID, found, err); err != nil {
			return a, err
		}
	}
	if o.Group != "" {
		group, found, err := accounts.LookupGroup(ctx, h, o.Group)
		if a.GID, err = idOf("Group", o.Group, group.GID, found, err); err != nil {
			return a, err
		}
	}
	return a, nil
}

func idOf(kind, name string, id int, found bool, err error) (*int, error) {
	if found || err != nil {
		return &id, err
	}
	if number, err := strconv.ParseUint(name, 10, 32); err == nil {
		return new(int(number)), nil
	}
	return nil, host.Absentf("%s %s is not available", kind, name)
}

// withPrimaryGroup is Attributes for the states that give a user's file that user's group.
func (o Owner) withPrimaryGroup(ctx context.Context, h host.Reader, mode *args.Mode) (files.Attributes, error) {
	a, err := o.Attributes(ctx, h, mode)
	if err != nil || a.UID == nil || a.GID != nil {
		return a, err
	}
	user, found, err := accounts.UserByID(ctx, h, *a.UID)
	if found {
		a.GID = &user.GID
	}
	return a, err
}

// describe adds to changes the attributes that differ, under Salt's keys.
func (o Owner) describe(changes *value.Map, differing files.Attributes) *value.Map {
	if differing.UID != nil {
		changes.Set("user", o.User)
	}
	if differing.GID != nil && o.Group != "" {
		changes.Set("group", o.Group)
	}
	if differing.Mode != nil && !onWindows {
		changes.Set("mode", files.Octal(*differing.Mode))
	}
	return changes
}

// ownFile is what a new file's owner and mode are reported as changes from.
func ownFile() files.Info {
	return files.Info{UID: max(os.Geteuid(), 0), GID: max(os.Getegid(), 0), Mode: 0o600}
}

// Expand replaces a leading ~ or ~user with that home folder.
func Expand(ctx context.Context, h host.Reader, name string) (string, error) {
	rest, ok := strings.CutPrefix(name, "~")
	if !ok {
		return name, nil
	}
	login, below, _ := strings.Cut(filepath.ToSlash(rest), "/")
	home, err := homeOf(ctx, h, login)
	return filepath.Join(home, below), err
}

// Path expands a name and returns the clean path, which must be absolute.
func Path(ctx context.Context, h host.Reader, name string) (string, error) {
	name, err := Expand(ctx, h, name)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(name) {
		return "", fmt.Errorf("Specified file %s is not an absolute path", name)
	}
	return files.Clean(name)
}

func homeOf(ctx context.Context, h host.Reader, login string) (string, error) {
	if login != "" {
		user, err := accounts.RequireUser(ctx, h, login)
		return user.Home, err
	}
	if home, err := os.UserHomeDir(); err == nil {
		return home, nil
	}
	user, _, err := accounts.UserByID(ctx, h, os.Geteuid()) // A service has no HOME.
	return user.Home, err
}

// searchable gives the folders that are made for a file its owner, and its mode
// with the x bit for each class that has any.
func searchable(a files.Attributes, dirMode *args.Mode) files.Attributes {
	if dirMode != nil || a.Mode == nil {
		a.Mode = fileMode(dirMode)
		return a
	}
	mode := a.Mode.Perm()
	for class := fs.FileMode(0o7); class <= 0o700; class <<= 3 {
		if mode&class != 0 {
			mode |= class & 0o111
		}
	}
	a.Mode = &mode
	return a
}

// parentsOf returns the change that gives path a folder to be in.
func parentsOf(h host.Reader, path string, makedirs bool, a files.Attributes) (files.Change, error) {
	parent := filepath.Dir(path)
	switch info, err := files.Stat(h, parent); {
	case err == nil && info.IsDir():
		return files.Sequence(), nil
	case err == nil:
		return files.Change{}, fmt.Errorf("The parent %s is a %s, not a directory", parent, info.Kind())
	case !files.IsMissing(err):
		return files.Change{}, err
	case !makedirs:
		return files.Change{}, host.Absentf("Parent directory not present: %s (makedirs: True would create it)", parent)
	}
	return files.MkdirAll(parent, a), nil
}
