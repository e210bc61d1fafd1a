package engine

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/compile"
)

// task is one go at a state.
type task struct {
	states.Bound
	chunk      *compile.Chunk
	changed    []*states.Ref // What it watches or listens to that has changed.
	listening  bool          // It only reacts.
	previewing bool          // It is tried for a prereq, and leaves no trace.
	cleared    bool          // Its conditions have just been checked, and let it run.
	outcome    *Outcome      // Set once it is known.

	scope *call.Scope
	host  host.Writer
	dry   bool
}

// prepare fills the task's slots and decodes its arguments. A failure becomes its outcome.
func (r *run) prepare(ctx context.Context, t *task) {
	c := t.chunk
	t.scope, t.host, t.dry = r.scope, r.host, r.DryRun || t.previewing
	if t.outcome != nil {
		// It does not run, so a mistake in its arguments is no failure, but failhard still counts.
		t.Common = states.Common{Failhard: failhardOf(c)}
		return
	}
	if c.Saltenv != t.scope.Saltenv {
		t.scope = t.scope.WithSaltenv(c.Saltenv)
	}
	if r.skipUnfilled(ctx, t); t.outcome != nil {
		return
	}
	name, arguments, err := fillSlots(ctx, t.scope, c)
	if err != nil {
		t.outcome = r.planFailure(t, err)
		return
	}
	r.bind(t, name, arguments)
}

// skipUnfilled checks a state's conditions before its slots and deferred values are filled, where
// they do not depend on those. So a state that is skipped makes no calls, and none can fail it.
func (r *run) skipUnfilled(ctx context.Context, t *task) {
	c := t.chunk
	if !c.Args.Has("onlyif") && !c.Args.Has("unless") && !c.Args.Has("creates") || !HasSlot(c.Args) || HasSlot(c.NameEntry.Value) {
		return
	}
	trial := *t
	r.bind(&trial, c.NameEntry, slices.DeleteFunc(slices.Clone(c.Args.Entries()), func(e value.Entry) bool { return HasSlot(e.Value) }))
	needed := []string{"onlyif", "unless", "creates", "test", "failhard"}
	if len(trial.Onlyif)+len(trial.Unless) > 0 {
		needed = append(needed, "cwd", "env", "prepend_path", "runas", "runas_password", "saltenv", "shell", "timeout", "umask")
	}
	if trial.outcome != nil || slices.ContainsFunc(needed, func(key string) bool { return HasSlot(c.Args.At(key)) }) {
		return
	}
	reason, err := value.Catch(func() (string, error) { return trial.skipReason(ctx) })
	switch {
	case err != nil:
		t.Common, t.outcome = trial.Common, r.planFailure(&trial, err)
	case reason != "":
		t.Common, t.outcome = trial.Common, &Outcome{Comment: reason}
	default:
		t.cleared = true
	}
}

func (r *run) bind(t *task, name value.Entry, arguments []value.Entry) {
	t.Bound = t.chunk.Bind(r.Types.For(t.scope, t.chunk.TypeName()), r.host.Platform.Kernel, name, arguments)
	if t.State == nil {
		t.outcome = failure(t.Problems.Err())
		return
	}
	t.dry = t.dry || t.Test
	if t.Saltenv != "" {
		t.scope = t.scope.WithSaltenv(t.Saltenv)
	}
	if t.RunAs != "" || t.RunAsPassword != "" || t.Umask != nil {
		t.host.Defaults = host.Defaults{RunAs: t.RunAs, Password: string(t.RunAsPassword), Umask: t.Umask.Umask()}
		t.scope = t.scope.WithHost(t.host)
	}
}

func failhardOf(c *compile.Chunk) *bool {
	var common states.Common
	if e := c.Args.Entry("failhard"); e != nil {
		_, _ = args.BindKnown(&common, nil, []value.Entry{*e})
	}
	return common.Failhard
}

func (r *run) retrying(ctx context.Context, t *task) *Outcome {
	outcome, earlier := r.attempt(ctx, t), ""
	if t.Retry == nil || t.dry {
		return outcome
	}
	for n := 1; n < t.Retry.Attempts && (outcome.Status == Succeeded) != t.Retry.Until; n++ {
		seconds := t.Retry.Interval + rand.Float64()*t.Retry.Splay
		if clock.Sleep(ctx, clock.Seconds(seconds)) != nil {
			return outcome
		}
		earlier += fmt.Sprintf("Attempt %d: Returned a result of \"%s\", with the following comment: \"%s\"\n", n, value.Str(outcome.Status.value()), outcome.Comment)
		outcome = r.attempt(ctx, t)
	}
	outcome.Comment = earlier + outcome.Comment
	return outcome
}

// attempt checks the conditions, plans, and then applies or previews the plan.
func (r *run) attempt(ctx context.Context, t *task) (outcome *Outcome) {
	defer func() {
		if fault := recover(); fault != nil {
			outcome = failure(fmt.Errorf("%s hit a fault in Natron: %v", t.chunk.TypeName(), fault))
		}
	}()
	outcome, err := value.Catch(func() (*Outcome, error) { return r.work(ctx, t), nil })
	if err != nil {
		return failure(err)
	}
	return outcome
}

func (r *run) work(ctx context.Context, t *task) *Outcome {
	reason, err := t.skipReason(ctx)
	if err != nil {
		return r.planFailure(t, err)
	}
	if reason != "" {
		return &Outcome{Comment: reason}
	}
	plan, err := r.plan(ctx, t)
	if err != nil {
		return r.planFailure(t, err)
	}
	outcome := &Outcome{Comment: plan.Comment, Warnings: plan.Warnings, Changes: plan.Noted}
	if t.dry {
		r.foresee(ctx, t, plan, outcome)
	} else {
		apply(ctx, t.host, plan, outcome)
	}
	if plan.Failure != nil && outcome.Status != Failed {
		failed := r.planFailure(t, plan.Failure)
		outcome.Status, outcome.Comment = failed.Status, failed.Comment
	}
	if outcome.Status != Pending {
		t.check(ctx, outcome)
	}
	return outcome
}

func (r *run) plan(ctx context.Context, t *task) (states.Plan, error) {
	c := t.chunk
	env := states.Env{Scope: t.scope, Self: &c.Ref, Required: c.Required, Changed: t.changed, Dependents: c.Dependents, All: r.all, Run: &r.shared}
	reactor, reacts := t.State.(states.Reactor)
	if t.listening {
		if !reacts {
			return states.Plan{}, fmt.Errorf("%s: %s has no reaction, so it cannot listen", c.Pos(), c.TypeName())
		}
		return reactor.React(ctx, env)
	}
	plan, err := t.State.Plan(ctx, env)
	if err == nil && plan.Failure == nil && len(plan.Steps) == 0 && reacts && len(t.changed) > 0 {
		return reactor.React(ctx, env)
	}
	return plan, err
}

// planFailure spares a dry run the failures that an earlier state may well prevent.
func (r *run) planFailure(t *task, err error) *Outcome {
	if t.dry && (r.unforeseen || t.previewing) && host.IsAbsent(err) {
		r.unforeseen = r.DryRun
		return &Outcome{Status: Pending, Comment: "Depends on an earlier change: " + err.Error()}
	}
	return failure(err)
}

func (r *run) foresee(ctx context.Context, t *task, plan states.Plan, outcome *Outcome) {
	for _, step := range plan.Steps {
		expected := states.Outcome{Changes: cmp.Or(step.Preview, step.Changes)}
		if step.Predict != nil {
			var err error
			if expected, err = step.Predict(ctx, t.host.Reader); err != nil {
				*outcome = *r.planFailure(t, err)
				return
			}
			outcome.Warnings = append(outcome.Warnings, expected.Warnings...)
			if expected.Changes.Len() == 0 && !expected.Pending {
				outcome.Comment = cmp.Or(expected.Comment, outcome.Comment)
				continue
			}
		}
		if !step.Assumed {
			outcome.Status = Pending
		}
		outcome.Comment = cmp.Or(expected.Comment, plan.Pending, "Changes would be made")
		outcome.foretold = outcome.foretold || step.Changes.Len() > 0
		outcome.merge(expected.Changes)
		switch {
		case !r.DryRun || t.previewing || t.Test:
		case step.Foresee == nil:
			r.unforeseen = true
		default:
			step.Foresee(t.host.Reader)
		}
	}
}

func apply(ctx context.Context, h host.Writer, plan states.Plan, outcome *Outcome) {
	for _, step := range plan.Steps {
		done, err := step.Apply(ctx, h)
		outcome.Warnings = append(outcome.Warnings, done.Warnings...)
		if err != nil {
			outcome.merge(done.Changes)
			outcome.fail(err)
			return
		}
		outcome.merge(cmp.Or(done.Changes, step.Changes))
		outcome.Comment = cmp.Or(done.Comment, outcome.Comment)
	}
}

// merge adds one step's changes. Two steps that describe the same thing add up.
func (o *Outcome) merge(changes *value.Map) {
	if o.Changes == nil {
		o.Changes = &value.Map{}
	}
	for _, e := range changes.Entries() {
		old, _ := o.Changes.Get(e.Key)
		if earlier, ok := old.(*value.Map); ok {
			if later, ok := e.Value.(*value.Map); ok {
				both := earlier.Clone()
				both.Update(later)
				e.Value = both
			}
		}
		o.Changes.Put(e)
	}
}
