package peers

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/wire"
)

// Followers are the other masters, as the leader sees them. They know no keys: each asks
// the leader about every certificate, so none can admit one that has been revoked.
type Followers struct {
	term *Term

	mu     sync.Mutex
	papers Papers
	known  map[string]follower // By id.
}

type follower struct {
	name    string
	session string    // Empty if it has missed an order.
	until   time.Time // By when it has no clients, unless it polls again.
}

// Followers makes a Term's.
func (t *Term) Followers() *Followers { return &Followers{term: t, known: map[string]follower{}} }

func (f *Followers) leading() bool { return f.term.Context().Err() == nil }

// Admit lets the followers take clients by a policy, until stop is called. Publish must come first.
// Once stop has returned they have none, so the next leader hears from no client that has not said hello to it.
func (f *Followers) Admit(policy broker.Policy) (stop func(), err error) {
	unsubscribe, err := subscribe(f.term.peer.backend.Conn, map[string]nats.MsgHandler{
		pollSubject: answering(f.poll),
		authorizeSubject: answering(func(der wire.Raw) (v verdict, ok bool) {
			cert, err := x509.ParseCertificate(der)
			if err == nil {
				v.Principal, err = policy.Authorize(cert)
			}
			if err != nil {
				v.Refusal = err.Error()
			}
			return v, f.leading()
		}),
		presenceSubject: answering(func(p presence) (wire.Empty, bool) {
			if policy.Presence != nil {
				policy.Presence(p.Principal, p.Online)
			}
			return wire.Empty{}, false
		}),
	})
	return func() {
		unsubscribe()
		f.command(func(k follower) order { return order{End: k.session} })
	}, err
}

func (f *Followers) poll(p poll) (grant, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(f.known, func(id string, k follower) bool { return now.After(k.until) || p.Leaving && id == p.ID })
	if p.Leaving {
		return grant{}, true
	}
	k := f.known[p.ID]
	if k.session == "" {
		k.session = rand.Text()
	}
	life := min(grantLife, f.term.until.Load().Sub(now))
	k.name, k.until = p.Name, now.Add(life)
	f.known[p.ID] = k
	return grant{Session: k.session, Leader: f.term.peer.name, Papers: f.papers, Life: life}, f.leading()
}

// each calls visit for every follower that may have clients, all at once.
func (f *Followers) each(visit func(id string, k follower)) {
	var visits sync.WaitGroup
	f.mu.Lock()
	for id, k := range f.known {
		if time.Now().Before(k.until) {
			visits.Go(func() { visit(id, k) })
		}
	}
	f.mu.Unlock()
	visits.Wait()
}

// command returns once each follower has obeyed, or else has let go of all its clients.
func (f *Followers) command(o func(follower) order) {
	f.each(func(id string, k follower) {
		ctx, cancel := context.WithDeadline(context.Background(), k.until)
		defer cancel()
		if k.session != "" {
			if _, err := ask[wire.Empty](ctx, f.term.peer.backend.Conn, orderPrefix+id, o(k)); err == nil {
				return
			}
		}
		f.mu.Lock()
		if k = f.known[id]; k.session != "" {
			f.known[id] = follower{name: k.name, until: k.until}
		}
		f.mu.Unlock()
		time.Sleep(time.Until(k.until))
	})
}

// Kick returns once no follower has a connection of p's.
func (f *Followers) Kick(p transport.Principal) {
	f.command(func(follower) order { return order{Kick: p} })
}

// Publish gives the followers new papers.
func (f *Followers) Publish(papers Papers) {
	f.mu.Lock()
	papers.Serial = f.papers.Serial + 1
	f.papers = papers
	f.mu.Unlock()
	f.command(func(follower) order { return order{Papers: papers} })
}

// Query puts a question to each follower's Follower.Answer, and returns the answers by name.
// It waits for a follower for as long as that one polls, and leaves out any that has stopped.
func (f *Followers) Query(ctx context.Context, question []byte) map[string][]byte {
	var mu sync.Mutex
	answers := map[string][]byte{}
	f.each(func(id string, k follower) {
		ctx, cancel := context.WithCancel(ctx)
		var watcher sync.WaitGroup
		watcher.Go(func() {
			for until := k.until; clock.Sleep(ctx, time.Until(until)) == nil && time.Now().Before(f.until(id)); {
				until = f.until(id)
			}
			cancel()
		})
		answer, err := ask[wire.Raw](ctx, f.term.peer.backend.Conn, queryPrefix+id, wire.Raw(question))
		cancel()
		if watcher.Wait(); err == nil {
			mu.Lock()
			defer mu.Unlock()
			answers[k.name] = answer
		}
	})
	return answers
}

func (f *Followers) until(id string) time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.known[id].until
}
