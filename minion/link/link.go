// Package link owns a minion's connection to its master: making it, making it again, and
// carrying requests across the gaps.
package link

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/natron-cm/natron/minion/enrol"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	// The wait before each try doubles between these. It is drawn at random from a wide
	// range, so that a fleet does not come back to a restarted master in one instant.
	firstWait = 400 * time.Millisecond
	lastWait  = 15 * time.Second
	// askTimeout bounds a request, with any wait for the master to come back.
	askTimeout = 3 * time.Minute
)

// Link is safe for concurrent use.
type Link struct {
	identity *enrol.Identity
	client   transport.Client
	hello    func() (wire.Hello, error)

	mu   sync.Mutex
	conn *transport.Conn
	next chan struct{} // Closed when conn is replaced.
}

// New makes a Link that is not yet connected. Each connection opens with what hello returns.
func New(id string, identity *enrol.Identity, hello func() (wire.Hello, error), routes []transport.Route, log *slog.Logger) *Link {
	self := transport.NewAddress(transport.Minion(id))
	return &Link{identity: identity, hello: hello, next: make(chan struct{}), client: transport.Client{Self: self, Ping: identity.Ping(), Routes: routes, Log: log}}
}

// Connect tries once, with a new certificate if the master refuses the old. If it succeeds, Keep must follow.
func (l *Link) Connect(ctx context.Context) error {
	err := l.dial(ctx)
	if errors.Is(err, transport.ErrRefused) {
		if err = l.identity.Renew(ctx); err == nil {
			err = l.dial(ctx)
		}
	}
	return err
}

func (l *Link) dial(ctx context.Context) error {
	hello, err := l.hello()
	if err != nil {
		return err
	}
	client := l.client
	client.Master, client.TLS = l.identity.Address(), l.identity.TLS()
	conn, err := transport.Dial(ctx, client)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	if _, err := transport.Ask(ctx, conn, transport.Master(), wire.SayHello, hello); err != nil {
		conn.Close()
		return fmt.Errorf("the master at %s did not take this minion: %w", client.Master, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.next)
	l.conn, l.next = conn, make(chan struct{})
	return nil
}

func (l *Link) current() (conn *transport.Conn, replaced <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.conn, l.next
}

// Await returns once there is a connection, or with ctx's error.
func (l *Link) Await(ctx context.Context) error {
	for {
		_, replaced := l.current()
		if l.Connected() {
			return nil
		}
		select {
		case <-replaced:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Connected reports whether there is a connection now.
func (l *Link) Connected() bool {
	conn, _ := l.current()
	if conn == nil {
		return false
	}
	select {
	case <-conn.Done():
		return false
	default:
		return true
	}
}

// Keep connects whenever there is no connection, until ctx ends.
func (l *Link) Keep(ctx context.Context) {
	conn, _ := l.current()
	for wait := time.Duration(0); conn != nil || l.reconnect(ctx, wait); wait, conn = firstWait, nil {
		conn, _ = l.current()
		l.client.Log.Info("connected to the master", "master", l.identity.Address())
		select {
		case <-conn.Done():
			l.client.Log.Warn("lost the connection to the master", "master", l.identity.Address())
		case <-ctx.Done():
		}
		conn.Close()
	}
}

// reconnect reports false if ctx ended first. It logs each new reason for failing once.
func (l *Link) reconnect(ctx context.Context, wait time.Duration) bool {
	for reason := ""; ; wait = min(max(2*wait, firstWait), lastWait) {
		select {
		case <-time.After(wait/4 + rand.N(wait*3/4+1)): //nolint:gosec // Jitter is no secret.
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return false
		}
		err := l.Connect(ctx)
		if err == nil {
			return true
		}
		if ctx.Err() == nil && err.Error() != reason {
			reason = err.Error()
			l.client.Log.Error("not connected; trying again", "error", err)
		}
	}
}

// Ask makes a request, and makes it again on the next connection if this one ends first.
// Every request of a minion's is safe to repeat.
func Ask[Request, Reply any](ctx context.Context, l *Link, verb wire.Verb[Request, Reply], request Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	for {
		conn, replaced := l.current()
		if conn != nil {
			reply, err := transport.Ask(ctx, conn, transport.Master(), verb, request)
			if !errors.Is(err, transport.ErrDisconnected) {
				return reply, err
			}
		}
		select {
		case <-replaced:
		case <-ctx.Done():
			return *new(Reply), fmt.Errorf("not connected to the master: %w", ctx.Err())
		}
	}
}

// Tell sends a message that can be done without, if there is a connection.
func Tell[Request any](l *Link, verb wire.Verb[Request, wire.Empty], request Request) {
	if conn, _ := l.current(); conn != nil {
		_ = transport.Tell(conn, transport.Master(), verb, request, "")
	}
}
