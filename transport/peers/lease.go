// Package peers is what the masters of a cluster say to one another. They take turns to lead, by a
// lease in JetStream, and the others let clients in on the leader's word.
package peers

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/transport/journal"
	"github.com/natron-cm/natron/transport/wire"
)

// No two clocks are compared. A leader counts from before it sends a claim, and the others from after they learn of it.
const (
	leaseLife = 7 * time.Second
	// leaseMargin is how much sooner the leader gives up than another may begin.
	leaseMargin   = 500 * time.Millisecond
	renewInterval = time.Second
	lookInterval  = 100 * time.Millisecond
	askTimeout    = time.Second

	leaseStream   = "lease"
	founderLabel  = "natron.founder"
	formatVersion = 1
)

// claim is the one message in the lease's stream. Each follows the last by compare-and-set.
type claim struct {
	Version int    `cbor:"1,keyasint"`
	Term    string `cbor:"2,keyasint"` // Empty if the last leader has let go.
	Member  string `cbor:"3,keyasint"`
	Serial  uint64 `cbor:"4,keyasint"` // No two attempts are alike.
}

// Peer is one master's place in a cluster.
type Peer struct {
	name    string
	backend journal.Backend
	js      nats.JetStreamContext
	closed  string // The name of its last Term, once that is over.
}

// New makes the Peer of the master with a name.
func New(name string, backend journal.Backend) (*Peer, error) {
	js, err := backend.Conn.JetStream()
	return &Peer{name: name, backend: backend, js: js}, err
}

// Founder returns the word that the cluster was founded with, or "" if it has not been.
func (p *Peer) Founder(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	info, err := p.js.StreamInfo(leaseStream, nats.Context(ctx))
	if errors.Is(err, nats.ErrStreamNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return info.Config.Metadata[founderLabel], nil
}

// Found makes the lease, without which no master can lead. So it comes after all else is in the store.
func (p *Peer) Found(ctx context.Context, word string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*askTimeout)
	defer cancel()
	_, err := p.js.AddStream(&nats.StreamConfig{
		Name: leaseStream, Storage: nats.FileStorage, MaxMsgs: 1, Replicas: p.backend.Replicas, Metadata: map[string]string{founderLabel: word},
	}, nats.Context(ctx))
	return err
}

// latest asks the stream's leader, since a direct get could be answered by a replica that is behind.
func (p *Peer) latest(ctx context.Context, patience time.Duration) (c claim, position uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	stored, err := p.js.GetLastMsg(leaseStream, leaseStream, nats.Context(ctx))
	if errors.Is(err, nats.ErrMsgNotFound) {
		return c, 0, nil
	} else if err != nil {
		return c, 0, err
	}
	if c, err = wire.Unmarshal[claim](stored.Data); err == nil && c.Version > formatVersion {
		err = fmt.Errorf("the lease has format %d, and this release reads up to %d", c.Version, formatVersion)
	}
	return c, stored.Sequence, err
}

// Await returns once this master leads, or with ctx's error. It tells trouble why the lease cannot be read, or nil.
func (p *Peer) Await(ctx context.Context, trouble func(error)) (*Term, error) {
	// A dead leader's last claim may be unreadable until JetStream has a new leader too. To have
	// overheard it lets the two waits run together.
	var overheard sightings
	listener, err := p.backend.Conn.Subscribe(leaseStream, func(m *nats.Msg) {
		if c, err := wire.Unmarshal[claim](m.Data); err == nil && c.Member != p.name {
			overheard.add(c)
		}
	})
	if err != nil {
		return nil, err
	}
	defer listener.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	t := &Term{peer: p, pacer: newPacer(), claim: claim{Version: formatVersion, Term: rand.Text(), Member: p.name}}
	for seen := (sighting{}); clock.Sleep(ctx, lookInterval) == nil; {
		if heard := overheard.newest(); heard.claim.Term != "" && heard.claim.Term == seen.claim.Term && time.Since(heard.at) < 2*renewInterval {
			continue // All is well, and JetStream need not be asked.
		}
		current, position, err := p.latest(ctx, askTimeout)
		if trouble(err); err != nil {
			continue
		}
		if heard, ok := overheard.find(current); ok {
			seen = heard
		} else if current != seen.claim {
			seen = sighting{current, time.Now()}
		}
		free := slices.Contains([]string{"", t.claim.Term, p.closed}, current.Term) || time.Since(seen.at) > leaseLife
		if t.position = position; free && t.renew(ctx, t.claim.Term, askTimeout) == nil {
			t.begin(ctx)
			return t, nil
		}
	}
	return nil, ctx.Err()
}

// Term is one master's turn to lead. It implements journal.Term, and must be closed.
type Term struct {
	peer    *Peer
	claim   claim
	pacer   *pacer
	until   atomic.Pointer[time.Time]
	ctx     context.Context //nolint:containedctx // It is the Term's life.
	cancel  context.CancelCauseFunc
	workers sync.WaitGroup

	mu       sync.Mutex
	position uint64 // Of its last claim that is known to be stored.
	serial   uint64
}

// ErrLapsed is why a Term ends whose master is cut off from most others, or has stalled.
var ErrLapsed = errors.New("the lease could not be renewed in time")

var errClosed = errors.New("this master has stopped leading")

// Name implements journal.Term.
func (t *Term) Name() string { return t.claim.Term }

// Context implements journal.Term. It looks at the clock, so that a master that was frozen knows at once.
func (t *Term) Context() context.Context {
	if time.Now().After(*t.until.Load()) {
		t.cancel(ErrLapsed)
	}
	return t.ctx
}

// Resign implements journal.Term.
func (t *Term) Resign(cause error) { t.cancel(cause) }

func (t *Term) begin(ctx context.Context) {
	t.ctx, t.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	t.workers.Go(func() {
		for clock.Sleep(t.Context(), time.Until(*t.until.Load())) == nil {
		}
	})
	// A claim may be lost, or only slow. So the next does not wait for it, and it counts whenever it is answered.
	t.workers.Go(func() {
		for clock.Sleep(t.ctx, renewInterval) == nil && t.Context().Err() == nil {
			t.workers.Go(func() {
				done := t.pacer.measure()
				err := t.renew(t.ctx, t.claim.Term, leaseLife/2)
				if done(); err != nil {
					t.catchUp(t.ctx, leaseLife/2)
				}
			})
		}
	})
}

// renew stores a claim for a term, unless another has come since position.
func (t *Term) renew(ctx context.Context, term string, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	t.mu.Lock()
	t.serial++
	next, after, until := t.claim, t.position, time.Now().Add(leaseLife-leaseMargin)
	next.Term, next.Serial = term, t.serial
	t.mu.Unlock()
	data, err := wire.Marshal(next)
	if err != nil {
		return err
	}
	ack, err := t.peer.js.Publish(leaseStream, data, nats.Context(ctx), nats.ExpectLastSequence(after), nats.RetryAttempts(0))
	if err == nil && t.advance(ack.Sequence) {
		t.until.Store(&until)
	}
	return err
}

// advance reports whether no later claim is known.
func (t *Term) advance(position uint64) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.position = max(t.position, position)
	return t.position == position
}

// catchUp finds out whether a claim that got no answer was stored.
func (t *Term) catchUp(ctx context.Context, patience time.Duration) {
	current, position, err := t.peer.latest(ctx, patience)
	if err != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if position > t.position && current.Term == t.claim.Term {
		t.position = position
	} else if position > t.position {
		t.cancel(fmt.Errorf("%s has taken the lead", current.Member))
	}
}

// Paced holds up the handshakes of the leader's own clients, as a Follower does for its.
func (t *Term) Paced(certificate func() *tls.Certificate) func() *tls.Certificate {
	return t.pacer.paced(t.ctx, certificate)
}

// Close ends the Term, and lets another master begin at once. All that was done in its name must have stopped.
func (t *Term) Close() {
	t.cancel(errClosed)
	t.workers.Wait()
	t.peer.closed = t.claim.Term
	if ctx := context.WithoutCancel(t.ctx); time.Now().Before(*t.until.Load()) {
		t.catchUp(ctx, askTimeout)
		_ = t.renew(ctx, "", askTimeout) // If this fails, the lease runs out.
	}
}
