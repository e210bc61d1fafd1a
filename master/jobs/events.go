package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	// batchBytes keeps an answer to Watch within one frame, unless a single event is larger.
	batchBytes = 384 << 10
	// maxBacklog is how far a watcher may fall behind before progress is dropped. Results never are.
	maxBacklog = 16 << 20
	// retention is how long an ended job's events wait for a watcher that has stopped asking,
	// such as one whose output is in a pager.
	retention = 10 * time.Minute
)

// eventLog holds a job's events until its watcher has had them. The watcher pulls,
// so a slow terminal loses nothing, and a burst of results travels as one message.
type eventLog struct {
	closed  chan struct{} // The last event has been added.
	drained chan struct{} // The last event has been handed out.

	mu      sync.Mutex
	first   int // The number of events[0].
	events  []wire.Event
	bytes   int
	added   chan struct{} // If a watcher waits, closed by the next event.
	ended   bool
	lastAsk time.Time
	drain   func()
}

func newEventLog() *eventLog {
	l := &eventLog{closed: make(chan struct{}), drained: make(chan struct{})}
	l.drain = sync.OnceFunc(func() { close(l.drained) })
	return l
}

func size(event wire.Event) int {
	const overhead = 32
	n := overhead + len(event.Minion) + len(event.Reason) + len(event.Answer.Value)
	for _, step := range event.Steps {
		n += overhead + len(step.Key) + len(step.Result)
	}
	return n
}

func (l *eventLog) add(event wire.Event, last bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events, l.bytes = append(l.events, event), l.bytes+size(event)
	if l.ended = last; last {
		close(l.closed)
	}
	if l.added != nil {
		close(l.added)
		l.added = nil
	}
}

// offer adds an event that can be done without.
func (l *eventLog) offer(event wire.Event) {
	l.mu.Lock()
	room := l.bytes+size(event) <= maxBacklog
	l.mu.Unlock()
	if room {
		l.add(event, false)
	}
}

// next drops the events before from. It returns the following ones, or a channel to wait on if there are none.
func (l *eventLog) next(from int) (batch wire.Events, added <-chan struct{}, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if from < l.first || from > l.first+len(l.events) {
		return batch, nil, errors.New("those events are not kept")
	}
	seen := l.events[:from-l.first]
	for _, event := range seen {
		l.bytes -= size(event)
	}
	clear(seen)
	l.events, l.first, l.lastAsk = l.events[len(seen):], from, time.Now()
	if len(l.events) == 0 && !l.ended {
		if l.added == nil {
			l.added = make(chan struct{})
		}
		return batch, l.added, nil
	}
	count := 0
	for total := 0; count < len(l.events); count++ {
		if total += size(l.events[count]); total > batchBytes && count > 0 {
			break
		}
	}
	batch = wire.Events{Events: slices.Clone(l.events[:count]), Done: l.ended && count == len(l.events)}
	if batch.Done {
		l.drain()
	}
	return batch, nil, nil
}

// awaitReader returns when the events have all been handed out, or no one wants them.
func (l *eventLog) awaitReader(ctx context.Context) {
	for wait := retention; wait > 0; {
		select {
		case <-l.drained:
			return
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		l.mu.Lock()
		wait = retention - time.Since(l.lastAsk)
		l.mu.Unlock()
	}
}

// Watch waits for a job's next events, for wire.WatchWait at most.
func (e *Engine) Watch(ctx context.Context, watcher transport.Principal, request wire.Watch) (wire.Events, error) {
	j := e.find(request.Job)
	if j == nil || j.Owner != watcher {
		return wire.Events{}, fmt.Errorf("the master has no job %.20s", request.Job)
	}
	batch, added, err := j.events.next(request.From)
	if added == nil {
		return batch, err
	}
	select {
	case <-added:
		batch, _, err = j.events.next(request.From)
		return batch, err
	case <-time.After(wire.WatchWait):
		return batch, nil
	case <-ctx.Done():
		return batch, ctx.Err()
	}
}
