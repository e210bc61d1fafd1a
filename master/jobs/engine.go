// Package jobs runs jobs on the master: it sends each to its minions, and follows every one of
// them to exactly one end. Operators only watch a job's events, and the job goes on without them.
package jobs

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// Spec describes a job.
type Spec struct {
	Owner    transport.Principal // Who may watch it.
	Call     wire.Call
	Minions  []string
	Problems map[string]error // Those of Minions that fail without being sent the job.
	Progress bool
	// A minion that has been silent for Timeout is checked on, and has Patience to answer.
	Timeout, Patience time.Duration
	// Equip adds what the function needs to one minion's job, just before it is sent. It is called concurrently.
	Equip func(ctx context.Context, job *wire.Job) error
	// Release is called once, when the job has ended.
	Release func()
}

// Engine is safe for concurrent use.
type Engine struct {
	conn     *transport.Conn
	registry *registry.Registry
	log      *slog.Logger
	ctx      context.Context //nolint:containedctx // Jobs outlive the requests that start them.
	cancel   context.CancelFunc
	running  sync.WaitGroup

	mu     sync.Mutex
	jobs   map[string]*job
	lastID time.Time
}

// New makes an Engine, which must be closed.
func New(conn *transport.Conn, minions *registry.Registry, log *slog.Logger) *Engine {
	e := &Engine{conn: conn, registry: minions, log: log, jobs: map[string]*job{}}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	return e
}

// Close stops following jobs. No Start may be under way or follow.
func (e *Engine) Close() {
	e.cancel()
	e.running.Wait()
}

// Start begins a job, and returns its id.
func (e *Engine) Start(spec Spec) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	j := newJob(e, e.nextID(), spec)
	e.jobs[j.id] = j
	e.running.Go(func() {
		j.run(e.ctx)
		j.events.awaitReader(e.ctx)
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.jobs, j.id)
	})
	return j.id
}

// nextID gives Salt's form of id, the time in UTC to the microsecond, and never the same twice.
func (e *Engine) nextID() string {
	now := time.Now().UTC().Truncate(time.Microsecond)
	if !now.After(e.lastID) {
		now = e.lastID.Add(time.Microsecond)
	}
	e.lastID = now
	return strings.Replace(now.Format("20060102150405.000000"), ".", "", 1)
}

func (e *Engine) find(id string) *job {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.jobs[id]
}

// update changes the state of one minion in a job, if the job was sent to that very address and is not over there.
func (e *Engine) update(id string, at transport.Address, change func(*job, *target)) bool {
	j := e.find(id)
	if j == nil {
		return false
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	t := j.waiting[at.Name]
	if t == nil || t.address != at {
		return false
	}
	change(j, t)
	return true
}

func (e *Engine) updateAll(at transport.Address, change func(*job, *target)) {
	e.mu.Lock()
	ids := slices.Collect(maps.Keys(e.jobs))
	e.mu.Unlock()
	for _, id := range ids {
		e.update(id, at, change)
	}
}

// Return takes a minion's result.
func (e *Engine) Return(from transport.Address, result wire.Result) {
	if !e.update(result.Job, from, func(j *job, _ *target) {
		j.finish(wire.Event{Kind: wire.Returned, Minion: from.Name, Answer: result.Answer})
	}) {
		e.log.Info("dropped a result that no job waits for", "minion", from.Name, "job", result.Job[:min(len(result.Job), 20)])
	}
}

// Progress takes a minion's report of finished states.
func (e *Engine) Progress(from transport.Address, report wire.ProgressReport) {
	e.update(report.Job, from, func(j *job, t *target) {
		t.hear()
		j.events.offer(wire.Event{Kind: wire.Progressed, Minion: from.Name, Steps: report.Steps})
	})
}

// Alive takes a minion's answer to a check.
func (e *Engine) Alive(from transport.Address, alive wire.Alive) {
	e.update(alive.Job, from, func(_ *job, t *target) {
		if t.denied = !alive.Running; alive.Running {
			t.hear()
		}
	})
}

// Wanted reports whether a job still waits for the minion.
func (e *Engine) Wanted(from transport.Address, id string) bool {
	return e.update(id, from, func(_ *job, t *target) { t.hear() })
}

// Ordered returns the call of a job that was sent to an address, and has not ended there.
func (e *Engine) Ordered(from transport.Address, id string) (ordered wire.Call, running bool) {
	running = e.update(id, from, func(j *job, _ *target) { ordered = j.Call })
	return ordered, running
}

// Arrived notes that a daemon has connected, perhaps in the middle of its jobs.
func (e *Engine) Arrived(at transport.Address) {
	e.updateAll(at, func(_ *job, t *target) { t.cut = time.Time{} })
}

// Bounced notes that no one is at an address. If the tag is a job's id, that job never got there.
func (e *Engine) Bounced(at transport.Address, tag string) {
	e.update(tag, at, func(j *job, t *target) { j.resend(at.Name, t) })
	e.updateAll(at, func(_ *job, t *target) {
		if t.cut.IsZero() {
			t.cut = time.Now()
		}
	})
}

// Dismiss ends every job at an address.
func (e *Engine) Dismiss(at transport.Address, reason string) {
	e.updateAll(at, func(j *job, _ *target) { j.finish(wire.Event{Kind: wire.Lost, Minion: at.Name, Reason: reason}) })
}

// Check asks for a sign of life from an address, which leads to a call of Alive or Bounced unless the host is frozen.
func (e *Engine) Check(at transport.Address, id string) {
	if err := transport.Tell(e.conn, at, wire.CheckJob, wire.JobRef{ID: id}, "check"); err != nil {
		e.log.Debug("cannot check on a minion", "minion", at.Name, "error", err)
	}
}
