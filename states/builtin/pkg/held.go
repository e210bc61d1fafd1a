package pkg

import (
	"context"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/packages"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// A holdForm picks what a state type reports of packages.HoldResult.
type holdForm func(result *value.Map) value.Value

func holdChanges(result *value.Map) value.Value { return result.At("changes") }
func wholeResult(result *value.Map) value.Value { return result }

// planHolds adds the step, if one is needed, that holds packages or lets them go.
func (k *work) planHolds(ctx context.Context, plan *states.Plan, names []string, hold bool, form holdForm) error {
	held, err := k.Held(ctx, k.env.Host)
	if err != nil && hold { // A manager without holds has none to let go.
		return err
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(held, name) == hold })
	if len(names) == 0 {
		return nil
	}
	changes := value.NewMap(len(names))
	for _, name := range names {
		result := packages.HoldResult(name, hold, true)
		plan.Comment = strings.TrimSpace(plan.Comment + "\n" + result.Text("comment"))
		plan.Pending = strings.TrimSpace(plan.Pending + "\nThe following package would be " + map[bool]string{true: "held", false: "unheld"}[hold] + ": " + name)
		// A package that this state installs is reported by its versions.
		if !slices.ContainsFunc(plan.Steps, func(step *states.Step) bool { return step.Changes.Has(name) }) {
			changes.Set(name, form(result))
		}
	}
	plan.Add(changes, func(ctx context.Context, w host.Writer) error {
		return k.SetHeld(ctx, w, names, hold)
	}).Foresee = func(h host.Reader) { packages.ForeseeHold(h, names, hold) }
	return nil
}

func orNoChanges(plan states.Plan, err error) (states.Plan, error) {
	if len(plan.Steps) == 0 {
		plan.Comment = "No changes made"
	}
	return plan, err
}

// Held makes sure that installed packages are held at their versions. With a version, that must be the installed one.
type Held struct {
	Selection
	Replace bool `arg:"replace"` // Let go of every other held package.
}

// Plan implements states.State.
func (s Held) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	k, err := s.work(env, packages.Options{}, nil)
	if err != nil {
		return plan, err
	}
	if missing, err := k.unmet(ctx, env.Host, k.wants); err != nil {
		return plan, err
	} else if len(missing) > 0 {
		return plan, host.Absentf("%s cannot be held, as it is not installed", missing[0])
	}
	wanted := packages.Names(k.wants)
	held, err := k.Held(ctx, env.Host)
	if err == nil {
		err = k.planHolds(ctx, &plan, wanted, true, wholeResult)
	}
	if err == nil && s.Replace {
		err = k.planHolds(ctx, &plan, slices.DeleteFunc(held, func(name string) bool { return slices.Contains(wanted, name) }), false, wholeResult)
	}
	return orNoChanges(plan, err)
}

// Unheld makes sure that packages are not held; with a version, not at that version.
type Unheld struct {
	Selection
	All bool `arg:"all"` // Let go of every held package.
}

// Plan implements states.State.
func (s Unheld) Plan(ctx context.Context, env states.Env) (plan states.Plan, err error) {
	s.Pkgs.Given = s.Pkgs.Given || s.All // The name is then only a label.
	k, err := s.work(env, packages.Options{}, nil)
	if err != nil {
		return plan, err
	}
	var released []string
	if s.All {
		released, err = k.Held(ctx, env.Host)
	} else {
		var found []packages.Want
		found, err = k.Removable(ctx, env.Host, k.wants, true, k.options)
		released = packages.Names(found)
	}
	if err == nil {
		err = k.planHolds(ctx, &plan, released, false, wholeResult)
	}
	return orNoChanges(plan, err)
}
