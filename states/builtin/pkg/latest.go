package pkg

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/packages"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Latest makes sure that packages are at the newest versions that the repositories offer.
// It refreshes the package index first, in a dry run too.
type Latest struct {
	Name    string         `arg:"name,required"` // The package, unless pkgs is given.
	Pkgs    packages.Pairs `arg:"pkgs"`          // Several packages.
	Refresh *bool          `arg:"refresh"`       // Refresh the index first. By default, once in a run.
	packages.Options
	_ struct{} `unsupported:"sources" inert:"watch_flags"`
}

// Plan implements states.State.
func (s Latest) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	k, err := Selection{Name: s.Name, Pkgs: s.Pkgs}.work(env, s.Options, s.Refresh)
	if err != nil {
		return plan, err
	}
	for i := range k.wants {
		k.wants[i].Version = packages.Latest
	}
	const longest = 10
	targets, err := k.targets(ctx)
	switch {
	case err != nil:
	case len(targets) > 0:
		plan.Comment = "The following packages were successfully installed/upgraded: " + list(targets)
		plan.Pending = "The following packages would be installed/upgraded: " + list(targets)
		err = k.planInstall(ctx, &plan, targets)
	case len(k.wants) == 0:
		plan.Comment = "No packages to install provided"
	case len(k.wants) == 1:
		plan.Comment = "Package " + k.wants[0].Name + " is already up-to-date"
	case len(k.wants) <= longest:
		plan.Comment = "All packages are up-to-date (" + list(k.wants) + ")."
	default:
		plan.Comment = fmt.Sprintf("All %d packages are up-to-date.", len(k.wants))
	}
	return plan, err
}

// UpToDate makes sure that every installed package is at its newest version, but for held ones.
type UpToDate struct {
	Name        string         `arg:"name,required"` // Only a label.
	Refresh     bool           `arg:"refresh"`       // Refresh the index first, in a dry run too.
	Pkgs        packages.Pairs `arg:"pkgs"`          // Upgrade only these.
	DistUpgrade bool           `arg:"dist_upgrade"`  // Let the manager add and remove packages to upgrade others.
	packages.Options
}

// Plan implements states.State.
func (s UpToDate) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	plan := states.Plan{Comment: "System is already up-to-date"}
	k, err := Selection{Name: "all", Pkgs: s.Pkgs}.work(env, s.Options, &s.Refresh)
	if err == nil {
		err = k.ensureIndex(ctx, env.Host)
	}
	if err != nil {
		return plan, err
	}
	upgrades, err := k.Upgrades(ctx, env.Host, s.DistUpgrade || s.Pkgs.Given, s.Options)
	if s.Pkgs.Given {
		maps.DeleteFunc(upgrades, func(name, _ string) bool { return !slices.Contains(packages.Names(k.wants), name) })
	}
	if err != nil || len(upgrades) == 0 {
		return plan, err
	}
	db, err := k.Database(ctx, env.Host)
	if err != nil {
		return plan, err
	}
	expected, targets := value.NewMap(len(upgrades)), []packages.Want{}
	for _, name := range slices.Sorted(maps.Keys(upgrades)) {
		expected.Update(states.Changed(name, db.Version(name), upgrades[name]))
		targets = append(targets, packages.Want{Name: name, Version: packages.Latest})
	}
	plan.Comment, plan.Pending = "Upgrade ran successfully", "System update will be performed"
	if s.Pkgs.Given {
		err = k.planInstall(ctx, &plan, targets)
		return plan, err
	}
	plan.AddReporting(expected, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		changes, err := k.Upgrade(ctx, w, s.DistUpgrade, s.Options)
		return states.Outcome{Changes: changes}, err
	})
	return plan, nil
}
