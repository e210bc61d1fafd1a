// Package engine runs a compiled program. It alone owns requisites, conditions, retries,
// timing, and the difference between a dry run and a real one.
package engine

import (
	"context"
	"sync"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/memo"
	"github.com/natron-cm/natron/states"
	"github.com/natron-cm/natron/states/compile"
)

// Options say how to run.
type Options struct {
	Types    states.Table
	DryRun   bool
	Failhard bool
	// Reload serves reload_grains and reload_pillar. It returns the scope for the states that follow.
	Reload func(ctx context.Context, s *call.Scope, grains, pillar bool) (*call.Scope, error)
	// Earlier, if set, gives the outcome of a state that an earlier part of this run has finished, or nil.
	Earlier func(key string) *Outcome
	// Paused, if set, is asked after each state whether the run ends there for now.
	Paused func() bool
}

type run struct {
	Options
	scope     *call.Scope
	host      host.Writer
	shared    memo.Store
	sequence  []*compile.Chunk
	byIndex   []*Result // Nil for a chunk that has not begun.
	results   []*Result
	summaries map[*compile.Group]summary
	// doubted holds the targets of the prereqs of states that have failed, or run in parallel and still may.
	doubted   map[*compile.Chunk]bool
	parallel  sync.WaitGroup
	reporting sync.Mutex
	// unforeseen is set once a dry run has passed a step whose effect it cannot know.
	unforeseen bool
}

// Run runs the program's states and then its listeners, and returns their results in that order.
// It stops early after a failhard state fails, or when ctx ends.
func Run(ctx context.Context, s *call.Scope, h host.Writer, program *compile.Program, options Options) []*Result {
	h = h.WithNewForecast()
	r := &run{
		Options: options, scope: s.WithHost(h), host: h, sequence: program.Sequence,
		byIndex: make([]*Result, len(program.Chunks)), summaries: map[*compile.Group]summary{}, doubted: map[*compile.Chunk]bool{},
	}
	defer r.parallel.Wait()
	for _, c := range program.Sequence {
		if ctx.Err() != nil || !r.visit(ctx, c) {
			return r.results
		}
		r.noteDoubt(c)
	}
	for _, c := range program.Chunks {
		if ctx.Err() != nil || !r.listen(ctx, c) {
			break
		}
	}
	return r.results
}

// visit runs one state if its requisites allow, and reports whether the run goes on.
func (r *run) visit(ctx context.Context, c *compile.Chunk) bool {
	if r.Earlier != nil {
		if outcome := r.Earlier(c.Key()); outcome != nil {
			r.byIndex[c.Index] = r.begin(c.Ref)
			r.finish(ctx, &task{chunk: c, scope: r.scope}, r.byIndex[c.Index], outcome)
			return true
		}
	}
	verdict := r.judge(ctx, c)
	result := r.begin(c.Ref)
	r.byIndex[c.Index] = result
	return r.carryOut(ctx, &task{chunk: c, changed: verdict.changed, outcome: verdict.instead}, result)
}

// listen runs the reaction of a state if one that it listens to has changed.
func (r *run) listen(ctx context.Context, c *compile.Chunk) bool {
	if r.byIndex[c.Index] == nil {
		return true
	}
	var changed []*states.Ref
	for _, requisite := range c.Requisites {
		if requisite.Kind == states.Listen {
			changed = append(changed, r.summarize(requisite.Targets).changed...)
		}
	}
	if len(changed) == 0 {
		return true
	}
	listener := c.Ref
	listener.ID, listener.Function = "listener_"+c.ID, "mod_watch"
	return r.carryOut(ctx, &task{chunk: c, changed: changed, listening: true}, r.begin(listener))
}

func (r *run) all(yield func(*states.Ref) bool) {
	for _, c := range r.sequence {
		if !yield(&c.Ref) {
			return
		}
	}
}

func (r *run) begin(ref states.Ref) *Result {
	result := newResult(ref, len(r.results))
	r.results = append(r.results, result)
	return result
}

func (r *run) carryOut(ctx context.Context, t *task, result *Result) bool {
	r.prepare(ctx, t)
	if t.outcome == nil && t.Parallel && !t.dry {
		t.scope, result.done = t.scope.Fork(), make(chan struct{})
		r.parallel.Go(func() {
			defer close(result.done)
			r.finish(ctx, t, result, r.retrying(ctx, t))
		})
		return true
	}
	if t.outcome == nil {
		t.outcome = r.retrying(ctx, t)
		r.reload(ctx, t)
	}
	r.finish(ctx, t, result, t.outcome)
	failhard := r.Failhard
	if t.Failhard != nil {
		failhard = *t.Failhard
	}
	return (result.Status != Failed || !failhard || r.DryRun) && (r.Paused == nil || !r.Paused())
}

func (r *run) reload(ctx context.Context, t *task) {
	if t.dry || !t.ReloadGrains && !t.ReloadPillar {
		return
	}
	reloaded, err := r.Reload(ctx, r.scope, t.ReloadGrains, t.ReloadPillar)
	if err != nil {
		t.outcome.fail(err)
		return
	}
	r.scope = reloaded
}
