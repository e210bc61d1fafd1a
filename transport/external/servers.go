package external

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/transport"
)

// This file is how a gate keeps up with the servers: one that dies or is cut off sends no events, and any may be reconfigured.

const (
	beatInterval = time.Second
	// silence is long enough for a server that is only busy, as all its clients must then connect again.
	silence        = 10 * time.Second
	reviewInterval = 30 * time.Second
)

type server struct {
	heard time.Time // This and beat are under the gate's lock.
	beat  uint64    // The last that it answered.

	reviewing sync.Mutex
	due       time.Time
	fit       bool
	complaint string
}

func (g *gate) server(id string) *server {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.servers[id] == nil {
		g.servers[id] = &server{heard: time.Now()}
	}
	return g.servers[id]
}

// disown forgets a server and its clients. If it is heard from again it counts as new, and so they are closed.
func (g *gate) disown(id string, cause error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.servers[id] != nil && g.ctx.Err() == nil {
		g.broker.Log.Warn("lost touch with a NATS server; its clients must connect again", "server", id, "cause", cause)
	}
	delete(g.servers, id)
	for c := range g.asked {
		if c.server == id {
			delete(g.asked, c)
			g.roster.Forget(c)
		}
	}
}

// beat pings every server, until the gate is shut.
func (g *gate) beat(inbox string) {
	for n := uint64(1); ; n++ {
		if clock.Sleep(g.ctx, beatInterval) != nil {
			return
		}
		_ = g.system.PublishRequest(pingSubject, inbox+"."+strconv.FormatUint(n, 10), nil) // A lost connection ends the term.
		for _, id := range g.silent() {
			g.disown(id, errors.New("it does not answer"))
		}
	}
}

func (g *gate) silent() (ids []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for id, s := range g.servers {
		if time.Since(s.heard) > silence {
			ids = append(ids, id)
		}
	}
	return ids
}

// answered takes a server's answers in order. If one is missing, then its clients' messages may be too.
func (g *gate) answered(m *nats.Msg) {
	var from serverID
	n, err := strconv.ParseUint(m.Subject[strings.LastIndexByte(m.Subject, '.')+1:], 10, 64)
	if err != nil || json.Unmarshal(m.Data, &from) != nil {
		return
	}
	s := g.server(from.ID)
	g.mu.Lock()
	gap := s.beat != 0 && n > s.beat+1
	s.beat, s.heard = n, time.Now()
	g.mu.Unlock()
	if gap {
		g.disown(from.ID, errors.New("messages to it or from it were lost"))
	}
	g.workers.Go(func() { g.fit(from.ID) })
}

// fit reports whether a server may have clients. It reviews one that is new or due.
func (g *gate) fit(id string) bool {
	s := g.server(id)
	s.reviewing.Lock()
	defer s.reviewing.Unlock()
	if time.Now().Before(s.due) {
		return s.fit
	}
	err := g.broker.inspect(g.ctx, g.system, id)
	switch {
	case err == nil:
		if err = g.reconcile(id, !s.fit); err == nil {
			s.fit, s.due, s.complaint = true, time.Now().Add(reviewInterval), ""
			return true
		}
	case isFault(err):
		if s.fit = false; err.Error() != s.complaint {
			s.complaint = err.Error()
			g.broker.Log.Error("a NATS server gets no clients until it is put right", "cause", err)
		}
		g.abandon(id)
		_ = g.reconcile(id, true) // It is tried again soon.
	}
	s.due = time.Now().Add(beatInterval / 2)
	return s.fit
}

// abandon makes strangers of a server's clients.
func (g *gate) abandon(id string) {
	for _, c := range g.askedAt(id, time.Now()) {
		g.forget(c)
	}
}

func (g *gate) askedAt(id string, before time.Time) (clients []client) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for c, when := range g.asked {
		if c.server == id && !when.After(before) {
			clients = append(clients, c)
		}
	}
	return clients
}

// reconcile closes the connections that the server has and the gate does not know, and forgets those that are gone.
// A server asks about a client only once, so at a new one it also closes those of Natron's that wait for an answer.
func (g *gate) reconcile(id string, isNew bool) error {
	expected := g.askedAt(id, time.Now().Add(-patience)) // Younger ones may not be in their accounts yet.
	accounts := []account{fleet, applicants}
	if isNew {
		accounts = append(accounts, lobby)
	}
	present := map[client]bool{}
	var strays []client
	for _, in := range accounts {
		open, err := connections(g.ctx, g.system, id, in)
		if err != nil {
			return err
		}
		for _, o := range open {
			c, isClient := client{id, o.ID}, o.User != g.broker.keys.users[in].public
			if in == lobby {
				isClient = o.Name == transport.ClientName
			}
			if present[c] = true; isClient && !g.knows(c) {
				strays = append(strays, c)
			}
		}
	}
	for _, c := range expected {
		if !present[c] && g.knows(c) {
			strays = append(strays, c)
		}
	}
	g.kick(strays)
	return nil
}
