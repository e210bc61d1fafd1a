// Package test holds the states that change nothing: for trying requisites, notes and checks of pillar.
package test

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"strings"

	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the test states.
func Types() []states.Type {
	return []states.Type{
		states.Define[SucceedWithoutChanges]("test.nop"),
		states.Define[SucceedWithoutChanges]("test.succeed_without_changes"),
		states.Define[SucceedWithChanges]("test.succeed_with_changes"),
		states.Define[FailWithoutChanges]("test.fail_without_changes"),
		states.Define[FailWithChanges]("test.fail_with_changes"),
		states.Define[Configurable]("test.configurable_test_state"),
		states.Define[ShowNotification]("test.show_notification"),
		states.Define[CheckPillar]("test.check_pillar"),
	}
}

// Pretence holds the arguments of a state that only pretends.
type Pretence struct {
	Name    string `arg:"name,required"` // Any text.
	Comment string `arg:"comment"`       // The result's comment.
}

func (p Pretence) plan(succeeds, changes bool) states.Plan {
	plan := states.Plan{Comment: cmp.Or(p.Comment, "Success!")}
	var failure error
	if !succeeds {
		failure = errors.New(cmp.Or(p.Comment, "Failure!"))
	}
	if !changes {
		plan.Failure = failure
		return plan
	}
	pretended := states.Changed("testing", "Unchanged", "Something pretended to change")
	plan.Pending = cmp.Or(p.Comment, "If we weren't testing, this would have changes")
	plan.AddReporting(pretended, func(context.Context, host.Writer) (states.Outcome, error) {
		return states.Outcome{Changes: pretended}, failure
	}).Foresee = func(host.Reader) {}
	return plan
}

// React implements states.Reactor.
func (p Pretence) React(_ context.Context, env states.Env) (states.Plan, error) {
	changed := &value.List{}
	for _, ref := range env.Changed {
		changed.Append(ref.Module + ": " + ref.ID)
	}
	return states.Plan{Comment: cmp.Or(p.Comment, "Watch statement fired."), Noted: value.MapOf("Requisites with changes", changed)}, nil
}

// SucceedWithoutChanges does nothing.
type SucceedWithoutChanges struct{ Pretence }

// Plan implements states.State.
func (s SucceedWithoutChanges) Plan(context.Context, states.Env) (states.Plan, error) {
	return s.plan(true, false), nil
}

// SucceedWithChanges reports a change, every time.
type SucceedWithChanges struct{ Pretence }

// Plan implements states.State.
func (s SucceedWithChanges) Plan(context.Context, states.Env) (states.Plan, error) {
	return s.plan(true, true), nil
}

// FailWithoutChanges fails.
type FailWithoutChanges struct{ Pretence }

// Plan implements states.State.
func (s FailWithoutChanges) Plan(context.Context, states.Env) (states.Plan, error) {
	return s.plan(false, false), nil
}

// FailWithChanges reports a change, and fails.
type FailWithChanges struct{ Pretence }

// Plan implements states.State.
func (s FailWithChanges) Plan(context.Context, states.Env) (states.Plan, error) {
	return s.plan(false, true), nil
}

// Configurable ends as its arguments say.
type Configurable struct {
	Pretence
	Changes  chance   `arg:"changes" default:"true"`  // True, False or Random.
	Result   chance   `arg:"result" default:"true"`   // True, False or Random.
	Warnings []string `arg:"warnings"`                // The result's warnings.
	FailDry  bool     `arg:"allow_test_mode_failure"` // Let a result of False fail a dry run too.
}

// Plan implements states.State.
func (s Configurable) Plan(context.Context, states.Env) (states.Plan, error) {
	plan := s.plan(s.Result.Outcome, s.Changes.Outcome)
	plan.Warnings = s.Warnings
	if s.FailDry && !s.Result.Outcome {
		plan.Failure = errors.New(cmp.Or(s.Comment, "Failure!"))
	}
	if failure := plan.Failure; failure != nil && !s.FailDry { // As in Salt, only the real run fails.
		plan.Failure, plan.Pending = nil, cmp.Or(s.Comment, "This is a test")
		step := plan.Add(nil, func(context.Context, host.Writer) error { return failure })
		step.Assumed, step.Foresee = true, func(host.Reader) {}
	}
	return plan, nil
}

type chance struct {
	Outcome bool `arg:"value"`
}

func (c *chance) DecodeArg(v value.Value, _ string) error {
	if strings.EqualFold(value.Str(v), "random") {
		v = rand.IntN(2) == 0
	}
	return args.Bind(c, []value.Value{v}, nil)
}

// ShowNotification puts a text into the results.
type ShowNotification struct {
	Pretence
	Text value.Value `arg:"text,required"` // The text.
}

// Plan implements states.State.
func (s ShowNotification) Plan(context.Context, states.Env) (states.Plan, error) {
	return states.Plan{Comment: value.Str(s.Text)}, nil
}
