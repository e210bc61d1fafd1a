// Package task owns the task.* state types.
package task

import (
	"context"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/windows/tasks"
	"github.com/natron-cm/natron/internal/host/windows/win32"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin/windows/object"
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
	if err != nil {
		return states.Plan{}, err
	}
	return object.Named{Kind: "Task", Name: s.Name, Verb: "Registered"}.Present(update), nil
}

// Absent makes sure that a Windows scheduled task does not exist.
type Absent struct{ tasks.Task }

// Plan implements states.State.
func (s Absent) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	named := object.Named{Kind: "Task", Name: s.Name}
	if found, err := s.Find(env.Host); found == nil {
		return named.Missing(), err
	}
	return named.Remove(states.Changed("task_found", true, false), s.Delete()), nil
}
