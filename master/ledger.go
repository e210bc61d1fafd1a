package master

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/reactor"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport/wire"
)

// A fact and its event are stored one after the other, and a leader may die between the two. So the next
// publishes the latest facts again, and the reactor's ledger passes over those that it has.

// openLedger returns nil for a single master, whose events last only as long as it runs.
func (m *master) openLedger() (*reactor.Ledger, error) {
	if !m.term.Shared() || len(m.rules) == 0 {
		return nil, nil
	}
	return reactor.OpenLedger(m.term.Records, m.log)
}

// ledgerBegan is noted in the diary, under a name that no scheduled job can have. What came before may have been reacted to by a single master.
const ledgerBegan = "__reactor"

// takeOverReactions returns the jobs' Recovered hook.
func (m *master) takeOverReactions(ctx context.Context, store *history.Store) (recovered func(*history.Job, history.Entry), err error) {
	ledger := m.reactor.Ledger
	if ledger == nil {
		return nil, nil
	}
	if oldest, found := ledger.Unfinished(); found {
		ledger.Started = map[string]bool{}
		for job, err := range store.Newest(ctx, oldest.Add(-reactor.Memory), time.Time{}) { // Earlier, as clocks differ.
			if err != nil {
				return nil, err
			} else if job.Cause != "" {
				ledger.Started[job.Cause] = true
			}
		}
	}
	if err := m.recoverKeyChanges(); err != nil {
		return nil, err
	}
	began, ok := m.diary().Last(ledgerBegan)
	if !ok {
		return nil, m.diary().Note(ledgerBegan, time.Now())
	}
	return func(job *history.Job, entry history.Entry) {
		at := time.UnixMilli(entry.At)
		if entry.Start != nil {
			at = history.TimeOf(job.ID)
		}
		if at.After(began) && time.Since(at) < reactor.Memory {
			m.announce(job, entry)
		}
	}, nil
}

const keyChangeVersion = 1

// keyChange is stored before a key changes, and removed once the ledger has the events.
type keyChange struct {
	Version int         `cbor:"1,keyasint"`
	At      int64       `cbor:"2,keyasint"` // Unix nanoseconds.
	Change  keys.Change `cbor:"3,keyasint"`
}

// keyChangePath is one for each key, so that the record of a change that failed gives way to the next.
func keyChangePath(change keys.Change) string {
	return fmt.Sprintf("%s/%x", records.KeyChanges, sha256.Sum256(append(change.Fingerprint[:], change.ID...)))
}

func (m *master) keyChanging(change keys.Change) error {
	if m.reactor.Ledger == nil || !m.reactor.Wants("salt/key") && !m.reactor.Wants("salt/auth") {
		return nil
	}
	data, err := wire.Marshal(keyChange{keyChangeVersion, time.Now().UnixNano(), change})
	if err != nil {
		return err
	}
	return m.term.Records.Write(keyChangePath(change), data)
}

func (m *master) announceKey(change keys.Change) {
	m.bus.KeyChanged(change)
	if m.reactor.Ledger != nil && m.reactor.Settle("") {
		_ = m.term.Records.Remove(keyChangePath(change)) // Or the next leader does.
	}
}

func (m *master) recoverKeyChanges() error {
	store := m.term.Records
	names, err := store.List(records.KeyChanges)
	for _, name := range names {
		data, _ := store.Read(name) // It has just been listed.
		noted, err := records.Decode[keyChange](data, keyChangeVersion)
		if errors.Is(err, records.ErrNewer) {
			return fmt.Errorf("%s: %w", store.Where(name), err)
		}
		change := noted.Change
		if err == nil && time.Since(time.Unix(0, noted.At)) < reactor.Memory && m.authority.Keys.Entry(change.ID).Shows(change) {
			m.announceKey(change)
		} else if err := store.Remove(name); err != nil {
			return err
		}
	}
	return err
}
