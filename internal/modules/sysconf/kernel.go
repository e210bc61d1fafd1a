package sysconf

import (
	"cmp"
	"context"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/kernel"
	"github.com/natron-cm/natron/internal/value"
)

func kernelFunctions() []call.Function {
	return []call.Function{
		call.Observer[SysctlGet]("sysctl.get"),
		call.Observer[SysctlShow]("sysctl.show"),
		call.Observer[SysctlConfig]("sysctl.default_config"),
		call.Changer[SysctlAssign]("sysctl.assign"),
		call.Changer[SysctlPersist]("sysctl.persist"),
		call.Observer[KmodAvailable]("kmod.available"),
		call.Observer[KmodIsAvailable]("kmod.check_available"),
		call.Observer[KmodIsLoaded]("kmod.is_loaded"),
		call.Observer[KmodList]("kmod.mod_list"),
		call.Changer[KmodLoad]("kmod.load"),
		call.Changer[KmodRemove]("kmod.remove"),
	}
}

// Parameter is the argument that names a kernel parameter.
type Parameter struct {
	Name string `arg:"name,required"` // The parameter, such as vm.swappiness.
}

// SysctlGet returns the value of a kernel parameter.
type SysctlGet struct{ Parameter }

func (f SysctlGet) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return kernel.Parameter(f.Name).Get(ctx, s.Host)
}

// SysctlShow returns all the kernel's parameters.
type SysctlShow struct {
	File string `arg:"config_file"` // Return those that this file sets instead.
}

func (f SysctlShow) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return kernel.Parameters(ctx, s.Host, f.File)
}

// SysctlConfig returns the file in which parameters are kept by default.
type SysctlConfig struct{}

func (SysctlConfig) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return kernel.DefaultConfig(s.Host), nil
}

// SysctlAssign sets a kernel parameter until the next boot.
type SysctlAssign struct {
	Parameter
	Value string `arg:"value,required"` // Its value.
}

func (f SysctlAssign) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	return answering(ctx, h, value.MapOf(f.Name, f.Value))(kernel.Parameter(f.Name).Assign(ctx, h.Reader, f.Value))
}

// SysctlPersist sets a kernel parameter now and at boot, and returns Updated or Already set.
type SysctlPersist struct {
	SysctlAssign
	Config string `arg:"config"` // The file that keeps it.
}

func (f SysctlPersist) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	changes, err := kernel.Parameter(f.Name).Persist(ctx, h.Reader, f.Value, f.Config)
	if len(changes) == 0 {
		return "Already set", err
	} else if host.IsAbsent(err) {
		return nil, cmp.Or(changes.Apply(ctx, h), err)
	}
	return answering(ctx, h, "Updated")(changes, err)
}

// Module is the argument that names a kernel module.
type Module struct {
	Name string `arg:"mod,required"` // The module.
}

// KmodAvailable lists the modules that are built in or can be loaded.
type KmodAvailable struct{}

func (KmodAvailable) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	return list(kernel.Available(s.Host))
}

// KmodIsAvailable says whether a module is built in or can be loaded.
type KmodIsAvailable struct{ Module }

func (f KmodIsAvailable) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	all, err := kernel.Available(s.Host)
	return slices.Contains(all, kernel.Module(f.Name).Canonical(s.Host)), err
}

// KmodIsLoaded says whether a module is loaded.
type KmodIsLoaded struct{ Module }

func (f KmodIsLoaded) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return kernel.Module(f.Name).IsLoaded(ctx, s.Host)
}

// KmodList lists the loaded modules.
type KmodList struct {
	Persistent bool `arg:"only_persist"` // List those that are set to load at boot instead.
}

func (f KmodList) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	if f.Persistent {
		return list(kernel.Persistent(s.Host))
	}
	return list(kernel.Loaded(ctx, s.Host))
}

// KmodLoad loads a module, and lists the modules that came.
type KmodLoad struct {
	Module
	Persist bool `arg:"persist"` // Do the same for every boot.
}

func (f KmodLoad) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	change, err := kernel.Module(f.Name).Load(ctx, h.Reader, f.Persist)
	if err != nil {
		return nil, err
	}
	return list(change.Apply(ctx, h))
}

// KmodRemove unloads a module, and lists the modules that went.
type KmodRemove struct {
	KmodLoad
	Comment bool `arg:"comment" default:"true"` // With persist, make its line a comment; otherwise it is deleted.
}

func (f KmodRemove) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	change, err := kernel.Module(f.Name).Unload(ctx, h.Reader, f.Persist, f.Comment)
	if err != nil {
		return nil, err
	}
	return list(change.Apply(ctx, h))
}
