package broker

import (
	"container/list"
	"errors"
	"runtime"
	"sync"
	"time"
)

const (
	// abreast is how many handshakes begin each time that all other ready work has had its turn.
	abreast = 4
	// turnstileWait leaves a client that gets through most of its time for the handshake itself.
	turnstileWait = handshakeSeconds * time.Second / 3
)

var errOverloaded = errors.New("too many clients are connecting at once")

// turnstile makes new handshakes give way to those under way, and to jobs. Without it, a fleet that is too large
// to serve within one timeout has every handshake begun and none finished, again and again. The newest client goes
// first, as it is the surest to be still waiting. No client can hold a place, so a slow one delays no other.
// The zero turnstile is ready for concurrent use.
type turnstile struct {
	mu      sync.Mutex
	passing int
	waiting list.List // Of chan struct{}, which is closed to hand over a place.
}

// pass is called before a handshake has cost anything, and so is cheap to refuse.
func (t *turnstile) pass(patience time.Duration) error {
	if !t.enter(patience) {
		return errOverloaded
	}
	runtime.Gosched() // This takes as long as the process is behind with its work.
	t.leave()
	return nil
}

func (t *turnstile) enter(patience time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.passing < abreast {
		t.passing++
		return true
	}
	turn := make(chan struct{})
	place := t.waiting.PushBack(turn)
	t.mu.Unlock()
	select {
	case <-turn:
	case <-time.After(patience):
	}
	t.mu.Lock()
	t.waiting.Remove(place)
	select {
	case <-turn:
		return true
	default:
		return false
	}
}

func (t *turnstile) leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if newest := t.waiting.Back(); newest != nil {
		close(t.waiting.Remove(newest).(chan struct{}))
	} else {
		t.passing--
	}
}
