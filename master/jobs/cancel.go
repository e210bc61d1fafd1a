package jobs

import (
	"errors"
	"time"

	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

const cancelledReason = "an operator cancelled the job"

func (j *job) skip(t *target, reason string) {
	j.end(t, wire.Event{Kind: wire.Skipped, Reason: reason})
}

// Cancel stops a job: minions that have not started it never will, and it is killed on those that have.
func (e *Engine) Cancel(id string) error {
	j := e.find(id)
	if j == nil {
		return errors.New("the job has already ended")
	}
	return e.await(j.cancel())
}

func (j *job) cancel() <-chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.cancelled = true
	stored := make(chan struct{})
	j.record(history.Entry{Cancelled: true}, func() { close(stored) })
	j.advance(time.Now())
	for _, t := range j.targets {
		if t.phase == away || t.phase == sending {
			j.skip(t, cancelledReason)
		} else {
			j.enforce(t)
		}
	}
	return stored
}

// enforce kills a cancelled job on a minion that is running it.
func (j *job) enforce(t *target) {
	if j.cancelled && t.phase == sent && t.address != (transport.Address{}) {
		_ = transport.Tell(j.engine.Conn, t.address, wire.KillJob, wire.JobRef{ID: j.ID}, "") // It is told again at each sign of life.
	}
}
