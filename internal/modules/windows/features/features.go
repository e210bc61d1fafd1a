// Package features owns the win_servermanager.* and dism.* functions.
package features

import (
	"context"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/features"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[InstalledRoles]("win_servermanager.list_installed"),
		call.Observer[AvailableRoles]("win_servermanager.list_available"),
		call.Changer[InstallRoles]("win_servermanager.install"),
		call.Changer[RemoveRoles]("win_servermanager.remove"),
		call.Observer[InstalledFeatures]("dism.installed_features"),
		call.Observer[AvailableFeatures]("dism.available_features"),
		call.Changer[AddFeature]("dism.add_feature"),
		call.Changer[RemoveFeature]("dism.remove_feature"),
		call.Observer[InstalledCapabilities]("dism.installed_capabilities"),
		call.Observer[AvailableCapabilities]("dism.available_capabilities"),
		call.Changer[AddCapability]("dism.add_capability"),
		call.Changer[RemoveCapability]("dism.remove_capability"),
	}
}

func roles(ctx context.Context, h host.Reader, onlyInstalled bool) (value.Value, error) {
	all, err := features.Store{Kind: features.Role}.List(ctx, h)
	listed := value.NewMap(len(all))
	for _, f := range all {
		if f.Installed() || !onlyInstalled {
			listed.Set(f.Name, f.DisplayName)
		}
	}
	return listed, err
}

// InstalledRoles maps the roles and features that Windows Server has installed to their display names.
type InstalledRoles struct{}

// Call implements call.Query.
func (InstalledRoles) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return roles(ctx, s.Host, true)
}

// AvailableRoles maps every role and feature of Windows Server to its display name.
type AvailableRoles struct{}

// Call implements call.Query.
func (AvailableRoles) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return roles(ctx, s.Host, false)
}

// Imaged is the argument that picks an image to look at.
type Imaged struct {
	Image string `arg:"image"` // The folder of an offline image, in place of the running Windows.
}

func (i Imaged) list(ctx context.Context, h host.Reader, kind features.Kind, installed bool) (value.Value, error) {
	all, err := features.Store{Kind: kind, Image: i.Image}.List(ctx, h)
	names := features.Names(slices.DeleteFunc(all, func(f features.Feature) bool { return f.Installed() != installed }))
	win32.Sort(names)
	return value.ListOf(names), err
}

// Named is the argument that names what to add or remove.
type Named struct {
	Names features.List `arg:"feature|capability,required"` // Its whole name, or several.
}

func (n Named) run(ctx context.Context, s *call.Scope, w host.Writer, wish features.Wish) (value.Value, error) {
	job, err := wish.Job(ctx, w.Reader, n.Names)
	if err != nil {
		return nil, err
	}
	report, err := job.Run(ctx, s, w)
	if err != nil {
		return nil, err
	}
	changed := value.NewMap(len(report.Changed))
	for _, f := range report.Changed {
		changed.Set(f.Name, value.MapOf("DisplayName", f.DisplayName, "Message", f.State))
	}
	return value.MapOf("Success", true, "Features", changed, "RestartNeeded", report.RestartNeeded, "Restarted", report.Restarted), job.Confirm(ctx, w)
}

// InstalledFeatures lists the optional features that are enabled.
type InstalledFeatures struct{ Imaged }

// Call implements call.Query.
func (f InstalledFeatures) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.list(ctx, s.Host, features.Optional, true)
}

// AvailableFeatures lists the optional features that are not enabled.
type AvailableFeatures struct{ Imaged }

// Call implements call.Query.
func (f AvailableFeatures) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.list(ctx, s.Host, features.Optional, false)
}

// InstalledCapabilities lists the capabilities that are installed.
type InstalledCapabilities struct{ Imaged }

// Call implements call.Query.
func (f InstalledCapabilities) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.list(ctx, s.Host, features.Capability, true)
}

// AvailableCapabilities lists the capabilities that are not installed.
type AvailableCapabilities struct{ Imaged }

// Call implements call.Query.
func (f AvailableCapabilities) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return f.list(ctx, s.Host, features.Capability, false)
}

// InstallRoles installs roles and features of Windows Server, and tells which changed and whether a restart is needed.
type InstallRoles struct {
	Named
	features.RoleAdding
}

// Run implements call.Action.
func (f InstallRoles) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return f.run(ctx, s, w, f)
}

// RemoveRoles removes roles and features of Windows Server, and tells which changed and whether a restart is needed.
type RemoveRoles struct {
	Named
	features.RoleRemoving
}

// Run implements call.Action.
func (f RemoveRoles) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return f.run(ctx, s, w, f)
}

// AddFeature enables optional features, and tells which changed and whether a restart is needed.
type AddFeature struct {
	Named
	features.Enabling
}

// Run implements call.Action.
func (f AddFeature) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return f.run(ctx, s, w, f)
}

// RemoveFeature disables optional features, and tells which changed and whether a restart is needed.
type RemoveFeature struct {
	Named
	features.Disabling
}

// Run implements call.Action.
func (f RemoveFeature) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return f.run(ctx, s, w, f)
}

// AddCapability installs capabilities, and tells which changed and whether a restart is needed.
type AddCapability struct {
	Named
	features.CapabilityAdding
}

// Run implements call.Action.
func (f AddCapability) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return f.run(ctx, s, w, f)
}

// RemoveCapability removes capabilities, and tells which changed and whether a restart is needed.
type RemoveCapability struct {
	Named
	features.CapabilityRemoving
}

// Run implements call.Action.
func (f RemoveCapability) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	return f.run(ctx, s, w, f)
}
