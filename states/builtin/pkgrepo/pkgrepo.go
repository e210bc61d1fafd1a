// Package pkgrepo owns the pkgrepo.* state types.
package pkgrepo

import (
	"context"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/packages"
	"github.com/natron-cm/natron/internal/host/repos"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{states.Define[Managed]("pkgrepo.managed"), states.Define[Absent]("pkgrepo.absent")}
}

// Managed makes sure that the package manager knows a repository.
type Managed struct{ repos.Repo }

// Plan implements states.State.
func (s Managed) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	edit, err := repos.Set(ctx, env.Scope, s.Repo)
	if err != nil || edit.Changes.Len() == 0 {
		return states.Plan{Comment: "Package repo '" + s.Name + "' already configured", Warnings: edit.Warnings}, err
	}
	return planEdit(env, edit, "Configured package repo '"+s.Name+"'", "Package repo '"+s.Name+"' would be configured")
}

// Absent makes sure that the package manager does not know a repository. With keyid, apt's key goes with it.
type Absent struct{ repos.Repo }

// Plan implements states.State.
func (s Absent) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	edit, err := repos.Delete(env.Host, s.Repo)
	if err != nil || edit.Changes.Len() == 0 {
		return states.Plan{Comment: "Package repo " + s.Name + " is absent", Warnings: edit.Warnings}, err
	}
	return planEdit(env, edit, "Removed repo "+s.Name, "Package repo '"+s.Name+"' will be removed")
}

// planEdit ends with a step that foresees nothing, as a dry run cannot know what the repository offers.
func planEdit(env states.Env, edit repos.Edit, done, pending string) (states.Plan, error) {
	plan := states.Plan{Comment: done, Pending: pending, Warnings: edit.Warnings}
	m, err := packages.For(env.Host)
	plan.Add(edit.Changes, edit.Apply).Foresee = files.Sequence(edit.Files...).Foresee
	plan.Add(value.NewMap(0), func(ctx context.Context, w host.Writer) error {
		index := memo.Of[packages.Index](env.Run)
		index.Fresh = false
		return index.Ensure(ctx, w.Reader, m, &edit.Refresh, packages.Options{})
	})
	return plan, err
}
