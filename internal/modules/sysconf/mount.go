package sysconf

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strconv"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/mounts"
	"github.com/natron-cm/natron/internal/value"
)

func mountFunctions() []call.Function {
	return []call.Function{
		call.Observer[ActiveMounts]("mount.active"),
		call.Observer[IsMounted]("mount.is_mounted"),
		call.Observer[ListFstab]("mount.fstab"),
		call.Changer[SetFstab]("mount.set_fstab"),
		call.Changer[RemoveFstab]("mount.rm_fstab"),
		call.Changer[Mount]("mount.mount"),
		call.Changer[Remount]("mount.remount"),
		call.Changer[Unmount]("mount.umount"),
		call.Observer[Swaps]("mount.swaps"),
		call.Changer[SwapOff]("mount.swapoff"),
		call.Changer[SwapOn]("mount.swapon"),
	}
}

// Fstab is the argument that names the table of file systems.
type Fstab struct {
	Config string `arg:"config" default:"/etc/fstab"` // The table of file systems.
}

// Table returns that table.
func (f Fstab) Table() mounts.Fstab { return mounts.Fstab(f.Config) }

// ActiveMounts returns the device, type and options of what is mounted at each path.
type ActiveMounts struct {
	Extended bool `arg:"extended"` // List the options of the file system apart, as superopts.
}

func (f ActiveMounts) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	active, err := mounts.Active(ctx, s.Host)
	all := value.NewMap(len(active))
	for _, m := range active {
		described := value.MapOf("device", m.Device, "alt_device", m.Device, "fstype", m.Type, "opts", value.ListOf(m.Options))
		if f.Extended {
			described.Set("superopts", value.ListOf(m.Super))
		} else if len(m.Super) > 0 { // The first repeats ro or rw.
			described.Set("opts", value.ListOf(append(m.Options, m.Super[1:]...)))
		}
		all.Set(m.Point, described)
	}
	return all, err
}

// IsMounted says whether something is mounted at a path.
type IsMounted struct {
	Name string `arg:"name,required"` // The mount point.
}

func (f IsMounted) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	active, err := mounts.At(ctx, s.Host, f.Name)
	return active != nil, err
}

// ListFstab returns the fstab's entries by mount point. A repeated one gets _ added to its name.
type ListFstab struct{ Fstab }

func (f ListFstab) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	entries, err := f.Table().Entries(s.Host)
	all := value.NewMap(len(entries))
	for _, e := range entries {
		for all.Has(e.Point) {
			e.Point += "_"
		}
		all.Set(e.Point, value.MapOf("device", e.Device, "fstype", e.Type, "opts", value.ListOf(e.Options), "dump", strconv.Itoa(e.Dump), "pass", strconv.Itoa(e.Pass)))
	}
	return all, err
}

// Placed holds a mount point and its device.
type Placed struct {
	Name   string `arg:"name,required"` // The mount point.
	Device string `arg:"device"`        // The device.
}

// SetFstab adds or updates an entry of the fstab, and returns new, change or present.
type SetFstab struct {
	Placed
	Type    string   `arg:"fstype,required"` // The type of file system.
	Options []string `arg:"opts"`            // A list, or text with commas.
	Dump    int      `arg:"dump"`            // The fifth field.
	Pass    int      `arg:"pass_num"`        // The sixth field.
	Fstab
	Test      bool     `arg:"test"`       // Only say what would be done.
	MatchOn   []string `arg:"match_on"`   // The fields by which the entry is known, as for mount.mounted.
	NotChange bool     `arg:"not_change"` // Leave an entry that is there as it is.
}

func (f SetFstab) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	want, invalid := mounts.NewEntry(h.Reader, mounts.Entry{Device: f.Device, Point: f.Name, Type: f.Type, Options: f.Options, Dump: f.Dump, Pass: f.Pass})
	old, err := f.Table().Find(h.Reader, want, f.MatchOn)
	changes, failure := f.Table().Put(h.Reader, old, want)
	answer := "change"
	if old == nil {
		answer = "new"
	} else if len(changes) == 0 || f.NotChange {
		answer = "present"
	}
	if f.Test || answer == "present" {
		changes = nil
	}
	return answering(ctx, h, answer)(changes, cmp.Or(invalid, err, failure))
}

// RemoveFstab deletes a mount point's entries from the fstab.
type RemoveFstab struct {
	Placed
	Fstab
}

func (f RemoveFstab) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, true)(f.Table().Remove(h.Reader, f.Name, f.Device))
}

// Mounting holds the arguments that say how to mount a file system.
type Mounting struct {
	Placed
	MakeDir bool     `arg:"mkmnt"`  // Make a missing mount point.
	Type    string   `arg:"fstype"` // The type of file system.
	Options []string `arg:"opts"`   // A list, or text with commas.
	User    string   `arg:"user"`   // The user who mounts it.
	_       struct{} `unsupported:"util"`
}

func (f Mounting) plan(ctx context.Context, h host.Reader, again bool) (changes conf.Changes, err error) {
	want := mounts.Entry{Device: f.Device, Point: f.Name, Type: f.Type, Options: f.Options}
	if f.Device == "" {
		listed, err := mounts.Fstab("/etc/fstab").Find(h, mounts.Entry{Point: path.Clean(f.Name)}, []string{"name"})
		if listed == nil {
			return nil, cmp.Or(err, fmt.Errorf("give a device: %s is not in the fstab", f.Name))
		}
		want = mounts.Entry{Device: listed.Device, Point: f.Name, Type: cmp.Or(f.Type, listed.Type), Options: append(listed.Options, f.Options...)}
	}
	if want, err = mounts.NewEntry(h, want); err != nil {
		return nil, err
	} else if active, err := mounts.At(ctx, h, want.Point); err != nil || active != nil && again {
		return want.Remount(h, f.User), err
	}
	if f.MakeDir {
		changes, err = mounts.MakePoint(ctx, h, want.Point, f.User)
	}
	return append(changes, want.Mount(h, f.User)...), err
}

// Mount mounts a file system. With no device, it is the one in the fstab.
type Mount struct{ Mounting }

func (f Mount) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, true)(f.plan(ctx, h.Reader, false))
}

// Remount gives a mounted file system new options, or mounts one that is not.
type Remount struct{ Mounting }

func (f Remount) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, true)(f.plan(ctx, h.Reader, true))
}

// Unmount unmounts a path, or says that nothing is mounted there.
type Unmount struct {
	Placed
	User string   `arg:"user"` // The user who unmounts it.
	_    struct{} `unsupported:"util,lazy"`
}

func (f Unmount) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	changes, err := mounts.UnmountAt(ctx, h.Reader, f.Name, f.Device, f.User)
	if len(changes) == 0 {
		return f.Name + " does not have anything mounted", err
	}
	return answering(ctx, h, true)(changes, err)
}

// Swaps returns the type, size, use and priority of each swap.
type Swaps struct{}

func (Swaps) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	swaps, err := mounts.Swaps(ctx, s.Host)
	all := value.NewMap(len(swaps))
	for _, swap := range swaps {
		all.Set(swap.Device, swap.Value())
	}
	return all, err
}

// SwapOff stops swapping on a device, and returns None if it was not in use.
type SwapOff struct {
	Name string `arg:"name,required"` // The device or file.
}

func (f SwapOff) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	changes, err := mounts.SetSwap(ctx, h.Reader, f.Name, false, nil)
	if len(changes) == 0 {
		return nil, err
	}
	return answering(ctx, h, true)(changes, err)
}

// SwapOn starts swapping on a device, and returns its stats and whether it is new.
type SwapOn struct {
	SwapOff
	Priority *int `arg:"priority"` // On Linux, the highest is used first.
}

func (f SwapOn) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	changes, err := mounts.SetSwap(ctx, h.Reader, f.Name, true, f.Priority)
	if _, err := answering(ctx, h, nil)(changes, err); err != nil {
		return nil, err
	}
	swap, err := mounts.SwapOn(ctx, h.Reader, f.Name)
	if swap == nil {
		return value.NewMap(0), err
	}
	return value.MapOf("stats", swap.Value(), "new", len(changes) > 0), err
}
