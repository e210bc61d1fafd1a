// Package environ holds the state that sets environment variables.
package environ

import (
	"context"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/modules/environ"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the environ states.
func Types() []states.Type { return []states.Type{states.Define[Setenv]("environ.setenv")} }

// Setenv sets environment variables for the commands of the states that follow; on Windows, also for good.
type Setenv struct {
	Name  string      `arg:"name,required"`  // The variable, unless value is a mapping.
	Value value.Value `arg:"value,required"` // Text, False, or a mapping of names to those.
	environ.Change
}

// Plan implements states.State.
func (s Setenv) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	wanted, ok := s.Value.(*value.Map)
	if !ok {
		wanted = value.MapOf(s.Name, s.Value)
	}
	changes, err := s.Differences(env.Host, wanted)
	if err != nil {
		return states.Plan{}, err
	}
	stored, err := s.ToStore(env.Host, wanted)
	plan := states.Plan{Comment: "Environ values were already set with the correct values", Pending: "Environ values will be changed"}
	for _, change := range stored {
		plan.Add(change.Described, change.Apply).Foresee = change.Foresee
	}
	// What is stored reaches the minion only when it restarts, and until then each run sets its own copy.
	reported := changes
	if s.IsStored(env.Host) {
		reported = value.NewMap(0)
	}
	if changes.Len() > 0 {
		plan.Add(reported, func(_ context.Context, h host.Writer) error { return s.Make(h, changes) }).Assumed = true
	}
	if reported.Len()+len(stored) > 0 {
		plan.Comment = "Environ values were set"
	}
	return plan, err
}
