package file

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/windows/security"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/windows/access"
)

// Symlink makes sure that a symbolic link exists and leads to the target, which need not exist.
// A link or file is replaced in one step.
type Symlink struct {
	Name       string `arg:"name,required"`   // The link's absolute path.
	Target     string `arg:"target,required"` // The link's text.
	Force      bool   `arg:"force"`           // Remove a file or folder that is in the way.
	Backupname string `arg:"backupname"`      // Where to move a file or folder that is in the way.
	Makedirs   bool   `arg:"makedirs"`        // Create missing parent folders.
	Owner
	Mode    *args.Mode `arg:"mode"`                   // The mode of the folders that makedirs creates.
	Atomic  bool       `arg:"atomic"`                 // Replace a file that is in the way.
	Inherit bool       `arg:"inherit_user_and_group"` // When the link is replaced, keep the owner that is not given.
	access.Salt
	_ struct{} `unsupported:"disallow_copy_and_unlink,follow_symlinks"`
}

// Plan implements states.State.
func (s Symlink) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	path, err := Path(ctx, env.Host, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	a, err := s.withPrimaryGroup(ctx, env.Host, s.Mode)
	if onWindows {
		a, err = s.withAccess(env.Host, s.Salt, security.Folder)
	}
	if err != nil {
		return states.Plan{}, err
	}
	t, err := findTarget(env.Host, path, false)
	if err != nil {
		return states.Plan{}, err
	}
	u, err := s.update(env.Host, t, a)
	if err != nil || u.described == nil {
		return states.Plan{Comment: "Symlink " + path + " is present"}, err
	}
	if u.described.Has("ownership") {
		return Doing(u.described, "Set ownership of symlink "+path, "The ownership of the symlink "+path+" is set to be changed", u.change), nil
	}
	parents, err := parentsOf(env.Host, path, s.Makedirs, a)
	plan := Doing(u.described, "Created new symlink "+path+" -> "+s.Target, "Symlink "+path+" to "+s.Target+" is set for creation", parents, u.change)
	plan.Steps[0].Preview = u.preview
	if t.found && !t.info.IsLink() {
		plan.Pending += ", in place of a " + t.info.Kind()
		return plan.WithoutPreview(), err
	}
	return plan, err
}

func (s *Symlink) update(h host.Reader, t target, a files.Attributes) (u update, err error) {
	a = ownerOnly(a) // The rest is for the folders that are made.
	u.described = value.MapOf("new", t.path)
	prepare := files.Sequence()
	switch {
	case !t.found:
	case t.info.IsLink():
		text, err := files.Readlink(h, t.path)
		if err != nil || files.Key(filepath.Clean(text)) == files.Key(filepath.Clean(s.Target)) {
			return s.ownership(t, a), err
		}
		if u.preview = value.MapOf("change", t.path); s.Inherit {
			a = a.Or(t.info.Attributes())
		}
	case s.Backupname != "":
		prepare, err = moveAside(h, t.path, s.Backupname, s.Force)
	case s.Force && t.info.IsDir():
		prepare = files.Remove(t.path)
	case !s.Force && (!s.Atomic || t.info.IsDir()):
		err = fmt.Errorf("A %s exists where the symlink %s should be; force or backupname would replace it", t.info.Kind(), t.path)
	}
	u.change = files.Sequence(prepare, files.Symlink(t.path, s.Target, a))
	return u, err
}

func (s *Symlink) ownership(t target, a files.Attributes) update {
	if a.Differing(t.info).IsZero() {
		return update{}
	}
	owner := s.User + ":" + s.Group
	if onWindows {
		owner = cmp.Or(s.WinOwner, s.User)
	}
	return update{described: value.MapOf("ownership", owner), change: files.Set(t.path, a)}
}

// Hardlink makes sure that a path is another name for a file.
type Hardlink struct {
	Name     string `arg:"name,required"`   // The link's absolute path.
	Target   string `arg:"target,required"` // The file's absolute path.
	Force    bool   `arg:"force"`           // Replace a file that is in the way and has no other name.
	Makedirs bool   `arg:"makedirs"`        // Create missing parent folders, owned by user and group.
	Owner
	DirMode *args.Mode `arg:"dir_mode"` // The mode of those folders.
}

// Plan implements states.State.
func (s Hardlink) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	path, original, err := twoPaths(ctx, env.Host, s.Name, s.Target)
	if err != nil {
		return states.Plan{}, err
	}
	a, err := s.withPrimaryGroup(ctx, env.Host, s.DirMode)
	if err != nil {
		return states.Plan{}, err
	}
	from, err := findTarget(env.Host, original, true)
	if err != nil {
		return states.Plan{}, err
	}
	t, err := findTarget(env.Host, path, false)
	described := value.MapOf("new", path)
	switch {
	case err != nil:
		return states.Plan{}, err
	case !from.found:
		return states.Plan{}, host.Absentf("Target %s for hard link does not exist", original)
	case from.info.IsDir() || t.info.IsDir():
		return states.Plan{}, fmt.Errorf("Unable to hard link %s to %s: one is a directory", path, original)
	case t.found && t.info.IsSame(from.info):
		return unchanged("Target of hard link " + path + " is already pointing to " + original)
	case t.found && t.info.Links < 2 && !s.Force:
		return states.Plan{}, fmt.Errorf("File exists where the hard link %s should be", path)
	case t.found && t.info.Links < 2:
		described.Set("forced", "File for hard link was forcibly replaced")
	}
	parents, err := parentsOf(env.Host, path, s.Makedirs, a)
	plan := Doing(described, "Created new hard link "+path+" -> "+original, "Hard link "+path+" to "+original+" is set for creation",
		parents, files.Hardlink(path, from.path))
	if described.Has("forced") {
		return plan.WithoutPreview(), err
	}
	return plan, err
}

func twoPaths(ctx context.Context, h host.Reader, first, second string) (string, string, error) {
	first, err := Path(ctx, h, first)
	if err != nil {
		return "", "", err
	}
	second, err = Path(ctx, h, second)
	return first, second, err
}
