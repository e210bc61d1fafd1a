// Package registry owns what the master knows of each accepted minion: what it last
// reported of itself, which is kept across restarts, and where its daemon is connected.
package registry

import (
	"log/slog"
	"slices"
	"sync"

	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport"
)

// maxDaemons bounds the sessions remembered for one minion. There is more than
// one while a daemon restarts, or when someone starts a second by mistake.
const maxDaemons = 4

// Keys says who is in the fleet.
type Keys interface {
	Accepted() []string
	Get(id string) (*keys.Key, bool)
}

// Registry is safe for concurrent use.
type Registry struct {
	store records.Store
	keys  Keys
	log   *slog.Logger
	pool  pool

	mu      sync.Mutex
	minions map[string]*minion
}

type minion struct {
	daemons []daemon // The newest is last, and gets the jobs. Guarded by Registry.mu.

	mu        sync.Mutex // Held while the report is read or written.
	report    *Report
	forgotten bool
}

type daemon struct {
	session string
	silent  bool // Connected, but it has left a check unanswered.
}

// New makes a registry that reads each stored report when it is first needed.
func New(store records.Store, accepted Keys, log *slog.Logger) *Registry {
	return &Registry{store: store, keys: accepted, log: log, minions: map[string]*minion{}}
}

// IDs lists the accepted minions in order. Callers must not change the result.
func (r *Registry) IDs() []string { return r.keys.Accepted() }

func (r *Registry) minion(id string) *minion {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.minions[id] == nil {
		r.minions[id] = &minion{}
	}
	return r.minions[id]
}

// Presence says whether a minion can be given a job.
type Presence int

// The kinds of presence.
const (
	Absent Presence = iota
	Silent
	Present
)

// Locate says where a minion's jobs go.
func (r *Registry) Locate(id string) (transport.Address, Presence) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.minions[id]
	if m == nil || len(m.daemons) == 0 {
		return transport.Address{}, Absent
	}
	newest := m.daemons[len(m.daemons)-1]
	at := transport.Address{Principal: transport.Minion(id), Session: newest.session}
	if newest.silent {
		return at, Silent
	}
	return at, Present
}

// Addresses lists every daemon of a minion that is thought to be connected.
func (r *Registry) Addresses(id string) (addresses []transport.Address) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.minions[id]; m != nil {
		for _, d := range m.daemons {
			addresses = append(addresses, transport.Address{Principal: transport.Minion(id), Session: d.session})
		}
	}
	return addresses
}

// Arrive notes that a daemon takes jobs, and reports whether that is news.
func (r *Registry) Arrive(at transport.Address) bool {
	if _, accepted := r.keys.Get(at.Name); !accepted {
		return false
	}
	m := r.minion(at.Name)
	r.mu.Lock()
	defer r.mu.Unlock()
	known := m.remove(at.Session)
	m.daemons = append(m.daemons[max(0, len(m.daemons)+1-maxDaemons):], daemon{session: at.Session})
	return !known
}

// Leave notes that no one is at an address, and reports whether that is news.
func (r *Registry) Leave(at transport.Address) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.minions[at.Name]
	return m != nil && m.remove(at.Session)
}

func (m *minion) remove(session string) bool {
	before := len(m.daemons)
	m.daemons = slices.DeleteFunc(m.daemons, func(d daemon) bool { return d.session == session })
	return len(m.daemons) < before
}

// SetSilent notes that a connected daemon has stopped answering, or has started again.
// It reports whether the daemon was known to be connected.
func (r *Registry) SetSilent(at transport.Address, silent bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.minions[at.Name]; m != nil {
		if i := slices.IndexFunc(m.daemons, func(d daemon) bool { return d.session == at.Session }); i >= 0 {
			m.daemons[i].silent = silent
			return true
		}
	}
	return false
}
