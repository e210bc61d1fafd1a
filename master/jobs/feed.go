package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	// batchBytes keeps an answer to Watch within one frame, unless a single event is larger.
	batchBytes = 384 << 10
	// gatherWait is how long events wait for more, so that a quick job reaches its watcher in one answer.
	gatherWait = 10 * time.Millisecond
	// maxBacklog is how far a watcher may fall behind before progress is dropped. Results never are.
	maxBacklog = 16 << 20
	// feedIdle is how long a feed waits for a watcher that has stopped asking. One that comes back attaches again.
	feedIdle = time.Minute
)

// feed holds a job's events until one watcher has had them. The watcher pulls,
// so a slow terminal loses nothing, and a burst of results travels as one message.
type feed struct {
	id        int
	job       string
	watcher   transport.Principal
	patient   bool // It waits for queued minions.
	submitter bool // It may see an answer that shows secrets.

	mu      sync.Mutex
	pending map[string]bool // The minions whose ends it has not had.
	first   int             // The number of events[0].
	events  []wire.Event
	bytes   int
	added   chan struct{} // If the watcher waits, closed by the next event.
	filled  chan struct{} // If it gathers, closed once there is a full batch, or the last.
	lastAsk time.Time
}

func (e *Engine) newFeed(job *history.Job, watcher transport.Principal, patient bool) *feed {
	f := &feed{
		id: rand.Int(), job: job.ID, watcher: watcher, patient: patient, //nolint:gosec // Only its watcher can use it.
		pending: make(map[string]bool, len(job.Minions)), events: make([]wire.Event, 0, len(job.Minions)), lastAsk: time.Now(),
	}
	for _, minion := range job.Minions {
		f.pending[minion] = true
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.feeds[f.id] = f
	return f
}

func (e *Engine) allFeeds() []*feed {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Collect(maps.Values(e.feeds))
}

func (e *Engine) dropFeed(f *feed) {
	f.mu.Lock()
	f.pending, f.events = nil, nil
	f.mu.Unlock()
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.feeds, f.id)
}

func (e *Engine) dropIdleFeeds(now time.Time) {
	for _, f := range e.allFeeds() {
		f.mu.Lock()
		idle := now.Sub(f.lastAsk) > feedIdle
		f.mu.Unlock()
		if idle {
			e.dropFeed(f)
		}
	}
}

// unread reports whether a watcher that is at work has events to fetch.
func (f *feed) unread() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.events) > 0 && time.Since(f.lastAsk) < time.Second
}

func size(event wire.Event) int {
	const overhead = 32
	n := overhead + len(event.Minion) + len(event.Reason) + len(event.Answer.Value) + len(event.Output)
	for _, step := range event.Steps {
		n += overhead + len(step.Key) + len(step.Result)
	}
	return n
}

// add passes on a minion's progress and its first end. It reports whether the feed wants more.
func (f *feed) add(event wire.Event) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case !f.pending[event.Minion], event.Kind == wire.Queued && f.patient, event.Kind == wire.Progressed && f.bytes+size(event) > maxBacklog:
		return len(f.pending) > 0
	case event.Kind != wire.Progressed:
		delete(f.pending, event.Minion)
	}
	if !f.submitter {
		event.Answer = event.Answer.Storable()
	}
	f.events, f.bytes = append(f.events, event), f.bytes+size(event)
	if f.added != nil {
		close(f.added)
		f.added = nil
	}
	if f.filled != nil && f.full() {
		close(f.filled)
		f.filled = nil
	}
	return len(f.pending) > 0
}

func (f *feed) full() bool { return len(f.pending) == 0 || f.bytes >= batchBytes }

// acknowledge drops the events before from. Unless a full batch follows, it returns what to wait on: for a first event, and for the rest.
func (f *feed) acknowledge(from int) (added, filled <-chan struct{}, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.pending == nil || from < f.first || from > f.first+len(f.events) {
		return nil, nil, errNotKept
	}
	seen := f.events[:from-f.first]
	for _, event := range seen {
		f.bytes -= size(event)
	}
	clear(seen)
	f.events, f.first, f.lastAsk = f.events[len(seen):], from, time.Now()
	if f.full() {
		return nil, nil, nil
	}
	if f.filled = cmp.Or(f.filled, make(chan struct{})); len(f.events) == 0 {
		f.added = cmp.Or(f.added, make(chan struct{}))
	}
	return f.added, f.filled, nil
}

var errNotKept = errors.New("those events are not kept")

// batch gives the first events that are not acknowledged, which must begin at from.
func (f *feed) batch(from int) (wire.Events, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.pending == nil || from != f.first {
		return wire.Events{}, errNotKept
	}
	count := 0
	for total := 0; count < len(f.events); count++ {
		if total += size(f.events[count]); total > batchBytes && count > 0 {
			break
		}
	}
	return wire.Events{Events: slices.Clone(f.events[:count]), Done: len(f.pending) == 0 && count == len(f.events)}, nil
}

// Attach makes a feed of any job in the history: the ends so far, and then the rest as they come.
func (e *Engine) Attach(ctx context.Context, watcher transport.Principal, request wire.Attachment) (wire.Accepted, error) {
	var f *feed
	j := e.find(request.Job)
	if j != nil {
		visible, _ := Visible(ctx, j.Job)
		f = e.newFeed(visible, watcher, request.Patient)
		j.mu.Lock()
		j.feeds = append(j.feeds, f)
		j.mu.Unlock()
	}
	story, err := e.Lookup(ctx, request.Job)
	if err != nil {
		return wire.Accepted{}, err
	} else if f == nil {
		f = e.newFeed(story.Job, watcher, request.Patient)
	}
	names := story.Names()
	for _, minion := range names {
		if event := story.Events[minion]; event.Kind != wire.Dispatched && (event.Kind != wire.Queued || story.Asked.Queue > 0) {
			f.add(event)
		}
	}
	return wire.Accepted{Job: story.ID, Minions: names, Feed: f.id, Function: story.Asked.Call.Function}, nil
}

// Watch waits for a feed's next events, for wire.WatchWait at most.
func (e *Engine) Watch(ctx context.Context, watcher transport.Principal, request wire.Watch) (wire.Events, error) {
	e.mu.Lock()
	f := e.feeds[request.Feed]
	e.mu.Unlock()
	if f == nil || f.watcher != watcher || f.job != request.Job {
		return wire.Events{}, fmt.Errorf("job %.20s is not being watched", request.Job)
	}
	added, filled, err := f.acknowledge(request.From)
	if err != nil {
		return wire.Events{}, err
	}
	if waitOn(ctx, added, wire.WatchWait) {
		waitOn(ctx, filled, gatherWait)
	}
	if ctx.Err() != nil {
		return wire.Events{}, ctx.Err()
	}
	batch, err := f.batch(request.From)
	if batch.Done {
		e.dropFeed(f)
	}
	return batch, err
}

// waitOn reports whether a channel, which may be nil if there is nothing to wait for, was closed in time.
func waitOn(ctx context.Context, closed <-chan struct{}, limit time.Duration) bool {
	if closed == nil {
		return true
	}
	select {
	case <-closed:
		return true
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return false
}
