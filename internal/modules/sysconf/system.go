package sysconf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/names"
	"github.com/natron-cm/natron/internal/value"
)

func systemFunctions() []call.Function {
	return []call.Function{
		call.Changer[Reboot]("system.reboot"),
		call.Changer[Shutdown]("system.shutdown"),
		call.Changer[Shutdown]("system.poweroff"),
		call.Changer[Halt]("system.halt"),
		call.Observer[SystemTime]("system.get_system_time"),
		call.Observer[SystemDate]("system.get_system_date"),
		call.Observer[SystemDateTime]("system.get_system_date_time"),
		call.Observer[ComputerName]("system.get_computer_name"),
		call.Changer[SetComputerName]("system.set_computer_name"),
		call.Changer[SetComputerName]("network.mod_hostname"),
	}
}

// Delay is the argument that puts off a shutdown.
type Delay struct {
	At string `arg:"at_time"` // Minutes from now, or a time as shutdown takes it. At once by default.
}

func (d Delay) shutdown(ctx context.Context, h host.Writer, flag string) (value.Value, error) {
	when := cmp.Or(d.At, "now")
	if err := conf.CheckWords("time", when); err != nil {
		return nil, err
	} else if _, err := strconv.ParseUint(when, 10, 32); err == nil {
		when = "+" + when // FreeBSD would read bare digits as a date.
	}
	result, err := h.Run(ctx, command.Tool("shutdown", flag, when))
	return strings.TrimSpace(result.Stdout + result.Stderr), cmp.Or(err, result.Err())
}

// Reboot restarts the computer.
type Reboot struct{ Delay }

func (f Reboot) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.shutdown(ctx, h, "-r")
}

// Shutdown stops the computer and turns it off.
type Shutdown struct{ Delay }

func (f Shutdown) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	if h.Platform.Kernel == "FreeBSD" {
		return f.shutdown(ctx, h, "-p")
	}
	return f.shutdown(ctx, h, "-h")
}

// Halt stops the computer at once.
type Halt struct{}

func (Halt) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return "", h.Do(ctx, command.Tool("halt"))
}

// localNow reads the zone anew: Go keeps the one that the process started in, and a state may have changed it since.
func localNow() (time.Time, error) {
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
type SetComputerName struct {
	Name string `arg:"hostname,required"` // The new name.
}

func (f SetComputerName) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	path, err := hostsPath(ctx, s)
	if err != nil {
		return nil, err
	}
	return answering(ctx, h, true)(names.Rename(h.Reader, path, f.Name))
}
