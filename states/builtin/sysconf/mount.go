package sysconf

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/mounts"
	functions "github.com/natron-cm/natron/internal/modules/sysconf"
	"github.com/natron-cm/natron/internal/text/pyre"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Mounted makes sure that a file system is mounted with some options, and is in the fstab.
// A watched change remounts it.
type Mounted struct {
	Name    string   `arg:"name,required"`          // The mount point.
	Device  string   `arg:"device,required"`        // A path, a share, or UUID=, LABEL=, PARTUUID= or PARTLABEL=.
	Type    string   `arg:"fstype,required"`        // The type of file system.
	MakeDir bool     `arg:"mkmnt"`                  // Make a missing mount point.
	Options []string `arg:"opts"`                   // A list, or text with commas. "defaults" if not given.
	Dump    int      `arg:"dump"`                   // The fstab's fifth field.
	Pass    int      `arg:"pass_num"`               // The fstab's sixth field: the order of checks at boot.
	Persist bool     `arg:"persist" default:"true"` // Keep it in the fstab.
	Mount   bool     `arg:"mount" default:"true"`   // Mount it now.
	User    string   `arg:"user"`                   // The user who mounts it.
	MatchOn []string `arg:"match_on"`               // The fields by which its fstab entry is known: auto, or some of device, name, fstype, opts, dump and pass_num.
	functions.Fstab

	DeviceNames      []string   `arg:"device_name_regex"`                          // Patterns for other devices that may stay mounted there.
	InvisibleOptions []string   `arg:"extra_mount_invisible_options"`              // Options whose absence from the kernel's list is no reason to remount.
	InvisibleKeys    []string   `arg:"extra_mount_invisible_keys"`                 // Likewise, the keys of key=value options.
	HiddenOptions    []string   `arg:"hidden_opts"`                                // Likewise, as a list or with commas.
	IgnoredKeys      *value.Map `arg:"extra_mount_ignore_fs_keys"`                 // Likewise, a list of keys for each type of file system.
	Translate        *value.Map `arg:"extra_mount_translate_options"`              // Options, and the words in which the kernel lists each.
	CopyActive       bool       `arg:"bind_mount_copy_active_opts" default:"true"` // A bind mount that is remounted keeps its source's flags, such as nosuid.
}

func (s Mounted) entry(h host.Reader) (mounts.Entry, error) {
	return mounts.NewEntry(h, mounts.Entry{Device: s.Device, Point: s.Name, Type: s.Type, Options: s.Options, Dump: s.Dump, Pass: s.Pass})
}

// Plan implements states.State.
func (s Mounted) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	want, err := s.entry(env.Host)
	if err != nil {
		return states.Plan{}, err
	}
	recorded, err := s.Table().Find(env.Host, want, s.MatchOn)
	if err != nil {
		return states.Plan{}, err
	}
	plan, err := s.activate(ctx, env.Host, want, recorded)
	if err != nil || !s.Persist {
		return plan, err
	}
	// The fstab comes last, so that it never holds what cannot be mounted and would stop a boot.
	changes, err := s.Table().Put(env.Host, recorded, want)
	join(&plan, ". ", persisting(recorded, changes))
	return plan, err
}

func persisting(recorded *mounts.Entry, changes conf.Changes) states.Plan {
	w := wording{"Entry already exists in the fstab.", "Its fstab entry must be updated.", "Updated the entry in the fstab."}
	if recorded != nil {
		return w.plan(value.MapOf("persist", "update"), changes)
	}
	w.pending, w.done = "It needs to be written to the fstab in order to be made persistent.", "Added new entry to the fstab."
	return w.plan(value.MapOf("persist", "new"), changes)
}

func (s Mounted) activate(ctx context.Context, h host.Reader, want mounts.Entry, recorded *mounts.Entry) (states.Plan, error) {
	active, err := mounts.At(ctx, h, want.Point)
	if err != nil || active != nil && !s.Mount {
		return states.Plan{Comment: "Target was already mounted"}, err
	} else if active == nil {
		return s.mountAnew(ctx, h, want)
	}
	same, err := active.IsOf(ctx, h, want)
	if !same {
		if allowed, failure := s.allows(active.Device); allowed || failure != nil {
			same, err = true, failure
		}
	}
	if err != nil {
		return states.Plan{}, err
	} else if !same {
		w := wording{pending: "An umount would have been forced because devices do not match", done: "Target was successfully mounted"}
		reason := fmt.Sprintf("Forced unmount because devices don't match. Wanted: %s, current: %s", want.Device, active.Device)
		return w.plan(value.MapOf("umount", reason, "mount", true), append(active.Unmount(h, s.User), want.Mount(h, s.User)...)), nil
	}
	differing := strings.Join(s.comparison(recorded).Differing(ctx, h, *active, want), ",")
	if differing == "" {
		return states.Plan{Comment: "Target was already mounted"}, nil
	}
	how, changes, err := s.remount(ctx, h, *active, want)
	reason := " because options (" + differing + ") changed"
	return wording{pending: "Remount would be forced" + reason, done: "Target was remounted"}.plan(value.MapOf("umount", how+reason), changes), err
}

func (s Mounted) mountAnew(ctx context.Context, h host.Reader, want mounts.Entry) (states.Plan, error) {
	made, err := mounts.MakePoint(ctx, h, want.Point, s.User)
	switch {
	case err != nil:
		return states.Plan{}, err
	case s.Mount && len(made) > 0 && !s.MakeDir:
		return states.Plan{}, host.Absentf("Mount directory is not present")
	case s.Mount:
		w := wording{pending: s.Name + " would be mounted", done: "Target was successfully mounted"}
		return w.plan(value.MapOf("mount", true), append(made, want.Mount(h, s.User)...)), nil
	case !s.MakeDir:
		made = nil
	}
	w := wording{"%[1]s not mounted", "%[1]s would be created, but not mounted", "%[1]s was created, not mounted"}
	return w.about(s.Name).plan(value.MapOf("mkmnt", true), made), nil
}

func (s Mounted) allows(device string) (bool, error) {
	for _, pattern := range s.DeviceNames {
		compiled, err := pyre.Compile(pattern, 0)
		if err != nil {
			return false, err
		} else if found, err := compiled.Match(device); found != nil || err != nil {
			return found != nil, err
		}
	}
	return false, nil
}

func (s Mounted) comparison(recorded *mounts.Entry) mounts.Comparison {
	c := mounts.Comparison{Translate: map[string]string{}}
	c.Ignored = args.CommaSeparated(slices.Concat(s.InvisibleOptions, s.InvisibleKeys, s.HiddenOptions))
	keys, _ := value.Sequence(s.IgnoredKeys.At(s.Type))
	for _, key := range keys {
		c.Ignored = append(c.Ignored, value.Str(key))
	}
	for option, listed := range s.Translate.All() {
		c.Translate[value.Str(option)] = value.Str(listed)
	}
	if recorded != nil && s.Persist {
		c.Recorded = recorded.Options
	}
	return c
}

func (s Mounted) remount(ctx context.Context, h host.Reader, active mounts.Mounted, want mounts.Entry) (how string, changes conf.Changes, err error) {
	if !want.CanRemount() {
		return "Forced unmount and mount", append(active.Unmount(h, s.User), want.Mount(h, s.User)...), nil
	} else if s.CopyActive {
		want, err = want.Inheriting(ctx, h)
	}
	return "Forced remount", want.Remount(h, s.User), err
}

// React implements states.Reactor.
func (s Mounted) React(ctx context.Context, env states.Env) (states.Plan, error) {
	want, err := s.entry(env.Host)
	active, failure := mounts.At(ctx, env.Host, want.Point)
	if err = cmp.Or(err, failure); err != nil || active == nil || !s.Mount {
		return states.Plan{Comment: s.Name + " was not remounted"}, err
	}
	how, changes, err := s.remount(ctx, env.Host, *active, want)
	return wording{pending: s.Name + " would be remounted", done: s.Name + " remounted"}.plan(value.MapOf("umount", how), changes), err
}

// Unmounted makes sure that nothing is mounted at a path.
type Unmounted struct {
	Name    string `arg:"name,required"` // The mount point.
	Device  string `arg:"device"`        // Leave any other device that is mounted or listed there.
	Persist bool   `arg:"persist"`       // Delete its fstab entry too.
	User    string `arg:"user"`          // The user who unmounts it.
	functions.Fstab
	_ struct{} `inert:"fstype,opts,mkmnt,dump,pass_num"`
}

// Plan implements states.State.
func (s Unmounted) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	changes, err := mounts.UnmountAt(ctx, env.Host, s.Name, s.Device, s.User)
	w := wording{"Target was already unmounted", "Mount point " + s.Name + " is mounted but should not be", "Target was successfully unmounted"}
	plan := w.plan(value.MapOf("umount", true), changes)
	if err != nil || !s.Persist {
		return plan, err
	}
	changes, err = s.Table().Remove(env.Host, s.Name, s.Device)
	w = wording{"fstab entry not found", "It needs to be purged from " + s.Config, "Removed target from fstab"}
	join(&plan, ". ", w.plan(value.MapOf("persist", "purged"), changes))
	return plan, err
}
