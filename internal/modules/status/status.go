// Package status holds the functions that report on a running host: its load, disks and processes.
package status

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/windows/vitals"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists status.*, disk.* and ps.*.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[Time]("status.time"), call.Observer[Uptime]("status.uptime"), call.Observer[LoadAverage]("status.loadavg"),
		call.Observer[Memory]("status.meminfo"), call.Observer[Processors]("status.nproc"), call.Observer[Version]("status.version"),
		call.Observer[DiskUsage]("status.diskusage"), call.Observer[Processes]("status.procs"), call.Observer[PID]("status.pid"),
		call.Observer[Usage]("disk.usage"), call.Observer[Percent]("disk.percent"), call.Observer[InodeUsage]("disk.inodeusage"),
		call.Observer[Pgrep]("ps.pgrep"), call.Observer[PIDList]("ps.get_pid_list"), call.Observer[Processors]("ps.num_cpus"),
		call.Observer[CPUInfo]("status.cpuinfo"), call.Observer[CPUStats]("status.cpustats"), call.Observer[VMStats]("status.vmstats"),
		call.Observer[DiskStats]("status.diskstats"), call.Observer[NetDev]("status.netdev"), call.Observer[Sessions]("status.w"),
		call.Observer[VirtualMemory]("ps.virtual_memory"), call.Observer[SwapMemory]("ps.swap_memory"), call.Observer[BootTime]("ps.boot_time"),
		call.Observer[TotalMemory]("ps.total_physical_memory"), call.Observer[CPUPercent]("ps.cpu_percent"),
		call.Observer[PathUsage]("ps.disk_usage"), call.Observer[PSAux]("ps.psaux"), call.Observer[BlockIDs]("disk.blkid"),
		call.Changer[Pkill]("ps.pkill"), call.Changer[KillPID]("ps.kill_pid"),
	}
}

// Time returns the host's local time.
type Time struct {
	Format string `arg:"format" default:"%A, %d. %B %Y %I:%M%p"` // As for strftime.
}

func (f Time) Call(context.Context, *call.Scope) (value.Value, error) {
	return strftime.Format(f.Format, time.Now()), nil
}

// kernelText reads a file of Linux's /proc, or else a BSD's sysctl.
func kernelText(ctx context.Context, s *call.Scope, file, sysctl string) (string, error) {
	if runtime.GOOS == "linux" {
		data, err := os.ReadFile("/proc/" + file)
		return strings.TrimSpace(string(data)), err
	}
	if runtime.GOOS == "windows" || sysctl == "" {
		return "", fmt.Errorf("this is not available on %s", runtime.GOOS)
	}
	text, err := s.Host.Output(ctx, command.Tool("sysctl", "-n", sysctl))
	return strings.Trim(text, "{} \n"), err
}

// Uptime returns when the host started, and how long ago that is.
// On Windows it returns only the seconds.
type Uptime struct {
	Readable bool `arg:"human_readable"` // On Windows, return days and a time as text.
}

func (f Uptime) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		return windowsUptime(f.Readable), nil
	} else if f.Readable {
		return nil, errors.New("human_readable is only for Windows")
	}
	return uptime(ctx, s)
}

func uptime(ctx context.Context, s *call.Scope) (value.Value, error) {
	text, err := kernelText(ctx, s, "uptime", "kern.boottime")
	if onWindows {
		text, err = strconv.Itoa(int(vitals.Uptime().Seconds())), nil
	}
	if err != nil {
		return nil, err
	}
	now, seconds := time.Now(), 0
	if _, err := fmt.Sscanf(text, "sec = %d", &seconds); err == nil {
		seconds = int(now.Unix()) - seconds
	} else if _, err := fmt.Sscanf(text, "%d", &seconds); err != nil {
		return nil, fmt.Errorf("reading the uptime %q: %w", text, err)
	}
	since := now.Add(-time.Duration(seconds) * time.Second).UTC()
	return value.MapOf("seconds", seconds, "since_iso", since.Format("2006-01-02T15:04:05.000000"), "since_t", int(since.Unix()),
		"days", seconds/86400, "time", fmt.Sprintf("%d:%d", seconds%86400/3600, seconds%3600/60)), nil
}

// LoadAverage returns the load over the last 1, 5 and 15 minutes.
type LoadAverage struct{}

func (LoadAverage) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	text, err := kernelText(ctx, s, "loadavg", "vm.loadavg")
	if err != nil {
		return nil, err
	}
	var one, five, fifteen float64
	_, err = fmt.Sscan(text, &one, &five, &fifteen)
	return value.MapOf("1-min", one, "5-min", five, "15-min", fifteen), err
}

// Memory returns Linux's /proc/meminfo, with a value and a unit for each figure. On Windows it has memory and swap.
type Memory struct{}

func (Memory) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		return windowsMemoryInfo()
	}
	text, err := kernelText(ctx, s, "meminfo", "")
	figures := value.NewMap(0)
	for line := range strings.Lines(text) {
		name, rest, _ := strings.Cut(line, ":")
		number, unit, hasUnit := strings.Cut(strings.TrimSpace(rest), " ")
		figure := value.MapOf("value", number)
		if hasUnit {
			figure.Set("unit", unit)
		}
		figures.Set(name, figure)
	}
	return figures, err
}

// Processors returns the number of processors that the minion may use.
type Processors struct{}

func (Processors) Call(context.Context, *call.Scope) (value.Value, error) {
	return runtime.NumCPU(), nil
}

// Version returns the kernel's description of itself.
type Version struct{}

func (Version) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		return s.Grains.Text("osfullname") + " " + s.Grains.Text("osversion"), nil
	}
	return kernelText(ctx, s, "version", "kern.version")
}

func isNumber(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return err == nil
}
