// Package chocolatey owns the chocolatey.* state types.
package chocolatey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/windows/chocolatey"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[Installed]("chocolatey.installed", win32.Kernel),
		states.Define[Upgraded]("chocolatey.upgraded", win32.Kernel),
		states.Define[Uninstalled]("chocolatey.uninstalled", win32.Kernel),
		states.Define[SourcePresent]("chocolatey.source_present", win32.Kernel),
		states.Define[Bootstrapped]("chocolatey.bootstrapped", win32.Kernel),
	}
}

// holds reports whether versions has the wanted one; "" wants any.
func holds(versions []string, wanted string) bool {
	return slices.ContainsFunc(versions, func(version string) bool { return wanted == "" || chocolatey.Compare(version, wanted) == 0 })
}

// changed describes versions as Salt does: a list, or "" for none.
func changed(name string, from, to []string) *value.Map {
	shown := func(versions []string) value.Value {
		if len(versions) == 0 {
			return ""
		}
		return value.ListOf(versions)
	}
	return states.Changed(name, shown(from), shown(to))
}

// change is what a state has choco do to one package.
type change struct {
	name, version string // With no version, any.
	from          []string
	remove        bool
	apply         func(context.Context, host.Writer) (chocolatey.Result, error)
}

// plan has two steps. A package can bring anything, so the one that runs choco foresees nothing;
// the one that checks on it records what is certain.
func (c change) plan(done, pending string) (states.Plan, error) {
	plan := states.Plan{Comment: c.name + " " + done + " successfully", Pending: pending}
	expected, foreseen := changed(c.name, c.from, nil), (*chocolatey.Package)(nil)
	if !c.remove {
		foreseen = &chocolatey.Package{Name: c.name, Version: cmp.Or(c.version, "installed")}
		expected = changed(c.name, c.from, []string{foreseen.Version})
	}
	plan.AddReporting(expected, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		outcome, err := c.run(ctx, w)
		if err == nil && outcome.Changes.Len() == 0 && !c.remove && holds(c.from, c.version) {
			outcome.Changes = changed(c.name, c.from, c.from) // It was forced.
		}
		return outcome, err
	})
	plan.Add(value.NewMap(0), func(ctx context.Context, w host.Writer) error {
		now, err := chocolatey.InstalledVersions(ctx, w.Reader, c.name)
		if err == nil && holds(now, c.version) == c.remove {
			return fmt.Errorf("Chocolatey reported success, but %s is not %s", strings.TrimSpace(c.name+" "+c.version), done)
		}
		return err
	}).Foresee = func(h host.Reader) { win32.Foresee(h, c.name, foreseen) }
	if strings.EqualFold(c.name, "all") {
		return plan, errors.New(`to Chocolatey the name "all" means every package`)
	}
	return plan, nil
}

func (c change) run(ctx context.Context, w host.Writer) (states.Outcome, error) {
	outcome := states.Outcome{Changes: value.NewMap(0)}
	before, err := chocolatey.Installed(ctx, w.Reader)
	if err != nil {
		return outcome, err
	}
	result, failure := c.apply(ctx, w)
	after, err := chocolatey.Installed(ctx, w.Reader)
	for _, p := range slices.Concat(after, before) {
		if from, to := chocolatey.VersionsOf(before, p.Name), chocolatey.VersionsOf(after, p.Name); err == nil && !slices.Equal(from, to) {
			outcome.Changes.Update(changed(p.Name, from, to))
		}
	}
	if result.RestartNeeded {
		outcome.Warnings = []string{"The host must restart to finish changing " + c.name}
	}
	return outcome, errors.Join(failure, err)
}

func toInstall(name, version string) string {
	if version == "" {
		return "Latest version of " + name + " will be installed"
	}
	return name + " " + version + " will be installed"
}

// Installed makes sure that a Chocolatey package is installed, at the given version if any.
// With force, it is installed again on every run.
type Installed struct{ chocolatey.Install }

// Plan implements states.State.
func (s Installed) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	from, err := chocolatey.InstalledVersions(ctx, env.Host, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	version, pending := string(s.Version), toInstall(s.Name, string(s.Version))
	switch {
	case holds(from, version):
		version = cmp.Or(version, from[0])
		if !s.Force {
			return states.Plan{Comment: s.Name + " " + version + " is already installed"}, nil
		}
		s.Version = args.Text(version)
		pending = s.Name + " " + version + " will be reinstalled"
	case len(from) > 0 && !s.AllowMultiple:
		s.Force, pending = true, pending+" over "+s.Name+" "+from[0]
	}
	return change{name: s.Name, version: version, from: from, apply: s.Install.Apply}.plan("installed", pending)
}

// Upgraded makes sure that a Chocolatey package is installed at the newest version, or at least the given one.
type Upgraded struct{ chocolatey.Upgrade }

// Plan implements states.State.
func (s Upgraded) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	from, err := chocolatey.InstalledVersions(ctx, env.Host, s.Name)
	if err != nil {
		return states.Plan{}, err
	}
	c := change{name: s.Name, version: string(s.Version), from: from, apply: s.Apply}
	if len(from) == 0 {
		return c.plan("upgraded", toInstall(s.Name, c.version))
	}
	if c.version == "" {
		found, err := chocolatey.Search{Narrow: s.Name, Exact: true, Source: s.Source, PreVersions: s.PreVersions}.List(ctx, env.Host)
		offered := chocolatey.VersionsOf(found, s.Name)
		if err != nil || len(offered) == 0 {
			return states.Plan{Comment: "No version found to install"}, err
		}
		c.version = slices.MaxFunc(offered, chocolatey.Compare)
	}
	have := slices.MaxFunc(from, chocolatey.Compare)
	switch order := chocolatey.Compare(have, c.version); {
	case order > 0:
		return states.Plan{Comment: s.Name + " " + have + " (newer) is already installed"}, nil
	case order == 0 && !s.Force:
		return states.Plan{Comment: s.Name + " " + have + " is already installed"}, nil
	case order == 0:
		return c.plan("upgraded", s.Name+" "+have+" will be reinstalled")
	}
	return c.plan("upgraded", s.Name+" "+have+" will be upgraded to version "+c.version)
}

// Uninstalled makes sure that a Chocolatey package is not installed; with a version, not at that version.
type Uninstalled struct{ chocolatey.Uninstall }

// Plan implements states.State.
func (s Uninstalled) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	from, err := chocolatey.InstalledVersions(ctx, env.Host, s.Name)
	if err != nil || !holds(from, string(s.Version)) {
		return states.Plan{Comment: "The package " + s.Name + " is not installed"}, err
	}
	c := change{name: s.Name, version: string(s.Version), from: from, remove: true, apply: s.Apply}
	return c.plan("uninstalled", s.Name+" "+cmp.Or(c.version, from[0])+" will be removed")
}
