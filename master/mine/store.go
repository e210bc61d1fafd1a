// Package mine owns what minions publish for one another: storing it, and deciding who may read it.
package mine

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/master/classify"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	formatVersion = 1
	maxBytes      = 1 << 20 // Of all that one minion publishes.
	maxEntries    = 1000
)

// Mine is safe for concurrent use.
type Mine struct {
	cfg        *config.Master
	store      records.Store
	registry   *registry.Registry
	classifier *classify.Classifier
	log        *slog.Logger
	shelves    sync.Map // A minion's id to its *shelf.
}

type shelf struct {
	writing sync.Mutex
	held    atomic.Pointer[record]
}

// record is one minion's file. It belongs to a key, so a name that is given to another key starts empty.
type record struct {
	Version   int              `cbor:"1,keyasint"`
	ID        string           `cbor:"2,keyasint"`
	PublicKey []byte           `cbor:"3,keyasint"`
	Entries   []wire.MineEntry `cbor:"4,keyasint"`
}

// Open reads the mine. It drops the data of keys that were deleted while the master was down.
func Open(cfg *config.Master, store records.Store, minions *registry.Registry, classifier *classify.Classifier, log *slog.Logger) (*Mine, error) {
	m := &Mine{cfg: cfg, store: store, registry: minions, classifier: classifier, log: log}
	stored, err := store.List(records.Mine)
	for _, path := range stored {
		data, err := store.Read(path)
		if err != nil {
			return nil, err
		}
		r, err := records.Decode[record](data, formatVersion)
		if errors.Is(err, records.ErrNewer) {
			return nil, fmt.Errorf("%s: %w", store.Where(path), err)
		} else if err != nil || r.Version != formatVersion || path != m.path(r.ID) {
			log.Warn("a file of the mine cannot be read, and is passed over", "path", store.Where(path))
		} else if key, _, err := minions.Lookup(r.ID); err == nil && bytes.Equal(key.PublicKey, r.PublicKey) {
			m.shelf(r.ID).held.Store(&r)
		} else {
			m.Forget(r.ID)
		}
	}
	return m, err
}

func (m *Mine) path(id string) string {
	sum := sha256.Sum256([]byte(id))
	return records.Mine + "/" + hex.EncodeToString(sum[:])
}

func (m *Mine) shelf(id string) *shelf {
	s, _ := m.shelves.LoadOrStore(id, &shelf{})
	return s.(*shelf)
}

// Forget drops all that a minion has published.
func (m *Mine) Forget(id string) {
	s := m.shelf(id)
	s.writing.Lock()
	defer s.writing.Unlock()
	s.held.Store(nil)
	if err := m.store.Remove(m.path(id)); err != nil {
		m.log.Error("a minion's mine data cannot be removed", "minion", id, "error", err)
	}
}

// Change changes a minion's own entries: all as asked, or none.
func (m *Mine) Change(id string, change wire.MineChange) error {
	if len(change.Set) > maxEntries || len(change.Delete) > maxEntries {
		return errTooLarge()
	}
	s := m.shelf(id)
	s.writing.Lock()
	defer s.writing.Unlock()
	key, _, err := m.registry.Lookup(id)
	if err != nil {
		return err
	}
	old, r := s.held.Load(), record{Version: formatVersion, ID: id, PublicKey: key.PublicKey}
	if old != nil && !change.Clear {
		r.Entries = slices.DeleteFunc(slices.Clone(old.Entries), func(e wire.MineEntry) bool { return slices.Contains(change.Delete, e.Name) })
	}
	for _, entry := range change.Set {
		if i := r.index(entry.Name); i >= 0 {
			r.Entries[i] = entry
		} else {
			r.Entries = append(r.Entries, entry)
		}
	}
	data, err := wire.Marshal(r)
	if err != nil || len(data) > maxBytes || len(r.Entries) > maxEntries {
		return errors.Join(err, errTooLarge())
	}
	for _, entry := range change.Set {
		if err := m.check(entry); err != nil {
			return fmt.Errorf("mine entry %.100q: %w", entry.Name, err)
		}
	}
	if before, _ := wire.Marshal(old); bytes.Equal(before, data) {
		return nil
	}
	if err := m.store.Write(m.path(id), data); err != nil {
		return err
	}
	s.held.Store(&r)
	return nil
}

func errTooLarge() error {
	return fmt.Errorf("a minion may publish %d entries in the mine, and %d MiB in all", maxEntries, maxBytes>>20)
}

// check keeps one minion's malformed entry from failing the reads of the others.
func (m *Mine) check(entry wire.MineEntry) error {
	if _, err := entry.Data.Value(); err != nil || entry.Readers == "" {
		return err
	}
	if _, err := match.ParseExact(entry.Readers, match.Kind(entry.ReadersKind), m.cfg.Nodegroups); err != nil {
		return fmt.Errorf("allow_tgt: %w", err)
	}
	return nil
}

func (r *record) index(name string) int {
	if r == nil {
		return -1
	}
	return slices.IndexFunc(r.Entries, func(e wire.MineEntry) bool { return e.Name == name })
}
