// Package keys stores which key holds each minion's name and each operator's, and the join tokens.
package keys

import (
	"crypto/x509"
	"time"

	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport/pki"
)

// State is where a key stands.
type State string

// The states. A key is Denied when another key has its name. Deleted occurs only in a Change.
const (
	Pending  State = "pending"
	Accepted State = "accepted"
	Rejected State = "rejected"
	Denied   State = "denied"
	Deleted  State = "deleted"
)

// ByOperator is Key.By for a decision that no rule made.
const ByOperator = "operator"

// Key is a minion's public key and what was decided about it. One that is stored is never
// changed: store a copy.
type Key struct {
	ID          string    `json:"id"`
	State       State     `json:"state"`
	By          string    `json:"by,omitempty"` // What accepted or rejected it.
	Submitted   time.Time `json:"submitted"`
	PublicKey   []byte    `json:"public_key"`
	Requested   pki.Facts `json:"requested,omitempty"`
	Grains      []byte    `json:"grains,omitempty"`      // As the minion encoded them; approved with the key.
	Certificate []byte    `json:"certificate,omitempty"` // The newest, if it is accepted.

	// These are derived when the key is stored or loaded.
	Fingerprint pki.Fingerprint `json:"-"`
	Facts       pki.Facts       `json:"-"` // From Certificate.
	Expires     time.Time       `json:"-"` // From Certificate.
	names       pki.Names
}

// Trusted makes the host's `trusted` variable, from its certificate alone.
func (k *Key) Trusted() *value.Map { return pki.Trusted(k.ID, k.Facts, k.names) }

func (k *Key) derive(names pki.Names) error {
	k.Fingerprint, k.Facts, k.Expires, k.names = pki.FingerprintOf(k.PublicKey), nil, time.Time{}, names
	if k.State != Accepted {
		return nil
	}
	cert, err := x509.ParseCertificate(k.Certificate)
	if err == nil {
		k.Facts, k.Expires = pki.FactsIn(cert.Extensions), cert.NotAfter
	}
	return err
}

// Entry is all that is stored under one name. Either key may be nil.
type Entry struct {
	Holder *Key // Pending, accepted or rejected.
	Denied *Key // The latest other key that asked for the name.
}

// Keys lists those that are not nil.
func (e Entry) Keys() []*Key {
	var keys []*Key
	for _, key := range []*Key{e.Holder, e.Denied} {
		if key != nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// Find returns the key with a fingerprint, or nil.
func (e Entry) Find(fingerprint pki.Fingerprint) *Key {
	for _, key := range e.Keys() {
		if key.Fingerprint == fingerprint {
			return key
		}
	}
	return nil
}

// Change says that a key has entered a state.
type Change struct {
	ID          string
	State       State
	Fingerprint pki.Fingerprint
	// Revoked means that the name's accepted key no longer is: all that is kept about the host must go.
	Revoked bool
	Word    string // Tells it from any other Change.
}

// Shows reports whether a Change is the last that was made to its key.
func (e Entry) Shows(change Change) bool {
	if key := e.Find(change.Fingerprint); key != nil {
		return key.State == change.State
	}
	return change.State == Deleted
}

// changes lists what became of each key, removals first.
func changes(before, after Entry, word string) []Change {
	var list []Change
	for _, old := range before.Keys() {
		if after.Find(old.Fingerprint) == nil {
			list = append(list, Change{old.ID, Deleted, old.Fingerprint, old.State == Accepted, word + old.Fingerprint.String()})
		}
	}
	for _, key := range after.Keys() {
		if old := before.Find(key.Fingerprint); old == nil || old.State != key.State {
			list = append(list, Change{key.ID, key.State, key.Fingerprint, old != nil && old.State == Accepted, word + key.Fingerprint.String()})
		}
	}
	return list
}
