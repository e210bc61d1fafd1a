package records

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/natron-cm/natron/transport/journal"
	"github.com/natron-cm/natron/transport/wire"
)

// Journal is the name of the journal that a cluster's records are in.
const Journal = "records"

const (
	formatVersion = 1
	topic         = "change"
	// slack is how much of what is out of date the journal may hold, besides as much again as is current.
	slack = 4 << 20
	// overhead is counted for each change, besides its name and data.
	overhead = 64
)

type change struct {
	Version int    `cbor:"1,keyasint"`
	Name    string `cbor:"2,keyasint"`
	Data    []byte `cbor:"3,keyasint,omitempty"`
	Removed bool   `cbor:"4,keyasint,omitempty"`
}

func (c change) size() int { return overhead + len(c.Name) + len(c.Data) }

// Shared is a Store in a journal of changes. It answers from memory, and changes that
// come together share one round trip.
type Shared struct {
	journal *journal.Journal
	// changing is held for reading by each change, and for writing while the journal is rewritten.
	changing sync.RWMutex

	mu              sync.Mutex
	folders         map[string]map[string][]byte // By folder, and then by whole name.
	current, logged int                          // Sizes.
}

// OpenShared reads all of the records. It must be closed.
func OpenShared(ctx context.Context, backend journal.Backend) (*Shared, error) {
	j, err := journal.Open(backend, Journal, journal.Limits{})
	if err != nil {
		return nil, err
	}
	s := &Shared{journal: j}
	if err := s.load(ctx, j); err != nil {
		return nil, err
	}
	return s, nil
}

// changeLog is the reading side of a journal.
type changeLog interface {
	Dropped(ctx context.Context) (uint64, error)
	Read(ctx context.Context, pattern string, after uint64) iter.Seq2[[]byte, error]
}

// load reads nothing from before the last rewrite. A replica that is behind may still have a record
// from then, but not its removal, which the others have dropped: a deleted key would come back.
func (s *Shared) load(ctx context.Context, log changeLog) error {
	dropped, err := log.Dropped(ctx)
	for err == nil {
		after := dropped
		if err = s.replay(log.Read(ctx, topic, after)); err != nil {
			break
		}
		if dropped, err = log.Dropped(ctx); dropped == after { // Otherwise the last leader's rewrite has ended meanwhile.
			break
		}
	}
	return err
}

func (s *Shared) replay(entries iter.Seq2[[]byte, error]) error {
	s.folders, s.current, s.logged = map[string]map[string][]byte{}, 0, 0
	for entry, err := range entries {
		var c change
		if err == nil {
			c, err = Decode[change](entry, formatVersion)
		}
		if err != nil {
			return fmt.Errorf("the cluster's records: %w", err)
		}
		s.apply(c)
	}
	return nil
}

// Close waits for the changes that are under way.
func (s *Shared) Close() { s.journal.Close() }

func (s *Shared) apply(c change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logged += c.size()
	folder := path.Dir(c.Name)
	if old, had := s.folders[folder][c.Name]; had {
		s.current -= change{Name: c.Name, Data: old}.size()
	}
	if c.Removed {
		for name, old := range s.folders[c.Name] {
			s.current -= change{Name: name, Data: old}.size()
		}
		delete(s.folders, c.Name)
		delete(s.folders[folder], c.Name)
		return
	}
	if s.folders[folder] == nil {
		s.folders[folder] = map[string][]byte{}
	}
	s.folders[folder][c.Name] = c.Data
	s.current += c.size()
}

// Where implements Store.
func (*Shared) Where(name string) string { return "the cluster's record " + name }

// Read implements Store.
func (s *Shared) Read(name string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, ok := s.folders[path.Dir(name)][name]
	if !ok {
		return nil, fmt.Errorf("%s: %w", s.Where(name), fs.ErrNotExist)
	}
	return data, nil
}

// List implements Store.
func (s *Shared) List(folder string) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.folders[folder])), nil
}

// Write implements Store.
func (s *Shared) Write(name string, data []byte) error {
	return s.change(change{Name: name, Data: data})
}

// Remove implements Store.
func (s *Shared) Remove(name string) error {
	s.mu.Lock()
	_, found := s.folders[path.Dir(name)][name]
	found = found || s.folders[name] != nil
	s.mu.Unlock()
	if !found {
		return nil
	}
	return s.change(change{Name: name, Removed: true})
}

func (s *Shared) change(c change) error {
	if err := s.compact(); err != nil {
		return err
	}
	s.changing.RLock()
	defer s.changing.RUnlock()
	return s.store(c)
}

// store applies each change once it is in the journal, and returns when all are.
func (s *Shared) store(changes ...change) (err error) {
	outcomes := make(chan error, len(changes))
	for _, c := range changes {
		c.Version = formatVersion
		entry, failure := wire.Marshal(c)
		if failure == nil {
			failure = s.journal.Append(topic, entry, func(err error) {
				if err == nil {
					s.apply(c)
				}
				outcomes <- err
			})
		}
		if failure != nil {
			outcomes <- failure
		}
	}
	for range changes {
		if failure := <-outcomes; err == nil {
			err = failure
		}
	}
	return err
}

func (s *Shared) bloated() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logged > 2*s.current+slack
}

// compact writes every record again, and only then drops what came before. So it may be cut short at any point.
func (s *Shared) compact() error {
	if !s.bloated() {
		return nil
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	if !s.bloated() {
		return nil
	}
	before := s.journal.Settled()
	if err := s.store(s.all()...); err != nil {
		return err
	}
	if err := s.journal.Forget(before); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logged = s.current
	return nil
}

func (s *Shared) all() (changes []change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, folder := range s.folders {
		for name, data := range folder {
			changes = append(changes, change{Name: name, Data: data})
		}
	}
	return changes
}
