package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/services"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// planBoot adds the step, if one is needed, that enables or disables a service. state ends the comment.
func planBoot(ctx context.Context, plan *states.Plan, h host.Reader, s services.Service, enable bool, state string) error {
	verb, wanted := services.Disable, services.Disabled
	if enable {
		verb, wanted = services.Enable, services.Enabled
	}
	boot, err := s.Boot(ctx, h)
	if err != nil {
		return err
	}
	if boot == wanted || boot == services.Fixed {
		if len(plan.Steps) > 0 || plan.Comment == "" {
			plan.Comment = fmt.Sprintf("Service %s is already %sd, and %s", s.Name, verb, state)
		}
		if boot == services.Fixed && !enable {
			plan.Warnings = append(plan.Warnings, s.Name+" cannot be disabled, as it starts when something needs it; service.masked forbids that")
		}
		return nil
	}
	plan.Comment = fmt.Sprintf("Service %s has been %sd, and %s", s.Name, verb, state)
	plan.Pending = cmp.Or(plan.Pending, fmt.Sprintf("Service %s set to be %sd", s.Name, verb))
	plan.Add(value.MapOf(s.Name, true), func(ctx context.Context, w host.Writer) error {
		if err := s.Do(ctx, w, verb); err != nil {
			return err
		}
		now, err := s.Boot(ctx, w.Reader)
		if err == nil && now == boot {
			return fmt.Errorf("service %s is still not %sd", s.Name, verb)
		}
		return err
	}).Foresee = func(h host.Reader) { s.Foresee(h, verb) }
	return nil
}

func planBootOnly(ctx context.Context, h host.Reader, name string, enable bool) (plan states.Plan, err error) {
	s := services.Service{Name: name}
	status, err := s.Status(ctx, h)
	switch {
	case err != nil:
		return offline(err)
	case !status.Exists && enable:
		return plan, unavailable(name)
	case !status.Exists:
		return states.Plan{Comment: unavailable(name).Error()}, nil
	}
	err = planBoot(ctx, &plan, h, s, enable, "is in the desired state")
	return plan, err
}

// Enabled makes sure that a service starts at boot. It does not start it now.
type Enabled struct {
	Name string   `arg:"name,required"` // The service's name.
	_    struct{} `inert:"enable"`
}

// Plan implements states.State.
func (s Enabled) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return planBootOnly(ctx, env.Host, s.Name, true)
}

// Disabled makes sure that a service does not start at boot. It does not stop it now.
type Disabled struct {
	Name string   `arg:"name,required"` // The service's name.
	_    struct{} `inert:"enable"`
}

// Plan implements states.State.
func (s Disabled) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return planBootOnly(ctx, env.Host, s.Name, false)
}

// Masking holds the arguments that service.masked and service.unmasked share.
type Masking struct {
	Name    string `arg:"name,required"` // The service's name.
	Runtime bool   `arg:"runtime"`       // The mask is one that lasts until the next boot.
}

func maskWord(runtime, masked bool) string {
	word := "masked"
	if !masked {
		word = "unmasked"
	}
	if runtime {
		return "runtime " + word
	}
	return word
}

func addMask(plan *states.Plan, mask services.Mask, masked bool) {
	change, word := mask.Set(masked), maskWord(mask.Runtime, masked)
	plan.Comment, plan.Pending = "Service "+mask.Name+" was "+word, "Service "+mask.Name+" would be "+word
	plan.Add(states.Changed(maskWord(mask.Runtime, true), !masked, masked), change.Apply).Foresee = change.Foresee
}

func (m Masking) plan(h host.Reader, masked bool) (states.Plan, error) {
	mask := services.Mask{Service: services.Service{Name: m.Name}, Runtime: m.Runtime}
	plan := states.Plan{Comment: "Service " + m.Name + " is already " + maskWord(m.Runtime, masked)}
	is, err := mask.IsSet(h)
	if errors.Is(err, services.ErrNoMasks) && !masked {
		return plan, nil
	}
	if is != masked {
		addMask(&plan, mask, masked)
	}
	return plan, err
}

// Masked makes sure that systemd cannot start a service. It does not stop it now.
type Masked struct{ Masking }

// Plan implements states.State.
func (s Masked) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	return s.plan(env.Host, true)
}

// Unmasked makes sure that a service is not masked.
type Unmasked struct{ Masking }

// Plan implements states.State.
func (s Unmasked) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	return s.plan(env.Host, false)
}
