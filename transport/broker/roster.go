package broker

import (
	"maps"
	"slices"
	"sync"

	"github.com/natron-cm/natron/transport"
)

// Roster knows whose each connection is. It is safe for concurrent use.
type Roster[ID comparable] struct {
	announce func(p transport.Principal, online bool)

	mu          sync.Mutex
	owners      map[ID]transport.Principal
	connections map[transport.Principal][]ID
}

// NewRoster makes one that announces each principal's first connection and last disconnection, in order.
func NewRoster[ID comparable](announce func(p transport.Principal, online bool)) *Roster[ID] {
	return &Roster[ID]{announce: announce, owners: map[ID]transport.Principal{}, connections: map[transport.Principal][]ID{}}
}

// Remember adds a connection, unless it is known.
func (r *Roster[ID]) Remember(id ID, p transport.Principal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.owners[id]; known {
		return
	}
	r.owners[id] = p
	r.connections[p] = append(r.connections[p], id)
	if len(r.connections[p]) == 1 {
		r.announce(p, true)
	}
}

// Forget removes a connection, if it is known.
func (r *Roster[ID]) Forget(id ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p, known := r.owners[id]
	if !known {
		return
	}
	delete(r.owners, id)
	r.connections[p] = slices.DeleteFunc(r.connections[p], func(other ID) bool { return other == id })
	if len(r.connections[p]) == 0 {
		delete(r.connections, p)
		r.announce(p, false)
	}
}

// Has reports whether a connection is known.
func (r *Roster[ID]) Has(id ID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, known := r.owners[id]
	return known
}

// Of lists p's connections.
func (r *Roster[ID]) Of(p transport.Principal) []ID {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.connections[p])
}

// All lists every connection.
func (r *Roster[ID]) All() []ID {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.owners))
}
