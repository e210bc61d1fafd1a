// Package service owns the service.* functions.
package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/services"
	"github.com/natron-cm/natron/internal/host/windows/scm"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[Available]("service.available"),
		call.Observer[Missing]("service.missing"),
		call.Observer[Status]("service.status"),
		call.Observer[Enabled]("service.enabled"),
		call.Observer[Disabled]("service.disabled"),
		call.Observer[Masked]("service.masked"),
		call.Observer[GetAll]("service.get_all"),
		call.Observer[GetEnabled]("service.get_enabled"),
		call.Observer[GetDisabled]("service.get_disabled"),
		call.Observer[GetRunning]("service.get_running"),
		call.Observer[Show]("service.show"),
		call.Observer[Info]("service.info"),
		call.Observer[GetSID]("service.getsid"),
		call.Observer[GetServiceName]("service.get_service_name"),
		call.Changer[Create]("service.create"),
		call.Changer[Modify]("service.modify"),
		call.Changer[Delete]("service.delete"),
		call.Changer[Start]("service.start"),
		call.Changer[Stop]("service.stop"),
		call.Changer[Restart]("service.restart"),
		call.Changer[Reload]("service.reload"),
		call.Changer[ForceReload]("service.force_reload"),
		call.Changer[Enable]("service.enable"),
		call.Changer[Disable]("service.disable"),
		call.Changer[Mask]("service.mask"),
		call.Changer[Unmask]("service.unmask"),
		call.Changer[SystemctlReload]("service.systemctl_reload"),
	}
}

// Named is the argument that names a service.
type Named struct {
	Name string `arg:"name,required"` // The service's name.
}

func (n Named) service() services.Service { return services.Service{Name: n.Name} }

// filter lists the services that pass a test.
func filter(ctx context.Context, h host.Reader, test func(services.Service) (bool, error)) (value.Value, error) {
	names, err := services.List(ctx, h)
	passed := value.NewList()
	for _, name := range names {
		if ok, err := test(services.Service{Name: name}); err != nil {
			return nil, err
		} else if ok {
			passed.Append(name)
		}
	}
	return passed, err
}

func withBoot(ctx context.Context, h host.Reader, wanted ...services.Boot) (value.Value, error) {
	return filter(ctx, h, func(s services.Service) (bool, error) {
		boot, err := s.Boot(ctx, h)
		return slices.Contains(wanted, boot), err
	})
}

// Control holds the arguments of the functions that act on a service.
type Control struct {
	Named
	NoBlock       bool `arg:"no_block"`       // With systemd: do not wait for it to finish.
	Unmask        bool `arg:"unmask"`         // Unmask the service first.
	UnmaskRuntime bool `arg:"unmask_runtime"` // Remove a runtime mask first.
	Timeout       int  `arg:"timeout"`        // On Windows: how many seconds it may take to start or stop; 90 by default.
}

func (c Control) do(ctx context.Context, w host.Writer, verb services.Verb) (value.Value, error) {
	s := services.Service{Name: c.Name, NoBlock: c.NoBlock, Timeout: time.Duration(c.Timeout) * time.Second}
	for runtime, asked := range map[bool]bool{false: c.Unmask, true: c.UnmaskRuntime} {
		if !asked {
			continue
		}
		if err := (services.Mask{Service: s, Runtime: runtime}).Set(false).Apply(ctx, w); err != nil {
			return nil, err
		}
	}
	return true, s.Do(ctx, w, verb)
}

// Masking holds the arguments of the functions for systemd's masks.
type Masking struct {
	Named
	Runtime bool `arg:"runtime"` // The mask is one that lasts until the next boot.
}

func (m Masking) mask() services.Mask { return services.Mask{Service: m.service(), Runtime: m.Runtime} }

// Available tells whether a service exists.
type Available struct{ Named }

// Call implements call.Query.
func (f Available) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	status, err := f.service().Status(ctx, s.Host)
	return status.Exists, err
}

// Missing tells whether a service does not exist.
type Missing struct{ Named }

// Call implements call.Query.
func (f Missing) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	exists, err := Available(f).Call(ctx, s)
	return exists == false, err
}

// Status tells whether a service is running. For a pattern it gives a mapping.
type Status struct {
	Named
	Signature string `arg:"sig"` // Without systemd: a pattern for its process.
}

// Call implements call.Query.
func (f Status) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if !glob.IsPattern(f.Name) {
		status, err := services.Service{Name: f.Name, Signature: f.Signature}.Status(ctx, s.Host)
		return status.Running, err
	}
	names, err := services.List(ctx, s.Host)
	all := value.NewMap(0)
	for _, name := range names {
		if glob.Match(f.Name, name) && err == nil {
			var status services.Status
			status, err = services.Service{Name: name}.Status(ctx, s.Host)
			all.Set(name, status.Running)
		}
	}
	return all, err
}

// Enabled tells whether a service starts at boot, or whenever something needs it.
type Enabled struct{ Named }

// Call implements call.Query.
func (f Enabled) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	boot, err := f.service().Boot(ctx, s.Host)
	return boot != services.Disabled && boot != services.Manual, err
}

// Disabled is the opposite of service.enabled.
type Disabled struct{ Named }

// Call implements call.Query.
func (f Disabled) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	enabled, err := Enabled(f).Call(ctx, s)
	return enabled == false, err
}

// Masked tells whether systemd is forbidden to start a service.
type Masked struct{ Masking }

// Call implements call.Query.
func (f Masked) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return f.mask().IsSet(s.Host)
}

// GetAll lists every service.
type GetAll struct{}

// Call implements call.Query.
func (GetAll) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	names, err := services.List(ctx, s.Host)
	return value.ListOf(names), err
}

// GetEnabled lists the services that are enabled.
type GetEnabled struct{}

// Call implements call.Query.
func (GetEnabled) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return withBoot(ctx, s.Host, services.Enabled)
}

// GetDisabled lists the services that are disabled.
type GetDisabled struct{}

// Call implements call.Query.
func (GetDisabled) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return withBoot(ctx, s.Host, services.Disabled, services.Manual)
}

// GetRunning lists the services that are running.
type GetRunning struct{}

// Call implements call.Query.
func (GetRunning) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return filter(ctx, s.Host, func(each services.Service) (bool, error) {
		status, err := each.Status(ctx, s.Host)
		return status.Running, err
	})
}

// Start starts a service.
type Start struct{ Control }

// Run implements call.Action.
func (f Start) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.do(ctx, w, services.Start)
}

// Stop stops a service.
type Stop struct{ Control }

// Run implements call.Action.
func (f Stop) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.do(ctx, w, services.Stop)
}

// Restart restarts a service.
type Restart struct{ Control }

// Run implements call.Action.
func (f Restart) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.do(ctx, w, services.Restart)
}

// Reload has a service read its configuration again.
type Reload struct{ Control }

// Run implements call.Action.
func (f Reload) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.do(ctx, w, services.Reload)
}

// ForceReload reloads a service, or restarts one that cannot reload.
type ForceReload struct{ Control }

// Run implements call.Action.
func (f ForceReload) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.do(ctx, w, services.ForceReload)
}

// Enable makes a service start at boot.
type Enable struct {
	Control
	Start   *scm.StartType `arg:"start_type"`    // On Windows: auto, the default, or manual.
	Delayed *bool          `arg:"start_delayed"` // On Windows: start it a while after the others.
}

// Run implements call.Action.
func (f Enable) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	if f.Start != nil || f.Delayed != nil {
		_, err := Modify{scm.Definition{Name: f.Name, Start: cmp.Or(f.Start, new(scm.Auto)), Delayed: f.Delayed}}.Run(ctx, s, w)
		return true, err
	}
	return f.do(ctx, w, services.Enable)
}

// Disable keeps a service from starting at boot.
type Disable struct{ Control }

// Run implements call.Action.
func (f Disable) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return f.do(ctx, w, services.Disable)
}

// Mask forbids systemd to start a service.
type Mask struct{ Masking }

// Run implements call.Action.
func (f Mask) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return true, f.mask().Set(true).Apply(ctx, w)
}

// Unmask removes a mask.
type Unmask struct{ Masking }

// Run implements call.Action.
func (f Unmask) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return true, f.mask().Set(false).Apply(ctx, w)
}

// SystemctlReload has systemd read its unit files again.
type SystemctlReload struct{}

// Run implements call.Action.
func (SystemctlReload) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return true, services.ReloadUnits(ctx, w)
}

// Show gives every property that systemd has for a unit.
type Show struct{ Named }

// Call implements call.Query.
func (f Show) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	properties, err := f.service().Properties(ctx, s.Host)
	all := value.NewMap(len(properties))
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		text := properties[key]
		if inner, isRecord := strings.CutPrefix(text, "{"); isRecord {
			record := value.NewMap(0)
			for field := range strings.SplitSeq(strings.TrimSuffix(inner, "}"), " ; ") {
				name, text, _ := strings.Cut(strings.TrimSpace(field), "=")
				record.Set(name, text)
			}
			all.Set(key, record)
		} else if key == "Before" || key == "After" || key == "Wants" {
			all.Set(key, value.ListOf(strings.Fields(text)))
		} else {
			all.Set(key, text)
		}
	}
	return all, err
}
