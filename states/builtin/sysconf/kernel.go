package sysconf

import (
	"context"
	"slices"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/kernel"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// SysctlPresent makes sure that a kernel parameter has a value, now and at boot.
type SysctlPresent struct {
	Name   string      `arg:"name,required"`  // The parameter, such as vm.swappiness.
	Value  value.Value `arg:"value,required"` // Its value.
	Config string      `arg:"config"`         // The file that keeps it: /etc/sysctl.d/99-salt.conf under systemd, else /etc/sysctl.conf.
}

// Plan implements states.State.
func (s SysctlPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	text := value.Str(s.Value)
	changes, err := kernel.Parameter(s.Name).Persist(ctx, env.Host, text, s.Config)
	if host.IsAbsent(err) {
		plan := states.Plan{Failure: err}
		add(&plan, nil, changes)
		return plan, nil
	}
	w := wording{"Sysctl value %[1]s = %[2]s is already set", "Sysctl option %[1]s set to be changed to %[2]s", "Updated sysctl value %[1]s = %[2]s"}
	return w.about(s.Name, text).plan(value.MapOf(s.Name, s.Value), changes), err
}

// Modules holds the arguments that name kernel modules.
type Modules struct {
	Name string   `arg:"name,required"` // The module.
	Mods []string `arg:"mods"`          // Several modules, in place of name.
}

func (m Modules) plan(w wording, became string, turn func(kernel.Module) (kernel.Switch, error)) (plan states.Plan, err error) {
	if m.Mods == nil {
		m.Mods = []string{m.Name}
	}
	for _, name := range m.Mods {
		change, err := turn(kernel.Module(name))
		if err != nil {
			return plan, err
		}
		one := w.about(name).plan(value.MapOf(change.Module, became), slices.Concat(change.Now, change.Boot))
		// The last step does it all, since only the kernel can say which other modules come or go along.
		for _, step := range one.Steps {
			step.Apply = func(ctx context.Context, h host.Writer) (states.Outcome, error) {
				if step.Changes == nil {
					return states.Outcome{}, nil
				}
				touched, err := change.Apply(ctx, h)
				changes := value.NewMap(len(touched))
				for _, module := range touched {
					changes.Set(module, became)
				}
				return states.Outcome{Changes: changes}, err
			}
		}
		join(&plan, "\n", one)
	}
	return plan, nil
}

// KmodPresent makes sure that kernel modules are loaded, or built in.
type KmodPresent struct {
	Modules
	Persist bool `arg:"persist"` // Load them at boot too.
}

// Plan implements states.State.
func (s KmodPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	w := wording{"Kernel module %[1]s is already present", "Kernel module %[1]s is set to be loaded", "Loaded kernel module %[1]s"}
	return s.plan(w, "loaded", func(m kernel.Module) (kernel.Switch, error) { return m.Load(ctx, env.Host, s.Persist) })
}

// KmodAbsent makes sure that kernel modules are not loaded.
type KmodAbsent struct {
	Modules
	Persist bool `arg:"persist"`                // Stop loading them at boot too.
	Comment bool `arg:"comment" default:"true"` // With persist, make a module's line a comment; otherwise it is deleted.
}

// Plan implements states.State.
func (s KmodAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	w := wording{"Kernel module %[1]s is already removed", "Kernel module %[1]s is set to be removed", "Removed kernel module %[1]s"}
	return s.plan(w, "removed", func(m kernel.Module) (kernel.Switch, error) { return m.Unload(ctx, env.Host, s.Persist, s.Comment) })
}
