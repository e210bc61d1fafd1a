package states

import (
	"context"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
)

// Plan is what a state would do. With no steps, the host is already right.
type Plan struct {
	Steps    []*Step
	Comment  string // For when there are no steps, or all succeeded.
	Pending  string // For a dry run with steps.
	Warnings []string
	// Noted is reported among the changes, of a dry run too, though nothing is done for it.
	Noted *value.Map
	// Failure, if set, fails the state once its steps are done or previewed.
	Failure error
}

// Step is one described change and the function that makes it.
type Step struct {
	// Changes is merged into the state's result, in Salt's form for the type.
	Changes *value.Map
	// Preview, if set, takes the place of Changes in a dry run, where Salt words the two differently.
	// Even an empty one sets off the state's watchers, if Changes is not empty.
	Preview *value.Map
	// Assumed makes a dry run report the step as done and not as pending, where Salt does.
	Assumed bool
	Apply   func(ctx context.Context, h host.Writer) (Outcome, error)
	// Predict, if set, takes the place of Preview where only asking a program can tell what Apply
	// would change. A dry run alone calls it. An Outcome with no changes drops the step.
	Predict func(ctx context.Context, h host.Reader) (Outcome, error)
	// Foresee records the step's effect in the host's forecast, in place of Apply, in a dry run.
	// A step without it, such as a command, could do anything: after one, a later plan that
	// finds something absent (host.IsAbsent) is reported as pending and not as failed.
	Foresee func(h host.Reader)
}

// Outcome is what a step really did. It counts even if the step also returns an error.
type Outcome struct {
	// Changes, if set, takes the place of the step's own. An empty map says that nothing changed.
	Changes *value.Map
	Comment string // If set, takes the place of the plan's.
	// Pending keeps a predicted step that cannot say what it would change.
	Pending  bool
	Warnings []string
}

// Add appends a step that changes just what it says, or else fails.
func (p *Plan) Add(changes *value.Map, apply func(ctx context.Context, h host.Writer) error) *Step {
	return p.AddReporting(changes, func(ctx context.Context, h host.Writer) (Outcome, error) {
		return Outcome{}, apply(ctx, h)
	})
}

// AddReporting appends a step that learns what it changed only by running.
func (p *Plan) AddReporting(expected *value.Map, apply func(ctx context.Context, h host.Writer) (Outcome, error)) *Step {
	step := &Step{Changes: expected, Apply: apply}
	p.Steps = append(p.Steps, step)
	return step
}

// WithoutPreview leaves the changes out of a dry run's result, for the types whose comment alone tells them in Salt.
func (p Plan) WithoutPreview() Plan {
	for _, step := range p.Steps {
		step.Preview = value.NewMap(0)
	}
	return p
}

// Changed describes a change from one value to another, as {key: {old, new}}.
func Changed(key string, from, to value.Value) *value.Map {
	return value.MapOf(key, value.MapOf("old", from, "new", to))
}
