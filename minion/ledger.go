package minion

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/modules/saltutil"
	"github.com/natron-cm/natron/transport/wire"
)

// remembered is how many ended jobs are kept in mind, for a second copy that crosses with the result.
const remembered = 1024

// cutShort is the cause with which a job's context is ended.
type cutShort struct {
	kind   wire.EventKind
	reason string
}

func (c cutShort) Error() string { return c.reason }

// ledger knows which jobs a daemon has. It has a job until the master has the result.
type ledger struct {
	mu       sync.Mutex
	held     map[string]*task
	ended    []string
	draining bool
	changed  chan struct{} // Gets a token when a job finishes or ends.
}

type task struct {
	saltutil.Job
	stop context.CancelCauseFunc // Nil once the function has finished.
}

func newLedger() *ledger { return &ledger{held: map[string]*task{}, changed: make(chan struct{}, 1)} }

// begin reports false for a job that has come before.
func (l *ledger) begin(id, function string, stop context.CancelCauseFunc) (fresh, draining bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held[id] != nil || slices.Contains(l.ended, id) {
		return false, l.draining
	}
	l.held[id] = &task{saltutil.Job{ID: id, Function: function, Started: time.Now()}, stop}
	return true, l.draining
}

func (l *ledger) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

func (l *ledger) finish(id string) { l.update(func() { l.held[id].stop = nil }) }

// end lets go of a job. One that did not run may come again.
func (l *ledger) end(id string, ran bool) {
	l.update(func() {
		if delete(l.held, id); ran {
			l.ended = append(l.ended[max(0, len(l.ended)+1-remembered):], id)
		}
	})
}

func (l *ledger) ids() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.held))
}

func (l *ledger) has(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.held[id] != nil
}

// drain turns new jobs away, and waits until no function is running or, with delivered, no result is left.
func (l *ledger) drain(limit time.Duration, delivered bool) {
	for deadline := time.After(limit); ; {
		l.mu.Lock()
		l.draining = true
		busy := slices.ContainsFunc(slices.Collect(maps.Values(l.held)), func(t *task) bool { return delivered || t.stop != nil })
		l.mu.Unlock()
		if !busy {
			return
		}
		select {
		case <-l.changed:
		case <-deadline:
			return
		}
	}
}

func (l *ledger) stop(id string, cause cutShort) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.held[id]
	if t == nil || t.stop == nil {
		return false
	}
	t.stop(cause)
	return true
}

// Running implements saltutil.Jobs.
func (l *ledger) Running() (jobs []saltutil.Job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(l.held)) {
		if t := l.held[id]; t.stop != nil {
			jobs = append(jobs, t.Job)
		}
	}
	return jobs
}

// Kill implements saltutil.Jobs.
func (l *ledger) Kill(id string) bool {
	return l.stop(id, cutShort{wire.Killed, "an operator killed the job"})
}
