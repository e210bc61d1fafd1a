package peers

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/broker/brokertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func founded(t *testing.T) (a, b *Peer) {
	t.Parallel()
	backend := brokertest.Shared(t)
	a, errA := New("a", backend)
	b, errB := New("b", backend)
	must(t, errors.Join(errA, errB))
	must(t, a.Found(t.Context(), "word"))
	return a, b
}

func await(t *testing.T, p *Peer) *Term {
	term, err := p.Await(t.Context(), func(error) {})
	must(t, err)
	t.Cleanup(term.Close)
	return term
}

func TestALeaderThatFallsSilentHasStoppedBeforeTheNextBegins(t *testing.T) {
	a, b := founded(t)
	first := await(t, a)
	patience, cancel := context.WithTimeout(t.Context(), 2*renewInterval)
	defer cancel()
	if _, err := b.Await(patience, func(error) {}); err == nil {
		t.Fatal("there are two leaders")
	}
	first.Resign(ErrLapsed) // It renews no more, and does not let go.
	second := await(t, b)
	if until := *first.until.Load(); time.Now().Before(until) {
		t.Errorf("the first could go on for %s", time.Until(until))
	}
	if first.Close(); second.renew(t.Context(), second.Name(), askTimeout) != nil {
		second.catchUp(t.Context(), askTimeout)
	}
	must(t, context.Cause(second.Context()))
}

func TestALeaderNeedNotWaitOutItsOwnLapsedLease(t *testing.T) {
	a, _ := founded(t)
	first := await(t, a)
	first.Resign(ErrLapsed)
	first.workers.Wait()
	first.until.Store(new(time.Now().Add(-time.Second))) // So it does not let go.
	first.Close()
	looks := 0
	second, err := a.Await(t.Context(), func(err error) {
		if err == nil {
			looks++
		}
	})
	must(t, err)
	if second.Close(); looks > 3 { // A claim that is slow to be stored takes another.
		t.Errorf("it looked %d times", looks)
	}
}

func TestAClaimKeepsItsTimeWhileLaterOnesAreHeard(t *testing.T) {
	var heard sightings
	heard.add(claim{Serial: 1})
	stored := heard.newest()
	for serial := range uint64(keptSightings) {
		if found, ok := heard.find(stored.claim); !ok || found != stored {
			t.Fatalf("after %d more, it is %+v", serial, found)
		}
		heard.add(claim{Serial: serial + 2})
	}
	if _, ok := heard.find(stored.claim); ok {
		t.Error("it is kept for ever")
	}
}

// door reports what is done to it.
type door chan string

func (d door) Admit(broker.Policy)        { d <- "admit" }
func (d door) Shut()                      { d <- "shut" }
func (d door) Kick(p transport.Principal) { d <- "kick " + p.Name }

func TestAFollowerHasObeyedByTheTimeTheLeaderGoesOn(t *testing.T) {
	a, b := founded(t)
	followers, done := await(t, a).Followers(), make(door, 9)
	followers.Publish(Papers{})
	stop, err := followers.Admit(broker.Policy{Authorize: func(*x509.Certificate) (transport.Principal, error) { return transport.Minion("web"), nil }})
	must(t, err)
	f := &Follower{Peer: b, Door: done, Log: slog.New(slog.DiscardHandler), Install: func(Papers) (*tls.Certificate, error) { return nil, nil }}
	ctx, cancel := context.WithCancel(t.Context())
	var following sync.WaitGroup
	defer following.Wait()
	defer cancel()
	following.Go(func() { _ = f.Run(ctx) })
	if got := <-done; got != "admit" {
		t.Fatal(got)
	}
	if _, err := f.Authorize(&x509.Certificate{Raw: []byte("no certificate")}); err == nil || errors.Is(err, broker.ErrUndecided) {
		t.Errorf("the leader's refusal came as %v", err)
	}
	followers.Kick(transport.Minion("web"))
	stop()
	if len(done) != 2 || <-done != "kick web" || <-done != "shut" {
		t.Error("the follower still had clients")
	}
	if _, err := f.Authorize(&x509.Certificate{}); !errors.Is(err, broker.ErrUndecided) {
		t.Errorf("with no leader, it answered %v", err)
	}
}
