package reactor

import (
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
)

// reaction is a job or else a runner call.
type reaction struct {
	id     string
	job    *call.FleetJob
	runner call.Request
}

// arguments are a function's, in Salt's present form or its older one.
type arguments struct {
	Listed value.Value   `arg:"args"`
	Args   []value.Value `arg:"arg"`
	Kwargs *value.Map    `arg:"kwarg"`
}

func (a arguments) request(function string) call.Request {
	request := call.ListedRequest(function, a.Listed)
	request.Args = append(request.Args, a.Args...)
	request.Kwargs.Update(a.Kwargs)
	return request
}

type localReaction struct {
	Target  []args.Text `arg:"tgt,required"`
	Kind    string      `arg:"tgt_type|expr_form"`
	Timeout float64     `arg:"timeout"`
	Batch   args.Text   `arg:"batch"`
	Subset  int         `arg:"subset"`
	arguments

	_ struct{} `inert:"name"`
	_ struct{} `unsupported:"ret,ret_config,ret_kwargs"`
}

type runnerReaction struct {
	arguments
	Extra *value.Map `arg:"**"`
}

// readReactions reads a rendered file: all of it, or none. subject is the id that the event names, if any.
func readReactions(rendered value.Value, file, subject string) (reactions []reaction, err error) {
	declarations, ok := rendered.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("%s gives a %s, not a mapping of reactions", file, value.TypeName(rendered))
	}
	var problems diag.List
	for _, declaration := range declarations.Entries() {
		calls, ok := declaration.Value.(*value.Map)
		if !ok {
			calls = value.MapOf(value.Str(declaration.Value), nil)
		}
		for name, listed := range calls.All() {
			r, err := readReaction(call.ListedRequest(value.Str(name), listed), subject)
			r.id = value.Str(declaration.Key)
			reactions = append(reactions, r)
			problems.Add(declaration.Origin.Pos(), err)
		}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return reactions, nil
}

func readReaction(written call.Request, subject string) (r reaction, err error) {
	kind, function, _ := strings.Cut(written.Function, ".")
	if function == "" && len(written.Args) > 0 { // As in a state file, the function may be the list's first item.
		function, written.Args = value.Str(written.Args[0]), written.Args[1:]
	}
	if len(written.Args) > 0 {
		return r, fmt.Errorf("%s has an argument with no name; list positional ones under arg", written.Function)
	}
	switch kind {
	case "local", "cmd":
		var local localReaction
		if err := args.Bind(&local, nil, written.Kwargs); err != nil {
			return r, err
		}
		r.job = &call.FleetJob{
			Kind: local.Kind, Request: local.request(function), Batch: string(local.Batch), Subset: local.Subset,
			Timeout: clock.Seconds(local.Timeout),
		}
		r.job.Aim(local.Target)
		if r.job.Target == subject && (local.Kind == "" || local.Kind == "glob") && glob.IsPattern(subject) {
			r.job.Kind = "list" // A minion that is named * means itself.
		}
	case "runner", "wheel":
		var runner runnerReaction
		if err := args.Bind(&runner, nil, written.Kwargs); err != nil {
			return r, err
		}
		r.runner = runner.request(function)
		r.runner.Kwargs.Update(runner.Extra)
		if strings.HasPrefix(function, "key.") && glob.IsPattern(subject) {
			return r, errors.New("a key is not decided on for an event whose id is a pattern, as it would match others")
		}
	default:
		return r, fmt.Errorf("%q is no reaction: one starts with local, runner or wheel", written.Function)
	}
	return r, nil
}
