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

// Setenv sets environment variables for the commands of the states that follow.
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
	if changes.Len() == 0 {
		return states.Plan{Comment: "Environ values were already set with the correct values"}, err
	}
	plan := states.Plan{Comment: "Environ values were set", Pending: "Environ values will be changed"}
	plan.Add(changes, func(_ context.Context, h host.Writer) error { return s.Make(h, changes) }).Assumed = true
	return plan, nil
}
