package sysconf

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/names"
	"github.com/natron-cm/natron/internal/host/windows/reboot"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

func systemFunctions() []call.Function {
	return append(powerFunctions(),
		call.Observer[SystemTime]("system.get_system_time"),
		call.Observer[SystemDate]("system.get_system_date"),
		call.Observer[SystemDateTime]("system.get_system_date_time"),
		call.Observer[ComputerName]("system.get_computer_name"),
		call.Changer[SetComputerName]("system.set_computer_name"),
		call.Changer[SetComputerName]("network.mod_hostname"),
	)
}

// localNow reads the zone anew: Go keeps the one that the process started in, and a state may have changed it since.
func localNow() (time.Time, error) {
	if runtime.GOOS == "windows" {
		return time.Now(), nil
	}
	data, err := os.ReadFile("/etc/localtime")
	if errors.Is(err, fs.ErrNotExist) {
		return time.Now(), nil
	} else if err != nil {
		return time.Time{}, err
	}
	zone, err := time.LoadLocationFromTZData("Local", data)
	if err != nil {
		return time.Time{}, err
	}
	return time.Now().In(zone), nil
}

// Offset is the argument that chooses a time zone.
type Offset struct {
	UTCOffset args.Text `arg:"utc_offset"` // The offset from UTC, such as +0600. The system's zone by default.
}

func (o Offset) now(layout string) (value.Value, error) {
	if o.UTCOffset == "" {
		now, err := localNow()
		return now.Format(layout), err
	}
	n, err := strconv.Atoi(string(o.UTCOffset))
	if err != nil || max(n, -n) > 2400 || max(n, -n)%100 > 59 {
		return nil, fmt.Errorf("%s is not an offset such as +0600", o.UTCOffset)
	}
	return time.Now().In(time.FixedZone("", n/100*3600+n%100*60)).Format(layout), nil
}

// SystemTime returns the time, such as 03:04:05 PM.
type SystemTime struct{ Offset }

func (f SystemTime) Call(context.Context, *call.Scope) (value.Value, error) {
	return f.now("03:04:05 PM")
}

// SystemDate returns the date, such as Mon 01/02/2006.
type SystemDate struct{ Offset }

func (f SystemDate) Call(context.Context, *call.Scope) (value.Value, error) {
	return f.now("Mon 01/02/2006")
}

// SystemDateTime returns the date and time, such as 2006-01-02 15:04:05.
type SystemDateTime struct{ Offset }

func (f SystemDateTime) Call(context.Context, *call.Scope) (value.Value, error) {
	return f.now(time.DateTime)
}

// ComputerName returns the computer's host name.
type ComputerName struct{}

func (ComputerName) Call(context.Context, *call.Scope) (value.Value, error) {
	return os.Hostname()
}

// SetComputerName sets the host name, now and at boot, and replaces the old one in the hosts file.
// On Windows it takes effect at the next boot.
type SetComputerName struct {
	Name string `arg:"hostname|name,required"` // The new name.
}

func (f SetComputerName) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	if win32.Is(h.Reader) {
		current, err := os.Hostname()
		return value.MapOf("Computer Name", value.MapOf("Current", current, "Pending", f.Name)), errors.Join(err, reboot.Rename(f.Name))
	}
	path, err := hostsPath(ctx, s)
	if err != nil {
		return nil, err
	}
	return answering(ctx, h, true)(names.Rename(h.Reader, path, f.Name))
}
