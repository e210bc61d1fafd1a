// Package events owns the master's event bus: Salt's tags, what a minion may send,
// and what an operator may see. It stores none.
package events

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport/wire"
)

// Origin says what an event is about. The master sets it, and so it can be trusted as the data cannot.
type Origin struct {
	Minion   string   // The one minion that it is about, if there is one.
	Minions  []string // Those of a job that has started.
	Function string   // That of the job that it is about, if it is.
	Operator string   // Who started a job or called a runner; not set for a job's results.
	// Key, if set, is the same each time that one fact is published: by the next master, or as a minion sends it again.
	Key string
}

// Event is one event. Its data is kept encoded, so each reader has a copy of its own.
type Event struct {
	Origin
	Tag  string
	Data wire.Data
}

// Bus is safe for concurrent use.
type Bus struct {
	maxSize int

	mu        sync.RWMutex
	listeners []*listener // Replaced, never changed.
}

type listener struct {
	wants func(tag string) bool
	take  func(Event)
}

// NewBus makes a bus whose events have at most maxSize bytes of data.
func NewBus(maxSize int) *Bus { return &Bus{maxSize: maxSize} }

// Listen calls take, which must not block, for each event whose tag is wanted, until stop is called.
func (b *Bus) Listen(wants func(tag string) bool, take func(Event)) (stop func()) {
	l := &listener{wants, take}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listeners = append(slices.Clone(b.listeners), l)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.listeners = slices.DeleteFunc(slices.Clone(b.listeners), func(other *listener) bool { return other == l })
	}
}

// Publish calls data only if someone wants the event, so one that no one hears costs next to nothing.
func (b *Bus) Publish(tag string, origin Origin, data func() *value.Map) {
	b.mu.RLock()
	listeners := b.listeners
	b.mu.RUnlock()
	event := Event{Origin: origin, Tag: tag}
	for _, l := range listeners {
		if !l.wants(tag) {
			continue
		}
		if event.Data == nil {
			event.Data = b.pack(data())
		}
		l.take(event)
	}
}

// envelope is the room for what the master adds to a minion's data.
const envelope = 4 << 10

func (b *Bus) pack(data *value.Map) wire.Data {
	data.Set("_stamp", time.Now().UTC().Format("2006-01-02T15:04:05.000000"))
	packed, err := wire.Pack(data)
	if err == nil && len(packed) <= b.maxSize+envelope {
		return packed
	}
	for _, e := range data.Entries() {
		if part, err := wire.Pack(e.Value); err != nil || len(part) > b.maxSize/data.Len() {
			data.Set(e.Key, wire.Trimmed)
		}
	}
	packed, _ = wire.Pack(data) // Each of its values has just been encoded.
	return packed
}

// A reader that falls this far behind loses events. One minion's share is
// smaller, so that its flood does not push out the events of the others.
const (
	queueBytes  = 64 << 20
	minionBytes = 4 << 20
	eventBytes  = 256 // Counted for each event, besides its data.
)

// Queue holds events for a reader that takes them at its own pace. The zero Queue is ready for use.
type Queue struct {
	mu       sync.Mutex
	events   []Event
	bytes    int
	byMinion map[string]int
	missed   int
	added    chan struct{} // If a reader waits, closed by the next event.
}

// Add never blocks.
func (q *Queue) Add(e Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.bytes > queueBytes || e.Minion != "" && q.byMinion[e.Minion] > minionBytes {
		q.missed++
		return
	}
	if q.byMinion == nil {
		q.byMinion = map[string]int{}
	}
	size := eventBytes + len(e.Tag) + len(e.Data)
	q.events, q.bytes = append(q.events, e), q.bytes+size
	q.byMinion[e.Minion] += size
	if q.added != nil {
		close(q.added)
		q.added = nil
	}
}

// Peek returns the events that are waiting, and leaves them there.
func (q *Queue) Peek() []Event {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.events)
}

// Drain takes the events that are waiting, and says how many were dropped.
func (q *Queue) Drain() (events []Event, missed int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	events, missed = q.events, q.missed
	q.events, q.byMinion, q.bytes, q.missed = nil, nil, 0, 0
	return events, missed
}

// Wait returns once there is an event, or with ctx's error.
func (q *Queue) Wait(ctx context.Context) error {
	q.mu.Lock()
	if len(q.events) > 0 {
		q.mu.Unlock()
		return ctx.Err()
	}
	q.added = cmp.Or(q.added, make(chan struct{}))
	added := q.added
	q.mu.Unlock()
	select {
	case <-added:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
