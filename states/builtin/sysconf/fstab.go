package sysconf

import (
	"cmp"
	"context"
	"fmt"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/mounts"
	functions "github.com/natron-cm/natron/internal/modules/sysconf"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Swap makes sure that a device or file is swapped on, and is in the fstab. An entry that is there keeps its options.
type Swap struct {
	Name    string `arg:"name,required"`          // The device or file.
	Persist bool   `arg:"persist" default:"true"` // Keep it in the fstab.
	functions.Fstab
}

// Plan implements states.State.
func (s Swap) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	changes, err := mounts.SetSwap(ctx, env.Host, s.Name, true, nil)
	plan := wording{"Swap %[1]s already active", "Swap %[1]s is set to be activated", "Swap %[1]s activated"}.about(s.Name).plan(value.MapOf("swap", s.Name), changes)
	if len(changes) > 0 {
		plan.Steps[0].Apply = func(ctx context.Context, h host.Writer) (outcome states.Outcome, err error) {
			if err := changes.Apply(ctx, h); err != nil {
				return outcome, err
			}
			swap, err := mounts.SwapOn(ctx, h.Reader, s.Name)
			if swap == nil {
				return outcome, cmp.Or(err, fmt.Errorf("Swap %s failed to activate", s.Name))
			}
			return states.Outcome{Changes: swap.Value()}, err
		}
	}
	if err != nil || !s.Persist {
		return plan, err
	}
	listing, err := s.Table().AddSwap(ctx, env.Host, s.Name)
	if len(listing) > 0 {
		join(&plan, ". ", persisting(nil, listing))
	}
	return plan, err
}

// FstabLine holds the arguments that say which line of the fstab is meant.
type FstabLine struct {
	Name    string `arg:"name,required"`                                           // The device.
	Point   string `arg:"fs_file,required"`                                        // The mount point.
	MountBy string `arg:"mount_by" choices:"device,label,uuid,partlabel,partuuid"` // How the fstab names the device; as given by default.
	functions.Fstab
}

// FstabPresent makes sure that the fstab has an entry.
type FstabPresent struct {
	FstabLine
	Type      string   `arg:"fs_vfstype,required"`  // The type of file system.
	Options   []string `arg:"fs_mntops"`            // A list, or text with commas. "defaults" if not given.
	Dump      int      `arg:"fs_freq"`              // The fifth field.
	Pass      int      `arg:"fs_passno"`            // The sixth field: the order of checks at boot.
	Mount     bool     `arg:"mount" default:"true"` // Mount the file system when its entry is new.
	MatchOn   []string `arg:"match_on"`             // The fields by which the entry is known, as for mount.mounted.
	NotChange bool     `arg:"not_change"`           // Leave an entry that is there as it is.
	_         struct{} `inert:"fs_mount"`
}

// Plan implements states.State.
func (s FstabPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	h := env.Host
	device, err := mounts.Convert(ctx, h, s.Name, s.MountBy)
	want, invalid := mounts.NewEntry(h, mounts.Entry{Device: device, Point: s.Point, Type: s.Type, Options: s.Options, Dump: s.Dump, Pass: s.Pass})
	recorded, failure := s.Table().Find(h, want, s.MatchOn)
	w := wording{"%[1]s entry was already in %[2]s.", "%[1]s entry will be updated in %[2]s.", "%[1]s entry updated in %[2]s."}.about(want.Point, s.Config)
	if err = cmp.Or(err, invalid, failure); err != nil || recorded != nil && s.NotChange {
		return w.plan(nil, nil), err
	}
	changes, err := s.Table().Put(h, recorded, want)
	if recorded != nil || err != nil {
		return w.plan(value.MapOf("persist", "change"), changes), err
	}
	w = wording{pending: "%[1]s entry will be written in %[2]s.", done: "%[1]s entry added in %[2]s."}
	plan := w.about(want.Point, s.Config).plan(value.MapOf("persist", "new"), changes)
	active, err := mounts.At(ctx, h, want.Point)
	if s.Mount && active == nil && want.Type != "swap" {
		join(&plan, "\n", wording{pending: "Will mount %[1]s on %[2]s", done: "Mounted %[1]s on %[2]s"}.about(s.Name, want.Point).plan(nil, want.Mount(h, "")))
	}
	return plan, err
}

// FstabAbsent makes sure that the fstab has no entry for a device at a mount point.
type FstabAbsent struct{ FstabLine }

// Plan implements states.State.
func (s FstabAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	device, err := mounts.Convert(ctx, env.Host, s.Name, s.MountBy)
	if err != nil {
		return states.Plan{}, err
	}
	changes, err := s.Table().Remove(env.Host, s.Point, device)
	w := wording{"%[1]s entry is already missing in %[2]s.", "%[1]s entry will be removed from %[2]s.", "%[1]s entry removed from %[2]s."}
	return w.about(s.Point, s.Config).plan(value.MapOf("persist", "removed"), changes), err
}
