package pkg

import (
	"context"
	"fmt"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/packages"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Removal holds the arguments that pkg.removed and pkg.purged share.
type Removal struct {
	Selection
	packages.Options
	_ struct{} `inert:"refresh"`
}

// Removed makes sure that packages are not installed; with a version, not at that version.
// A name may be a pattern. The manager also removes what depends on them.
type Removed struct{ Removal }

// Plan implements states.State.
func (s Removed) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.plan(ctx, env, "remove", "All specified packages are already absent")
}

// Purged is pkg.removed that also deletes the packages' configuration files, where the manager keeps them.
type Purged struct{ Removal }

// Plan implements states.State.
func (s Purged) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.plan(ctx, env, "purge", "None of the targeted packages are installed or partially installed")
}

func (s Removal) plan(ctx context.Context, env states.Env, verb, nothing string) (states.Plan, error) {
	plan, purged := states.Plan{Comment: nothing}, verb == "purge"
	k, err := s.work(env, s.Options, nil)
	if err != nil {
		return plan, err
	}
	found, err := k.Removable(ctx, env.Host, k.wants, purged, s.Options)
	if err != nil || len(found) == 0 {
		return plan, err
	}
	if _, err := k.Blocked(ctx, env.Host, found, s.Options); err != nil {
		return plan, err
	}
	db, err := k.Database(ctx, env.Host)
	plan.Comment = "All targeted packages were " + verb + "d."
	plan.Pending = fmt.Sprintf("The following packages will be %sd: %s.", verb, list(found))
	expected, gone := value.NewMap(len(found)), map[string]string{}
	for _, w := range found {
		expected.Update(states.Changed(w.Name, w.Version, ""))
		gone[w.Name] = ""
	}
	plan.AddReporting(expected, func(ctx context.Context, w host.Writer) (states.Outcome, error) {
		changes, err := k.Remove(ctx, w, found, purged, s.Options)
		if err == nil {
			var left []packages.Want
			if left, err = k.Removable(ctx, w.Reader, found, purged, s.Options); len(left) > 0 {
				err = fmt.Errorf("The following packages failed to %s: %s", verb, list(left))
			}
		}
		return states.Outcome{Changes: changes}, err
	}).Foresee = func(h host.Reader) { db.Foresee(h, gone, purged) }
	return plan, err
}
