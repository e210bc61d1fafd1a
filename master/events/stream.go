package events

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/text/glob"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// Visible returns an event as an operator may see it. Every event on its way to an operator, or to their orchestration, passes here.
func Visible(g access.Grant, e Event) (_ Event, ok bool) {
	switch {
	case !g.IsLimited():
		return e, true
	case e.Minion != "" && e.Function != "":
		return e, g.MayRead(e.Minion, e.Function)
	case e.Minion != "":
		return e, g.Sees(e.Minion)
	}
	minions := slices.DeleteFunc(slices.Clone(e.Minions), func(id string) bool { return !g.MayRead(id, e.Function) })
	data, err := e.Data.Map()
	if len(minions) == 0 || err != nil {
		return e, false
	}
	if len(minions) < len(e.Minions) { // The target may name the others.
		data.Update(value.MapOf("minions", value.ListOf(minions), "tgt", value.ListOf(minions), "tgt_type", "list"))
		e.Data, err = wire.Pack(data)
	}
	return e, err == nil
}

// Matching returns a test for the tags that fit a glob.
func Matching(pattern string) func(tag string) bool {
	return func(tag string) bool { return glob.Match(pattern, tag) }
}

const (
	// streamIdle is how long a stream outlasts its last request.
	streamIdle = 3 * wire.WatchWait
	maxStreams = 64 // Of one operator.
)

// Streams serves operators who follow events. They pull, so a slow one holds up no other.
type Streams struct {
	Bus *Bus

	mu   sync.Mutex
	open map[transport.Principal]map[string]*stream
}

type stream struct {
	Queue
	expiry *time.Timer
}

// Read opens a stream, or waits for its next events for wire.WatchWait at most. It goes by the rights in ctx.
func (s *Streams) Read(ctx context.Context, from transport.Address, request wire.Listen) (heard wire.Heard, err error) {
	g := access.Of(ctx)
	if err := g.MayCall("state.event"); err != nil {
		return heard, err
	}
	if request.Stream == "" {
		heard.Stream, err = s.start(from.Principal, request.Pattern)
		return heard, err
	}
	s.mu.Lock()
	st := s.open[from.Principal][request.Stream]
	s.mu.Unlock()
	if st == nil || !st.expiry.Reset(streamIdle) {
		return heard, errors.New("the stream of events has ended, as it was not read")
	}
	ctx, cancel := context.WithTimeout(ctx, wire.WatchWait)
	defer cancel()
	for heard.Stream = request.Stream; len(heard.Events) == 0 && st.Wait(ctx) == nil; {
		events, missed := st.Drain()
		if !g.IsLimited() { // The count would tell of other hosts.
			heard.Missed += missed
		}
		for _, e := range events {
			if e, ok := Visible(g, e); ok {
				heard.Events = append(heard.Events, wire.Tagged{Tag: e.Tag, Data: e.Data})
			}
		}
	}
	return heard, nil
}

func (s *Streams) start(owner transport.Principal, pattern string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(pattern) > maxTag || len(s.open[owner]) >= maxStreams {
		return "", fmt.Errorf("an operator may have %d streams of events, each with a pattern of %d bytes at most", maxStreams, maxTag)
	}
	if s.open == nil {
		s.open = map[transport.Principal]map[string]*stream{}
	}
	if s.open[owner] == nil {
		s.open[owner] = map[string]*stream{}
	}
	id, st := rand.Text(), &stream{}
	stop := s.Bus.Listen(Matching(pattern), st.Add)
	st.expiry = time.AfterFunc(streamIdle, func() {
		stop()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.open[owner], id)
	})
	s.open[owner][id] = st
	return id, nil
}
