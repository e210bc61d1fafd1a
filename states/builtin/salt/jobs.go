package salt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/call/args"
	"github.com/natron-cm/natron/internal/call/cliarg"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Targeted holds the arguments of a step that runs a job on minions. One that is offline or lost has failed.
type Targeted struct {
	Target      []args.Text `arg:"tgt,required"`       // The minions.
	Kind        string      `arg:"tgt_type|expr_form"` // The kind of target; glob if unset.
	Timeout     float64     `arg:"timeout"`            // Seconds of silence after which the master checks on a minion.
	Batch       args.Text   `arg:"batch"`              // How many run it at once: N or N%.
	Subset      int         `arg:"subset"`             // Run it on only this many.
	Failhard    bool        `arg:"failhard"`           // Stop a batch, and the orchestration, at the first failure.
	FailMinions []string    `arg:"fail_minions"`       // Minions whose failure does not count.

	_ struct{} `unsupported:"ssh,roster,ret,ret_config,ret_kwargs"`
}

func (t Targeted) run(ctx context.Context, fleet call.Fleet, request call.Request) ([]call.End, error) {
	job := call.FleetJob{Kind: t.Kind, Request: request, Timeout: clock.Seconds(t.Timeout), Batch: string(t.Batch), Subset: t.Subset, Failhard: t.Failhard}
	job.Aim(t.Target)
	return fleet.Run(ctx, job)
}

func (t Targeted) mayFail(minion string) bool {
	return slices.Contains(args.CommaSeparated(t.FailMinions), minion)
}

func shown(end call.End) value.Value {
	if end.Missing != "" {
		return end.Missing
	}
	return end.Value
}

// State applies states on minions. In a dry run they make a dry run too.
type State struct {
	Targeted
	SLS           []string    `arg:"sls"`                           // The SLS names to apply.
	Highstate     bool        `arg:"highstate"`                     // Apply what the top file gives each minion.
	Top           string      `arg:"top"`                           // Apply what this top file gives each minion.
	Saltenv       string      `arg:"saltenv"`                       // The minions' environment.
	Pillarenv     string      `arg:"pillarenv"`                     // Their pillar environment.
	Pillar        *value.Map  `arg:"pillar,secret"`                 // Merged over their pillar.
	Exclude       value.Value `arg:"exclude"`                       // As for state.apply.
	Concurrent    bool        `arg:"concurrent"`                    // Do not wait for their other state runs.
	AllowFail     int         `arg:"allow_fail"`                    // How many may fail.
	ExpectMinions bool        `arg:"expect_minions" default:"true"` // Fail if the target means no minion.

	_ struct{} `inert:"queue"`
}

func (s State) request(dry bool) call.Request {
	request := call.Request{Function: "state.highstate", Kwargs: &value.Map{}}
	switch {
	case s.Highstate:
	case s.Top != "":
		request.Function, request.Args = "state.top", []value.Value{s.Top}
	default:
		request.Function, request.Args = "state.sls", []value.Value{strings.Join(s.SLS, ",")}
	}
	for key, v := range value.MapOf("test", dry, "saltenv", s.Saltenv, "pillarenv", s.Pillarenv,
		"pillar", s.Pillar, "exclude", s.Exclude, "concurrent", s.Concurrent).All() {
		if value.Truthy(v) {
			request.Kwargs.Set(key, v)
		}
	}
	return request
}

// Plan implements states.State.
func (s State) Plan(_ context.Context, env states.Env) (plan states.Plan, err error) {
	if env.Fleet == nil {
		return plan, errNoFleet
	}
	if !s.Highstate && s.Top == "" && len(s.SLS) == 0 {
		return plan, errors.New("give one of sls, highstate and top")
	}
	step := plan.AddReporting(nil, func(ctx context.Context, _ host.Writer) (states.Outcome, error) {
		return s.apply(ctx, env.Fleet, false)
	})
	step.Predict = func(ctx context.Context, _ host.Reader) (states.Outcome, error) { return s.apply(ctx, env.Fleet, true) }
	plan.Comment, plan.Pending = "States ran successfully.", "States would make changes."
	return plan, nil
}

func (s State) apply(ctx context.Context, fleet call.Fleet, dry bool) (states.Outcome, error) {
	outcome := states.Outcome{Changes: &value.Map{}}
	ends, err := s.run(ctx, fleet, s.request(dry))
	if err != nil {
		return outcome, err
	} else if len(ends) == 0 && s.ExpectMinions {
		return outcome, errors.New("No minions returned")
	}
	changes := &value.Map{}
	var failed, updated, unchanged []string
	for _, end := range ends {
		hasFailed := end.Missing != "" || end.Retcode != 0
		if !hasFailed && !hasChanges(end.Value) {
			unchanged = append(unchanged, end.Minion)
			continue
		}
		changes.Set(end.Minion, shown(end))
		if updated = append(updated, end.Minion); hasFailed && !s.mayFail(end.Minion) {
			failed = append(failed, end.Minion)
		}
	}
	if changes.Len() > 0 {
		outcome.Changes = value.MapOf("out", "highstate", "ret", changes)
	}
	if len(failed) > s.AllowFail {
		return outcome, errors.New("Run failed on minions: " + strings.Join(failed, ", "))
	}
	outcome.Comment = "States ran successfully." + sentence(" Updating %s.", updated) + sentence(" No changes made to %s.", unchanged)
	return outcome, nil
}

func sentence(format string, minions []string) string {
	if len(minions) == 0 {
		return ""
	}
	return fmt.Sprintf(format, strings.Join(minions, ", "))
}

// hasChanges counts a pending state too, as a dry run may not know what it would change.
func hasChanges(run value.Value) bool {
	results, _ := run.(*value.Map)
	return slices.ContainsFunc(results.Entries(), func(e value.Entry) bool {
		result, ok := e.Value.(*value.Map)
		return ok && (value.Truthy(result.At("changes")) || result.At("result") == nil)
	})
}

// Function calls a function on minions, every time. An exit code or an answer of False is a failure.
type Function struct {
	Name string `arg:"name,required"` // The function, such as cmd.run.
	Targeted
	Args         value.Value `arg:"arg"`           // Its positional arguments.
	Kwargs       *value.Map  `arg:"kwarg"`         // Its named arguments.
	FailFunction string      `arg:"fail_function"` // A function that gets each answer on the master, and returns whether it is good.

	_ struct{} `inert:"expect_minions"`
}

// Plan implements states.State.
func (s Function) Plan(_ context.Context, env states.Env) (plan states.Plan, err error) {
	if env.Fleet == nil {
		return plan, errNoFleet
	}
	request := call.Request{Function: s.Name, Kwargs: s.Kwargs}
	var isList bool
	if request.Args, isList = value.Sequence(s.Args); !isList && s.Args != nil {
		request.Args = value.ListOf(strings.Fields(value.Str(s.Args))).Items
		plan.Warnings = []string{"Please specify 'arg' as a list of arguments."}
	}
	if !render.IsShielded(env.Scope) {
		request = withNamedText(request, env.Functions)
	}
	plan.Pending = fmt.Sprintf("Function %s would be executed on target %s", s.Name, strings.Trim(fmt.Sprint(s.Target), "[]"))
	plan.AddReporting(nil, func(ctx context.Context, _ host.Writer) (states.Outcome, error) { return s.call(ctx, env, request) })
	return plan, nil
}

// withNamedText reads runas=app among the positional arguments as a named one, as Salt does, if the function has such.
func withNamedText(request call.Request, functions call.Table) call.Request {
	f, known := functions[request.Function]
	if !known {
		return request
	}
	read := call.Request{Function: request.Function, Kwargs: request.Kwargs.Clone()}
	for _, argument := range request.Args {
		text, _ := argument.(string)
		if key, _, _ := strings.Cut(text, "="); args.Describe(f.Type).Knows(key) {
			if _, named := cliarg.Parse([]string{text}); named.Len() > 0 {
				read.Kwargs.Update(named)
				continue
			}
		}
		read.Args = append(read.Args, argument)
	}
	return read
}

func (s Function) call(ctx context.Context, env states.Env, request call.Request) (states.Outcome, error) {
	ends, err := s.run(ctx, env.Fleet, request)
	if err != nil {
		return states.Outcome{}, err
	} else if len(ends) == 0 {
		return states.Outcome{}, errors.New("No minions responded")
	}
	answers := &value.Map{}
	outcome := states.Outcome{Changes: value.MapOf("ret", answers)}
	var ran, failed []string
	for _, end := range ends {
		answers.Set(end.Minion, shown(end))
		good := end.Missing == "" && end.Retcode == 0 && end.Value != false
		if good && s.FailFunction != "" {
			verdict, err := env.Invoke(ctx, call.Request{Function: s.FailFunction, Args: []value.Value{end.Value}})
			if err != nil {
				return outcome, err
			}
			good = value.Truthy(verdict.Value)
		}
		if ran = append(ran, end.Minion); !good && !s.mayFail(end.Minion) {
			failed = append(failed, end.Minion)
		}
	}
	if len(failed) > 0 {
		return outcome, fmt.Errorf("Running function %s failed on minions: %s", s.Name, strings.Join(failed, ", "))
	}
	outcome.Comment = fmt.Sprintf("Function ran successfully. Function %s ran on %s.", s.Name, strings.Join(ran, ", "))
	return outcome, nil
}
