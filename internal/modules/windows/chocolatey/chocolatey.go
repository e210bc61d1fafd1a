// Package chocolatey owns the chocolatey.* functions.
package chocolatey

import (
	"context"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/chocolatey"
	"github.com/natron-cm/natron/internal/secret"
	"github.com/natron-cm/natron/internal/value"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{
		call.Observer[OwnVersion]("chocolatey.chocolatey_version"),
		call.Observer[List]("chocolatey.list"),
		call.Observer[Version]("chocolatey.version"),
		call.Observer[ListSources]("chocolatey.list_sources"),
		call.Changer[Install]("chocolatey.install"),
		call.Changer[Upgrade]("chocolatey.upgrade"),
		call.Changer[Uninstall]("chocolatey.uninstall"),
		call.Changer[AddSource]("chocolatey.add_source"),
		call.Changer[EnableSource]("chocolatey.enable_source"),
		call.Changer[DisableSource]("chocolatey.disable_source"),
		call.Changer[Bootstrap]("chocolatey.bootstrap").Needing(call.NeedsFiles),
	}
}

// OwnVersion gives the version of Chocolatey itself.
type OwnVersion struct {
	_ struct{} `inert:"refresh"`
}

// Call implements call.Query.
func (OwnVersion) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	return chocolatey.Version(ctx, s.Host)
}

// List maps the packages that the sources offer, or that are installed, to their versions.
type List struct{ chocolatey.Search }

// Call implements call.Query.
func (f List) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	found, err := f.List(ctx, s.Host)
	all := value.NewMap(len(found))
	for _, p := range found {
		if !all.Has(p.Name) {
			all.Set(p.Name, value.NewList())
		}
		all.At(p.Name).(*value.List).Append(p.Version)
	}
	return all, err
}

// Version gives a package's installed versions, and those on offer.
type Version struct {
	Name        string `arg:"name,required"` // The package.
	CheckRemote bool   `arg:"check_remote"`  // Ask the sources too.
	Source      string `arg:"source"`        // The repository to ask, in place of the configured ones.
	PreVersions bool   `arg:"pre_versions"`  // Count prereleases.
}

// Call implements call.Query.
func (f Version) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	known := value.NewMap(2)
	installed, err := chocolatey.InstalledVersions(ctx, s.Host, f.Name)
	if len(installed) > 0 {
		known.Set("installed", value.ListOf(installed))
	}
	if f.CheckRemote && err == nil {
		var found []chocolatey.Package
		found, err = chocolatey.Search{Narrow: f.Name, Exact: true, Source: f.Source, PreVersions: f.PreVersions}.List(ctx, s.Host)
		if offered := chocolatey.VersionsOf(found, f.Name); len(offered) > 0 {
			known.Set("available", value.ListOf(offered))
		}
	}
	if known.Len() == 0 {
		return known, err
	}
	return value.MapOf(strings.ToLower(f.Name), known), err
}

// ListSources describes each of Chocolatey's sources.
type ListSources struct{}

// Call implements call.Query.
func (ListSources) Call(ctx context.Context, s *call.Scope) (value.Value, error) {
	sources, err := chocolatey.Sources(ctx, s.Host)
	all := value.NewMap(len(sources))
	for _, source := range sources {
		all.Set(source.Name, source.Info())
	}
	return all, err
}

func output(result chocolatey.Result, err error) (value.Value, error) { return result.Output, err }

// Install installs a Chocolatey package, and gives what choco printed.
type Install struct{ chocolatey.Install }

// Run implements call.Action.
func (f Install) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return output(f.Apply(ctx, w))
}

// Upgrade upgrades a Chocolatey package, or every one for the name all, and gives what choco printed.
type Upgrade struct{ chocolatey.Upgrade }

// Run implements call.Action.
func (f Upgrade) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return output(f.Apply(ctx, w))
}

// Uninstall removes a Chocolatey package, and gives what choco printed.
type Uninstall struct{ chocolatey.Uninstall }

// Run implements call.Action.
func (f Uninstall) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return output(f.Apply(ctx, w))
}

// AddSource tells Chocolatey of a source.
type AddSource struct{ chocolatey.Source }

// Run implements call.Action.
func (f AddSource) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	s.Secrets.Add(string(f.Password), secret.Marked)
	return f.Add(ctx, w)
}

// NamedSource is the argument that names a source.
type NamedSource struct {
	Name string `arg:"name,required"` // The source's name.
}

// EnableSource has Chocolatey use a source.
type EnableSource struct{ NamedSource }

// Run implements call.Action.
func (f EnableSource) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return chocolatey.Source{Name: f.Name}.Do(ctx, w, "enable")
}

// DisableSource keeps Chocolatey from using a source.
type DisableSource struct{ NamedSource }

// Run implements call.Action.
func (f DisableSource) Run(ctx context.Context, _ *call.Scope, w host.Writer) (value.Value, error) {
	return chocolatey.Source{Name: f.Name}.Do(ctx, w, "disable")
}

// Bootstrap installs Chocolatey itself, unless it is there, and gives its version.
type Bootstrap struct{ chocolatey.Bootstrap }

// Run implements call.Action.
func (f Bootstrap) Run(ctx context.Context, s *call.Scope, w host.Writer) (value.Value, error) {
	if _, err := chocolatey.Version(ctx, w.Reader); err != nil || f.Force {
		if err := f.Apply(ctx, s, w); err != nil {
			return nil, err
		}
	}
	return chocolatey.Version(ctx, w.Reader)
}
