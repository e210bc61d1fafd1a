// Package history owns the stored record of jobs: what was asked, and what became of it on each minion.
package history

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/journal"
	"github.com/natron-cm/natron/transport/wire"
)

const formatVersion = 1

// Job is what was asked. It is never changed once stored.
type Job struct {
	ID       string              `cbor:"1,keyasint"`
	By       transport.Principal `cbor:"2,keyasint"`
	Asked    wire.Submission     `cbor:"3,keyasint"`            // With its secret arguments masked.
	Sealed   []byte              `cbor:"4,keyasint,omitempty"`  // The true call, encrypted, if it has any.
	Minions  []string            `cbor:"5,keyasint"`            // In the order of their turns.
	Problems map[string]string   `cbor:"6,keyasint,omitempty"`  // Why some of them fail without being sent the job.
	Cause    string              `cbor:"20,keyasint,omitempty"` // Names the reaction that started it, so that no other master does so again.
}

const idLayout = "20060102150405.000000"

// IDAt gives Salt's form of id: the time in UTC, to the microsecond.
func IDAt(t time.Time) string { return strings.Replace(t.UTC().Format(idLayout), ".", "", 1) }

// TimeOf undoes IDAt. It gives the zero time for text that is no id.
func TimeOf(id string) (t time.Time) {
	if len(id) == len(idLayout)-1 && strings.Trim(id, "0123456789") == "" {
		t, _ = time.Parse(idLayout, id[:14]+"."+id[14:])
	}
	return t
}

// Entry is one fact about a job: its start, an event on one minion, or its cancellation.
type Entry struct {
	Version   int        `cbor:"1,keyasint"`
	ID        string     `cbor:"2,keyasint"`
	Start     *Job       `cbor:"3,keyasint,omitempty"`
	Event     wire.Event `cbor:"4,keyasint,omitzero"`
	At        int64      `cbor:"5,keyasint,omitempty"` // The event's time, in Unix milliseconds.
	Spool     string     `cbor:"6,keyasint,omitempty"` // Of the daemon that the job was sent to.
	Cancelled bool       `cbor:"7,keyasint,omitempty"`
	Crowded   bool       `cbor:"-"` // More of the job's events are to come, and may share its sync.
}

// An id is a time, so its first digits make a topic. A lookup then reads only its neighbours,
// jobs that run together share their syncs, and JetStream's index does not grow with each job.
func startTopic(id string) string { return "start." + id[:13] }
func eventTopic(id string) string { return "event." + id[:14] }

const (
	entriesJournal     = "jobs"
	checkpointsJournal = "checkpoints"
)

// Journals names the history's, in the order in which to copy them: a checkpoint must not be ahead of the entries.
func Journals() []string { return []string{checkpointsJournal, entriesJournal} }

// Store is safe for concurrent use.
type Store struct {
	entries, checkpoints *journal.Journal
	limits               journal.Limits
	sealer               sealer
	unsaved              atomic.Int64 // Bytes of entries since the last checkpoint.
}

// Open opens the history, which must be closed. The key that seals secret arguments is made when first needed.
func Open(backend journal.Backend, limits journal.Limits, keys records.Store) (s *Store, err error) {
	s = &Store{limits: limits, sealer: sealer{store: keys}}
	if s.entries, err = journal.Open(backend, entriesJournal, limits); err != nil {
		return nil, err
	}
	s.checkpoints, err = journal.Open(backend, checkpointsJournal, journal.Limits{})
	return s, err
}

// Close writes what has been added.
func (s *Store) Close() {
	s.entries.Close()
	s.checkpoints.Close()
}

// Age is how long a job is kept; 0 means for ever.
func (s *Store) Age() time.Duration { return s.limits.Age }

// Add stores an entry, on the terms of journal.Append. No answer that shows secrets gets past it.
func (s *Store) Add(entry Entry, done func(error)) error {
	entry.Version, entry.Event.Answer = formatVersion, entry.Event.Answer.Storable()
	data, err := wire.Marshal(entry)
	if err != nil {
		return err
	}
	s.unsaved.Add(int64(len(data)))
	if entry.Start != nil {
		return s.entries.Append(startTopic(entry.ID), data, done)
	} else if entry.Crowded {
		return s.entries.AppendLazily(eventTopic(entry.ID), data, done)
	}
	return s.entries.Append(eventTopic(entry.ID), data, done)
}

func (s *Store) read(ctx context.Context, pattern string, after uint64) iter.Seq2[Entry, error] {
	return s.readHolding(ctx, pattern, after, "")
}

// readHolding passes over the entries that do not have an id in them, which is far cheaper than to decode them.
func (s *Store) readHolding(ctx context.Context, pattern string, after uint64, id string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		wanted := []byte(id)
		for data, err := range s.entries.Read(ctx, pattern, after) {
			if err != nil {
				yield(Entry{}, err)
				return
			} else if !bytes.Contains(data, wanted) {
				continue
			}
			if entry, err := decode[Entry](data); !yield(entry, err) || err != nil {
				return
			}
		}
	}
}

// decode reads an Entry or a State.
func decode[T any](data []byte) (stored T, err error) {
	if stored, err = records.Decode[T](data, formatVersion); err != nil {
		err = fmt.Errorf("the job history: %w", err)
	}
	return stored, err
}

// Newest gives the jobs from one time until another, newest first. A zero time is no bound. It reads only as far back as it is asked to.
func (s *Store) Newest(ctx context.Context, from, until time.Time) iter.Seq2[*Job, error] {
	first, last := IDAt(from), IDAt(until)
	if until.IsZero() {
		last = strings.Repeat("9", len(first))
	}
	return func(yield func(*Job, error) bool) {
		topics, err := s.entries.Topics(ctx, "start.*")
		topics = slices.DeleteFunc(topics, func(topic string) bool { return topic < startTopic(first) || topic > startTopic(last) })
		for i := len(topics) - 1; i >= 0 && err == nil; i-- {
			var jobs []*Job
			jobs, err = s.startedIn(ctx, topics[i])
			for _, job := range slices.Backward(jobs) {
				if job.ID >= first && job.ID <= last && !yield(job, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func (s *Store) startedIn(ctx context.Context, topic string) (jobs []*Job, err error) {
	for entry, err := range s.read(ctx, topic, 0) {
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, entry.Start)
	}
	slices.SortFunc(jobs, func(a, b *Job) int { return strings.Compare(a.ID, b.ID) })
	return jobs, nil
}

// Find returns a job, or an error that says it is unknown.
func (s *Store) Find(ctx context.Context, id string) (*Job, error) {
	if TimeOf(id).IsZero() {
		return nil, fmt.Errorf("job %.40q is unknown: an id has 20 digits", id)
	}
	job, err := s.find(ctx, id)
	if job == nil && err == nil {
		err = Unknown(id)
	}
	return job, err
}

// find returns nil for a job that is not kept.
func (s *Store) find(ctx context.Context, id string) (*Job, error) {
	for entry, err := range s.readHolding(ctx, startTopic(id), 0, id) {
		if err != nil || entry.ID == id {
			return entry.Start, err
		}
	}
	return nil, nil
}

// Unknown is the error for a job that is not in the history.
func Unknown(id string) error {
	return fmt.Errorf("job %s is unknown: it was never started here, or has left the history", id)
}

// Events returns the latest event of a job on each minion that has one.
func (s *Store) Events(ctx context.Context, job *Job) (map[string]wire.Event, error) {
	latest := map[string]wire.Event{}
	for entry, err := range s.readHolding(ctx, eventTopic(job.ID), 0, job.ID) {
		if err != nil {
			return nil, err
		}
		if event := entry.Event; entry.ID == job.ID && event.Kind != 0 && !latest[event.Minion].Kind.Final() {
			latest[event.Minion] = event
		}
	}
	return latest, nil
}

// Names lists a job's minions in order.
func (j *Job) Names() []string { return slices.Sorted(slices.Values(j.Minions)) }
