// Package module holds the states that call execution functions.
package module

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the module states.
func Types() []states.Type {
	return []states.Type{
		states.Define[Run]("module.run"),
		states.Define[Wait]("module.wait"),
		states.Define[Wait]("module.watch"),
	}
}

// Run calls execution functions, every time. Either each argument with a dot in its name is a
// function, followed by its own arguments; or name is the function, and the other arguments are
// its own, with m_ before those that a state would take for itself (m_name, m_saltenv).
type Run struct {
	Name  string     `arg:"name,required"` // The function, in the second form.
	Extra *value.Map `arg:"**"`            // The functions, or the function's arguments.

	_ struct{} `unsupported:"returner"`
}

// invocation is one call, and the key that its answer has among the changes.
type invocation struct {
	call.Request
	key string
}

// legacyKey holds the answer when name is the function.
const legacyKey = "ret"

// Plan implements states.State.
func (s Run) Plan(_ context.Context, env states.Env) (states.Plan, error) {
	var plan states.Plan
	invocations, err := s.invocations(env.Scope, &plan)
	if err != nil {
		return plan, err
	}
	var names []string
	for _, i := range invocations {
		names = append(names, i.Function)
		plan.AddReporting(nil, func(ctx context.Context, _ host.Writer) (states.Outcome, error) {
			result, err := env.Invoke(ctx, i.Request)
			if err != nil {
				return states.Outcome{}, fmt.Errorf("'%s' failed: %w", i.Function, err)
			}
			outcome := states.Outcome{Changes: value.MapOf(i.key, result.Value)}
			if result.Value == false && i.key != legacyKey {
				outcome.Changes = nil
			}
			if reportsFailure(result.Value) {
				return outcome, fmt.Errorf("'%s' reported a failure", i.Function)
			}
			return outcome, nil
		})
	}
	plan.Comment = "Module function " + strings.Join(names, ", ") + " executed"
	plan.Pending = "Module function " + strings.Join(names, ", ") + " is set to execute"
	return plan, nil
}

// React implements states.Reactor.
func (s Run) React(ctx context.Context, env states.Env) (states.Plan, error) { return s.Plan(ctx, env) }

func (s Run) invocations(functions *call.Scope, plan *states.Plan) (found []invocation, err error) {
	var others []string
	for key, arguments := range s.Extra.All() {
		name := value.Str(key)
		if !strings.Contains(name, ".") {
			others = append(others, name)
			continue
		}
		// What follows a colon lets one state call a function twice.
		function, _, _ := strings.Cut(name, ":")
		if _, err := functions.Lookup(function); err != nil {
			return nil, err
		}
		found = append(found, invocation{call.ListedRequest(function, arguments), name})
	}
	if len(found) > 0 && len(others) > 0 {
		return nil, errors.New("indent " + strings.Join(others, ", ") + " under the function that takes it")
	}
	if len(found) > 0 {
		return found, nil
	}
	function, err := functions.Lookup(s.Name)
	if err != nil {
		return nil, err
	}
	return []invocation{{s.ownArguments(function, plan), legacyKey}}, nil
}

func (s Run) ownArguments(function call.Function, plan *states.Plan) call.Request {
	request := call.Request{Function: function.Name, Kwargs: &value.Map{}}
	takes := args.Describe(function.Type)
	for _, e := range s.Extra.Entries() {
		name := strings.TrimPrefix(value.Str(e.Key), "m_")
		named, isMap := e.Value.(*value.Map)
		rest, isList := value.Sequence(e.Value)
		switch {
		case name == "kwargs" && isMap:
			request.Kwargs.Update(named)
		case name == "args" && isList && !takes.Knows(name) && takes.Rest != nil:
			request.Args = rest
		case takes.Knows(name) || takes.Extra != nil:
			e.Key = name
			request.Kwargs.Put(e)
		default:
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("%s: %s has no argument %q, so it is ignored", e.Origin.Pos(), function.Name, name))
		}
	}
	// Those before the variable ones must then be given by position too.
	if request.Args != nil {
		var leading []value.Value
		for _, param := range takes.Leading() {
			given, _ := request.Kwargs.Delete(param.Name)
			leading = append(leading, given)
		}
		request.Args = append(leading, request.Args...)
	}
	return request
}

// reportsFailure reads an answer as Salt does: False, or a mapping with a retcode or a false result in it.
func reportsFailure(answer value.Value) bool {
	m, ok := answer.(*value.Map)
	if !ok {
		return answer == false
	}
	return value.Truthy(m.At("retcode")) || hasFalseResult(m, 0)
}

func hasFalseResult(m *value.Map, depth int) bool {
	if result, ok := m.At("result").(bool); ok {
		return !result
	}
	for _, v := range m.All() {
		if inner, ok := v.(*value.Map); ok && depth < value.MaxDepth && hasFalseResult(inner, depth+1) {
			return true
		}
	}
	return false
}

// Wait is module.run, only when a state that it watches or listens to has changed.
type Wait struct{ Run }

// Plan implements states.State.
func (Wait) Plan(context.Context, states.Env) (states.Plan, error) { return states.Plan{}, nil }
