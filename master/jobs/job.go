package jobs

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	// reconnectGrace is how long a minion whose connection broke has to come back with its job.
	reconnectGrace = 2 * time.Second
	reviewInterval = 200 * time.Millisecond
	// sendersPerCore is above one because a pillar template may wait on a command or a server.
	sendersPerCore = 4
)

type job struct {
	Spec
	id     string
	engine *Engine
	events *eventLog
	unsent chan string // Each minion is here once at most, so a send never blocks.

	mu      sync.Mutex
	waiting map[string]*target
}

// target is a minion that a job waits for.
type target struct {
	address transport.Address // Zero until the job is sent.
	heard   time.Time         // When it was sent the job, or last showed that it has it.
	checked time.Time         // When it was checked on, if that is unanswered.
	cut     time.Time         // When its connection broke, if it is not back.
	denied  bool              // It answered the check, and does not have the job.
}

func (t *target) hear() { t.heard, t.checked = time.Now(), time.Time{} }

func newJob(e *Engine, id string, spec Spec) *job {
	j := &job{
		Spec: spec, id: id, engine: e, events: newEventLog(),
		unsent: make(chan string, len(spec.Minions)), waiting: make(map[string]*target, len(spec.Minions)),
	}
	for _, minion := range spec.Minions {
		j.waiting[minion] = &target{}
		j.unsent <- minion
	}
	return j
}

// run returns when every minion has come to its end.
func (j *job) run(ctx context.Context) {
	defer j.Release()
	var senders sync.WaitGroup
	defer senders.Wait()
	for range min(sendersPerCore*runtime.GOMAXPROCS(0), len(j.Minions)) {
		senders.Go(func() { j.sendAll(ctx) })
	}
	review := time.NewTicker(reviewInterval)
	defer review.Stop()
	for {
		select {
		case <-review.C:
			j.review()
		case <-j.events.closed:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (j *job) sendAll(ctx context.Context) {
	for {
		select {
		case minion := <-j.unsent:
			if end := j.send(ctx, minion); end != nil {
				j.mu.Lock()
				j.finish(*end)
				j.mu.Unlock()
			}
		case <-j.events.closed:
			return
		case <-ctx.Done():
			return
		}
	}
}

// send returns the minion's end if it cannot be sent the job.
func (j *job) send(ctx context.Context, minion string) *wire.Event {
	failed := func(err error) *wire.Event {
		return &wire.Event{Kind: wire.Returned, Minion: minion, Answer: wire.Failure(err)}
	}
	if problem := j.Problems[minion]; problem != nil {
		return failed(problem)
	}
	address, presence := j.engine.registry.Locate(minion)
	switch presence {
	case registry.Absent:
		return &wire.Event{Kind: wire.Offline, Minion: minion, Reason: "not connected"}
	case registry.Silent:
		return &wire.Event{Kind: wire.Offline, Minion: minion, Reason: "connected, but it has stopped answering"}
	case registry.Present:
	}
	order := wire.Job{ID: j.id, Minion: minion, Call: j.Call, Progress: j.Progress}
	if err := j.Equip(ctx, &order); err != nil {
		return failed(err)
	}
	now := time.Now()
	order.Expires = now.Add(j.Timeout + j.Patience).UnixMilli()
	j.mu.Lock()
	j.waiting[minion] = &target{address: address, heard: now}
	j.mu.Unlock()
	if err := transport.Tell(j.engine.conn, address, wire.StartJob, order, j.id); err != nil {
		return failed(fmt.Errorf("the job cannot be sent: %w", err))
	}
	return nil
}

// resend is for a job that found no one at its address. The caller holds the lock.
func (j *job) resend(minion string, t *target) {
	*t = target{}
	j.unsent <- minion
}

// finish records a minion's end, unless it has one. The caller holds the lock.
func (j *job) finish(end wire.Event) {
	if j.waiting[end.Minion] != nil {
		delete(j.waiting, end.Minion)
		j.events.add(end, len(j.waiting) == 0)
	}
}

// review checks on minions that have been silent, and gives up on those that stay so.
// One that is busy answers each check, and so is waited for without limit.
func (j *job) review() {
	now := time.Now()
	var silent []transport.Address
	j.mu.Lock()
	for minion, t := range j.waiting {
		lost := wire.Event{Kind: wire.Lost, Minion: minion}
		switch {
		case t.heard.IsZero():
		case !t.cut.IsZero():
			if lost.Reason = "its connection ended during the job"; now.Sub(t.cut) >= reconnectGrace {
				j.finish(lost)
			}
		case t.checked.IsZero():
			if now.Sub(t.heard) >= j.Timeout {
				t.checked, t.denied, silent = now, false, append(silent, t.address)
			}
		case now.Sub(t.checked) < j.Patience:
		case t.denied:
			lost.Reason = "the job did not reach it"
			j.finish(lost)
		default:
			lost.Reason = fmt.Sprintf("it has not answered for %s", now.Sub(t.heard).Round(time.Second))
			j.engine.registry.SetSilent(t.address, true)
			j.finish(lost)
			// Its answer to the first check may have crossed with this verdict.
			silent = append(silent, t.address)
		}
	}
	j.mu.Unlock()
	for _, address := range silent {
		j.engine.Check(address, j.id)
	}
}
