package sysconf

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/power"
	"github.com/natron-cm/natron/internal/host/windows/reboot"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

func powerFunctions() []call.Function {
	return []call.Function{
		call.Changer[Reboot]("system.reboot"),
		call.Changer[Shutdown]("system.shutdown"),
		call.Changer[Shutdown]("system.poweroff"),
		call.Changer[Halt]("system.halt"),
		call.Changer[AbortShutdown]("system.shutdown_abort"),
		call.Observer[PendingReboot]("system.get_pending_reboot"),
		call.Observer[PendingDetails]("system.get_pending_reboot_details"),
		call.Observer[PendingName]("system.get_pending_computer_name"),
		call.Observer[PendingServicing]("system.get_pending_component_servicing"),
		call.Observer[PendingJoin]("system.get_pending_domain_join"),
		call.Observer[PendingRename]("system.get_pending_file_rename"),
		call.Observer[PendingServerManager]("system.get_pending_servermanager"),
		call.Observer[PendingUpdate]("system.get_pending_update"),
		call.Observer[PendingWindowsUpdate]("system.get_pending_windows_update"),
		call.Observer[Witnessed]("system.get_reboot_required_witnessed"),
		call.Changer[Witness]("system.set_reboot_required_witnessed"),
	}
}

// Delay holds the arguments that put off a shutdown.
type Delay struct {
	At            string `arg:"at_time"`                    // Minutes from now, or a time as shutdown takes it. At once by default, but in 5 minutes on Windows.
	Timeout       *int   `arg:"timeout"`                    // Minutes from now.
	InSeconds     bool   `arg:"in_seconds"`                 // The delay is in seconds.
	Message       string `arg:"message"`                    // Shown to those who are logged on.
	ForceClose    bool   `arg:"force_close" default:"true"` // On Windows, close programs that have unsaved work.
	OnlyIfPending bool   `arg:"only_on_pending_reboot"`     // Do nothing, and return False, unless a reboot is pending.
	Wait          bool   `arg:"wait_for_reboot"`            // Return only after the delay and half a minute more.
}

func (d Delay) shutdown(ctx context.Context, h host.Writer, restart bool, flag string) (value.Value, error) {
	if win32.Is(h.Reader) || d != (Delay{At: d.At, ForceClose: d.ForceClose}) {
		return d.countDown(ctx, h, restart)
	}
	when := cmp.Or(d.At, "now")
	if err := conf.CheckWords("time", when); err != nil {
		return nil, err
	} else if _, err := strconv.ParseUint(when, 10, 32); err == nil {
		when = "+" + when // FreeBSD would read bare digits as a date.
	}
	result, err := h.Run(ctx, command.Tool("shutdown", flag, when))
	return strings.TrimSpace(result.Stdout + result.Stderr), cmp.Or(err, result.Err())
}

// countDown goes by Salt's arguments for Windows.
func (d Delay) countDown(ctx context.Context, h host.Writer, restart bool) (_ value.Value, err error) {
	countdown := power.Countdown{Message: d.Message, ForceClose: d.ForceClose, InSeconds: d.InSeconds}
	if d.Timeout != nil && d.At == "" {
		countdown.Timeout = *d.Timeout
	} else if countdown.Timeout, err = strconv.Atoi(cmp.Or(d.At, "5")); err != nil || d.Timeout != nil {
		return nil, errors.New("give the delay once, as a number, and any message as message=")
	}
	order, err := countdown.Order(restart)
	if err != nil {
		return nil, err
	}
	if d.OnlyIfPending {
		if reasons, err := power.Of(ctx).Pending(ctx, h.Reader); err != nil || len(reasons) == 0 {
			return false, err
		}
	}
	if err = power.Of(ctx).Shutdown(ctx, order); err == nil && d.Wait {
		err = clock.Sleep(ctx, order.Delay+30*time.Second)
	}
	return true, err
}

// Reboot restarts the computer. To reboot in a state run and go on afterwards, use the state system.reboot.
type Reboot struct{ Delay }

func (f Reboot) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return f.shutdown(ctx, h, true, "-r")
}

// Shutdown stops the computer and turns it off.
type Shutdown struct {
	Delay
	Reboot bool `arg:"reboot"` // Restart it instead.
}

func (f Shutdown) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	flag := "-h"
	if f.Reboot {
		flag = "-r"
	} else if h.Platform.Kernel == "FreeBSD" {
		flag = "-p"
	}
	return f.shutdown(ctx, h, f.Reboot, flag)
}

// Halt stops the computer: at once, or on Windows as system.shutdown does.
type Halt struct{ Delay }

func (f Halt) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	if win32.Is(h.Reader) || f.Delay != (Delay{ForceClose: f.ForceClose}) {
		return f.countDown(ctx, h, false)
	}
	return "", h.Do(ctx, command.Tool("halt"))
}

// AbortShutdown stops the countdown to a shutdown or reboot, on Windows.
type AbortShutdown struct{}

func (AbortShutdown) Run(context.Context, *call.Scope, host.Writer) (value.Value, error) {
	return true, reboot.Abort()
}

// PendingReboot says whether the host needs a reboot, on Windows and Debian's family.
type PendingReboot struct{}

func (PendingReboot) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	reasons, err := power.Of(ctx).Pending(ctx, s.Host)
	return len(reasons) > 0, err
}

// PendingDetails says of each of Windows' signs of a pending reboot whether it is there.
type PendingDetails struct{}

func (PendingDetails) Call(context.Context, *call.Scope) (value.Value, error) {
	signs, err := reboot.Signs()
	details := value.NewMap(len(signs))
	for _, name := range slices.Sorted(maps.Keys(signs)) {
		details.Set(name, signs[name])
	}
	return details, err
}

// PendingName returns the name that a Windows host will have after a reboot, or None if it keeps its own.
type PendingName struct{}

func (PendingName) Call(context.Context, *call.Scope) (value.Value, error) {
	name, err := reboot.PendingName()
	if name == "" {
		return nil, err
	}
	return name, err
}

func sign(name string) (value.Value, error) {
	signs, err := reboot.Signs()
	return signs[name], err
}

// PendingServicing says whether a change of Windows' components waits for a reboot.
type PendingServicing struct{}

func (PendingServicing) Call(context.Context, *call.Scope) (value.Value, error) {
	return sign(reboot.ComponentServicing)
}

// PendingJoin says whether joining a Windows domain waits for a reboot.
type PendingJoin struct{}

func (PendingJoin) Call(context.Context, *call.Scope) (value.Value, error) {
	return sign(reboot.JoinDomain)
}

// PendingRename says whether Windows has files to move at the next boot.
type PendingRename struct{}

func (PendingRename) Call(context.Context, *call.Scope) (value.Value, error) {
	return sign(reboot.FileRename)
}

// PendingServerManager says whether Windows' Server Manager waits for a reboot.
type PendingServerManager struct{}

func (PendingServerManager) Call(context.Context, *call.Scope) (value.Value, error) {
	return sign(reboot.ServerManager)
}

// PendingUpdate says whether the registry has an update that waits for a reboot.
type PendingUpdate struct{}

func (PendingUpdate) Call(context.Context, *call.Scope) (value.Value, error) {
	return sign(reboot.Update)
}

// PendingWindowsUpdate says whether the Windows Update agent waits for a reboot.
type PendingWindowsUpdate struct{}

func (PendingWindowsUpdate) Call(context.Context, *call.Scope) (value.Value, error) {
	return sign(reboot.WindowsUpdate)
}

// Witnessed says whether something that the minion did since Windows booted has asked for a reboot.
type Witnessed struct{}

func (Witnessed) Call(context.Context, *call.Scope) (value.Value, error) {
	return sign(reboot.Witnessed)
}

// Witness notes, until Windows next boots, that a reboot is needed.
type Witness struct{}

func (Witness) Run(context.Context, *call.Scope, host.Writer) (value.Value, error) {
	return true, reboot.Witness()
}
