// Package journal keeps append-only logs in JetStream. Entries that arrive together share one
// message, and so one sync; an entry of any size is split to fit the broker's limit.
package journal

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
)

// A message is a header and one piece of a commit. A commit is entries, each after its length, compressed together with S2.
const (
	formatVersion = 1
	headerSize    = 3 // The version, the piece's number, and the number of the last piece.
	pieceSize     = 896 << 10
	commitSize    = 64 << 20 // Well within 256 pieces.
	// requestTimeout is how a failed write is noticed: JetStream does not answer one.
	requestTimeout = 15 * time.Second
	// linger is the longest that an entry waits for others to share its sync.
	linger = 25 * time.Millisecond
)

// Backend is a connection with JetStream rights.
type Backend struct {
	Conn *nats.Conn
	// Room says why so many bytes would not fit, which is better known before a write than after.
	Room func(bytes int) error
	// Repair, if set, is called before a write that follows a failed one.
	Repair func() error
	// Replicas is how many copies a cluster keeps, and 0 for a store that only one master can reach.
	Replicas int
	// Term is set if other masters may write next.
	Term Term
}

// Limits bound a journal: its oldest entries go first. Zero means no limit.
type Limits struct {
	Age   time.Duration
	Bytes int64
}

// Journal is safe for concurrent use.
type Journal struct {
	Backend
	name    string
	js      nats.JetStreamContext
	settled atomic.Uint64
	writer  sync.WaitGroup
	scratch sync.Pool
	failed  bool   // Whether the last write did. Only the writer uses it.
	last    uint64 // The position of the last write. So too.

	mu        sync.Mutex
	queue     []*commit
	due       bool // Whether the queue is to be written now.
	lingering bool // Whether a timer is about to make it so.
	writing   bool
	closed    bool
}

type commit struct {
	topic   string
	entries [][]byte
	size    int
	done    []func(error)
}

// scratch is room to pack a commit in. With thousands of minions, results would else leave several times their size as garbage.
type scratch struct{ body, packed []byte }

func (c *commit) pack(s *scratch) []byte {
	s.body = slices.Grow(s.body[:0], c.size)
	for _, entry := range c.entries {
		s.body = append(binary.AppendUvarint(s.body, uint64(len(entry))), entry...)
	}
	s.packed = s2.Encode(s.packed[:cap(s.packed)], s.body)
	return s.packed
}

// Open opens or creates a journal, which must be closed. Whoever wrote to it before no longer can.
func Open(backend Backend, name string, limits Limits) (*Journal, error) {
	js, err := backend.Conn.JetStream()
	j := &Journal{Backend: backend, name: name, js: js}
	j.scratch.New = func() any { return &scratch{} }
	if err == nil {
		err = j.request(context.Background(), func(ctx context.Context) error { return j.configure(ctx, limits) })
	}
	if err == nil && j.Term != nil {
		err = j.fence()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the %s store: %w", name, err)
	}
	j.settled.Store(j.last)
	return j, nil
}

func (j *Journal) configure(ctx context.Context, limits Limits) error {
	want := &nats.StreamConfig{
		Name: j.name, Subjects: []string{j.name + ".>"}, Storage: nats.FileStorage, AllowDirect: true,
		MaxAge: limits.Age, MaxBytes: limits.Bytes, Replicas: j.Replicas,
	}
	info, err := j.js.StreamInfo(j.name, nats.Context(ctx))
	switch {
	case errors.Is(err, nats.ErrStreamNotFound):
		info, err = j.js.AddStream(want, nats.Context(ctx))
	case err == nil && (info.Config.MaxAge != limits.Age || max(info.Config.MaxBytes, 0) != limits.Bytes):
		want.Replicas = info.Config.Replicas // A number that cannot be had yet must not keep a leader from its start.
		info, err = j.js.UpdateStream(want, nats.Context(ctx))
	}
	if err == nil {
		j.last = info.State.LastSeq
	}
	return err
}

// ErrClosed is the error for an entry that comes after Close.
var ErrClosed = errors.New("the store is closed")

// Close writes what has been appended.
func (j *Journal) Close() {
	j.mu.Lock()
	j.closed = true
	j.flush()
	j.mu.Unlock()
	j.writer.Wait()
}

// Append adds an entry under a topic, which is one or more subject tokens. Unless it fails, done is
// called once the entry is synced, or cannot be. Those calls come one at a time, and may append but not wait.
// The entry must not be changed meanwhile.
func (j *Journal) Append(topic string, entry []byte, done func(error)) error {
	return j.add(topic, entry, false, done)
}

// AppendLazily is Append for an entry that more will follow. It waits a moment for them.
func (j *Journal) AppendLazily(topic string, entry []byte, done func(error)) error {
	return j.add(topic, entry, true, done)
}

func (j *Journal) add(topic string, entry []byte, lazily bool, done func(error)) error {
	if len(entry) > commitSize {
		return fmt.Errorf("the record has %d bytes, and the limit is %d MiB", len(entry), commitSize>>20)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return ErrClosed
	}
	at := slices.IndexFunc(j.queue, func(c *commit) bool { return c.topic == topic && c.size < pieceSize })
	if at < 0 {
		at, j.queue = len(j.queue), append(j.queue, &commit{topic: topic})
	}
	c := j.queue[at]
	c.entries, c.size, c.done = append(c.entries, entry), c.size+binary.MaxVarintLen32+len(entry), append(c.done, done)
	if !lazily || c.size >= pieceSize {
		j.flush()
	} else if !j.lingering {
		j.lingering = true
		time.AfterFunc(linger, func() {
			j.mu.Lock()
			defer j.mu.Unlock()
			j.lingering = false
			j.flush()
		})
	}
	return nil
}

// flush has all that is queued written. It needs the lock.
func (j *Journal) flush() {
	if j.due = len(j.queue) > 0; j.due && !j.writing {
		j.writing = true
		j.writer.Go(j.writeAll)
	}
}

// Replace makes an entry the journal's only one.
func (j *Journal) Replace(topic string, entry []byte) error {
	before, done := j.Settled(), make(chan error, 1)
	if err := j.Append(topic, entry, func(err error) { done <- err }); err != nil {
		return err
	}
	if err := <-done; err != nil {
		return err
	}
	return j.Forget(before)
}

// Forget drops the entries up to a position.
func (j *Journal) Forget(position uint64) error {
	if position == 0 {
		return nil
	}
	return j.request(context.Background(), func(ctx context.Context) error {
		return j.js.PurgeStream(j.name, &nats.StreamPurgeRequest{Sequence: position + 1}, nats.Context(ctx))
	})
}

// Settled is the position up to which every entry's done has returned.
func (j *Journal) Settled() uint64 { return j.settled.Load() }

func (j *Journal) writeAll() {
	for c := j.take(); c != nil; c = j.take() {
		position, err := j.write(c)
		for _, done := range c.done {
			done(err)
		}
		if err == nil {
			j.settled.Store(position)
		}
	}
}

// take gives the next commit. A small one goes before large ones, so that a flood of results holds up no other job.
func (j *Journal) take() *commit {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.writing = j.due; !j.writing {
		return nil
	}
	c := j.queue[0]
	j.due = len(j.queue) > 1
	if j.queue = slices.Delete(j.queue, 0, 1); c.size > pieceSize {
		slices.SortStableFunc(j.queue, func(a, b *commit) int { return min(a.size/pieceSize, 1) - min(b.size/pieceSize, 1) })
	}
	return c
}

func (j *Journal) write(c *commit) (position uint64, err error) {
	room := j.scratch.Get().(*scratch)
	defer j.scratch.Put(room)
	packed := c.pack(room)
	if err = j.Room(len(packed)); err == nil && j.failed && j.Repair != nil {
		err = j.Repair()
	}
	if err != nil {
		return 0, err
	}
	number, last := byte(0), byte((len(packed)-1)/pieceSize)
	for piece := range slices.Chunk(packed, pieceSize) {
		err := j.publish(j.name+"."+c.topic, append([]byte{formatVersion, number, last}, piece...))
		if j.failed = err != nil; j.failed {
			return 0, err
		}
		number++
	}
	return j.last, nil
}
