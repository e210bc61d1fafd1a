package jobs

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	// reconnectGrace is how long a minion whose connection broke has to come back before it counts as lost.
	reconnectGrace = 2 * time.Second
	// restartGrace is the same after the master has restarted, when minions are backing off.
	restartGrace = 30 * time.Second
	storeRetry   = time.Second
)

type job struct {
	*history.Job
	engine     *Engine
	call       wire.Call // With its secret arguments.
	repeatable bool      // The function only reads, so minions keep no record of it.

	mu        sync.Mutex
	targets   map[string]*target // Those whose final event is not yet stored.
	supplies  *Supplies          // Nil once no target needs them.
	unsettled int
	storing   int // The targets in phase ending.
	unsent    []*target
	senders   int
	feeds     []*feed
	pace      pace
	cancelled bool
	retries   []func() // Of what could not be stored.
	retried   time.Time
}

// phase is where a job stands on one minion.
type phase int

const (
	held    phase = iota // Its turn in a rollout has not come.
	sending              // A sender has it, or soon will.
	away                 // It is not connected, and is waited for.
	sent
	ending // Its final event is being stored.
)

// target is a minion that a job waits for.
type target struct {
	name    string
	phase   phase
	until   time.Time // After this, the job must not start there.
	late    bool      // It gets pillar and files as they are at delivery.
	release func()    // Of those.
	settled bool      // It has ended or is lost, and so holds no place in a rollout.
	lost    bool
	stored  chan struct{} // In phase ending, closed once the event is.

	address transport.Address // Of the daemon that was sent the job; zero if an earlier master did that.
	copies  int               // Of the job that were sent to it, and have not bounced.
	spool   string            // Of that daemon, if it is known.
	heard   time.Time         // When it was sent the job, or last showed that it has it.
	checked time.Time         // When it was checked on, if that is unanswered.
	giveUp  time.Time         // If its connection has broken, when it counts as lost.
}

func (t *target) hear() {
	t.heard, t.checked, t.giveUp, t.lost = time.Now(), time.Time{}, time.Time{}, false
}

func newJob(e *Engine, record *history.Job, plain wire.Call) *job {
	j := &job{
		Job: record, engine: e, call: plain, repeatable: e.Functions.Repeatable(plain.Function),
		targets: make(map[string]*target, len(record.Minions)), unsettled: len(record.Minions), pace: newPace(record),
	}
	var until time.Time
	if j.queued() {
		until = history.TimeOf(j.ID).Add(j.Asked.Queue)
	}
	for _, minion := range record.Minions {
		j.targets[minion] = &target{name: minion, until: until}
	}
	return j
}

func (j *job) queued() bool { return j.Asked.Queue > 0 }

// inTurns reports whether each delivery is recorded. For any other job, the start stands for them all.
func (j *job) inTurns() bool { return j.queued() || j.Asked.Rollout != wire.Rollout{} }

// window is how long a minion has to start a job that it was sent.
func (j *job) window() time.Duration { return j.Asked.Timeout + j.engine.Patience }

func (j *job) begin() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.engine.mu.Lock()
	j.engine.jobs[j.ID] = j
	j.engine.mu.Unlock()
	j.advance(time.Now())
}

// The methods below need the job's lock, unless they take it.

// record stores an entry, however long that takes, and then tells the watchers and calls stored with the lock held.
func (j *job) record(entry history.Entry, stored func()) {
	entry.ID, entry.At = j.ID, time.Now().UnixMilli()
	var attempt func()
	attempt = func() {
		// This fails only when the master is closing. What it decided is decided again by the next.
		_ = j.engine.History.Add(entry, func(err error) {
			if err == nil {
				j.engine.apply(j.Job, entry)
			}
			j.mu.Lock()
			defer j.mu.Unlock()
			j.tell(entry.Event) // An operator is not kept waiting by a full disk.
			if err == nil {
				stored()
			} else if j.retries = append(j.retries, attempt); j.retried.IsZero() {
				j.engine.Log.Error("a job's results cannot be stored; their minions keep them meanwhile", "job", j.ID, "error", err)
				j.retried = time.Now()
			}
		})
	}
	attempt()
}

// end gives a target its final event, unless it has one.
func (j *job) end(t *target, event wire.Event) {
	if t.phase == ending {
		return
	}
	if t.phase == held {
		j.pace.running++
	}
	event.Minion, t.phase, t.stored = t.name, ending, make(chan struct{})
	j.storing++
	// A result waits a moment to share its sync with those still to come, unless a rollout is waiting for its place.
	j.record(history.Entry{Event: event, Crowded: j.pace.running > j.storing && j.pace.next == len(j.Minions)}, func() {
		j.storing--
		close(t.stored)
		t.dropSupplies()
		delete(j.targets, t.name)
		j.settle(t, event.Kind, event.Succeeded(), time.Now())
		if j.advance(time.Now()); len(j.targets) == 0 {
			j.dropSupplies()
			j.engine.mu.Lock()
			defer j.engine.mu.Unlock()
			delete(j.engine.jobs, j.ID)
		}
	})
}

func (j *job) fail(t *target, err error) {
	j.end(t, wire.Event{Kind: wire.Returned, Answer: wire.Failure(err)})
}

func (j *job) miss(t *target, reason string) {
	j.end(t, wire.Event{Kind: wire.Offline, Reason: reason})
}

// lose gives up waiting. The target stays, for the truth that its minion tells on its return.
func (j *job) lose(t *target, reason string) {
	t.lost = true
	j.record(history.Entry{Event: wire.Event{Kind: wire.Lost, Minion: t.name, Reason: reason}, Spool: t.spool}, func() {
		j.settle(t, wire.Lost, false, time.Now())
		j.advance(time.Now())
	})
}

func (j *job) dismiss(t *target) {
	const reason = "its key is no longer accepted"
	if t.phase == sent {
		j.end(t, wire.Event{Kind: wire.Interrupted, Reason: reason})
	} else {
		j.miss(t, reason)
	}
}

// settle frees a target's place in the rollout.
func (j *job) settle(t *target, kind wire.EventKind, succeeded bool, now time.Time) {
	if t.settled {
		return
	}
	t.settled = true
	j.unsettled--
	j.pace.leave(t.name, kind, succeeded, now)
}

func (j *job) dropSupplies() {
	if j.supplies != nil {
		j.supplies.Release()
		j.supplies = nil
	}
}

func (t *target) dropSupplies() {
	if t.release != nil {
		t.release()
		t.release = nil
	}
}

func (j *job) tell(event wire.Event) {
	if event.Kind != 0 && event.Kind != wire.Dispatched {
		j.feeds = slices.DeleteFunc(j.feeds, func(f *feed) bool { return !f.add(event) })
	}
}

func (j *job) busy() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, t := range j.targets {
		if t.phase == sending || t.phase == ending || t.phase == sent && !t.lost && t.giveUp.IsZero() {
			return true
		}
	}
	return false
}

// review checks on minions that have been silent, and gives up on those that stay so.
// One that is busy answers each check, and so is waited for without limit.
func (j *job) review(now time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.retries) > 0 && now.Sub(j.retried) >= storeRetry {
		retries := j.retries
		j.retries, j.retried = nil, now
		for _, attempt := range retries {
			attempt()
		}
	}
	j.advance(now)
	kept := j.engine.History.Age()
	forgotten := kept > 0 && now.Sub(history.TimeOf(j.ID)) > kept+j.Asked.Queue
	for _, t := range j.targets {
		switch {
		case t.phase == away && j.cancelled:
			j.skip(t, cancelledReason)
		case t.phase == away && now.After(t.until):
			j.miss(t, j.absence())
		case t.phase != sent:
		case t.lost:
			if forgotten && now.Sub(t.heard) > kept {
				j.end(t, wire.Event{Kind: wire.Interrupted, Reason: "it never came back"})
			}
		case !t.giveUp.IsZero():
			if now.After(t.giveUp) {
				j.lose(t, "its connection ended during the job")
			}
		case t.checked.IsZero():
			if now.Sub(t.heard) >= j.Asked.Timeout {
				t.checked = now
				j.engine.Check(t.address, j.ID)
			}
		case now.Sub(t.checked) >= j.engine.Patience:
			j.engine.Registry.SetSilent(t.address, true)
			j.lose(t, fmt.Sprintf("it has not answered for %s", now.Sub(t.heard).Round(time.Second)))
			j.engine.Check(t.address, j.ID) // Its answer to the first check may have crossed with this verdict.
		}
	}
}

func (j *job) absence() string {
	if j.queued() {
		return "it did not connect before the job expired"
	}
	return wire.NotConnected
}

// storeWait is how long a request waits for a store that is failing.
const storeWait = 10 * time.Second

func (e *Engine) await(stored <-chan struct{}) error {
	select {
	case <-stored:
		return nil
	case <-e.ctx.Done():
	case <-time.After(storeWait):
	}
	return errors.New("the master cannot store that yet; its log says why")
}
