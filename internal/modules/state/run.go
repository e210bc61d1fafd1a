// Package state holds the functions that compile and run states.
package state

import (
	"context"
	"errors"
	"strings"

	"github.com/natron-cm/natron/grains"
	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin"
	"github.com/natron-cm/natron/states/compile"
	"github.com/natron-cm/natron/states/engine"
)

// Functions lists the state functions.
func Functions() []call.Function {
	functions := []call.Function{
		call.Changer[Apply]("state.apply"),
		call.Changer[Test]("state.test"),
		call.Changer[Highstate]("state.highstate"),
		call.Changer[Top]("state.top"),
		call.Changer[SLS]("state.sls"),
		call.Changer[SLSID]("state.sls_id"),
		call.Changer[Single]("state.single"),
		call.Changer[High]("state.high"),
		call.Observer[ShowTop]("state.show_top"),
		call.Observer[ShowHighstate]("state.show_highstate"),
		call.Observer[ShowLowstate]("state.show_lowstate"),
		call.Observer[ShowStates]("state.show_states"),
		call.Observer[ShowSLS]("state.show_sls"),
		call.Observer[ShowLowSLS]("state.show_low_sls"),
		call.Observer[SLSExists]("state.sls_exists"),
		call.Observer[IDExists]("state.id_exists"),
	}
	for i, f := range functions {
		functions[i] = f.Needing(call.NeedsPillar | call.NeedsFiles)
	}
	return functions
}

// Salt's exit codes.
const (
	compileFailed = 1
	stateFailed   = 2
	pillarFailed  = 5
)

// Setting holds the arguments that say what a run, or a look at one, is compiled from.
type Setting struct {
	Test      *bool      `arg:"test"`          // Make it a dry run, or not; the test setting if unset.
	Saltenv   string     `arg:"saltenv"`       // The environment.
	Pillarenv string     `arg:"pillarenv"`     // The pillar environment.
	Pillar    *value.Map `arg:"pillar,secret"` // Merged over the host's pillar, for this run.

	// Runs always queue, always report progress, and need nothing synced.
	_ struct{} `inert:"queue,state_events,sync_mods"`
	_ struct{} `unsupported:"pillar_enc,localconfig,mock,cache,whitelist"`
}

// pillarError marks a failure to compile pillar, which has an exit code of its own.
type pillarError struct{ error }

// enter returns the scope that templates and states see.
func (o Setting) enter(ctx context.Context, s *call.Scope) (*call.Scope, error) {
	var pillar *value.Map
	var err error
	if pillarenv := o.pillarenv(s); pillarenv == "" {
		pillar, err = s.Pillar(ctx)
	} else {
		pillar, err = s.LoadPillar(ctx, pillarenv)
	}
	if err != nil {
		return nil, pillarError{err}
	}
	if s, err = o.withPillar(ctx, s, pillar); err != nil {
		return nil, err
	}
	if o.Saltenv != "" && s.Placed.Environment == "" {
		s.Saltenv = o.Saltenv
	}
	if o.Test != nil {
		s.Test = *o.Test
	}
	return s, nil
}

func (o Setting) pillarenv(s *call.Scope) string {
	if o.Pillarenv == "" && s.Config.PillarenvFromSaltenv {
		return o.Saltenv
	}
	return o.Pillarenv
}

func (o Setting) withPillar(ctx context.Context, s *call.Scope, pillar *value.Map) (*call.Scope, error) {
	if o.Pillar.Len() == 0 {
		return s.WithPillar(pillar), nil
	}
	pillar, override := pillar.Copy(), o.Pillar.Copy()
	s.Adopt(ctx, override)
	return s.WithPillar(pillar), value.Merge(pillar, override, value.MergeOptions{Strategy: s.Config.PillarMergeStrategy, Lists: s.Config.PillarMergeLists})
}

func (o Setting) reload(ctx context.Context, s *call.Scope, newGrains, newPillar bool) (*call.Scope, error) {
	if newGrains {
		gathered, err := grains.Collect(ctx, s.Config, s.Log)
		if err != nil {
			return nil, err
		}
		s.Grains.Clear()
		s.Grains.Update(gathered)
	}
	if !newPillar {
		return s, nil
	}
	pillar, err := s.LoadPillar(ctx, o.pillarenv(s))
	if err != nil {
		return nil, err
	}
	return o.withPillar(ctx, s, pillar)
}

// answer turns a failure to compile into Salt's form: a list of messages, and an exit code.
func answer(s *call.Scope, v value.Value, err error) (value.Value, error) {
	if err == nil {
		return v, nil
	}
	messages := &value.List{}
	s.SetRetcode(compileFailed)
	var broken pillarError
	if errors.As(err, &broken) {
		s.SetRetcode(pillarFailed)
		messages.Append("Pillar failed to render with the following messages:")
		for _, problem := range diag.From(broken.error) {
			messages.Append(problem.Error())
		}
		return messages, nil
	}
	for _, problem := range diag.From(err) {
		messages.Append(problem.Detail())
	}
	if s.Placed.Notice != "" {
		messages.Append(s.Placed.Notice)
	}
	return messages, nil
}

// Running holds the arguments of the functions that run states.
type Running struct {
	Setting
	Exclude    value.Value  `arg:"exclude"`    // SLS names with commas between, or a list of {id: NAME} and {sls: NAME}.
	Failhard   *bool        `arg:"failhard"`   // End the run at its first failure; the failhard setting if unset.
	Concurrent bool         `arg:"concurrent"` // Do not wait for other state runs on the host.
	Types      states.Table // The state types that may run; all if nil.
}

// loadFunc renders what a run is made of.
type loadFunc func(ctx context.Context, s *call.Scope) (*compile.High, error)

// run compiles and runs states. If onlyID is set, it runs only that id and what it needs.
func (o Running) run(ctx context.Context, s *call.Scope, h host.Writer, load loadFunc, onlyID string) (value.Value, error) {
	if !o.Concurrent {
		var release func()
		var err error
		if ctx, release, err = takeTurn(ctx, s.Config.CacheDir, h); err != nil {
			return nil, err
		}
		defer release()
	}
	s, program, err := o.compile(ctx, s, load, onlyID)
	if errors.Is(err, errNoMatch) {
		s.SetRetcode(stateFailed)
		return noStates(s.Placed.Notice), nil
	} else if err != nil {
		return answer(s, nil, err)
	}
	options := engine.Options{Types: builtin.Types(), DryRun: s.Test, Failhard: s.Config.Failhard, Reload: o.reload}
	if o.Types != nil {
		options.Types = o.Types
	}
	if o.Failhard != nil {
		options.Failhard = *o.Failhard
	}
	suspend := spanReboot(ctx, &options)
	results := engine.Run(ctx, s, h, program, options)
	suspend(results)
	all := value.NewMap(len(results))
	for i, result := range results {
		if result.Status == engine.Failed || ctx.Err() != nil {
			s.SetRetcode(stateFailed)
		}
		if i == 0 {
			// Salt's results have no place for a warning about the run as a whole.
			if s.Placed.Notice != "" {
				result.Warnings = append(result.Warnings, s.Placed.Notice)
			}
			for _, warning := range program.Problems {
				result.Warnings = append(result.Warnings, warning.Error())
			}
		}
		all.Set(result.Key(), result.Value())
	}
	if len(results) == 0 {
		return all, context.Cause(ctx)
	}
	return all, nil
}

func (o Running) compile(ctx context.Context, outer *call.Scope, load loadFunc, onlyID string) (*call.Scope, *compile.Program, error) {
	s, err := o.enter(ctx, outer)
	if err != nil {
		return outer, nil, err
	}
	high, err := load(ctx, s)
	if err != nil {
		return s, nil, err
	}
	exclusions, err := compile.ParseExclusions(o.Exclude)
	if err != nil {
		return s, nil, err
	}
	high.Exclusions = append(high.Exclusions, exclusions...)
	program := high.Link()
	if err := program.Problems.Err(); err != nil || onlyID == "" {
		return s, program, err
	}
	return s, program, program.Only(onlyID)
}

func noStates(notice string) *value.Map {
	comment := strings.TrimSuffix(errNoMatch.Error()+"; "+notice, "; ")
	return value.MapOf("no_|-states_|-states_|-None", value.MapOf(
		"name", "No States", "changes", &value.Map{}, "result", false, "comment", comment, "__run_num__", 0))
}
