package jobs

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// sendersPerCore is above one because a pillar template may wait on a command or a server.
const sendersPerCore = 4

// enqueue hands a target to the job's senders. It needs the job's lock.
func (j *job) enqueue(t *target) {
	t.phase, j.unsent = sending, append(j.unsent, t)
	if j.senders < sendersPerCore*runtime.GOMAXPROCS(0) {
		j.senders++
		j.engine.spawn(j.sendAll)
	}
}

func (j *job) sendAll() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for len(j.unsent) > 0 && j.engine.ctx.Err() == nil {
		t := j.unsent[0]
		if j.unsent = j.unsent[1:]; t.phase == sending {
			j.send(t)
		}
	}
	j.senders--
}

// send is called with the job's lock, and lets go of it while it works.
func (j *job) send(t *target) {
	e := j.engine
	address, presence := e.Registry.Locate(t.name)
	awaited := time.Now().Before(t.until)
	switch {
	case j.Problems[t.name] != "":
		j.fail(t, errors.New(j.Problems[t.name]))
	case j.cancelled:
		j.skip(t, cancelledReason)
	case j.queued() && !awaited:
		j.miss(t, j.absence())
	case presence == registry.Present:
		j.deliver(t, address)
	case awaited && j.inTurns():
		j.putOff(t)
	case presence == registry.Silent:
		j.miss(t, "connected, but it has stopped answering")
	default:
		j.miss(t, wire.NotConnected)
	}
}

// putOff waits for a minion to connect.
func (j *job) putOff(t *target) {
	if t.phase = away; j.queued() {
		t.late = true
		reason := "it gets the job if it connects by " + t.until.UTC().Format(time.RFC3339)
		j.record(history.Entry{Event: wire.Event{Kind: wire.Queued, Minion: t.name, Reason: reason}}, func() {})
	}
}

func (j *job) deliver(t *target, address transport.Address) {
	e := j.engine
	order := wire.Job{ID: j.ID, Minion: t.name, Call: j.call, Progress: j.Asked.Progress}
	t.dropSupplies()
	supplies, late := j.supplies, t.late || j.supplies == nil
	e.mu.Lock()
	t.spool = e.spools[t.name]
	e.mu.Unlock()
	var recorded chan struct{}
	if j.inTurns() {
		recorded = make(chan struct{})
		j.record(history.Entry{Event: wire.Event{Kind: wire.Dispatched, Minion: t.name}, Spool: t.spool}, func() { close(recorded) })
	}

	j.mu.Unlock()
	var err error
	var release func()
	if recorded != nil {
		select {
		case <-recorded:
		case <-e.ctx.Done():
		}
	}
	if late {
		var fresh Supplies
		fresh, err = e.Supply(e.ctx, j.By, j.call)
		supplies, release = &fresh, fresh.Release
	}
	if err == nil {
		err = supplies.Equip(e.ctx, &order)
	}
	j.mu.Lock()

	if t.release = release; t.phase != sending || e.ctx.Err() != nil {
		t.dropSupplies()
		return
	} else if err != nil {
		j.fail(t, err)
		return
	}
	t.phase, t.address = sent, address
	t.copies++
	// A queued job has no time in it: its minion always asks, so that only the master's clock counts.
	if t.hear(); !j.queued() {
		t.until = t.heard.Add(j.window())
		order.Expires = t.until.UnixMilli()
	}
	j.mu.Unlock()
	err = transport.Tell(e.Conn, address, wire.StartJob, order, j.ID)
	j.mu.Lock()
	if err != nil && e.ctx.Err() == nil {
		j.fail(t, fmt.Errorf("the job cannot be sent: %w", err))
	}
}

// absent is for a minion that was sent the job, and turns out not to have it. Since a minion lets
// go of a job that changes things only once its result is stored, that job has not run there.
func (j *job) absent(t *target) {
	// An operator who was told that it is lost does not expect it to start later.
	if time.Now().Before(t.until) && (j.queued() || !t.settled && !t.lost) {
		j.enqueue(t)
	} else if j.queued() {
		j.miss(t, j.absence())
	} else {
		j.miss(t, "the job did not reach it in time")
	}
}
