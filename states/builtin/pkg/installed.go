// Package pkg owns the pkg.* state types.
package pkg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/packages"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{
		states.Define[Installed]("pkg.installed"),
		states.Define[Latest]("pkg.latest"),
		states.Define[UpToDate]("pkg.uptodate"),
		states.Define[Removed]("pkg.removed"),
		states.Define[Purged]("pkg.purged"),
		states.Define[Held]("pkg.held"),
		states.Define[Unheld]("pkg.unheld"),
	}
}

// Selection holds the arguments that say which packages a state is about.
type Selection struct {
	Name    string         `arg:"name,required"` // The package, unless pkgs or sources is given.
	Version args.Text      `arg:"version"`       // Its version: exact, a pattern such as 1.2*, conditions such as >=1.2,<2, or latest.
	Pkgs    packages.Pairs `arg:"pkgs"`          // Several packages, each a name or name: version.
}

// work is a state's packages and the means to act on them.
type work struct {
	packages.Manager
	env     states.Env
	wants   []packages.Want
	options packages.Options
	refresh *bool
}

func (s Selection) work(env states.Env, options packages.Options, refresh *bool) (*work, error) {
	m, err := packages.For(env.Host)
	if err != nil {
		return nil, err
	}
	wants, err := m.Wants(s.Pkgs, string(s.Version), s.Name)
	return &work{Manager: m, env: env, wants: wants, options: options, refresh: refresh}, err
}

// ensureIndex refreshes the index if the state asks, and at most once for the state.
func (k *work) ensureIndex(ctx context.Context, h host.Reader) error {
	asked := k.refresh
	k.refresh = new(false)
	return memo.Of[packages.Index](k.env.Run).Ensure(ctx, h, k.Manager, asked, k.options)
}

func list(wants []packages.Want) string { return strings.Join(packages.Names(wants), ", ") }

// isMet reports whether a package needs nothing done.
func (k *work) isMet(ctx context.Context, h host.Reader, w packages.Want) (bool, error) {
	met, err := k.Has(ctx, h, w, k.options)
	switch {
	case err != nil || !met:
		return false, err
	case w.Source != nil:
		if w.Version, err = k.FileVersion(ctx, h, w); err != nil {
			return false, err
		}
		return k.Has(ctx, h, w, k.options)
	case w.Version == packages.Latest:
		newer, err := k.Newer(ctx, h, w.Name, k.options)
		return newer == "", err
	}
	return true, nil
}

func (k *work) unmet(ctx context.Context, h host.Reader, wants []packages.Want) (targets []packages.Want, err error) {
	for _, w := range wants {
		if met, err := k.isMet(ctx, h, w); err != nil {
			return nil, err
		} else if !met {
			targets = append(targets, w)
		}
	}
	return targets, nil
}

// targets lists the wanted packages that need installing.
func (k *work) targets(ctx context.Context) ([]packages.Want, error) {
	if slices.ContainsFunc(k.wants, func(w packages.Want) bool { return w.Version == packages.Latest }) {
		if err := k.ensureIndex(ctx, k.env.Host); err != nil {
			return nil, err
		}
	}
	if k.options.Reinstall {
		return k.wants, nil
	}
	return k.unmet(ctx, k.env.Host, k.wants)
}

// expect gives the version that each target would get, as far as the index tells before it is refreshed.
func (k *work) expect(ctx context.Context, targets []packages.Want) (map[string]string, error) {
	h, versions := k.env.Host, map[string]string{}
	// If the index is missing or stale, the step refreshes it; only then is it an error not to find a package.
	unknown := targets[0].Source != nil || k.Ask(ctx, h, packages.Names(targets), k.options) != nil
	for _, w := range targets {
		if versions[w.Name] = "installed"; unknown {
			continue
		}
		if version, err := k.Choose(ctx, h, w, k.options); err == nil {
			versions[w.Name] = version
		} else if !host.IsAbsent(err) || w.Version == packages.Latest {
			return nil, err
		}
	}
	return versions, nil
}

// planInstall adds two steps. A package can bring anything, such as users and services, so the
// one that installs foresees nothing; the one that checks on it records what is certain.
func (k *work) planInstall(ctx context.Context, plan *states.Plan, targets []packages.Want) error {
	db, err := k.Database(ctx, k.env.Host)
	if err != nil {
		return err
	}
	if _, err := k.Blocked(ctx, k.env.Host, targets, k.options); err != nil {
		return err
	}
	versions, err := k.expect(ctx, targets)
	if err != nil {
		return err
	}
	expected := value.NewMap(len(targets))
	for _, w := range targets {
		expected.Update(states.Changed(w.Name, db.Version(w.Name), versions[w.Name]))
	}
	plan.AddReporting(expected, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		if targets[0].Source == nil {
			if err := k.ensureIndex(ctx, w.Reader); err != nil {
				return states.Outcome{}, err
			}
		}
		changes, err := k.Install(ctx, w, targets, k.options)
		if err != nil {
			err = fmt.Errorf("The following packages failed to install/update: %s\n%w", list(targets), err)
		}
		return states.Outcome{Changes: changes}, err
	})
	plan.Add(value.NewMap(0), func(ctx context.Context, w host.Writer) error {
		failed, err := k.unmet(ctx, w.Reader, targets)
		if len(failed) > 0 {
			return fmt.Errorf("The following packages failed to install/update: %s\n"+
				"The package manager succeeded, so another package may provide the name: use its own, or set resolve_capabilities", list(failed))
		}
		return err
	}).Foresee = func(h host.Reader) { db.Foresee(h, versions, false) }
	return nil
}

// Installed makes sure that packages are installed, at the given versions if any.
// With nothing to install it starts no process but one listing for the whole run.
type Installed struct {
	Selection
	Sources      packages.Pairs `arg:"sources"`                   // Package files, each as name: URL or path. Not with pkgs.
	Refresh      *bool          `arg:"refresh"`                   // Refresh the index before installing. By default, once in a run.
	Hold         *bool          `arg:"hold"`                      // Hold the packages at their versions, or let them go.
	AllowUpdates bool           `arg:"allow_updates"`             // A later version than the given one will do.
	VerifySSL    bool           `arg:"verify_ssl" default:"true"` // Check the certificates of https sources.
	packages.Options
	_ struct{} `unsupported:"pkg_verify" inert:"update"`
}

// Plan implements states.State.
func (s Installed) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	if s.Pkgs.Given && s.Sources.Given {
		return plan, errors.New(`only one of "pkgs" and "sources" is permitted`)
	}
	s.Pkgs.Given = s.Pkgs.Given || s.Sources.Given // The name is then only a label.
	k, err := s.work(env, s.Options, s.Refresh)
	if err == nil && s.Sources.Given {
		k.wants, err = k.Files(ctx, env.Scope, s.Sources, !s.VerifySSL)
	}
	if err != nil {
		return plan, err
	} else if len(k.wants) == 0 {
		return states.Plan{Comment: "No packages to install provided"}, nil
	}
	targets, err := k.targets(ctx)
	if err == nil && s.AllowUpdates && !s.Reinstall {
		targets, err = k.withoutUpdated(ctx, targets)
	}
	if err != nil {
		return plan, err
	}
	if plan.Comment = installedComment(k.wants, targets); len(targets) > 0 {
		plan.Pending = "The following packages would be installed/updated: " + list(targets)
		err = k.planInstall(ctx, &plan, targets)
	}
	if err == nil && s.Hold != nil {
		err = k.planHolds(ctx, &plan, packages.Names(k.wants), *s.Hold, holdChanges)
	}
	return plan, err
}

// withoutUpdated drops the targets that ask for one version and have a later one.
func (k *work) withoutUpdated(ctx context.Context, targets []packages.Want) (left []packages.Want, err error) {
	for _, w := range targets {
		updated := false
		if exact := strings.TrimLeft(w.Version, "="); exact != "" && exact != packages.Latest && !strings.ContainsAny(exact, "<>!") {
			if glob.IsPattern(exact) {
				exact = strings.TrimRight(exact, "*.-")
			}
			if updated, err = k.Has(ctx, k.env.Host, packages.Want{Name: w.Name, Version: ">=" + exact}, k.options); err != nil {
				return nil, err
			}
		}
		if !updated {
			left = append(left, w)
		}
	}
	return left, nil
}

func installedComment(wants, targets []packages.Want) string {
	const longest = 20
	if len(targets) == 0 {
		if slices.ContainsFunc(wants, func(w packages.Want) bool { return w.Version != "" }) {
			return "All specified packages are already installed and are at the desired version"
		}
		return "All specified packages are already installed"
	}
	comment := "The following packages were installed/updated: " + list(targets)
	if len(targets) > longest {
		comment = fmt.Sprintf("%d targeted packages were installed/updated.", len(targets))
	}
	others := slices.DeleteFunc(slices.Clone(wants), func(w packages.Want) bool { return slices.Contains(targets, w) })
	if len(others) > longest {
		return fmt.Sprintf("%s\n%d targeted packages were already installed", comment, len(others))
	} else if len(others) > 0 {
		return comment + "\nThe following packages were already installed: " + list(others)
	}
	return comment
}
