package status

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/host/windows/vitals"
	"github.com/natron-cm/natron/internal/value"
)

// This file gives the answers whose form Salt has differently on Windows.
const onWindows = runtime.GOOS == "windows"

var errNotOnWindows = errors.New("this is not available on Windows")

func windowsUptime(readable bool) value.Value {
	seconds := int(vitals.Uptime().Seconds())
	if !readable {
		return vitals.Uptime().Seconds()
	}
	clock := fmt.Sprintf("%d:%02d:%02d", seconds/3600%24, seconds/60%60, seconds%60)
	switch days := seconds / 86400; days {
	case 0:
		return clock
	case 1:
		return "1 day, " + clock
	default:
		return fmt.Sprintf("%d days, %s", days, clock)
	}
}

func windowsMemoryInfo() (value.Value, error) {
	m, err := vitals.ReadMemory()
	figure := func(bytes int) *value.Map {
		amount, units := float64(bytes), "BKMGTP"
		for ; amount >= 1024 && len(units) > 1; units = units[1:] {
			amount /= 1024
		}
		return value.MapOf("unit", units[:1], "value", amount)
	}
	return value.MapOf("VmallocTotal", figure(m.Total), "VmallocUsed", figure(m.Total-m.Available), "VmallocFree", figure(m.Available), "VmallocAvail", figure(m.Available),
		"SwapTotal", figure(m.SwapTotal), "SwapUsed", figure(m.SwapTotal-m.SwapFree), "SwapFree", figure(m.SwapFree)), err
}

func usageOf(total, free int) *value.Map {
	return value.MapOf("total", total, "used", total-free, "free", free, "percent", percentage(total-free, total))
}

func windowsPathUsage(path string) (value.Value, error) {
	space, err := vitals.SpaceAt(path)
	return usageOf(space.Total, space.Free), err
}

// windowsVolumes leaves out a drive with no disk in it.
func windowsVolumes() (volumes []volume, err error) {
	roots, err := vitals.Drives()
	for _, root := range roots {
		if space, err := vitals.SpaceAt(root); err == nil {
			used := space.Total - space.Free
			volumes = append(volumes, volume{root, root, []string{
				strconv.Itoa(space.Total >> 10), strconv.Itoa(used >> 10), strconv.Itoa(space.Free >> 10), fmt.Sprintf("%.0f%%", percentage(used, space.Total)),
			}})
		}
	}
	return volumes, err
}

func windowsProcesses() (value.Value, error) {
	all, err := vitals.Processes()
	byID := value.NewMap(len(all))
	for _, p := range all {
		byID.Set(p.PID, value.MapOf("cmd", p.Command, "name", p.Name, "user", p.User, "user_domain", p.Domain))
	}
	return byID, err
}

// windowsProcessesOf takes a user as name or DOMAIN\name, in any case; "" is everyone.
func windowsProcessesOf(user string) (found []process, err error) {
	all, err := vitals.Processes()
	for _, p := range all {
		if user == "" || strings.EqualFold(user, p.User) || strings.EqualFold(user, p.Domain+`\`+p.User) {
			found = append(found, process{pid: p.PID, name: p.Name, command: p.Command})
		}
	}
	return found, err
}

func (f CPUPercent) onWindows(ctx context.Context) (value.Value, error) {
	if f.PerCPU {
		return nil, fmt.Errorf("per_cpu: %w", errNotOnWindows)
	}
	busy, total, err := vitals.ProcessorTime()
	if err == nil {
		err = clock.Sleep(ctx, clock.Seconds(f.Interval))
	}
	if err != nil {
		return nil, err
	}
	busyNow, totalNow, err := vitals.ProcessorTime()
	return percentage(max(0, busyNow-busy), totalNow-total), err
}
