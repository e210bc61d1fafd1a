package engine

import (
	"context"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/states"
)

// Status is how a state ended.
type Status int

// The statuses.
const (
	Succeeded Status = iota
	Pending          // A dry run found something to do.
	Failed
)

func (s Status) value() value.Value {
	if s == Pending {
		return nil
	}
	return s == Succeeded
}

// Outcome is what became of a state.
type Outcome struct {
	Status   Status
	Changes  *value.Map
	Comment  string
	Warnings []string

	foretold bool // There are changes, though Changes may not list them.
}

func failure(err error) *Outcome { return &Outcome{Status: Failed, Comment: err.Error()} }

func (o *Outcome) fail(err error) { o.Status, o.Comment = Failed, err.Error() }

// Changed reports whether the state changed something, or would.
func (o *Outcome) Changed() bool { return o.Status == Pending || o.Changes.Len() > 0 }

// SetsOffWatchers reports whether onchanges, watch and listen see a change. As in Salt, a pending
// state that cannot say what it would change, such as module.run, sets off nothing.
func (o *Outcome) SetsOffWatchers() bool { return o.foretold || o.Changes.Len() > 0 }

// Recalled stands for a state that finished at another time, when it had its result delivered.
func Recalled(failed, changed bool, when string) *Outcome {
	if failed {
		return &Outcome{Status: Failed, Comment: "Failed " + when}
	}
	return &Outcome{Comment: "Finished " + when, foretold: changed}
}

// Result is one state's entry in the results of a run.
type Result struct {
	states.Ref
	Outcome
	Number   int
	Start    time.Time
	Duration time.Duration

	done chan struct{} // For a parallel state: closed once Outcome is final.
}

func newResult(ref states.Ref, number int) *Result {
	return &Result{Ref: ref, Number: number, Start: time.Now()}
}

// Value gives the result in Salt's form.
func (r *Result) Value() *value.Map {
	changes := r.Changes
	if changes == nil {
		changes = &value.Map{}
	}
	v := value.MapOf(
		"name", r.Name, "changes", changes, "result", r.Status.value(), "comment", r.Comment,
		"__sls__", r.SLS, "__run_num__", r.Number, "start_time", r.Start.Format("15:04:05.000000"),
		"duration", float64(r.Duration.Microseconds())/1000, "__id__", r.ID,
	)
	if len(r.Warnings) > 0 {
		v.Set("warnings", value.ListOf(r.Warnings))
	}
	return v
}

// finish makes an outcome final and reports it.
func (r *run) finish(ctx context.Context, t *task, result *Result, outcome *Outcome) {
	result.Outcome, result.Duration = *outcome, time.Since(result.Start)
	for _, problem := range t.Problems {
		if problem.Severity == diag.Warning {
			result.Warnings = append(result.Warnings, problem.Error())
		}
	}
	if value.Truthy(t.FireEvent) && !t.dry {
		if err := fireEvent(ctx, t, result); err != nil {
			result.Warnings = append(result.Warnings, "fire_event: "+err.Error())
		}
	}
	if t.scope.Progress != nil {
		r.reporting.Lock()
		defer r.reporting.Unlock()
		for key, masked := range t.scope.Masked(value.MapOf(result.Key(), result.Value())).(*value.Map).All() {
			t.scope.Progress(value.Str(key), masked.(*value.Map))
		}
	}
}

func fireEvent(ctx context.Context, t *task, result *Result) error {
	suffix, ok := t.FireEvent.(string)
	if !ok {
		suffix = result.Name
	}
	tag := "salt/state_result/" + t.scope.Config.ID + "/" + suffix
	_, err := t.scope.Invoke(ctx, call.Request{Function: "event.send", Args: []value.Value{tag, value.MapOf("ret", result.Value())}})
	return err
}
