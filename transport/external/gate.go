package external

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/broker"
)

// inFlight bounds the callouts that are worked on at once, and the kicks that are not yet confirmed.
const inFlight = 256

// client is one connection.
type client struct {
	server string
	id     uint64
}

// gate lasts from Begin to Shut. The servers keep their clients while there is none, so
// its rule is that any connection which it has not itself been asked about is closed.
type gate struct {
	broker          *Broker
	policy          *broker.Policy
	decisive        chan struct{} // Closed once there is a policy.
	lost            func(error)
	system, callout *nats.Conn
	roster          *broker.Roster[client] // Applicants are under the zero Principal.

	ctx     context.Context //nolint:containedctx // It is the gate's life.
	end     context.CancelFunc
	workers sync.WaitGroup
	// admitting is held for reading from Decide until the connection is in the roster. So whoever revokes
	// a key and then asks for its connections misses none that was let in under the old answer.
	admitting sync.RWMutex

	mu      sync.Mutex
	asked   map[client]time.Time // When, for each that is in the roster or is being decided on.
	servers map[string]*server
}

func newGate(b *Broker, lost func(error)) *gate {
	g := &gate{broker: b, lost: lost, decisive: make(chan struct{}), asked: map[client]time.Time{}, servers: map[string]*server{}}
	g.roster = broker.NewRoster[client](func(p transport.Principal, online bool) { g.policy.Announce(p, online) })
	g.ctx, g.end = context.WithCancel(context.Background())
	return g
}

// open returns once no client of an earlier gate is left, at any server that answers.
func (g *gate) open() (err error) {
	if g.system, err = g.broker.dial(system, g.lost); err != nil {
		return err
	}
	if g.callout, err = g.broker.dial(callout, g.lost); err != nil {
		return err
	}
	beats := g.system.NewInbox()
	err = errors.Join(
		g.serve(g.system, eventSubject(fleet, "CONNECT"), inFlight, g.connected),
		g.serve(g.system, eventSubject(fleet, "DISCONNECT"), 1, g.disconnected),
		g.serve(g.system, eventSubject(applicants, "DISCONNECT"), 1, g.disconnected),
		g.serve(g.system, beats+".*", 1, g.answered),
		g.system.FlushTimeout(patience),
		g.serve(g.callout, calloutSubject, inFlight, g.calledOut),
		awaitInterest(g.callout))
	if err != nil {
		return err
	}
	ids, err := rollCall(g.ctx, g.system)
	var reviews sync.WaitGroup
	for _, id := range ids {
		reviews.Go(func() { g.fit(id) })
	}
	reviews.Wait()
	g.workers.Go(func() { g.beat(beats) })
	return err
}

// serve handles so many of a subject's messages at once, until the gate is shut.
func (g *gate) serve(conn *nats.Conn, subject string, limit int, handle func(*nats.Msg)) error {
	messages, err := conn.SubscribeSync(subject)
	if err != nil {
		return err
	}
	g.workers.Go(func() {
		var handlers errgroup.Group
		handlers.SetLimit(limit)
		for g.ctx.Err() == nil && messages.IsValid() {
			if m, err := messages.NextMsgWithContext(g.ctx); err == nil {
				handlers.Go(func() error { handle(m); return nil })
			}
		}
		_ = handlers.Wait()
	})
	return nil
}

func (g *gate) shut() {
	g.end()
	g.callout.Close()
	g.workers.Wait()
	g.kick(g.roster.All())
	g.system.Close()
}

func (g *gate) calledOut(m *nats.Msg) {
	r, err := readRequest(m)
	if err != nil {
		g.broker.Log.Warn("a NATS server's callout cannot be read; it must have no xkey", "error", err)
		return
	}
	c := r.client()
	g.mu.Lock()
	g.asked[c] = time.Now()
	g.mu.Unlock()
	select {
	case <-g.decisive:
	case <-g.ctx.Done():
		return
	}
	if !g.fit(c.server) {
		g.kick([]client{c}) // It is not told that it is refused, and so tries another server.
		return
	}
	admission, err := g.decide(r)
	if err != nil {
		g.forget(c)
	}
	// Without a verdict, the client is left for the next leader. An answer that is lost ends the term.
	if !errors.Is(err, broker.ErrUndecided) {
		_ = r.answer(g.broker.keys.issuer, admission, err)
	}
}

func (g *gate) decide(r request) (broker.Admission, error) {
	cert, err := r.certificate()
	if err != nil {
		return broker.Admission{}, err
	}
	g.admitting.RLock()
	defer g.admitting.RUnlock()
	a, err := g.policy.Decide(cert, r.ConnectOptions.Username, r.now())
	if err != nil {
		if cert != nil && !errors.Is(err, broker.ErrUndecided) {
			g.broker.Log.Info("refused a certificate", "name", cert.Subject.CommonName, "address", r.ClientInformation.Host, "reason", err)
		}
		return a, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if _, still := g.asked[r.client()]; !still {
		return a, broker.ErrUndecided
	}
	if a.Account == broker.Enrolment && len(g.roster.Of(transport.Principal{})) >= broker.MaxApplicants {
		return a, fmt.Errorf("%d applicants are connected already", broker.MaxApplicants)
	}
	g.roster.Remember(r.client(), a.Principal)
	return a, nil
}

// settle waits for the connections that are being admitted.
func (g *gate) settle() {
	g.admitting.Lock()
	defer g.admitting.Unlock()
}

func (g *gate) knows(c client) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	_, known := g.asked[c]
	return known
}

func (g *gate) forget(c client) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.asked, c)
	g.roster.Forget(c)
}

// kick closes connections, even one whose server has yet to read the answer that admits it.
func (g *gate) kick(clients []client) {
	var kicks errgroup.Group
	var silent sync.Map // Servers, so that each is waited for only once.
	kicks.SetLimit(inFlight)
	for _, c := range clients {
		kicks.Go(func() error {
			defer g.forget(c)
			if _, skip := silent.Load(c.server); skip {
				return nil
			}
			// A refusal means that it has gone already.
			_, err := ask[struct{}](context.Background(), g.system, serverSubject(c.server, kickz), fmt.Sprintf(`{"cid":%d}`, c.id))
			if err != nil && !isRefusal(err) {
				silent.Store(c.server, nil)
				g.disown(c.server, err)
			}
			return nil
		})
	}
	_ = kicks.Wait()
}

type event struct {
	Server serverID
	Client struct {
		ID   uint64
		User string
	}
}

// connected catches a client that got in some other way: by a password in the servers' configuration, or from a deposed leader.
func (g *gate) connected(m *nats.Msg) {
	var e event
	if json.Unmarshal(m.Data, &e) != nil || e.Client.User == g.broker.keys.users[fleet].public {
		return
	}
	if c := (client{e.Server.ID, e.Client.ID}); !g.roster.Has(c) {
		g.kick([]client{c})
	}
}

func (g *gate) disconnected(m *nats.Msg) {
	var e event
	if json.Unmarshal(m.Data, &e) == nil {
		g.forget(client{e.Server.ID, e.Client.ID})
	}
}
