// Package task owns the task.* state types.
package task

import (
	"context"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/windows/tasks"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/states"
)

// Types lists the package's state types.
func Types() []states.Type {
	return []states.Type{states.Define[Present]("task.present", win32.Kernel), states.Define[Absent]("task.absent", win32.Kernel)}
}

// Present makes sure that a Windows scheduled task exists as described. What is not given has its default.
type Present struct{ tasks.Definition }

// Check implements states.Checker.
func (s Present) Check(string) diag.List {
	if err := s.Definition.Check(); err != nil {
		return diag.List{diag.Errorf(diag.Pos{}, "%w", err)}
	}
	return nil
}

// Plan implements states.State.
func (s Present) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	update, err := s.Compare(env.Scope, env.Host)
	if err != nil || update.Changes.Len() == 0 {
		return states.Plan{Comment: "Task " + s.Name + " is present and up to date"}, err
	}
	plan := states.Plan{Comment: "Registered task " + s.Name, Pending: "Task " + s.Name + " is set to be registered"}
	plan.Add(update.Changes, update.Apply).Foresee = update.Foresee
	return plan, nil
}

// Absent makes sure that a Windows scheduled task does not exist.
type Absent struct{ tasks.Task }

// Plan implements states.State.
func (s Absent) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	if found, err := s.Find(env.Host); found == nil {
		return states.Plan{Comment: "Task " + s.Name + " is not present"}, err
	}
	plan, change := states.Plan{Comment: "Removed task " + s.Name, Pending: "Task " + s.Name + " is set for removal"}, s.Delete()
	plan.Add(states.Changed("task_found", true, false), change.Apply).Foresee = change.Foresee
	return plan, nil
}
