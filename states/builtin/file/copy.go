package file

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Copy copies a file or folder on this host, unless something is at the destination.
type Copy struct {
	Name     string `arg:"name,required"`   // The destination's absolute path.
	Source   string `arg:"source,required"` // The original's absolute path.
	Force    bool   `arg:"force"`           // Replace what is at the destination, if it differs.
	Makedirs bool   `arg:"makedirs"`        // Create missing parent folders.
	Preserve bool   `arg:"preserve"`        // Keep the original's owner and mode, whatever user, group and mode say.
	Owner
	Mode    *args.Mode `arg:"mode"`     // Octal permissions; the original's if unset.
	DirMode *args.Mode `arg:"dir_mode"` // The mode of the folders that makedirs creates.
	Subdir  bool       `arg:"subdir"`   // If name is a folder, copy into it.
}

// Plan implements states.State.
func (s Copy) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	h := env.Host
	path, origin, err := twoPaths(ctx, h, s.Name, s.Source)
	if err != nil {
		return plan, err
	}
	from, err := findTarget(h, origin, true)
	if err == nil && !from.found {
		err = host.Absentf("Source file %q is not present", origin)
	}
	if err != nil {
		return plan, err
	}
	if s.Subdir && files.IsDir(h, path) {
		path = filepath.Join(path, filepath.Base(origin))
	}
	to, err := findTarget(h, path, false)
	if err != nil || to.found && !s.Force {
		return states.Plan{Comment: fmt.Sprintf("The target file %q exists and will not be overwritten", path)}, err
	}
	a, err := s.withPrimaryGroup(ctx, h, s.Mode)
	if err != nil {
		return plan, err
	}
	described := value.MapOf(path, origin)
	if !s.Preserve {
		fresh := ownFile()
		fresh.Mode = from.info.Mode
		s.describe(described, a.Differing(fresh))
	}
	change, same, err := s.change(ctx, h, from, to, a)
	if same || err != nil {
		return states.Plan{Comment: fmt.Sprintf("%q is the same as %q", path, origin)}, err
	}
	return Doing(described, fmt.Sprintf("Copied %q to %q", origin, path), fmt.Sprintf("File %q is set to be copied to %q", origin, path), change).WithoutPreview(), nil
}

func (s *Copy) change(ctx context.Context, h host.Reader, from, to target, a files.Attributes) (_ files.Change, same bool, err error) {
	if err := refuseNesting(h, from.path, to.path); err != nil {
		return files.Change{}, false, err
	}
	copying := files.Copying{From: from.path, To: to.path, Attributes: func(path string, original files.Info) files.Attributes {
		return s.attributesOf(original, a, path == from.path)
	}}
	if to.found {
		if same, err = copying.IsDone(ctx, h); same || err != nil {
			return files.Change{}, same, err
		}
	}
	prepare, err := parentsOf(h, to.path, s.Makedirs, searchable(a.Or(files.Attributes{Mode: from.info.Attributes().Mode}), s.DirMode))
	if err != nil {
		return files.Change{}, false, err
	}
	if to.found && (to.info.IsDir() || from.info.IsDir()) {
		prepare = files.Remove(to.path)
	}
	change, err := copying.Change(h)
	return files.Sequence(prepare, change), false, err
}

func (s *Copy) attributesOf(original files.Info, a files.Attributes, isTop bool) files.Attributes {
	if s.Preserve {
		return original.Attributes()
	}
	if !isTop {
		a.Mode = nil
	}
	fresh := ownFile()
	fresh.Mode = original.Mode
	if original.IsRegular() && *a.Or(fresh.Attributes()).UID != original.UID {
		fresh.Mode &^= fs.ModeSetuid | fs.ModeSetgid // A copy must not run as someone who never agreed to it.
	}
	return a.Or(fresh.Attributes())
}

// Rename moves a file, link or folder, if it is still at the source.
type Rename struct {
	Name     string `arg:"name,required"`   // The new absolute path.
	Source   string `arg:"source,required"` // The old absolute path.
	Force    bool   `arg:"force"`           // Replace what is at the new path.
	Makedirs bool   `arg:"makedirs"`        // Create missing parent folders.
}

// Plan implements states.State.
func (s Rename) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	path, origin, err := twoPaths(ctx, env.Host, expandVariables(s.Name), expandVariables(s.Source))
	if err != nil {
		return plan, err
	}
	if _, found, err := files.Look(env.Host, origin); !found {
		return states.Plan{Comment: fmt.Sprintf("Source file %q has already been moved out of place", origin)}, err
	}
	if _, found, err := files.Look(env.Host, path); err != nil || found && !s.Force {
		return states.Plan{Comment: fmt.Sprintf("The target file %q exists and will not be overwritten", path)}, err
	}
	parents, err := parentsOf(env.Host, path, s.Makedirs, files.Attributes{})
	if err != nil {
		return plan, err
	}
	move, err := replaceWith(env.Host, origin, path, s.Force)
	return Doing(value.MapOf(path, origin), fmt.Sprintf("Moved %q to %q", origin, path), fmt.Sprintf("File %q is set to be moved to %q", origin, path), parents, move).WithoutPreview(), err
}

// expandVariables leaves a name as it is unless all its variables are set.
func expandVariables(name string) string {
	name, complete := ExpandPercent(name), true
	expanded := os.Expand(name, func(variable string) string {
		text, set := os.LookupEnv(variable)
		complete = complete && set
		return text
	})
	if !complete {
		return name
	}
	return expanded
}
