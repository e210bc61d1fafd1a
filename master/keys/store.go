package keys

import (
	"crypto/rand"
	"errors"
	"hash/crc32"
	"maps"
	"slices"
	"sync"

	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport/pki"
)

// maxUnreviewedBytes bounds what strangers can make the master keep.
const maxUnreviewedBytes = 128 << 20

// ErrFull means that no more requests can wait for an operator.
var ErrFull = errors.New("the master has too many pending keys: accept, reject or delete some, or raise max_pending_keys")

// Options configure a Store.
type Options struct {
	Records    records.Store
	Names      pki.Names
	MaxPending int
	// Changing is called before each change, which is not made if that fails. It must not call Update.
	Changing func(Change) error
	// Changed is called after each change is stored, in order for any one name. It must not call Update.
	Changed func(Change)
}

// Store answers from memory and writes through to its records. Only one process may have those open.
type Store struct {
	options         Options
	holders, denied folder[Key]
	writing         [64]sync.Mutex // By hash of the name, so that different names sync in parallel.

	mu         sync.RWMutex
	entries    map[string]Entry
	accepted   []string // Sorted; nil when stale.
	unreviewed usage
}

// usage measures keys that are not accepted and that no operator has ruled on.
type usage struct{ keys, bytes int }

func (u *usage) add(e Entry, sign int) {
	for _, key := range e.Keys() {
		if key.State == Accepted || key.By == ByOperator {
			continue
		}
		u.keys += sign
		u.bytes += sign * len(key.Grains)
		for oid, text := range key.Requested {
			u.bytes += sign * (len(oid) + len(text))
		}
	}
}

// Open loads the keys.
func Open(o Options) (*Store, error) {
	s := &Store{
		options: o, entries: map[string]Entry{},
		holders: folder[Key]{o.Records, records.Keys}, denied: folder[Key]{o.Records, records.DeniedKeys},
	}
	load := func(key *Key) error {
		if err := key.derive(o.Names); err != nil {
			return err
		}
		entry := s.entries[key.ID]
		if key.State != Denied {
			entry.Holder = key
		} else if entry.Find(key.Fingerprint) == nil { // Otherwise a crash cut its acceptance short.
			entry.Denied = key
		}
		s.entries[key.ID] = entry
		return nil
	}
	if err := errors.Join(s.holders.load(load), s.denied.load(load)); err != nil {
		return nil, err
	}
	for _, entry := range s.entries {
		s.unreviewed.add(entry, 1)
	}
	return s, nil
}

// Entry returns what is stored under a name.
func (s *Store) Entry(id string) Entry {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.entries[id]
}

// Get returns a name's accepted key.
func (s *Store) Get(id string) (*Key, bool) {
	if key := s.Entry(id).Holder; key != nil && key.State == Accepted {
		return key, true
	}
	return nil, false
}

// All lists the keys of every state, in order of name.
func (s *Store) All() []*Key {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var all []*Key
	for _, id := range slices.Sorted(maps.Keys(s.entries)) {
		all = append(all, s.entries[id].Keys()...)
	}
	return all
}

// Accepted lists the accepted names in order. The slice is shared: do not change it.
func (s *Store) Accepted() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.accepted == nil {
		s.accepted = []string{}
		for id, entry := range s.entries {
			if entry.Holder != nil && entry.Holder.State == Accepted {
				s.accepted = append(s.accepted, id)
			}
		}
		slices.Sort(s.accepted)
	}
	return slices.Clip(s.accepted)
}

// Update lets edit put other keys, or nil, in a name's entry, and stores the outcome.
// Nothing else changes that name meanwhile.
func (s *Store) Update(id string, edit func(*Entry) error) error {
	lock := &s.writing[crc32.ChecksumIEEE([]byte(id))%uint32(len(s.writing))]
	lock.Lock()
	defer lock.Unlock()
	before := s.Entry(id)
	wanted := before
	if err := edit(&wanted); err != nil || wanted == before {
		return err
	}
	if err := s.reserve(before, wanted); err != nil {
		return err
	}
	stored, word := before, rand.Text()
	err := s.prepare(before, wanted, word)
	if err == nil {
		err = s.write(s.holders, id, &stored.Holder, wanted.Holder)
	}
	if err == nil {
		err = s.write(s.denied, id, &stored.Denied, wanted.Denied)
	}
	s.commit(id, wanted, stored)
	for _, change := range changes(before, stored, word) {
		s.options.Changed(change)
	}
	return err
}

func (s *Store) prepare(before, wanted Entry, word string) error {
	for _, key := range wanted.Keys() {
		if key != before.Holder && key != before.Denied {
			if err := key.derive(s.options.Names); err != nil {
				return err
			}
		}
	}
	for _, change := range changes(before, wanted, word) {
		if err := s.options.Changing(change); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) write(f folder[Key], id string, slot **Key, key *Key) error {
	if *slot == key {
		return nil
	}
	if err := f.put(id, key); err != nil {
		return err
	}
	*slot = key
	return nil
}

// reserve counts an entry before it is written, so that parallel requests cannot pass the bounds.
func (s *Store) reserve(before, wanted Entry) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	was, next := s.unreviewed, s.unreviewed
	next.add(before, -1)
	next.add(wanted, 1)
	if next.keys > max(was.keys, s.options.MaxPending) || next.bytes > max(was.bytes, maxUnreviewedBytes) {
		return ErrFull
	}
	s.unreviewed = next
	return nil
}

func (s *Store) commit(id string, reserved, stored Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unreviewed.add(reserved, -1)
	s.unreviewed.add(stored, 1)
	s.entries[id], s.accepted = stored, nil
	if stored == (Entry{}) {
		delete(s.entries, id)
	}
}
