// Package jobs runs jobs on the master: it stores each, sends it to its minions, and follows every one
// of them to exactly one end, across restarts. Operators only watch, and a job goes on without them.
package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/journal"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	reviewInterval     = 100 * time.Millisecond
	checkpointInterval = 10 * time.Second
	// maxCall bounds a job's arguments.
	maxCall = 16 << 20
)

// Order asks for a job.
type Order struct {
	wire.Submission
	By    transport.Principal
	Cause string   // As in history.Job.
	Only  []string // If set, the job is for no other minion, whatever the target matches. Sorted.
}

// Supplies is the pillar and files of one moment.
type Supplies struct {
	// Equip adds what the function needs to one minion's job, just before it is sent. It is called concurrently.
	Equip   func(ctx context.Context, job *wire.Job) error
	Release func()
}

// Options are what an Engine works with.
type Options struct {
	Conn      *transport.Conn
	Registry  *registry.Registry
	History   *history.Store
	Functions call.Table
	Log       *slog.Logger
	// Patience is how long a minion that has been checked on has to answer.
	Patience time.Duration
	// Supply is for a job that is delivered late, or by a master that has restarted.
	Supply func(context.Context, transport.Principal, wire.Call) (Supplies, error)
	// Stored hears of every job's start and of every event, once each is on disk and with no secret
	// in it. Calls come one at a time, and must not block.
	Stored func(*history.Job, history.Entry)
	// Recovered, if set, hears of the starts and results that the last master stored after it last called Settle.
	Recovered func(*history.Job, history.Entry)
	// Settle returns once nothing that Stored or Recovered has heard of need be heard again.
	Settle func()
}

// Engine is safe for concurrent use.
type Engine struct {
	Options
	noted    atomic.Bool     // The state has a run that no entry or checkpoint has.
	ctx      context.Context //nolint:containedctx // Jobs outlive the requests that start them.
	cancel   context.CancelFunc
	workers  sync.WaitGroup
	draining atomic.Bool

	mu     sync.Mutex // Taken after a job's, never before.
	state  *history.State
	jobs   map[string]*job
	feeds  map[int]*feed
	spools map[string]string // By minion, that of its newest daemon.
	lastID time.Time
	closed bool
}

// Open makes an Engine that goes on with the jobs that had not ended. It must be closed.
func Open(ctx context.Context, o Options) (*Engine, error) {
	state, err := o.History.Recover(ctx)
	if err == nil && o.Recovered != nil {
		err = o.History.Since(ctx, state.Position, o.Recovered)
	}
	if err != nil {
		return nil, err
	}
	e := &Engine{Options: o, state: state, jobs: map[string]*job{}, feeds: map[int]*feed{}, spools: map[string]string{}, lastID: history.TimeOf(state.LastID)}
	e.ctx, e.cancel = context.WithCancel(context.WithoutCancel(ctx))
	var open []*history.Progress
	for _, id := range slices.Sorted(maps.Keys(state.Open)) {
		open = append(open, state.Open[id].Clone())
	}
	for _, progress := range open {
		e.resume(progress)
	}
	e.workers.Go(e.reviewAll)
	e.workers.Go(e.checkpoints)
	return e, nil
}

// Drain refuses new jobs, holds rollouts where they are, and waits until no minion is at work, or for the limit.
func (e *Engine) Drain(ctx context.Context, limit time.Duration) {
	e.draining.Store(true)
	for deadline := time.Now().Add(limit); time.Now().Before(deadline) && ctx.Err() == nil && e.busy(); {
		time.Sleep(reviewInterval)
	}
}

func (e *Engine) busy() bool {
	return slices.ContainsFunc(e.all(), (*job).busy) || slices.ContainsFunc(e.allFeeds(), (*feed).unread)
}

// Close stops following jobs. The next Engine takes them up.
func (e *Engine) Close() {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	e.cancel()
	e.workers.Wait()
}

// spawn starts a worker, unless the Engine is closing.
func (e *Engine) spawn(work func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.closed {
		e.workers.Go(work)
	}
}

// Start stores a job for the minions that its target means, and only then sends it. Those with
// a problem fail without being sent it. The job owns the supplies, even if it is refused.
func (e *Engine) Start(order Order, minions []string, problems map[string]error, supplies Supplies) (wire.Accepted, error) {
	j, err := e.prepare(order, minions, problems)
	if err != nil {
		supplies.Release()
		return wire.Accepted{}, err
	}
	accepted := wire.Accepted{Job: j.ID, Minions: j.Names(), Function: order.Call.Function}
	if j.supplies = &supplies; !order.Async {
		own := e.newFeed(j.Job, order.By, false)
		own.submitter, accepted.Feed = true, own.id
		j.feeds = append(j.feeds, own)
	}
	entry, stored := history.Entry{ID: j.ID, Start: j.Job}, make(chan error, 1)
	if err = e.History.Add(entry, func(err error) {
		if err == nil {
			j.begin() // First, so that whoever hears of the job finds it. No result can be stored meanwhile.
			e.apply(j.Job, entry)
		}
		stored <- err
	}); err == nil {
		err = <-stored
	}
	if err != nil {
		if supplies.Release(); errors.Is(err, journal.ErrInDoubt) {
			return wire.Accepted{}, fmt.Errorf("the next leader may yet start job %s: look it up before you send it again: %w", j.ID, err)
		}
		return wire.Accepted{}, fmt.Errorf("the job was not started, as the master cannot store it: %w", err)
	}
	return accepted, nil
}

func (e *Engine) prepare(order Order, minions []string, problems map[string]error) (*job, error) {
	if e.draining.Load() {
		return nil, errors.New("the master is stopping, and takes no new jobs")
	}
	if err := e.validate(order.Submission); err != nil {
		return nil, err
	}
	record := &history.Job{ID: e.nextID(), By: order.By, Cause: order.Cause, Asked: order.Submission, Minions: e.lineUp(order.Submission, minions, problems)}
	for _, minion := range record.Minions {
		if problem := problems[minion]; problem != nil {
			if record.Problems == nil {
				record.Problems = map[string]string{}
			}
			record.Problems[minion] = problem.Error()
		}
	}
	err := e.History.Seal(record, e.Functions[order.Call.Function])
	return newJob(e, record, order.Call), err
}

func (e *Engine) validate(s wire.Submission) error {
	r, kept := s.Rollout, e.History.Age()
	switch size := len(s.Call.Args) + len(s.Call.Kwargs); {
	case size > maxCall:
		return fmt.Errorf("the arguments have %d bytes, and the limit is %d MiB", size, maxCall>>20)
	case min(s.Timeout, s.Queue, r.Wait) < 0 || s.Subset < 0 || !(min(r.Window.Amount, r.Canaries.Amount, r.Failures.Amount) >= 0):
		return errors.New("a time or a number of minions is negative")
	case kept > 0 && s.Queue > kept:
		return fmt.Errorf("a job cannot be queued for longer than keep_jobs_seconds, which is %s", kept)
	case r == wire.Rollout{}:
	case r.Window.Amount == 0 && r.Canaries.Amount == 0:
		return errors.New("a wait or a limit on failures needs a batch size or a canary")
	case s.Queue > 0:
		return errors.New("a rollout cannot be queued; run it, and later jobs.retry for the hosts that it missed")
	}
	return nil
}

// nextID never gives the same id twice, even if the clock is set back.
func (e *Engine) nextID() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now().UTC().Truncate(time.Microsecond)
	if !now.After(e.lastID) {
		now = e.lastID.Add(time.Microsecond)
	}
	e.lastID = now
	return history.IDAt(now)
}

// apply is where every start and every result passes, once it is stored.
func (e *Engine) apply(job *history.Job, entry history.Entry) {
	entry.Event.Answer = entry.Event.Answer.Storable()
	e.mu.Lock()
	e.state.Apply(entry)
	e.mu.Unlock()
	e.Stored(job, entry)
}

func (e *Engine) find(id string) *job {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.jobs[id]
}

// all lists the jobs that have not ended, oldest first.
func (e *Engine) all() []*job {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.SortedFunc(maps.Values(e.jobs), func(a, b *job) int { return cmp.Compare(a.ID, b.ID) })
}

func (e *Engine) reviewAll() {
	for tick := time.Tick(reviewInterval); ; {
		select {
		case <-e.ctx.Done():
			return
		case now := <-tick:
			for _, j := range e.all() {
				j.review(now)
			}
			e.dropIdleFeeds(now)
		}
	}
}

func (e *Engine) checkpoints() {
	saved, last := e.state.Position, time.Now()
	for tick, closing := time.Tick(reviewInterval), false; !closing; {
		select {
		case <-e.ctx.Done():
			closing = true
		case <-tick:
		}
		position := e.History.Position()
		if position == saved && !e.noted.Load() || !closing && time.Since(last) < checkpointInterval && !e.History.Pressed() {
			continue
		}
		e.noted.Store(false)
		e.Settle()
		e.mu.Lock()
		e.state.Position = position
		data, err := wire.Marshal(e.state)
		e.mu.Unlock()
		if last = time.Now(); err == nil {
			err = e.History.Checkpoint(data)
		}
		if err != nil {
			e.Log.Error("the state of the jobs cannot be saved", "error", err)
		} else {
			saved = position
		}
	}
}
