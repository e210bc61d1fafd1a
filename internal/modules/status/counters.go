package status

import (
	"context"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/host/windows/vitals"
	"github.com/natron-cm/natron/internal/value"
)

// kernelTable splits each line of a file of Linux's /proc into words. A colon ends a word too.
func kernelTable(ctx context.Context, s *call.Scope, file string) (rows [][]string, err error) {
	text, err := kernelText(ctx, s, file, "")
	for line := range strings.Lines(text) {
		if fields := strings.Fields(strings.Replace(line, ":", " ", 1)); len(fields) > 1 {
			rows = append(rows, fields)
		}
	}
	return rows, err
}

// counters pairs names, given between spaces, with numbers.
func counters(names string, figures []string) *value.Map {
	all := value.NewMap(len(figures))
	for i, name := range strings.Fields(names) {
		if i < len(figures) {
			all.Set(name, number(figures[i]))
		}
	}
	return all
}

func percentage(part, whole int) float64 {
	return math.Round(1000*float64(part)/float64(max(whole, 1))) / 10
}

// CPUInfo returns what Linux's /proc/cpuinfo says of the last processor.
type CPUInfo struct{}

func (CPUInfo) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	text, err := kernelText(ctx, s, "cpuinfo", "")
	info := value.NewMap(0)
	for line := range strings.Lines(text) {
		name, rest, found := strings.Cut(line, ":")
		if name = strings.TrimSpace(name); name == "flags" {
			info.Set(name, value.ListOf(strings.Fields(rest)))
		} else if found {
			info.Set(name, strings.TrimSpace(rest))
		}
	}
	return info, err
}

// CPUStats returns the counters of Linux's /proc/stat.
type CPUStats struct{}

func (CPUStats) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	rows, err := kernelTable(ctx, s, "stat")
	stats := value.NewMap(len(rows))
	for _, row := range rows {
		stats.Set(row[0], number(row[1]))
		if key, isList := map[string]string{"intr": "irqs", "softirq": "softirqs"}[row[0]]; isList {
			each := value.NewList()
			for _, figure := range row[2:] {
				each.Append(number(figure))
			}
			stats.Set(row[0], value.MapOf("total", number(row[1]), key, each))
		} else if row[0] == "cpu" {
			stats.Set(row[0], counters("user nice system idle iowait irq softirq steal", row[1:]))
		}
	}
	return stats, err
}

// VMStats returns the counters of Linux's /proc/vmstat.
type VMStats struct{}

func (VMStats) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return namedFigures(ctx, s, "vmstat")
}

func namedFigures(ctx context.Context, s *call.Scope, file string) (*value.Map, error) {
	rows, err := kernelTable(ctx, s, file)
	figures := value.NewMap(len(rows))
	for _, row := range rows {
		figures.Set(row[0], number(row[1]))
	}
	return figures, err
}

// DiskStats returns the counters of each block device, on Linux.
type DiskStats struct{}

func (DiskStats) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	rows, err := kernelTable(ctx, s, "diskstats")
	stats := value.NewMap(len(rows))
	for _, row := range rows {
		device := counters("major minor device reads_issued reads_merged sectors_read ms_spent_reading writes_completed writes_merged "+
			"sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io", row)
		device.Set("device", row[2])
		stats.Set(row[2], device)
	}
	return stats, err
}

// NetDev returns the counters of each network interface, on Linux.
type NetDev struct{}

func (NetDev) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	rows, err := kernelTable(ctx, s, "net/dev")
	stats := value.NewMap(len(rows))
	for _, row := range rows {
		if isNumber(row[1]) { // Two lines of headings come first.
			link := counters("rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast "+
				"tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed", row[1:])
			link.Set("iface", row[0])
			stats.Set(row[0], link)
		}
	}
	return stats, err
}

// memoryFigures gives a function that looks up /proc/meminfo, in bytes.
func memoryFigures(ctx context.Context, s *call.Scope) (func(name string) int, error) {
	figures, err := namedFigures(ctx, s, "meminfo")
	return func(name string) int {
		kilobytes, _ := figures.At(name).(int)
		return kilobytes << 10
	}, err
}

// VirtualMemory returns the use of memory in bytes, on Linux and Windows.
type VirtualMemory struct{}

func (VirtualMemory) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		m, err := vitals.ReadMemory()
		usage := usageOf(m.Total, m.Available)
		usage.Set("available", m.Available)
		return usage, err
	}
	of, err := memoryFigures(ctx, s)
	total, cached := of("MemTotal"), of("Cached")+of("SReclaimable")
	return value.MapOf("total", total, "available", of("MemAvailable"), "percent", percentage(total-of("MemAvailable"), total),
		"used", total-of("MemFree")-of("Buffers")-cached, "free", of("MemFree"), "active", of("Active"), "inactive", of("Inactive"),
		"buffers", of("Buffers"), "cached", cached, "shared", of("Shmem"), "slab", of("Slab")), err
}

// SwapMemory returns the use of swap in bytes, on Linux and Windows.
type SwapMemory struct{}

func (SwapMemory) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		m, err := vitals.ReadMemory()
		return usageOf(m.SwapTotal, m.SwapFree), err
	}
	of, err := memoryFigures(ctx, s)
	if err != nil {
		return nil, err
	}
	paging, err := namedFigures(ctx, s, "vmstat")
	in, _ := paging.At("pswpin").(int)
	out, _ := paging.At("pswpout").(int)
	total, used := of("SwapTotal"), of("SwapTotal")-of("SwapFree")
	return value.MapOf("total", total, "used", used, "free", of("SwapFree"), "percent", percentage(used, total),
		"sin", in*os.Getpagesize(), "sout", out*os.Getpagesize()), err
}

// TotalMemory returns the bytes of physical memory.
type TotalMemory struct{}

func (TotalMemory) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		m, err := vitals.ReadMemory()
		return m.Total, err
	}
	text, err := kernelText(ctx, s, "meminfo", "hw.physmem")
	if fields := strings.Fields(text); len(fields) > 1 { // Linux's first line is MemTotal.
		return number(fields[1]) << 10, err
	}
	return number(text), err
}

// BootTime returns when the host started, in seconds since 1970.
type BootTime struct {
	Format string `arg:"time_format"` // Give it as text instead, as for strftime.
}

func (f BootTime) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	times, err := uptime(ctx, s)
	since, _ := value.Traverse(times, "since_t", ":")
	if seconds, ok := since.(int); ok && f.Format != "" {
		return strftime.Format(f.Format, time.Unix(int64(seconds), 0)), err
	}
	return since, err
}

// CPUPercent returns how busy the processors are over an interval, on Linux and Windows.
type CPUPercent struct {
	Interval float64 `arg:"interval" default:"0.1"` // Seconds to watch for.
	PerCPU   bool    `arg:"per_cpu"`                // Give a list, with a figure for each.
}

func (f CPUPercent) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if onWindows {
		return f.onWindows(ctx)
	}
	const idle, ioWait, steal = 4, 5, 8 // Columns. Those after steal count some time twice.
	before, err := kernelTable(ctx, s, "stat")
	if err == nil {
		err = clock.Sleep(ctx, clock.Seconds(f.Interval))
	}
	if err != nil {
		return nil, err
	}
	after, err := kernelTable(ctx, s, "stat")
	each := value.NewList()
	for _, row := range after {
		at := slices.IndexFunc(before, func(old []string) bool { return old[0] == row[0] })
		if at < 0 || !strings.HasPrefix(row[0], "cpu") || len(row) <= steal {
			continue
		}
		spent, total := func(column int) int { return max(0, number(row[column])-number(before[at][column])) }, 0
		for column := 1; column <= steal; column++ {
			total += spent(column)
		}
		if busy := percentage(total-spent(idle)-spent(ioWait), total); row[0] != "cpu" {
			each.Append(busy)
		} else if !f.PerCPU {
			return busy, err
		}
	}
	return each, err
}
