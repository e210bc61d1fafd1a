package file

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Absent makes sure that nothing is at a path. A folder is removed with all that is in it.
// A link is removed, and never what it leads to.
type Absent struct {
	Name string `arg:"name,required"` // The absolute path.
}

// Plan implements states.State.
func (s Absent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	path, err := Path(ctx, env.Host, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if path == filepath.Dir(path) {
		return states.Plan{}, fmt.Errorf("Refusing to make %q absent", path)
	}
	info, found, err := files.Look(env.Host, path)
	if !found {
		return states.Plan{Comment: "File " + path + " is not present"}, err
	}
	kind := "File "
	if info.IsDir() {
		kind = "Directory "
	}
	return Doing(value.MapOf("removed", s.Name), "Removed "+strings.ToLower(kind)+path, kind+path+" is set for removal", files.Remove(path)), nil
}

// Exists fails unless something is at a path. It changes nothing.
type Exists struct {
	Name string `arg:"name,required"` // The path.
}

// Plan implements states.State.
func (s Exists) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	there, err := isThere(ctx, env.Host, s.Name)
	if err == nil && !there {
		err = host.Absentf("Specified path %s does not exist", s.Name)
	}
	return states.Plan{Comment: "Path " + s.Name + " exists"}, err
}

// Missing fails if something is at a path. It changes nothing.
type Missing struct {
	Name string `arg:"name,required"` // The path.
}

// Plan implements states.State.
func (s Missing) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	there, err := isThere(ctx, env.Host, s.Name)
	if there {
		err = fmt.Errorf("Specified path %s exists", s.Name)
	}
	return states.Plan{Comment: "Path " + s.Name + " is missing"}, err
}

func isThere(ctx context.Context, h host.Reader, name string) (bool, error) {
	path, err := Expand(ctx, h, name)
	if err == nil {
		_, err = files.Stat(h, path)
	}
	if files.IsMissing(err) {
		return false, nil
	}
	return err == nil, err
}

// Touch creates an empty file, or sets the times of what is there. With no time given it always acts.
type Touch struct {
	Name     string `arg:"name,required"` // The absolute path.
	Atime    *int64 `arg:"atime"`         // When it was last read, in seconds since 1970; now if unset.
	Mtime    *int64 `arg:"mtime"`         // When it was last changed, in seconds since 1970; now if unset.
	Makedirs bool   `arg:"makedirs"`      // Create missing parent folders.
}

// Plan implements states.State.
func (s Touch) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	t, err := targetNamed(ctx, env.Host, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	accessed, accessedIsRight := timeOr(s.Atime, t.info.Accessed)
	modified, modifiedIsRight := timeOr(s.Mtime, t.info.Modified)
	stamp := files.SetTimes(t.path, accessed, modified)
	switch {
	case !t.found:
		parents, err := parentsOf(env.Host, t.path, s.Makedirs, files.Attributes{})
		return Doing(value.MapOf("new", s.Name), "Created empty file "+s.Name, "File "+s.Name+" is set to be created",
			parents, files.Put(t.path, files.Content{}, files.Attributes{}), stamp), err
	case (s.Atime != nil || s.Mtime != nil) && accessedIsRight && modifiedIsRight:
		return unchanged("File " + s.Name + " exists and has the correct times")
	}
	return Doing(value.MapOf("touched", s.Name), "Updated times on "+t.info.Kind()+" "+s.Name, "Times set to be updated on file "+s.Name, stamp), nil
}

func timeOr(seconds *int64, have time.Time) (want time.Time, isRight bool) {
	if seconds == nil {
		return time.Now(), true
	}
	return time.Unix(*seconds, 0), have.Unix() == *seconds
}

// targetNamed finds what a name argument leads to.
func targetNamed(ctx context.Context, h host.Reader, name string) (target, error) {
	path, err := Path(ctx, h, name)
	if err != nil {
		return target{}, err
	}
	return findTarget(h, path, true)
}
