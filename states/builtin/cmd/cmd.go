// Package cmd holds the states that run commands and scripts.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/host/shell"
	"github.com/natron-cm/natron/internal/render"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Types lists the cmd states.
func Types() []states.Type {
	return []states.Type{
		states.Define[Run]("cmd.run"),
		states.Define[Wait]("cmd.wait"),
		states.Define[Wait]("cmd.watch"),
		states.Define[Script]("cmd.script"),
		states.Define[WaitScript]("cmd.wait_script"),
	}
}

// Execution holds the arguments of every cmd state.
type Execution struct {
	shell.Options
	Stateful      Stateful `arg:"stateful"`       // The command reports its own changes: True, or a list with test_name, a command for dry runs.
	IgnoreTimeout bool     `arg:"ignore_timeout"` // Count running out of time as success.
	User          string   `arg:"user"`           // Salt ignores this and so does Natron, with a warning: write runas.

	_ struct{} `inert:"ignore_retcode,python_shell"`
}

// plan has one step, which calls run.
func (e Execution) plan(env states.Env, name string, run func(context.Context, host.Writer, shell.Options) (shell.Result, error)) states.Plan {
	options := e.OrShell(env.Grains.Text("shell"))
	plan := states.Plan{Comment: fmt.Sprintf("Command \"%s\" run", name), Pending: fmt.Sprintf("Command \"%s\" would have been executed", name)}
	if e.User != "" && e.User != e.RunAs {
		plan.Warnings = []string{"user has no effect on a command; write runas to run it as " + e.User}
	}
	step := plan.AddReporting(value.MapOf("cmd", name), func(ctx context.Context, h host.Writer) (states.Outcome, error) {
		result, err := run(ctx, h, options)
		return e.outcome(result, err, plan.Comment)
	})
	if e.Stateful.Enabled {
		step.Changes = nil // Only the command can tell.
	}
	if e.Stateful.TestName != "" {
		step.Predict = func(ctx context.Context, h host.Reader) (states.Outcome, error) {
			result, err := options.Query(ctx, h, e.Stateful.TestName)
			return e.outcome(result, err, plan.Comment)
		}
	}
	return plan
}

func (e Execution) outcome(result shell.Result, err error, comment string) (states.Outcome, error) {
	if err != nil {
		return states.Outcome{}, err
	}
	if result.TimedOut && e.IgnoreTimeout {
		result.Code = 0
	}
	outcome := states.Outcome{Changes: result.Value()}
	if e.Stateful.Enabled {
		outcome, err = selfReported(result)
	}
	if result.Code != 0 {
		if outcome.Changes.Len() == 0 { // A stateful command's output is then nowhere else.
			comment = strings.TrimSpace(fmt.Sprintf("%s, and failed with exit code %d\n%s", comment, result.Code, result.Stderr))
		}
		return outcome, errors.New(comment)
	}
	return outcome, err
}

// Run runs a command line in a shell, every time. Give it onlyif, unless, creates or onchanges to limit that.
type Run struct {
	Name     string `arg:"name,required"` // The command line.
	Template string `arg:"template"`      // Render the command line and cwd with this engine first.
	Execution
}

// Plan implements states.State.
func (s Run) Plan(ctx context.Context, env states.Env) (_ states.Plan, err error) {
	line := s.Name
	for _, text := range []*string{&line, &s.Cwd} {
		if s.Template == "" || *text == "" {
			continue
		}
		if *text, err = render.Template(ctx, env.Scope, render.Text{Engine: s.Template, Saltenv: env.Saltenv, Name: "cmd", Source: []byte(*text)}); err != nil {
			return states.Plan{}, err
		}
	}
	return s.plan(env, s.Name, func(ctx context.Context, h host.Writer, options shell.Options) (shell.Result, error) {
		return options.Run(ctx, h, line)
	}), nil
}

// React implements states.Reactor.
func (s Run) React(ctx context.Context, env states.Env) (states.Plan, error) { return s.Plan(ctx, env) }

// Wait runs a command line only when a state that it watches or listens to has changed.
type Wait struct{ Run }

// Plan implements states.State.
func (Wait) Plan(context.Context, states.Env) (states.Plan, error) { return states.Plan{}, nil }
