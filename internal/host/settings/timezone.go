// Package settings owns the host's choices that each have one small tool or file:
// time zone, locale, alternatives, debconf's answers and FreeBSD's rc variables.
package settings

import (
	"bytes"
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/files"
)

const (
	zoneFolder = "/usr/share/zoneinfo/"
	localtime  = "/etc/localtime"
	adjtime    = "/etc/adjtime"
	wallClock  = "/etc/wall_cmos_clock" // FreeBSD's hardware clock is in local time if this exists.
)

// zoneRecord is the file in which a system repeats the zone's name, or "".
func zoneRecord(h host.Reader) string {
	switch {
	case h.Platform.Kernel == "FreeBSD":
		return "/var/db/zoneinfo"
	case files.Exists(h, "/etc/timezone"):
		return "/etc/timezone"
	}
	return ""
}

// Zone returns the name of the time zone.
func Zone(h host.Reader) (string, error) {
	if h.Platform.Kernel == "Windows" {
		return "", errors.New("this is not available on Windows: see the grain timezone")
	}
	target, err := files.Readlink(h, localtime)
	if _, name, found := strings.Cut(target, "zoneinfo/"); found {
		return name, nil
	} else if files.IsMissing(err) {
		return "UTC", nil
	}
	if record := zoneRecord(h); record != "" {
		if lines, err := conf.Lines(h, record); err != nil || len(lines) > 0 {
			return strings.Join(lines, ""), err
		}
	}
	return "", errors.New(localtime + " is a copy of a zone whose name is recorded nowhere")
}

// SetZone returns what sets the time zone. Two names for the same rules count as one zone.
func SetZone(h host.Reader, name string) (conf.Changes, error) {
	want, err := files.Read(h, zoneFolder+name)
	if err != nil || !filepath.IsLocal(name) || !bytes.HasPrefix(want, []byte("TZif")) {
		return nil, host.Absentf("Can't find a local timezone %q in %s", name, zoneFolder)
	}
	if has, err := files.Read(h, localtime); err != nil && !files.IsMissing(err) || bytes.Equal(has, want) {
		return nil, err
	}
	changes := conf.Changes{files.Symlink(localtime, zoneFolder+name, files.Attributes{})}
	if zoneRecord(h) == "" {
		return changes, nil
	}
	recorded, err := conf.Overwrite(h, zoneRecord(h), name)
	return append(changes, recorded...), err
}

// ClockIsUTC reports whether the hardware clock is taken to be in UTC.
func ClockIsUTC(h host.Reader) (bool, error) {
	if h.Platform.Kernel == "FreeBSD" {
		return !files.Exists(h, wallClock), nil
	}
	lines, err := conf.Lines(h, adjtime)
	return len(lines) < 3 || lines[2] != "LOCAL", err
}

// SetClock returns what puts the hardware clock in UTC, or in local time.
func SetClock(h host.Reader, utc bool) (conf.Changes, error) {
	if has, err := ClockIsUTC(h); err != nil || has == utc {
		return nil, err
	}
	if h.Platform.Kernel == "FreeBSD" && utc {
		return conf.Changes{files.Remove(wallClock)}, nil
	} else if h.Platform.Kernel == "FreeBSD" {
		return conf.Changes{files.Put(wallClock, files.Content{}, files.Attributes{})}, nil
	}
	changes, err := conf.Edit(h, adjtime, func(lines []string) []string {
		if len(lines) < 2 {
			lines = []string{"0.0 0 0", "0"}
		}
		return append(lines[:2], map[bool]string{true: "UTC", false: "LOCAL"}[utc])
	})
	if err != nil || h.Platform.Init != "systemd" {
		return changes, err
	}
	// timedatectl writes that file itself, and also sets the clock to match.
	set := conf.Run(command.Tool("timedatectl", "set-local-rtc", strconv.FormatBool(!utc)))
	set.Foresee = files.Sequence(changes...).Foresee
	return conf.Changes{set}, nil
}
