// Package features owns the win_servermanager.* and dism.* state types.
package features

import (
	"cmp"
	"context"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/features"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[RolesInstalled]("win_servermanager.installed", win32.Kernel),
		states.Define[RolesRemoved]("win_servermanager.removed", win32.Kernel),
		states.Define[FeatureInstalled]("dism.feature_installed", win32.Kernel),
		states.Define[FeatureRemoved]("dism.feature_removed", win32.Kernel),
		states.Define[CapabilityInstalled]("dism.capability_installed", win32.Kernel),
		states.Define[CapabilityRemoved]("dism.capability_removed", win32.Kernel),
	}
}

// describe gives a feature that has come or gone as {name: {old, new}}, with "" for not installed.
func describe(changes *value.Map, f features.Feature, installed bool) {
	from, to := "", cmp.Or(f.DisplayName, f.Name)
	if !installed {
		from, to = to, from
	}
	changes.Update(states.Changed(f.Name, from, to))
}

// planJob has two steps. A feature can bring anything, such as services, so the one that adds it foresees nothing.
func planJob(ctx context.Context, env states.Env, wish features.Wish, names ...string) (states.Plan, error) {
	job, err := wish.Job(ctx, env.Host, names)
	if err != nil {
		return states.Plan{}, err
	}
	left, err := job.Unmet(ctx, env.Host)
	if err != nil || len(left) == 0 {
		return states.Plan{Comment: "Already as wanted: " + strings.Join(names, ", ")}, err
	}
	var done, pending []string
	expected := value.NewMap(0)
	for _, r := range left {
		what := map[bool]string{true: "installed: ", false: "removed: "}[r.Install] + strings.Join(features.Names(r.Features), ", ")
		done, pending = append(done, "The following were "+what), append(pending, "The following will be "+what)
		for _, f := range r.Features {
			describe(expected, f, r.Install)
		}
	}
	plan := states.Plan{Comment: strings.Join(done, "\n"), Pending: strings.Join(pending, "\n")}
	plan.AddReporting(expected, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		report, err := job.Run(ctx, env.Scope, w)
		outcome := states.Outcome{Changes: value.NewMap(0)}
		for _, f := range report.Changed {
			describe(outcome.Changes, f, f.Installed())
		}
		if report.RestartNeeded && !report.Restarted {
			outcome.Warnings = []string{"The host must restart to finish this change"}
		}
		return outcome, err
	})
	plan.Add(value.NewMap(0), job.Confirm).Foresee = left.Foresee
	return plan, nil
}

// Roles holds the arguments that name roles and features of Server Manager.
type Roles struct {
	Name     features.List `arg:"name,required"` // Their names between commas, such as Web-Server, unless features is given.
	Features features.List `arg:"features"`      // Their names, as a list.
}

// names takes even an empty list of features in place of the name.
func (r Roles) names(env states.Env) []string {
	if env.Self.Args.At("features") != nil {
		return r.Features
	}
	return r.Name
}

// RolesInstalled makes sure that roles and features of Windows Server are installed, with their management tools.
type RolesInstalled struct {
	Roles
	features.RoleAdding
	_ struct{} `inert:"force"`
}

// Plan implements states.State.
func (s RolesInstalled) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return planJob(ctx, env, s, s.names(env)...)
}

// RolesRemoved makes sure that roles and features of Windows Server are not installed.
type RolesRemoved struct {
	Roles
	features.RoleRemoving
}

// Plan implements states.State.
func (s RolesRemoved) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return planJob(ctx, env, s, s.names(env)...)
}

// Named is the argument that names an optional feature or a capability.
type Named struct {
	Name string `arg:"name,required"` // Its whole name, such as NetFx3 or OpenSSH.Server~~~~0.0.1.0.
}

// FeatureInstalled makes sure that an optional feature of Windows is enabled.
type FeatureInstalled struct {
	Named
	features.Enabling
}

// Plan implements states.State.
func (s FeatureInstalled) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return planJob(ctx, env, s, s.Name)
}

// FeatureRemoved makes sure that an optional feature of Windows is disabled.
type FeatureRemoved struct {
	Named
	features.Disabling
}

// Plan implements states.State.
func (s FeatureRemoved) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return planJob(ctx, env, s, s.Name)
}

// CapabilityInstalled makes sure that a capability of Windows, or feature on demand, is installed.
type CapabilityInstalled struct {
	Named
	features.CapabilityAdding
}

// Plan implements states.State.
func (s CapabilityInstalled) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return planJob(ctx, env, s, s.Name)
}

// CapabilityRemoved makes sure that a capability of Windows is not installed.
type CapabilityRemoved struct {
	Named
	features.CapabilityRemoving
}

// Plan implements states.State.
func (s CapabilityRemoved) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return planJob(ctx, env, s, s.Name)
}
