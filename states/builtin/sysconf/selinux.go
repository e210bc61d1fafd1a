package sysconf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/conf"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/selinux"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// SELinuxMode makes sure that SELinux is in a mode, now and at boot. Going to or from disabled takes a reboot.
type SELinuxMode struct {
	Name string `arg:"name,required"` // The mode: enforcing, permissive or disabled.
}

// Plan implements states.State.
func (s SELinuxMode) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	want, err := selinux.ParseMode(s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	old, err := selinux.Running(ctx, env.Host)
	changes, failure := selinux.SetMode(ctx, env.Host, want)
	reboot := (old == selinux.Disabled) != (want == selinux.Disabled)
	if old == want {
		old, _ = selinux.Configured(env.Host) // A file that gives no mode is put right.
	}
	w := wording{"SELinux is already in %[1]s mode", "SELinux mode is set to be changed to %[1]s", "SELinux has been set to %[1]s mode"}
	plan := w.about(want).plan(value.MapOf("old", string(old), "new", string(want)), changes)
	if reboot {
		plan.Warnings = []string{fmt.Sprintf("SELinux will be %s only after a reboot", want)}
	}
	return plan, cmp.Or(err, failure)
}

// SELinuxBoolean makes sure that a boolean of the policy is on or off.
type SELinuxBoolean struct {
	Name    string   `arg:"name,required"`  // The boolean.
	Value   string   `arg:"value,required"` // True or False, on or off.
	Persist bool     `arg:"persist"`        // Keep it so after a reboot.
	_       struct{} `unsupported:"booleans"`
}

// Plan implements states.State.
func (s SELinuxBoolean) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	want, err := selinux.ParseSwitch(s.Value)
	if err != nil {
		return states.Plan{}, err
	}
	has, err := selinux.FindBoolean(ctx, env.Host, s.Name)
	described := states.Changed("State", has.State, want)
	if s.Persist && has.Default != want {
		described.Update(states.Changed("Default", has.Default, want))
	}
	w := wording{"Boolean is in the correct state", fmt.Sprintf("Boolean %s is set to be changed to %s", s.Name, want), fmt.Sprintf("Boolean %s has been set to %s", s.Name, want)}
	return w.plan(described, has.Set(want, s.Persist)), err
}

func changingModule(name, action, done string) states.Plan {
	w := wording{pending: "Module %[1]s is set to be %[2]s", done: "Module %[1]s has been %[2]s"}
	return w.about(name, done).plan(value.MapOf(name, done), selinux.ChangeModule(action, name))
}

// SELinuxModule makes sure that a module of the policy is enabled, disabled or removed.
type SELinuxModule struct {
	Name    string `arg:"name,required"`                  // The module.
	State   string `arg:"module_state" default:"Enabled"` // Enabled or Disabled.
	Install bool   `arg:"install"`                        // Install it if it is missing.
	Source  string `arg:"source"`                         // The file on the host to install it from.
	Remove  bool   `arg:"remove"`                         // Remove it.
	Version string `arg:"version" choices:"any"`          // Only any: semodule no longer reports versions.
}

// Plan implements states.State.
func (s SELinuxModule) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	if s.Install && s.Remove {
		return plan, errors.New("Cannot install and remove at the same time")
	} else if s.Remove {
		return SELinuxModuleRemove{s.Name}.Plan(ctx, env)
	}
	want, invalid := selinux.ParseSwitch(s.State)
	modules, err := selinux.Modules(ctx, env.Host)
	enabled, installed := modules[s.Name]
	switch err = cmp.Or(invalid, err); {
	case err != nil:
		return plan, err
	case !installed && !s.Install:
		return plan, host.Absentf("Module %s is not available", s.Name)
	case !installed:
		enabled, plan = true, changingModule(cmp.Or(s.Source, s.Name), "install", "installed")
	}
	if enabled != (want == "on") {
		action := map[bool]string{true: "disable", false: "enable"}[enabled]
		join(&plan, "\n", changingModule(s.Name, action, action+"d"))
	}
	plan.Comment = cmp.Or(plan.Comment, "Module "+s.Name+" is in the desired state")
	return plan, nil
}

// SELinuxModuleInstall installs a module of the policy, on every run: its file may have changed.
type SELinuxModuleInstall struct {
	Name string `arg:"name,required"` // The module's file on the host.
}

// Plan implements states.State.
func (s SELinuxModuleInstall) Plan(context.Context, states.Env) (states.Plan, error) {
	return changingModule(s.Name, "install", "installed"), nil
}

// SELinuxModuleRemove makes sure that a module of the policy is not installed.
type SELinuxModuleRemove struct {
	Name string `arg:"name,required"` // The module.
}

// Plan implements states.State.
func (s SELinuxModuleRemove) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	modules, err := selinux.Modules(ctx, env.Host)
	if _, installed := modules[s.Name]; !installed {
		return states.Plan{Comment: "Module " + s.Name + " is not installed"}, err
	}
	return changingModule(s.Name, "remove", "removed"), err
}

// FileContext holds the arguments that describe a rule for labelling files.
type FileContext struct {
	Name  string `arg:"name,required"`                                  // A regular expression for the paths.
	Kind  string `arg:"filetype" default:"a" choices:"a,f,d,c,b,s,l,p"` // The kind of file, as semanage takes it; a is all.
	User  string `arg:"sel_user"`                                       // The label's user.
	Level string `arg:"sel_level"`                                      // The label's range.
}

func (f FileContext) spec() selinux.FileSpec { return selinux.FileSpec{Pattern: f.Name, Kind: f.Kind} }

func policyWording(name, already, done string) wording {
	return wording{"SELinux policy for %[1]q already %[2]s", "SELinux policy for %[1]q is set to be %[3]s", "SELinux policy for %[1]q was %[3]s"}.about(name, already, done)
}

// FileContextPresent makes sure that the policy gives some files a label. It does not relabel them.
type FileContextPresent struct {
	FileContext
	Type string `arg:"sel_type,required"` // The label's type.
}

// Plan implements states.State.
func (s FileContextPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	w, want := policyWording(s.Name, "present", "set"), selinux.Context{User: s.User, Type: s.Type, Level: s.Level}
	has, err := s.spec().Label(ctx, env.Host, false)
	if err != nil || has != nil && has.Has(want) {
		return w.plan(nil, nil), err
	}
	old, now := value.NewMap(1), value.MapOf("filetype", s.spec().KindName(), "sel_type", s.Type)
	if has != nil {
		old.Set(s.Name, value.MapOf("sel_type", has.Type))
	}
	return w.plan(value.MapOf("old", old, "new", value.MapOf(s.Name, now)), s.spec().Set(want, has != nil)), nil
}

// FileContextAbsent makes sure that no rule for labelling some files has been added to the policy.
type FileContextAbsent struct {
	FileContext
	Type string `arg:"sel_type"` // Leave a rule that gives another type.
}

// Plan implements states.State.
func (s FileContextAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	w := policyWording(s.Name, "absent", "removed")
	has, err := s.spec().Label(ctx, env.Host, true)
	if err != nil || has == nil || !has.Has(selinux.Context{User: s.User, Type: s.Type, Level: s.Level}) {
		return w.plan(nil, nil), err
	}
	return w.plan(value.MapOf("old", value.MapOf(s.Name, has.Value()), "new", value.NewMap(0)), s.spec().Delete()), nil
}

// FileContextApplied makes sure that files have the labels that the policy gives them.
type FileContextApplied struct {
	Name      string `arg:"name,required"` // The path.
	Recursive bool   `arg:"recursive"`     // Also everything below it.
}

// Plan implements states.State.
func (s FileContextApplied) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	if _, err := files.Lstat(env.Host, s.Name); err != nil && !strings.ContainsAny(s.Name, "*?[") { // restorecon expands patterns.
		return states.Plan{}, err
	}
	expected := value.NewMap(0)
	if !selinux.PolicyWouldChange(env.Host) {
		output, err := env.Host.Output(ctx, selinux.Restore(s.Name, s.Recursive, true))
		if err != nil && strings.Contains(err.Error(), "No such file") {
			err = host.Absentf("%w", err)
		}
		if expected = selinux.Relabelled(output); err != nil || expected.Len() == 0 {
			return states.Plan{Comment: fmt.Sprintf("SElinux policies are already applied for filespec %q", s.Name)}, err
		}
	}
	plan := states.Plan{Comment: "Relabelled " + s.Name, Pending: s.Name + " is set to be relabelled"}
	add(&plan, expected, conf.Changes{conf.Set(selinux.Restore(s.Name, s.Recursive, false), s.Name, struct{}{})})
	return plan, nil
}

// Port holds the arguments that name a port.
type Port struct {
	Name     string `arg:"name,required"` // The port, such as tcp/8080; or a label, with protocol and port.
	Protocol string `arg:"protocol"`      // The protocol: tcp or udp.
	Port     string `arg:"port"`          // The number, or a range such as 8000-8010.
}

func (p Port) read(ctx context.Context, h host.Reader, local bool) (selinux.Port, []string, error) {
	port, err := selinux.ParsePort(p.Name, p.Protocol+"/"+p.Port)
	if err != nil {
		return port, nil, err
	}
	types, err := port.Types(ctx, h, local)
	return port, types, err
}

func describePort(port selinux.Port, kind string) *value.Map {
	return value.MapOf("sel_type", kind, "protocol", port.Protocol, "port", port.Number)
}

// PortPresent makes sure that the policy gives a port a type.
type PortPresent struct {
	Port
	Type  string `arg:"sel_type,required"` // The type.
	Range string `arg:"sel_range"`         // The range, used when the type is set.
}

// Plan implements states.State.
func (s PortPresent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	port, types, err := s.read(ctx, env.Host, false)
	var changes conf.Changes
	if !slices.Contains(types, s.Type) {
		changes = port.Set(selinux.Context{Type: s.Type, Level: s.Range}, len(types) > 0)
	}
	return policyWording(s.Name, "present", "set").plan(value.MapOf("old", nil, "new", describePort(port, s.Type)), changes), err
}

// PortAbsent makes sure that no type for a port has been added to the policy.
type PortAbsent struct {
	Port
	Type string `arg:"sel_type"` // Leave a port that has another type.
}

// Plan implements states.State.
func (s PortAbsent) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	w := policyWording(s.Name, "absent", "removed")
	port, types, err := s.read(ctx, env.Host, true)
	if len(types) == 0 || s.Type != "" && !slices.Contains(types, s.Type) {
		return w.plan(nil, nil), err
	}
	return w.plan(value.MapOf("old", describePort(port, types[0]), "new", nil), port.Delete()), err
}
