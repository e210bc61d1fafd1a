package jobs

import (
	"time"

	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/transport/wire"
)

// resume takes up a job of an earlier master's. Each minion says on its return whether it has the job.
func (e *Engine) resume(p *history.Progress) {
	plain, err := e.History.Unseal(p.Job)
	j, now := newJob(e, p.Job, plain), time.Now()
	j.mu.Lock()
	j.cancelled = p.Cancelled
	for _, minion := range j.Minions {
		j.restore(j.targets[minion], p.Standings[minion], now)
	}
	j.pace.rest(now)
	// A run that is under way fetches files from what these hold.
	if err == nil && j.unsettled > 0 {
		var supplies Supplies
		if supplies, err = e.Supply(e.ctx, j.By, plain); err == nil {
			j.supplies = &supplies
		}
	}
	if err != nil {
		e.Log.Error("a job cannot be sent to any more minions", "job", j.ID, "error", err)
		j.cancelled = true
	}
	for _, t := range j.targets {
		// The key may have been deleted, or replaced, while no master was running.
		if j.Problems[t.name] == "" && !e.wasFor(t.name, history.TimeOf(j.ID)) {
			j.dismiss(t)
		}
	}
	j.mu.Unlock()
	j.begin()
}

func (j *job) restore(t *target, standing history.Standing, now time.Time) {
	if t.late = j.queued(); !j.inTurns() {
		t.until = history.TimeOf(j.ID).Add(j.window())
	} else if !j.queued() {
		t.until = now.Add(restartGrace)
	}
	switch {
	case standing.Kind.Final():
		j.pace.running++
		j.settle(t, standing.Kind, standing.Succeeded, time.Time{})
		delete(j.targets, t.name)
	case j.Problems[t.name] != "":
	case standing.Kind == wire.Queued:
		j.pace.running++
		t.phase = away
	case standing.Kind != 0 || !j.inTurns():
		j.pace.running++
		t.phase, t.spool, t.giveUp = sent, standing.Spool, now.Add(restartGrace)
		if t.lost = standing.Kind == wire.Lost; t.lost {
			j.settle(t, wire.Lost, false, time.Time{})
		}
	}
}

// wasFor reports whether a name still stands for the key that it had then.
func (e *Engine) wasFor(minion string, then time.Time) bool {
	key, _, err := e.Registry.Lookup(minion)
	return err == nil && !key.Submitted.After(then)
}
