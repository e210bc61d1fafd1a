// Package system holds the states that reboot a host or shut it down.
package system

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/daemon/restart"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/power"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the system states.
func Types() []states.Type {
	return []states.Type{states.Define[Reboot]("system.reboot"), states.Define[Shutdown]("system.shutdown")}
}

// Stopping holds the arguments of both states.
type Stopping struct {
	Name string `arg:"name,required"` // Any name.
	power.Countdown
	Resume     bool `arg:"resume" default:"true"`   // After a reboot, run the states that are left.
	MaxReboots int  `arg:"max_reboots" default:"3"` // Fail once this state has brought the host down so many times in a day.
}

// Reboot restarts the host if a reboot is pending. The run ends here, the countdown starts once
// its result has been delivered, and the states that are left run after the boot.
type Reboot struct {
	Stopping
	OnlyOnPendingReboot bool `arg:"only_on_pending_reboot" default:"true"` // Do nothing unless a reboot is pending.
}

// Plan implements states.State.
func (s Reboot) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.plan(ctx, env, true, s.OnlyOnPendingReboot)
}

// Shutdown turns the host off. The run ends here, and the countdown starts once its result has been delivered.
type Shutdown struct {
	Stopping
	Reboot              bool `arg:"reboot"`                 // Restart it, as system.reboot does.
	OnlyOnPendingReboot bool `arg:"only_on_pending_reboot"` // Do nothing unless a reboot is pending.
}

// Plan implements states.State.
func (s Shutdown) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.plan(ctx, env, s.Reboot, s.OnlyOnPendingReboot)
}

func (s Stopping) plan(ctx context.Context, env states.Env, reboot, onlyIfPending bool) (plan states.Plan, err error) {
	action, machine, run, resume := "shutdown", power.Of(ctx), restart.From(ctx), reboot && s.Resume
	if reboot {
		action = "reboot"
	}
	order, err := s.Order(reboot)
	if err != nil {
		return plan, err
	} else if run == nil {
		return plan, errors.New("only a minion's own state run can order a " + action)
	}
	changes := value.MapOf("old", "No reboot or shutdown was scheduled", "new", "A "+action+" has been scheduled")
	plan.Comment, plan.Pending = "Request to "+action+" was successful", "Will attempt to schedule a "+action
	if onlyIfPending {
		reasons, err := machine.Pending(ctx, env.Host)
		if err != nil || len(reasons) == 0 {
			return states.Plan{Comment: fmt.Sprintf("System %s has been skipped because no reboot was pending", action)}, err
		}
		plan.Comment += " (" + strings.Join(reasons, ", ") + ")"
	}
	if plan.Comment += ". The run ends here"; resume {
		plan.Comment += ", and goes on after the boot"
	}
	plan.Add(changes, func(context.Context, host.Writer) error { return run.Order(machine, env.Self.Key(), order, resume) })
	return plan.WithoutPreview(), run.Allow(machine, env.Self.Key(), s.MaxReboots)
}
