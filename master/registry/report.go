package registry

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport/pki"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	// MaxGrains is the most bytes that a minion's grains may take, encoded.
	MaxGrains = 1 << 20
	// maxName bounds the other texts in a report.
	maxName       = 255
	storedVersion = 1
)

// ErrUnknown is the error for a name that has no accepted key.
var ErrUnknown = errors.New("has no accepted key")

// Report is what a minion last said of itself. It is never changed once made.
type Report struct {
	stored
	// Grains are decoded on first use, and shared, in part with other hosts: callers must not change them.
	Grains func() (*value.Map, error)
}

type stored struct {
	Version int             `cbor:"1,keyasint"`
	ID      string          `cbor:"2,keyasint"`
	Key     pki.Fingerprint `cbor:"3,keyasint"` // A report belongs to a key, so a name that is used again starts afresh.
	Packed  wire.Data       `cbor:"4,keyasint"`
	Release string          `cbor:"5,keyasint"`
	Wishes  wire.Wishes     `cbor:"6,keyasint"`
}

func (r *Registry) newReport(s stored, key *keys.Key) *Report {
	if bytes.Equal(s.Packed, key.Grains) {
		s.Packed = key.Grains // One copy will do.
	}
	return &Report{s, sync.OnceValues(func() (*value.Map, error) {
		grains, err := s.Packed.Map()
		if err != nil {
			return nil, err
		}
		return r.pool.share(grains), nil
	})}
}

// path hashes the id, which may be too long for a file name once escaped.
func (r *Registry) path(id string) string {
	sum := sha256.Sum256([]byte(id))
	return records.Reports + "/" + hex.EncodeToString(sum[:16])
}

// Lookup returns an accepted minion's key and report.
func (r *Registry) Lookup(id string) (*keys.Key, *Report, error) {
	key, ok := r.keys.Get(id)
	if !ok {
		return nil, nil, fmt.Errorf("%s %w", id, ErrUnknown)
	}
	m := r.minion(id)
	m.mu.Lock()
	defer m.mu.Unlock()
	return key, r.current(m, key), nil
}

// current falls back on the grains that came with the key, for a minion that has not connected since.
func (r *Registry) current(m *minion, key *keys.Key) *Report {
	if m.report != nil && m.report.Key == key.Fingerprint {
		return m.report
	}
	var s stored
	data, err := r.store.Read(r.path(key.ID))
	if err == nil {
		s, err = records.Decode[stored](data, storedVersion)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.log.Warn("a minion's stored grains cannot be read", "minion", key.ID, "error", err)
	}
	if err != nil || s.Version != storedVersion || s.Key != key.Fingerprint {
		s = stored{Version: storedVersion, ID: key.ID, Key: key.Fingerprint, Packed: key.Grains}
	}
	m.report = r.newReport(s, key)
	return m.report
}

// Record takes a minion's new report. Only a change is written to disk.
func (r *Registry) Record(id string, hello wire.Hello) error {
	key, ok := r.keys.Get(id)
	switch {
	case !ok:
		return fmt.Errorf("%s %w", id, ErrUnknown)
	case len(hello.Grains) > MaxGrains:
		return fmt.Errorf("the grains take %d bytes, and the limit is %d", len(hello.Grains), MaxGrains)
	case max(len(hello.Release), len(hello.Wishes.Saltenv), len(hello.Wishes.Pillarenv)) > maxName:
		return fmt.Errorf("the name of a release or an environment is longer than %d bytes", maxName)
	}
	m := r.minion(id)
	m.mu.Lock()
	defer m.mu.Unlock()
	old := r.current(m, key)
	if m.forgotten || bytes.Equal(old.Packed, hello.Grains) && old.Release == hello.Release && old.Wishes == hello.Wishes {
		return nil
	}
	if _, err := hello.Grains.Map(); err != nil {
		return fmt.Errorf("the grains cannot be read: %w", err)
	}
	m.report = r.newReport(stored{storedVersion, id, key.Fingerprint, hello.Grains, hello.Release, hello.Wishes}, key)
	data, err := wire.Marshal(m.report.stored)
	if err == nil {
		err = r.store.Write(r.path(id), data)
	}
	if err != nil {
		// A full disk must not take the fleet offline. The minion reports again when it next connects.
		r.log.Error("a minion's grains cannot be stored", "minion", id, "error", err)
	}
	return nil
}

// Forget drops all that is known of a minion.
func (r *Registry) Forget(id string) {
	r.mu.Lock()
	m := r.minions[id]
	delete(r.minions, id)
	r.mu.Unlock()
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.forgotten = true
	}
	if err := r.store.Remove(r.path(id)); err != nil {
		r.log.Error("a minion's stored grains cannot be removed", "minion", id, "error", err)
	}
}
