// Package event holds the states that send events.
package event

import (
	"context"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the event states.
func Types() []states.Type {
	return []states.Type{states.Define[Send]("event.send"), states.Define[Send]("event.fire_master"), states.Define[Wait]("event.wait")}
}

// Send sends an event to the master, every time.
type Send struct {
	Tag         string     `arg:"name,required"`               // The event's tag.
	Data        *value.Map `arg:"data"`                        // What it carries.
	ShowChanged bool       `arg:"show_changed" default:"true"` // Report the event as a change.
	Extra       *value.Map `arg:"**"`                          // Further arguments of the function event.send, such as with_grains.
}

// Plan implements states.State.
func (s Send) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	plan, changes := states.Plan{Comment: "Event fired", Pending: "Event would have been fired"}, &value.Map{}
	var data value.Value
	if s.Data != nil {
		data = s.Data
	}
	if s.ShowChanged {
		changes = value.MapOf("tag", s.Tag, "data", data)
	}
	plan.Add(changes, func(ctx context.Context, _ host.Writer) error {
		_, err := env.Invoke(ctx, call.Request{Function: "event.send", Args: []value.Value{s.Tag, data}, Kwargs: s.Extra})
		return err
	})
	return plan, nil
}

// Wait is event.send, only when a state that it watches or listens to has changed.
type Wait struct{ Send }

// Plan implements states.State.
func (Wait) Plan(context.Context, states.Env) (states.Plan, error) { return states.Plan{}, nil }

// React implements states.Reactor.
func (s Wait) React(ctx context.Context, env states.Env) (states.Plan, error) {
	return s.Send.Plan(ctx, env)
}
