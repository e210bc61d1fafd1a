package mounts

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/accounts"
	"github.com/natron-cm/natron/internal/host/argv"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
)

// Mounted is a file system that is mounted.
type Mounted struct {
	Entry
	Super  []string // The options of the file system, which all its mounts share.
	number string   // The device's, as major:minor.
}

// Active lists what is mounted, oldest first.
func Active(ctx context.Context, h host.Reader) (all []Mounted, err error) {
	if isFreeBSD(h) {
		lines, err := conf.AskLines(ctx, h, "mount", "-p")
		for _, e := range parseEntries(lines) {
			all = append(all, Mounted{Entry: e})
		}
		return all, err
	}
	data, err := os.ReadFile("/proc/self/mountinfo")
	for _, line := range conf.Split(string(data)) {
		mount, system, _ := strings.Cut(line, " - ")
		if m, s := strings.Split(mount, " "), strings.Split(system, " "); len(m) > 5 && len(s) > 2 {
			e := Entry{Device: unescape(s[1]), Point: unescape(m[4]), Type: s[0], Options: strings.Split(m[5], ",")}
			all = append(all, Mounted{e, strings.Split(unescape(s[2]), ","), m[2]})
		}
	}
	return all, err
}

// At returns what is mounted on top at a path, or nil.
func At(ctx context.Context, h host.Reader, point string) (*Mounted, error) {
	point = realPath(h, cleanPoint(unescape(point)))
	if m, found := conf.Foreseen[*Mounted](h, point); found {
		return m, nil
	}
	all, err := Active(ctx, h)
	for _, m := range slices.Backward(all) {
		if m.Point == point {
			return &m, nil
		}
	}
	return nil, err
}

// realPath falls back on the name itself, since a mount that has gone stale cannot be looked at.
func realPath(h host.Reader, name string) string {
	if !path.IsAbs(name) {
		return name
	} else if resolved, err := files.RealPath(h, name); err == nil {
		return resolved
	}
	return name
}

func (e Entry) isBind() bool {
	return slices.Contains(e.Options, "bind") || slices.Contains(e.Options, "rbind")
}

// CanRemount reports whether the file system takes new options without being unmounted.
func (e Entry) CanRemount() bool {
	return !slices.Contains([]string{"nfs", "nfs4", "cvfs", "glusterfs"}, e.Type) && !strings.HasPrefix(e.Type, "fuse")
}

func asUser(user string, list argv.List) command.Spec {
	spec := list.Tool()
	spec.RunAs = user
	return spec
}

func (e Entry) command(h host.Reader, user string, more ...string) conf.Changes {
	list := argv.Of("mount").Add(more...).Option("-o", strings.Join(e.Options, ",")).Option("-t", e.Type).Add(e.Device, e.Point)
	return conf.Changes{conf.Run(asUser(user, list)), conf.Note(realPath(h, e.Point), &Mounted{Entry: e})}
}

// Mount returns what mounts the file system, as a user if one is given.
func (e Entry) Mount(h host.Reader, user string) conf.Changes { return e.command(h, user) }

// Remount returns what gives a mounted file system the entry's options.
func (e Entry) Remount(h host.Reader, user string) conf.Changes {
	if isFreeBSD(h) {
		return e.command(h, user, "-u")
	}
	return e.command(h, user, "-o", "remount")
}

// Unmount returns what unmounts the file system.
func (m Mounted) Unmount(h host.Reader, user string) conf.Changes {
	point := realPath(h, m.Point)
	return conf.Changes{conf.Set(asUser(user, argv.Of("umount", point)), point, (*Mounted)(nil))}
}

// MakePoint returns what makes a missing mount point, for a user if one is given.
func MakePoint(ctx context.Context, h host.Reader, point, user string) (conf.Changes, error) {
	var attributes files.Attributes
	if files.Exists(h, point) {
		return nil, nil
	} else if user != "" {
		account, err := accounts.RequireUser(ctx, h, user)
		if err != nil {
			return nil, err
		}
		attributes.UID = &account.UID
	}
	return conf.Changes{files.MkdirAll(point, attributes)}, nil
}

// Swap is a device or file that is swapped on. Its sizes are in KiB.
type Swap struct{ Device, Type, Size, Used, Priority string }

// Value gives Salt's form.
func (s Swap) Value() *value.Map {
	return value.MapOf("type", s.Type, "size", s.Size, "used", s.Used, "priority", s.Priority)
}

// Swaps lists the swap that is in use.
func Swaps(ctx context.Context, h host.Reader) (all []Swap, err error) {
	var lines []string
	if isFreeBSD(h) {
		lines, err = conf.AskLines(ctx, h, "swapinfo", "-k")
	} else {
		lines, err = conf.Lines(h, "/proc/swaps")
	}
	for _, line := range lines {
		if f := strings.Fields(line); len(f) < 5 || line[0] != '/' {
			continue
		} else if isFreeBSD(h) {
			all = append(all, Swap{f[0], "partition", f[1], f[2], "-"})
		} else {
			all = append(all, Swap{unescape(f[0]), f[1], f[2], f[3], f[4]})
		}
	}
	return all, err
}

// SwapOn returns the swap on a device, or nil.
func SwapOn(ctx context.Context, h host.Reader, device string) (*Swap, error) {
	device, err := resolve(ctx, h, device)
	if s, found := conf.Foreseen[*Swap](h, device); found || err != nil {
		return s, err
	}
	all, err := Swaps(ctx, h)
	if at := slices.IndexFunc(all, func(s Swap) bool { return realPath(h, s.Device) == device }); at >= 0 {
		return &all[at], nil
	}
	return nil, err
}

// SetSwap returns what starts or stops swapping on a device. A priority is for Linux.
func SetSwap(ctx context.Context, h host.Reader, device string, on bool, priority *int) (conf.Changes, error) {
	if err := conf.CheckWords("device", escape(device)); err != nil {
		return nil, err
	} else if s, err := SwapOn(ctx, h, device); err != nil || (s != nil) == on {
		return nil, err
	}
	resolved, err := resolve(ctx, h, device)
	if !on {
		return conf.Changes{conf.Set(command.Tool("swapoff", device), resolved, (*Swap)(nil))}, err
	}
	return conf.Changes{conf.Set(argv.Of("swapon").With(argv.Given("-p", priority)).Add(device).Tool(), resolved, &Swap{Device: resolved})}, err
}

// UnmountAt returns what unmounts a path, if anything is mounted there, or with a device if that is.
func UnmountAt(ctx context.Context, h host.Reader, point, device, user string) (conf.Changes, error) {
	active, err := At(ctx, h, point)
	if err != nil || active == nil {
		return nil, err
	}
	if device != "" {
		want := Entry{Device: unescape(device)}
		if files.IsDir(h, want.Device) {
			want.Options = []string{"bind"}
		}
		if same, err := active.IsOf(ctx, h, want); host.IsAbsent(err) {
			return nil, nil
		} else if !same {
			return nil, err
		}
	}
	return active.Unmount(h, user), nil
}
