// Package service owns the service.* state types.
package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/services"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[Running]("service.running"),
		states.Define[Dead]("service.dead"),
		states.Define[Enabled]("service.enabled"),
		states.Define[Disabled]("service.disabled"),
		states.Define[Masked]("service.masked"),
		states.Define[Unmasked]("service.unmasked"),
		states.Define[Present]("service.present", win32.Kernel),
		states.Define[Absent]("service.absent", win32.Kernel),
	}
}

// Process holds the arguments that service.running and service.dead share.
type Process struct {
	Name      string   `arg:"name,required"` // The service's name.
	Enable    *bool    `arg:"enable"`        // Whether it starts at boot. Left as it is if unset.
	Signature string   `arg:"sig"`           // Without systemd: a pattern for its process, in place of its script's status.
	InitDelay float64  `arg:"init_delay"`    // Seconds to wait after starting or stopping it, before checking.
	NoBlock   bool     `arg:"no_block"`      // With systemd: do not wait for it to start or stop, or check that it did.
	Timeout   int      `arg:"timeout"`       // On Windows: how many seconds it may take to start or stop; 90 by default.
	_         struct{} `unsupported:"enabled,beacon,beacon_data"`
}

func (p Process) service() services.Service {
	return services.Service{Name: p.Name, Signature: p.Signature, NoBlock: p.NoBlock, Timeout: time.Duration(p.Timeout) * time.Second}
}

// act plans a verb. Starting a service can provide anything, such as a database server, so that
// step foresees nothing; the one that checks on it records what is certain.
func (p Process) act(plan *states.Plan, verb services.Verb, reported bool, failure string) {
	s := p.service()
	explain := func(ctx context.Context, h host.Reader, err error) error {
		if err == nil {
			return nil
		}
		return errors.New(strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", failure, err, s.Log(ctx, h))))
	}
	plan.Add(value.NewMap(0), func(ctx context.Context, w host.Writer) error {
		return explain(ctx, w.Reader, s.Do(ctx, w, verb))
	})
	plan.Add(value.MapOf(p.Name, reported), func(ctx context.Context, w host.Writer) error {
		return explain(ctx, w.Reader, p.confirm(ctx, w.Reader, verb))
	}).Foresee = func(h host.Reader) { s.Foresee(h, verb) }
}

func (p Process) confirm(ctx context.Context, h host.Reader, verb services.Verb) error {
	delay := clock.Seconds(p.InitDelay)
	if verb != services.Stop && !p.NoBlock {
		return p.service().Confirm(ctx, h, delay)
	}
	if err := clock.Sleep(ctx, delay); err != nil || p.NoBlock {
		return err
	}
	status, err := p.service().Status(ctx, h)
	if status.Running {
		return errors.New("it is still running")
	}
	return err
}

func offline(err error) (states.Plan, error) {
	if errors.Is(err, services.ErrOffline) {
		return states.Plan{Comment: "Running in OFFLINE mode. Nothing to do"}, nil
	}
	return states.Plan{}, err
}

func unavailable(name string) error {
	return host.Absentf("The named service %s is not available", name)
}

// Running makes sure that a service is running. It restarts when something that it watches changes.
// One that dies as it starts is a failure, with its last log lines in the comment.
type Running struct {
	Process
	Reload        bool     `arg:"reload"`         // On a watched change, reload it and do not restart it.
	Force         bool     `arg:"force"`          // With reload: restart it if it cannot reload.
	Unmask        bool     `arg:"unmask"`         // Unmask it first.
	UnmaskRuntime bool     `arg:"unmask_runtime"` // Remove a runtime mask first.
	_             struct{} `inert:"restart,full_restart"`
}

// Plan implements states.State.
func (s Running) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	status, err := s.service().Status(ctx, env.Host)
	if err != nil {
		return offline(err)
	} else if !status.Exists {
		return states.Plan{}, unavailable(s.Name)
	}
	plan := states.Plan{Comment: "The service " + s.Name + " is already running"}
	for _, runtime := range []bool{false, true} {
		wanted := s.Unmask && !runtime || s.UnmaskRuntime && runtime
		if err := s.planUnmask(&plan, env.Host, runtime, wanted, !status.Running); err != nil {
			return plan, err
		}
	}
	state := "is in the desired state"
	if !status.Running {
		plan.Comment, plan.Pending, state = "Started service "+s.Name, "Service "+s.Name+" is set to start", "is running"
		s.act(&plan, services.Start, true, "Service "+s.Name+" failed to start")
	}
	if s.Enable == nil {
		return plan, nil
	}
	if err := planBoot(ctx, &plan, env.Host, s.service(), *s.Enable, state); err != nil {
		return plan, err
	}
	// Only a start makes a reaction needless; enabling a service does not give it its new configuration.
	if status.Running && len(plan.Steps) > 0 && len(env.Changed) > 0 {
		reaction, err := s.React(ctx, env)
		plan.Steps = append(plan.Steps, reaction.Steps...)
		plan.Comment, plan.Pending = plan.Comment+"\n"+reaction.Comment, plan.Pending+"\n"+reaction.Pending
		return plan, err
	}
	return plan, nil
}

func (s Running) planUnmask(plan *states.Plan, h host.Reader, runtime, wanted, mustStart bool) error {
	if !wanted && !mustStart {
		return nil
	}
	mask := services.Mask{Service: s.service(), Runtime: runtime}
	masked, err := mask.IsSet(h)
	switch {
	case errors.Is(err, services.ErrNoMasks) || err == nil && !masked:
		return nil
	case err != nil:
		return err
	case !wanted:
		return fmt.Errorf("service %s is masked: use service.unmasked, or set unmask or unmask_runtime", s.Name)
	}
	addMask(plan, mask, false)
	return nil
}

// React implements states.Reactor.
func (s Running) React(ctx context.Context, env states.Env) (states.Plan, error) {
	status, err := s.service().Status(ctx, env.Host)
	if err != nil {
		return offline(err)
	}
	verb, words := services.Restart, "restart"
	switch {
	case !status.Exists:
		return states.Plan{}, unavailable(s.Name)
	case !status.Running:
		verb, words = services.Start, "start"
	case s.Reload && s.Force:
		verb, words = services.ForceReload, "forcefully reload"
	case s.Reload:
		verb, words = services.Reload, "reload"
	}
	plan := states.Plan{Comment: "Service " + words + "ed", Pending: "Service is set to be " + words + "ed"}
	s.act(&plan, verb, true, "Failed to "+words+" the service")
	return plan, nil
}

// Dead makes sure that a service is not running. One that does not exist is not.
type Dead struct{ Process }

// Plan implements states.State.
func (s Dead) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	status, err := s.service().Status(ctx, env.Host)
	if err != nil {
		return offline(err)
	} else if !status.Exists {
		return states.Plan{Comment: unavailable(s.Name).Error()}, nil
	}
	plan, state := states.Plan{Comment: "The service " + s.Name + " is already dead"}, "is in the desired state"
	if status.Running || status.Starting {
		plan.Comment, plan.Pending, state = "Service "+s.Name+" was killed", "Service "+s.Name+" is set to be killed", "is dead"
		s.act(&plan, services.Stop, false, "Service "+s.Name+" failed to die")
	}
	if s.Enable != nil {
		err = planBoot(ctx, &plan, env.Host, s.service(), *s.Enable, state)
	}
	return plan, err
}
