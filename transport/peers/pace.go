package peers

import (
	"context"
	"crypto/tls"
	"sync"
	"sync/atomic"
	"time"

	"github.com/natron-cm/natron/internal/clock"
)

// In handshakes a second.
const (
	slowestPace = 50
	firstPace   = 400
	fastestPace = 20_000
)

const (
	// The masters have time to spare while a round trip between them is brisk, and none once it is sluggish.
	brisk    = 200 * time.Millisecond
	sluggish = 500 * time.Millisecond
	// burst is how much of a quiet spell may be made up for at once.
	burst = 100 * time.Millisecond
	// abandoned is when a client that is still waiting has given up.
	abandoned = 30 * time.Second
)

// pacer lets clients through their handshakes only as fast as the masters can still hear one another. A large fleet
// that came all at once would otherwise make the lease lapse, which sends it away, to come all at once again.
type pacer struct {
	pace   atomic.Int64
	waited atomic.Bool // Since the last round trip.

	mu   sync.Mutex // Held by the client whose turn is next.
	next time.Time
}

func newPacer() *pacer {
	p := &pacer{}
	p.pace.Store(firstPace)
	return p
}

// observe takes how long a round trip took, or has taken so far.
func (p *pacer) observe(took time.Duration) {
	switch pace, waited := p.pace.Load(), p.waited.Swap(false); {
	case took > sluggish:
		p.pace.Store(max(pace/2, slowestPace))
	case took < brisk && (waited || pace < firstPace):
		p.pace.Store(min(pace*3/2, fastestPace))
	case took < brisk:
		p.pace.Store(max(pace*9/10, firstPace))
	}
}

// measure observes a round trip until done is called. One that drags on slows the pace before it ends.
func (p *pacer) measure() (done func()) {
	began, late := time.Now(), time.AfterFunc(2*sluggish, func() { p.observe(2 * sluggish) })
	return func() {
		late.Stop()
		p.observe(time.Since(began))
	}
}

// paced makes each handshake wait for its turn, or for ctx to end.
func (p *pacer) paced(ctx context.Context, certificate func() *tls.Certificate) func() *tls.Certificate {
	return func() *tls.Certificate {
		came := time.Now()
		p.mu.Lock()
		defer p.mu.Unlock()
		if now := time.Now(); now.Sub(came) < abandoned {
			if now.Sub(p.next) > burst {
				p.next = now.Add(-burst)
			}
			if p.next = p.next.Add(time.Second / time.Duration(p.pace.Load())); p.next.After(now) {
				p.waited.Store(true)
				_ = clock.Sleep(ctx, p.next.Sub(now))
			}
		}
		return certificate()
	}
}
