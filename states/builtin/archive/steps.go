package archive

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/archive"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/file"
)

func (x *extraction) path(m archive.Member) string { return filepath.Join(x.target, m.Name) }

func (x *extraction) topLevel() []archive.Member {
	return slices.DeleteFunc(slices.Clone(x.members), func(m archive.Member) bool { return strings.Contains(m.Name, "/") })
}

// isDotted reports whether all is below "./", which Salt counts as the one top-level folder.
func (x *extraction) isDotted() bool {
	return !slices.ContainsFunc(x.members, func(m archive.Member) bool { return !m.Dotted })
}

func (x *extraction) checkToplevel() error {
	top := slices.DeleteFunc(x.topLevel(), func(m archive.Member) bool { return m.Kind == archive.Symlink })
	if !x.EnforceToplevel || x.isDotted() || len(top) == 0 || len(top) == 1 && top[0].Kind == archive.Folder {
		return nil
	}
	return fmt.Errorf("Archive does not have a single top-level directory. To extract it straight into %s, set 'enforce_toplevel' to False", x.target)
}

// survey is how the folder differs from the archive's list.
type survey struct {
	missing bool
	misfits []string // Paths of another type than their members.
}

func (x *extraction) survey() (s survey, err error) {
	replaced := map[string]bool{} // What is below a misfit goes with it, and is not looked at.
	for _, m := range x.members {
		path := x.path(m)
		if replaced[filepath.Dir(path)] {
			replaced[path] = true
			continue
		}
		info, found, err := files.Look(x.h, path)
		switch {
		case err != nil:
			return s, err
		case !found:
			s.missing, replaced[path] = true, true
		case !x.fits(m, info):
			s.misfits, replaced[path] = append(s.misfits, path), true
		}
	}
	return s, nil
}

func (x *extraction) fits(m archive.Member, info files.Info) bool {
	switch m.Kind {
	case archive.Symlink:
		return info.IsLink()
	case archive.Folder:
		if info.IsLink() { // Such as /bin, where it leads to /usr/bin.
			resolved, err := archive.Inside(x.h, x.target, x.path(m))
			return err == nil && files.IsDir(x.h, resolved)
		}
		return info.IsDir()
	default:
		return info.IsRegular()
	}
}

// removals lists what must go before unpacking.
func (x *extraction) removals(found survey) (paths []string, err error) {
	switch {
	case x.CleanParent:
		paths = []string{x.target}
	case x.Clean:
		for _, m := range x.topLevel() {
			paths = append(paths, x.path(m))
		}
	case len(found.misfits) > 0 && !x.Force:
		return nil, fmt.Errorf("These paths exist, but are not of the type that the archive has; 'force: True' would remove them:\n- %s", strings.Join(found.misfits, "\n- "))
	default:
		paths = found.misfits
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		_, there, _ := files.Look(x.h, path)
		return !there
	}), nil
}

func (x *extraction) planUnpacking(ctx context.Context, found survey) (states.Plan, error) {
	removed, err := x.removals(found)
	if err != nil {
		return states.Plan{}, err
	}
	unpacking := archive.Unpacking{Archive: x.archive, Target: x.target, Members: x.members}
	described := value.NewMap(4)
	if unpacking.Attributes, err = x.attributes(ctx, described); err != nil {
		return states.Plan{}, err
	}
	var changes []files.Change
	for _, path := range removed {
		changes = append(changes, files.Remove(path))
	}
	if len(removed) > 0 {
		described.Set("removed", value.ListOf(removed))
	}
	if x.CleanParent || !files.Exists(x.h, x.target) {
		changes = append(changes, files.MkdirAll(x.target, files.Attributes{UID: x.owner.UID, Access: x.owner.Access}))
		described.Set("directories_created", value.NewList(x.target+string(filepath.Separator)))
	}
	described.Set("extracted_files", x.names())
	pending := fmt.Sprintf("Archive %s would be extracted to %s: %d paths", x.from, x.target, len(x.members))
	if len(removed) > 0 {
		pending += ", after removing " + strings.Join(removed, ", ")
	}
	plan := file.Doing(described, fmt.Sprintf("%s extracted to %s", x.from, x.target), pending, append(changes, unpacking.Change(), x.finish())...)
	plan.Steps[0].Preview = value.NewMap(0) // As in Salt, a dry run tells it in the comment.
	return plan, nil
}

func (x *extraction) names() *value.List {
	names := value.NewList()
	for _, m := range x.members {
		if x.TrimOutput <= 0 || names.Len() < int(x.TrimOutput) {
			names.Append(m.Name)
		}
	}
	return names
}

// finish gives the owner to what was there before too, and records the archive.
func (x *extraction) finish() files.Change {
	return files.Change{
		Apply: func(ctx context.Context, w host.Writer) error {
			corrections, err := x.ownershipCorrections(w.Reader)
			if err == nil {
				err = files.Sequence(corrections...).Apply(ctx, w)
			}
			if err != nil {
				return err
			}
			return x.ledger.record(x.identity, x.members)
		},
		Foresee: func(h host.Reader) {
			corrections, _ := x.ownershipCorrections(h) // The real run reports the error.
			files.Sequence(corrections...).Foresee(h)
		},
	}
}

// attributes gives each member the state's owner, or else, as tar does for root, the archive's.
func (x *extraction) attributes(ctx context.Context, described *value.Map) ([]files.Attributes, error) {
	all := make([]files.Attributes, len(x.members))
	for i, m := range x.members {
		natural := files.Info{UID: os.Geteuid(), GID: os.Getegid()}
		if m.UID != nil && natural.UID == 0 && !x.options.noSameOwner {
			var err error
			if natural, err = x.ownerHere(ctx, m); err != nil {
				return nil, err
			}
			all[i].UID, all[i].GID = &natural.UID, &natural.GID
		}
		if (x.ExtractPerms || !x.archive.IsZip) && runtime.GOOS != "windows" { // There, members inherit the folder's ACL.
			all[i].Mode = m.Mode
		}
		if x.EnforceOwnershipOn != "" && !files.Within(x.EnforceOwnershipOn, x.path(m)) || x.owner.Differing(natural).IsZero() {
			continue
		}
		described.Set("updated ownership", true)
		if all[i] = x.owner.Or(all[i]); all[i].Mode != nil && m.Kind != archive.Folder {
			all[i].Mode = new(*all[i].Mode &^ (fs.ModeSetuid | fs.ModeSetgid)) // As chown does.
		}
	}
	return all, nil
}

// ownerHere goes by the archive's names where this host has them, and else by its numbers.
func (x *extraction) ownerHere(ctx context.Context, m archive.Member) (files.Info, error) {
	written := writtenOwner{m.User, m.Group, *m.UID, *m.GID}
	owner, known := x.owners[written]
	if known {
		return owner, nil
	}
	owner.UID, owner.GID = *m.UID, *m.GID
	if m.User != "" {
		if user, found, err := accounts.LookupUser(ctx, x.h, m.User); err != nil {
			return owner, err
		} else if found {
			owner.UID = user.UID
		}
	}
	if m.Group != "" {
		if group, found, err := accounts.LookupGroup(ctx, x.h, m.Group); err != nil {
			return owner, err
		} else if found {
			owner.GID = group.GID
		}
	}
	x.owners[written] = owner
	return owner, nil
}

type writtenOwner struct {
	user, group string
	uid, gid    int
}

func (x *extraction) ownershipCorrections(h host.Reader) (changes []files.Change, err error) {
	var tops []string
	switch {
	case x.owner.IsZero():
	case x.EnforceOwnershipOn != "":
		tops = []string{x.EnforceOwnershipOn}
	case x.isDotted():
		tops = []string{x.target}
	default:
		for _, m := range x.topLevel() {
			tops = append(tops, x.path(m))
		}
	}
	for _, top := range tops {
		err := files.WalkFrom(h, top, func(path string, info files.Info) error {
			if !x.owner.Differing(info).IsZero() {
				changes = append(changes, files.Set(path, x.owner))
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("Cannot enforce ownership: %w", err)
		}
	}
	return changes, nil
}

func (x *extraction) planOwnership() (states.Plan, error) {
	const present = "All files in archive are already present"
	corrections, err := x.ownershipCorrections(x.h)
	if len(corrections) == 0 {
		return states.Plan{Comment: present}, err
	}
	return file.Doing(value.MapOf("updated ownership", true), present, present+". Ownership would be updated on one or more files/directories.", corrections...), nil
}
