package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// StateType implements states.Plugins.
func (j *Job) StateType(s *call.Scope, name string, builtIn bool) (states.Type, bool, error) {
	m, found, err := j.member(s, stateKind, name, builtIn)
	if !found {
		return states.Type{}, false, err
	}
	return m.stateType(), true, nil
}

// StateTypes implements states.Plugins.
func (j *Job) StateTypes(s *call.Scope, wanted func(module string) bool) states.Table {
	table := states.Table{}
	for _, m := range j.members(s, stateKind, wanted) {
		table[m.name] = m.stateType()
	}
	return table
}

func (m member) stateType() states.Type {
	return states.Plugged(m.name, m.signature(), func(given *value.Map) (states.State, error) {
		_, arguments, err := m.bind(nil, given)
		switch {
		case !m.from.program:
			return pythonState{m, arguments}, err
		case m.Reacts:
			return reactingState{programState{m, arguments}}, err
		}
		return programState{m, arguments}, err
	})
}

// programState is planned by one request, and applied by one for each step.
type programState struct {
	member
	arguments *value.Map
}

type reactingState struct{ programState }

func (p programState) Plan(ctx context.Context, env states.Env) (states.Plan, error) {
	return p.plan(ctx, env, "plan")
}

func (p reactingState) React(ctx context.Context, env states.Env) (states.Plan, error) {
	return p.plan(ctx, env, "react")
}

// report is a step, or the answer to applying one.
type report struct {
	Changes *value.Map `arg:"changes"`
	Comment string     `arg:"comment"`
}

func (p programState) plan(ctx context.Context, env states.Env, method string) (states.Plan, error) {
	r := p.errand(env.Scope)
	r.readOnly = true
	answer, err := r.ask(ctx, method, "name", p.local, "kwargs", p.arguments)
	if err != nil {
		return states.Plan{}, err
	}
	var planned struct {
		Steps   []value.Value `arg:"steps"`
		Comment string        `arg:"comment"`
	}
	err = decode(&planned, answer)
	plan := states.Plan{Comment: planned.Comment}
	if defaults := env.Host.Defaults; defaults.RunAs != "" || defaults.Umask != nil {
		plan.Warnings = []string{"runas and umask hold only for the functions that the plugin calls back"}
	}
	for _, step := range planned.Steps {
		var expected report
		if err = cmp.Or(err, decode(&expected, step)); err == nil && expected.Changes.Len() == 0 {
			err = errors.New("a step has no changes")
		}
		plan.AddReporting(expected.Changes, func(ctx context.Context, _ host.Writer) (states.Outcome, error) {
			var done report
			answer, err := p.errand(env.Scope).ask(ctx, "apply", "name", p.local, "kwargs", p.arguments, "step", step)
			if err == nil {
				err = decode(&done, answer)
			}
			return states.Outcome{Changes: done.Changes, Comment: done.Comment}, err
		})
	}
	if err != nil {
		return states.Plan{}, fmt.Errorf("the plugin %s gave a wrong plan: %w", p.from.file, err)
	}
	return plan, nil
}

// pythonState cannot plan: it is one step, which a dry run predicts by calling it with test set.
type pythonState struct {
	member
	arguments *value.Map
}

func (p pythonState) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	return p.oneStep(env, "state"), nil
}

func (p pythonState) React(_ context.Context, env states.Env) (states.Plan, error) {
	if !p.Reacts {
		return states.Plan{}, fmt.Errorf("%s has no mod_watch, so %s cannot listen", p.from.file, p.name)
	}
	return p.oneStep(env, "react"), nil
}

func (p pythonState) oneStep(env states.Env, method string) states.Plan {
	run := func(ctx context.Context, test bool) (states.Outcome, error) {
		s, self := env.Scope.Nested(), env.Self
		s.Test = test
		low := value.MapOf("state", self.Module, "fun", self.Function, "name", self.Name, "__id__", self.ID, "__sls__", self.SLS, "__env__", s.Saltenv)
		var umask value.Value
		if mask := env.Host.Defaults.Umask; mask != nil {
			umask = int(*mask)
		}
		answer, err := p.errand(s).ask(ctx, method, "name", p.local, "kwargs", p.arguments, "low", low, "watched", len(env.Changed) > 0, "umask", umask)
		if err != nil {
			return states.Outcome{}, err
		}
		return outcomeOf(answer)
	}
	return states.Plan{Steps: []*states.Step{{
		Predict: func(ctx context.Context, _ host.Reader) (states.Outcome, error) { return run(ctx, true) },
		Apply:   func(ctx context.Context, _ host.Writer) (states.Outcome, error) { return run(ctx, false) },
	}}}
}

func outcomeOf(answer value.Value) (states.Outcome, error) {
	var got struct {
		Changes  *value.Map  `arg:"changes"`
		Comment  string      `arg:"comment"`
		Result   value.Value `arg:"result"`
		Warnings []string    `arg:"warnings"`
	}
	err := decode(&got, answer)
	if err == nil && got.Result == false {
		err = errors.New(got.Comment)
	}
	return states.Outcome{Changes: got.Changes, Comment: got.Comment, Pending: got.Result == nil, Warnings: got.Warnings}, err
}
