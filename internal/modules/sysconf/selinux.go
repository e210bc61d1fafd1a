package sysconf

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/selinux"
	"github.com/natron-cm/natron/internal/value"
)

func selinuxFunctions() []call.Function {
	return []call.Function{
		call.Observer[GetEnforce]("selinux.getenforce"),
		call.Observer[GetConfigured]("selinux.getconfig"),
		call.Changer[SetEnforce]("selinux.setenforce"),
		call.Observer[ListBooleans]("selinux.list_sebool"),
		call.Observer[GetBoolean]("selinux.getsebool"),
		call.Changer[SetBoolean]("selinux.setsebool"),
		call.Observer[ListModules]("selinux.list_semod"),
	}
}

// GetEnforce returns SELinux's mode: Enforcing, Permissive or Disabled, which it is without its tools.
type GetEnforce struct{}

func (GetEnforce) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	mode, err := selinux.Running(ctx, s.Host)
	if host.IsAbsent(err) {
		return string(selinux.Disabled), nil
	}
	return string(mode), err
}

// GetConfigured returns SELinux's mode at the next boot, or None.
type GetConfigured struct{}

func (GetConfigured) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	mode, err := selinux.Configured(s.Host)
	return value.OrNone(string(mode)), err
}

// SetEnforce sets SELinux's mode now and at boot, and returns the mode that it is then in.
type SetEnforce struct {
	Mode string `arg:"mode,required"` // The mode: enforcing, permissive or disabled.
}

func (f SetEnforce) Run(ctx context.Context, s *call.Scope, h host.Writer) (value.Value, error) {
	mode, err := selinux.ParseMode(f.Mode)
	if err == nil {
		_, err = answering(ctx, h, nil)(selinux.SetMode(ctx, h.Reader, mode))
	}
	if err != nil {
		return nil, err
	}
	return GetEnforce{}.Call(ctx, s)
}

func describeBoolean(b selinux.Boolean) *value.Map {
	return value.MapOf("State", b.State, "Default", b.Default, "Description", b.Description)
}

// ListBooleans returns the state, default and description of each of the policy's booleans.
type ListBooleans struct{}

func (ListBooleans) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	booleans, err := selinux.Booleans(ctx, s.Host)
	all := value.NewMap(len(booleans))
	for _, b := range booleans {
		all.Set(b.Name, describeBoolean(b))
	}
	return all, err
}

// GetBoolean returns the state, default and description of a boolean.
type GetBoolean struct {
	Name string `arg:"boolean,required"` // The boolean.
}

func (f GetBoolean) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	b, err := selinux.FindBoolean(ctx, s.Host, f.Name)
	return describeBoolean(b), err
}

// SetBoolean turns a boolean on or off.
type SetBoolean struct {
	Name    string `arg:"boolean,required"` // The boolean.
	Value   string `arg:"value,required"`   // True or False, on or off.
	Persist bool   `arg:"persist"`          // Keep it so after a reboot.
}

func (f SetBoolean) Run(ctx context.Context, _ *call.Scope, h host.Writer) (value.Value, error) {
	state, invalid := selinux.ParseSwitch(f.Value)
	b, err := selinux.FindBoolean(ctx, h.Reader, f.Name)
	return answering(ctx, h, true)(b.Set(state, f.Persist), cmp.Or(invalid, err))
}

// ListModules says of each of the policy's modules whether it is enabled.
type ListModules struct{}

func (ListModules) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	modules, err := selinux.Modules(ctx, s.Host)
	all := value.NewMap(len(modules))
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		all.Set(name, value.MapOf("Enabled", modules[name], "Version", nil))
	}
	return all, err
}
