// Package mounts owns mounted file systems, swap, and the fstab.
package mounts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/conf"
)

// Entry is a line of an fstab, or a file system that is mounted.
type Entry struct {
	Device, Point, Type string
	Options             []string
	Dump, Pass          int
}

func escape(field string) string {
	return strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`,
		`\040`, `\134040`, `\011`, `\134011`, `\012`, `\134012`, `\134`, `\134134`).Replace(field)
}

func unescape(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	return strings.NewReplacer(`\ `, " ", `\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace(field)
}

// NewEntry tidies a user's description: spaces may be escaped, and an option may be several between commas.
func NewEntry(h host.Reader, e Entry) (Entry, error) {
	e.Device, e.Point = unescape(e.Device), cleanPoint(unescape(e.Point))
	e.Options = strings.FieldsFunc(unescape(strings.Join(e.Options, ",")), func(r rune) bool { return r == ',' })
	if len(e.Options) == 0 {
		e.Options = []string{"defaults"}
	}
	if at := slices.Index(e.Options, "defaults"); at >= 0 && isFreeBSD(h) {
		e.Options[at] = "rw" // FreeBSD has no such word, and its fstab needs rw or ro.
	}
	return e, cmp.Or(conf.CheckWords("device", escape(e.Device)), conf.CheckWords("mount point", escape(e.Point)),
		conf.CheckWords("file system type", cmp.Or(e.Type, "auto")), conf.CheckLine("options", escape(strings.Join(e.Options, ","))))
}

func cleanPoint(point string) string {
	if point == "" {
		return ""
	}
	return path.Clean(point)
}

func isFreeBSD(h host.Reader) bool { return h.Platform.Kernel == "FreeBSD" }

func parseEntry(line string) (Entry, bool) {
	f := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if len(f) < 3 || f[0][0] == '#' {
		return Entry{}, false
	} else if len(f) == 3 {
		f = append(f, "defaults")
	}
	e := Entry{Device: unescape(f[0]), Point: cleanPoint(unescape(f[1])), Type: f[2], Options: strings.Split(unescape(f[3]), ",")}
	_, _ = fmt.Sscan(strings.Join(f[4:], " "), &e.Dump, &e.Pass) // Both may be left out.
	return e, true
}

func parseEntries(lines []string) (entries []Entry) {
	for _, line := range lines {
		if e, ok := parseEntry(line); ok {
			entries = append(entries, e)
		}
	}
	return entries
}

func (e Entry) String() string {
	return fmt.Sprintf("%s\t\t%s\t%s\t%s\t%d %d", escape(e.Device), escape(e.Point), e.Type, escape(strings.Join(e.Options, ",")), e.Dump, e.Pass)
}

func (e Entry) fields() map[string]string {
	return map[string]string{
		"device": e.Device, "name": e.Point, "fstype": e.Type, "opts": strings.Join(slices.Sorted(slices.Values(e.Options)), ","),
		"dump": strconv.Itoa(e.Dump), "pass_num": strconv.Itoa(e.Pass),
	}
}

// Fstab is the path of a table of file systems.
type Fstab string

// Entries reads the table.
func (f Fstab) Entries(h host.Reader) ([]Entry, error) {
	lines, err := conf.Lines(h, string(f))
	return parseEntries(lines), err
}

// Find returns the entry that want would replace, or nil. matchOn names the fields that must agree. With auto, that is
// the mount point; or else the device, if it is a disk that is mounted in only one place.
func (f Fstab) Find(h host.Reader, want Entry, matchOn []string) (*Entry, error) {
	tries := [][]string{matchOn}
	if len(matchOn) == 0 || slices.Equal(matchOn, []string{"auto"}) {
		_, tagged := tagOf(want.Device)
		if tries = [][]string{{"name", "device"}, {"name"}}; want.Type == "swap" {
			tries = [][]string{{"device"}}
		} else if (tagged || strings.HasPrefix(want.Device, "/dev/")) && want.Type != "btrfs" && !want.isBind() {
			tries = append(tries, []string{"device"})
		}
	}
	wanted := want.fields()
	entries, err := f.Entries(h)
	for _, keys := range tries {
		for _, key := range keys {
			if _, known := wanted[key]; !known {
				return nil, fmt.Errorf("match_on takes auto, or some of device, name, fstype, opts, dump and pass_num, not %q", key)
			}
		}
		for _, e := range entries {
			if has := e.fields(); !slices.ContainsFunc(keys, func(key string) bool { return has[key] != wanted[key] }) {
				return &e, nil
			}
		}
	}
	return nil, err
}

// Put returns what writes want in the place of an entry that Find gave, or at the end.
func (f Fstab) Put(h host.Reader, old *Entry, want Entry) (conf.Changes, error) {
	if old != nil && maps.Equal(old.fields(), want.fields()) {
		return nil, nil
	}
	return conf.Edit(h, string(f), func(lines []string) []string {
		return conf.Replace(lines, func(line string) bool {
			e, ok := parseEntry(line)
			return ok && old != nil && e.String() == old.String()
		}, want.String())
	})
}

// Remove returns what deletes the entries for a mount point, or with a device only that one's.
func (f Fstab) Remove(h host.Reader, point, device string) (conf.Changes, error) {
	return conf.Edit(h, string(f), func(lines []string) []string {
		return slices.DeleteFunc(lines, func(line string) bool {
			e, ok := parseEntry(line)
			return ok && e.Point == cleanPoint(unescape(point)) && (device == "" || e.Device == unescape(device))
		})
	})
}

// AddSwap returns what lists a device as swap, unless it is listed under any of its names.
func (f Fstab) AddSwap(ctx context.Context, h host.Reader, device string) (conf.Changes, error) {
	entries, err := f.Entries(h)
	resolved, failure := resolve(ctx, h, device)
	if err = cmp.Or(err, failure); err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.Type != "swap" {
			continue
		} else if listed, _ := resolve(ctx, h, e.Device); listed == resolved { // An entry for a missing device is not this one.
			return nil, nil
		}
	}
	want := Entry{Device: unescape(device), Point: "none", Type: "swap", Options: []string{"defaults"}}
	if isFreeBSD(h) {
		want.Options = []string{"sw"}
	}
	return f.Put(h, nil, want)
}
