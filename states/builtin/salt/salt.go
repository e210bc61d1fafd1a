// Package salt holds the states of an orchestration, which run on the master and command minions.
package salt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the salt states.
func Types() []states.Type {
	return []states.Type{
		states.Define[State]("salt.state"),
		states.Define[Function]("salt.function"),
		states.Define[Runner]("salt.runner"),
		states.Define[Runner]("salt.wheel"),
		states.Define[WaitForEvent]("salt.wait_for_event"),
	}
}

var errNoFleet = errors.New("this state works only in an orchestration: natron run state.orchestrate SLS")

// Runner calls a runner on the master, every time.
type Runner struct {
	Name   string        `arg:"name,required"` // The runner, such as manage.up or state.orchestrate.
	Args   []value.Value `arg:"arg"`           // Its positional arguments.
	Kwargs *value.Map    `arg:"kwarg"`         // Its named arguments.
	Extra  *value.Map    `arg:"**"`            // Further named arguments.
}

// Plan implements states.State.
func (s Runner) Plan(_ context.Context, env states.Env) (plan states.Plan, err error) {
	if env.Fleet == nil {
		return plan, errNoFleet
	}
	named := s.Extra.Clone()
	named.Update(s.Kwargs)
	plan.Comment, plan.Pending = "Runner function '"+s.Name+"' executed.", "Runner function '"+s.Name+"' would be executed."
	plan.AddReporting(nil, func(ctx context.Context, _ host.Writer) (states.Outcome, error) {
		result, err := env.Fleet.Call(ctx, call.Request{Function: s.Name, Args: s.Args, Kwargs: named})
		if err != nil {
			return states.Outcome{}, err
		}
		if result.Retcode != 0 {
			err = fmt.Errorf("Runner function '%s' failed.", s.Name)
		}
		return states.Outcome{Changes: value.MapOf("return", result.Value)}, err
	})
	return plan, nil
}

// WaitForEvent waits until an event has come for each of a list of ids. It also counts
// minions' events since the step before it began, so one that comes early is not missed.
type WaitForEvent struct {
	Pattern string      `arg:"name,required"`         // A glob of tags, such as salt/minion/*/start.
	IDs     []args.Text `arg:"id_list,required"`      // The values to wait for.
	Key     string      `arg:"event_id" default:"id"` // The key of the event's data that holds one of them, or a list.
	Timeout float64     `arg:"timeout" default:"300"` // Seconds to wait.

	_ struct{} `inert:"node"`
}

// Plan implements states.State.
func (s WaitForEvent) Plan(_ context.Context, env states.Env) (plan states.Plan, err error) {
	if env.Fleet == nil {
		return plan, errNoFleet
	}
	plan.Pending = "Orchestration would wait for event '" + s.Pattern + "'"
	if len(s.IDs) > 0 {
		plan.AddReporting(nil, func(ctx context.Context, _ host.Writer) (states.Outcome, error) { return s.wait(ctx, env.Fleet) })
	}
	return plan, nil
}

func (s WaitForEvent) wait(ctx context.Context, fleet call.Fleet) (outcome states.Outcome, err error) {
	start, seen, waiting := time.Now(), &value.List{}, map[args.Text]bool{}
	for _, id := range s.IDs {
		waiting[id] = true
	}
	ctx, cancel := context.WithTimeout(ctx, clock.Seconds(s.Timeout))
	defer cancel()
	err = fleet.Await(ctx, s.Pattern, func(data *value.Map) bool {
		found := data.At(s.Key)
		if inner, ok := data.At("data").(*value.Map); ok && found == nil {
			found = inner.At(s.Key)
		}
		ids, isList := value.Sequence(found)
		if !isList && found != nil {
			ids = []value.Value{found}
		}
		for _, id := range ids {
			if name := args.Text(value.Str(id)); waiting[name] {
				delete(waiting, name)
				seen.Append(id)
			}
		}
		return len(waiting) == 0
	})
	if seen.Len() > 0 {
		outcome.Changes = value.MapOf("minions_seen", seen)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		missing := slices.DeleteFunc(slices.Clone(s.IDs), func(id args.Text) bool { return !waiting[id] })
		return outcome, fmt.Errorf("Timeout value reached. No event came for %s", missing)
	} else if err == nil {
		outcome.Comment = fmt.Sprintf("All events seen in %.3f seconds.", time.Since(start).Seconds())
	}
	return outcome, err
}
