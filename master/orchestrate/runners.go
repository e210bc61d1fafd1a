package orchestrate

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/modules/event"
	"github.com/natron-cm/natron/internal/modules/mine"
	"github.com/natron-cm/natron/internal/modules/state"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/events"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/builtin"
)

// Functions lists the runners. They must be called through Master.Execute.
func Functions() []call.Function {
	return []call.Function{
		call.Changer[Orchestrate]("state.orchestrate"),
		call.Changer[Orchestrate]("state.orch"),
		call.Changer[Orchestrate]("state.sls"),
		call.Observer[Show]("state.orchestrate_show_sls"),
		call.Observer[Show]("state.orch_show_sls"),
		call.Observer[Event]("state.event"),
		call.Changer[event.Send]("event.send"),
		call.Observer[mine.Get]("mine.get"),
	}
}

// enter returns the scope of the calling operator's SLS files. It shares its secrets with the runner's, which masks the answer.
func enter(ctx context.Context, runner *call.Scope) (*call.Scope, error) {
	c := ctx.Value(callerKey{}).(caller)
	s, err := c.Scope(ctx, c.from)
	if err == nil {
		runner.Secrets = s.Secrets
	}
	return s, err
}

// Orchestrate applies SLS files on the master, where salt.state, salt.function, salt.runner and
// salt.wait_for_event command the fleet. It goes on if the operator's command is interrupted.
type Orchestrate struct {
	Mods      []string    `arg:"mods,required"` // SLS names: a list, or text with commas between them.
	Saltenv   string      `arg:"saltenv"`       // Their environment.
	Test      *bool       `arg:"test"`          // Make it a dry run.
	Exclude   value.Value `arg:"exclude"`       // As for state.apply.
	Pillar    *value.Map  `arg:"pillar,secret"` // Merged over the master's pillar, for this run.
	Pillarenv string      `arg:"pillarenv"`     // The pillar environment.
	Failhard  *bool       `arg:"failhard"`      // End the run at its first failure.

	_ struct{} `unsupported:"pillar_enc,orchestration_jid"`
}

// Run implements call.Action.
func (f Orchestrate) Run(ctx context.Context, runner *call.Scope, _ host.Writer) (value.Value, error) {
	s, err := enter(ctx, runner)
	if err != nil {
		return nil, err
	}
	defer s.Fleet.(*fleet).remember()()
	run := state.SLS{Mods: f.Mods, Running: state.Running{
		Setting: state.Setting{Test: f.Test, Saltenv: f.Saltenv, Pillarenv: f.Pillarenv, Pillar: f.Pillar},
		Exclude: f.Exclude, Failhard: f.Failhard, Concurrent: true,
	}}
	if access.Of(ctx).IsLimited() { // Or any SLS of the tree could be applied to the master itself.
		run.Types = builtin.Types()
		maps.DeleteFunc(run.Types, func(name string, _ states.Type) bool {
			return !strings.HasPrefix(name, "salt.") && !strings.HasPrefix(name, "test.")
		})
	}
	result, err := s.Perform(ctx, run)
	retcode := min(result.Retcode, 1)
	runner.SetRetcode(retcode)
	return value.MapOf("data", value.MapOf(s.Config.ID, result.Value), "outputter", "highstate", "retcode", retcode), err
}

// Show returns the rendered declarations of an orchestration.
type Show struct{ state.ShowSLS }

// Call implements call.Query.
func (f Show) Call(ctx context.Context, runner *call.Scope) (value.Value, error) {
	s, err := enter(ctx, runner)
	if err != nil {
		return nil, err
	}
	shown, err := f.ShowSLS.Call(ctx, s)
	if _, rendered := shown.(*value.Map); !rendered {
		runner.SetRetcode(1)
	}
	return value.MapOf(s.Config.ID, shown), err
}

// Event prints events as they come, one to a line: the tag, a tab, and the data as JSON.
// Called in another way than by natron run, it needs a count, and answers with that many.
type Event struct {
	Pattern string `arg:"tagmatch" default:"*"` // A glob of tags.
	Count   int    `arg:"count" default:"-1"`   // End after this many.
	Quiet   bool   `arg:"quiet"`                // Print nothing: only wait.
	Pretty  bool   `arg:"pretty"`               // Indent the JSON, and sort its keys.

	_ struct{} `inert:"sock_dir,node"`
}

// eventWait bounds a wait that no one may be left to hear the end of.
const eventWait = 5 * time.Minute

// Call implements call.Query.
func (f Event) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	if f.Count < 1 || f.Count > 1000 {
		return nil, errors.New("here state.event needs a count from 1 to 1000; natron run state.event follows events without end")
	}
	ctx, cancel := context.WithTimeout(ctx, eventWait)
	defer cancel()
	heard := &value.List{}
	err := ctx.Value(callerKey{}).(caller).await(ctx, f.Pattern, func() []events.Event { return nil }, func(tag string, data *value.Map) bool {
		heard.Append(value.MapOf("tag", tag, "data", data))
		return heard.Len() == f.Count
	})
	return heard, err
}
