package minion

import (
	"slices"
	"sync"
)

// remembered is how many ended jobs are kept in mind, so that none of them runs twice.
const remembered = 256

// ledger knows which jobs a daemon has. A job counts as running until the master has its result.
type ledger struct {
	mu     sync.Mutex
	active map[string]bool
	ended  [remembered]string
	count  int
}

// begin reports false for a job that has come before.
func (l *ledger) begin(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.active[id] || slices.Contains(l.ended[:], id) {
		return false
	}
	if l.active == nil {
		l.active = map[string]bool{}
	}
	l.active[id] = true
	return true
}

func (l *ledger) end(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.active, id)
	l.ended[l.count], l.count = id, (l.count+1)%remembered
}

func (l *ledger) running(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.active[id]
}
