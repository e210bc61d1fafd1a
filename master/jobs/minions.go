package jobs

import (
	"errors"
	"slices"
	"time"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// This file takes in what minions say, and what the broker says of them.

// update changes a job's target, if the job was sent to that very address and has not ended there.
func (e *Engine) update(id string, at transport.Address, change func(*job, *target)) (found bool) {
	if j := e.find(id); j != nil {
		j.with(at.Name, func(t *target) {
			if found = t.phase == sent && t.address == at; found {
				change(j, t)
			}
		})
	}
	return found
}

func (j *job) with(minion string, change func(*target)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if t := j.targets[minion]; t != nil {
		change(t)
	}
}

// watcherLead lets an operator have the results before the master is busy with telling each minion that they are stored.
const watcherLead = 3 * time.Millisecond

// Return is Take for a minion that keeps its result until that is stored.
func (e *Engine) Return(from transport.Address, result wire.Result) error {
	stored, err := e.Take(from, result)
	if stored != nil {
		err = e.await(stored)
		time.Sleep(watcherLead)
	}
	return err
}

// Take begins to store a minion's result. One that no job waits for is dropped, and has no channel.
func (e *Engine) Take(from transport.Address, result wire.Result) (stored <-chan struct{}, early error) {
	j := e.find(result.Job)
	if j == nil {
		return nil, nil
	}
	event := wire.Event{Kind: wire.Returned, Answer: result.Answer.Bounded()}
	if slices.Contains([]wire.EventKind{wire.Interrupted, wire.Killed, wire.Offline}, result.Instead) {
		event.Kind, event.Reason = result.Instead, result.Reason[:min(len(result.Reason), maxReason)]
	}
	j.with(from.Name, func(t *target) {
		switch {
		case t.phase == sent && t.address == transport.Address{}: // To drop it would let the job be sent again.
			early = errors.New("another master sent the job, and this one has yet to hear which daemon has it")
		case t.address != from || t.phase == away || t.phase == held:
		case event.Kind != wire.Offline:
			j.end(t, event)
		case t.phase != sent:
		case j.queued() && time.Now().Before(t.until):
			j.putOff(t)
		default:
			j.end(t, event)
		}
		stored = t.stored
	})
	return stored, early
}

const maxReason = 1024

// Progress takes a minion's report of finished states, or of a command's output.
func (e *Engine) Progress(from transport.Address, report wire.ProgressReport) {
	e.update(report.Job, from, func(j *job, t *target) {
		t.hear()
		j.tell(wire.Event{Kind: wire.Progressed, Minion: from.Name, Steps: report.Steps, Output: report.Output})
	})
}

// Alive takes a minion's answer to a check.
func (e *Engine) Alive(from transport.Address, alive wire.Alive) {
	if !e.Registry.SetSilent(from, false) {
		e.Arrived(from, alive.Spool, nil)
	}
	e.update(alive.Job, from, func(j *job, t *target) {
		if !alive.Running {
			j.absent(t)
			return
		}
		t.hear()
		j.enforce(t)
	})
	if alive.Job != "" {
		e.wake(from.Name)
	}
}

// wake sends a minion the jobs that have been waiting for it.
func (e *Engine) wake(minion string) {
	for _, j := range e.all() {
		j.with(minion, func(t *target) {
			if t.phase == away {
				j.enqueue(t)
			}
		})
	}
}

// Wanted reports whether a minion may still start a job, and holds the job to that answer.
func (e *Engine) Wanted(from transport.Address, id string) (wanted bool) {
	e.update(id, from, func(j *job, t *target) {
		if wanted = !j.cancelled && (time.Now().Before(t.until) || !j.queued() && !t.lost && !t.settled); wanted {
			t.hear()
		} else if j.cancelled {
			j.skip(t, cancelledReason)
		} else {
			j.miss(t, "the job expired before it could start")
		}
	})
	return wanted
}

// Ordered returns the call of a job that was sent to an address, and has not ended there.
func (e *Engine) Ordered(from transport.Address, id string) (ordered wire.Call, running bool) {
	running = e.update(id, from, func(j *job, _ *target) { ordered = j.call })
	return ordered, running
}

// Arrived notes that a daemon takes jobs. On a new connection it says which it has; holding is nil if it does not.
func (e *Engine) Arrived(at transport.Address, spool string, holding *wire.Holding) {
	spool = spool[:min(len(spool), maxReason)]
	e.mu.Lock()
	e.spools[at.Name] = spool
	e.mu.Unlock()
	arrival := time.Now()
	if e.Registry.Arrive(at) {
		e.Log.Info("a minion has connected", "minion", at.Name)
	}
	for _, j := range e.all() {
		j.with(at.Name, func(t *target) {
			switch {
			case t.phase == away:
				j.enqueue(t)
			case t.phase != sent || t.heard.After(arrival):
			case t.spool != "" && t.spool != spool: // This is not the daemon that could know.
			case holding != nil:
				j.rejoin(t, at, slices.Contains(holding.Jobs, j.ID))
			case t.address == at:
				t.giveUp = time.Time{}
			}
		})
	}
}

// rejoin is for a daemon that has connected in the middle of a job.
func (j *job) rejoin(t *target, at transport.Address, has bool) {
	restarted := t.address != at && t.address != transport.Address{}
	switch t.address = at; {
	case has:
		t.hear()
		j.enforce(t)
	case restarted && j.repeatable && !j.queued():
		j.end(t, wire.Event{Kind: wire.Interrupted, Reason: "its daemon restarted"})
	default:
		j.absent(t)
	}
}

// Bounced notes that no one is at an address. If the tag is a job's id, one copy of that job never got there.
func (e *Engine) Bounced(at transport.Address, tag string) {
	e.update(tag, at, func(j *job, t *target) {
		// A job is sent again when its minion reconnects without it, and the other copy may have arrived.
		if t.copies--; t.copies > 0 {
			return
		}
		if !j.queued() {
			t.until = time.Time{} // It is not waited for.
		}
		j.enqueue(t)
	})
	for _, j := range e.all() {
		e.update(j.ID, at, func(_ *job, t *target) {
			if t.giveUp.IsZero() {
				t.giveUp = time.Now().Add(reconnectGrace)
			}
		})
	}
}

// Dismiss ends every job of a minion whose key is no longer accepted, the queued ones too.
func (e *Engine) Dismiss(minion string) {
	for _, j := range e.all() {
		j.with(minion, j.dismiss)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.spools, minion)
	delete(e.state.LastRuns, minion)
}

// Check asks for a sign of life from an address, which leads to a call of Alive or Bounced unless the host is frozen.
func (e *Engine) Check(at transport.Address, id string) {
	if err := transport.Tell(e.Conn, at, wire.CheckJob, wire.JobRef{ID: id}, "check"); err != nil {
		e.Log.Debug("cannot check on a minion", "minion", at.Name, "error", err)
	}
}
