// Package transport carries requests between the master and its clients, over NATS. It owns
// subjects and permissions, framing and protocol versions, and messages too large for one frame.
//
// Requests and replies travel on the subjects that the broker ties to a client's certificate.
// NATS reply subjects are never answered, because the broker does not check them.
package transport

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"
)

// Address is one end of a conversation. A minion's daemon and its `natron call` share a
// Principal, and differ in Session. The zero Address is the master.
type Address struct {
	Principal
	Session string
}

// Master is the address of the master.
func Master() Address { return Address{} }

// NewAddress gives a process an address, which it keeps across connections.
func NewAddress(p Principal) Address { return Address{p, rand.Text()[:sessionLength]} }

const (
	sessionLength   = 12
	sessionAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567" // That of rand.Text.
)

func (a Address) String() string {
	if a == Master() {
		return "the master"
	}
	return a.Principal.String()
}

// ErrDisconnected is the error when the other end is not connected, or is no longer.
var ErrDisconnected = errors.New("the connection was lost")

// Conn is one connection to the broker: a client's, or the master's own.
type Conn struct {
	nc      *nats.Conn
	self    Address
	routes  map[routeKey]Route
	log     *slog.Logger
	busy    func() (done func()) // Nil on a client.
	deposed func() bool          // As is this.
	serial  atomic.Uint64        // Numbers requests and parcels.
	buffers sync.Pool

	ctx     context.Context // Of the handlers; it ends with the connection.
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	waiting map[exchange]chan<- outcome
	parcels map[exchange]*parcel
	serving map[Principal]int
	pulling tally
	holding tally
}

// exchange names a request or a parcel. With the peer in the key, none can answer for another.
type exchange struct {
	peer   Address
	number uint64
}

type outcome struct {
	frame frame
	err   error
}

func newConn(self Address, log *slog.Logger) *Conn {
	c := &Conn{
		self: self, routes: map[routeKey]Route{}, log: log,
		waiting: map[exchange]chan<- outcome{}, parcels: map[exchange]*parcel{}, serving: map[Principal]int{}, pulling: tally{}, holding: tally{},
	}
	c.buffers.New = func() any { return new([]byte) }
	c.ctx, c.cancel = context.WithCancel(context.Background())
	// A late reply to an earlier connection of this session must match nothing.
	c.serial.Store(mathrand.Uint64() >> 1) //nolint:gosec // The number is no secret.
	return c
}

func (c *Conn) add(routes []Route) {
	for _, route := range routes {
		c.routes[route.routeKey] = route
	}
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.ctx.Done() }

// Close sends what is buffered, ends the connection, and waits for its handlers.
func (c *Conn) Close() {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.nc.Close()
	c.workers.Wait()
}

// send publishes a message, or a ticket for it if it is large.
func (c *Conn) send(to Address, verb string, request uint64, body []byte, tag string) error {
	switch {
	case len(body) > MaxMessage:
		return tooLarge(int64(len(body)))
	case len(body) > maxInline:
		claim, err := c.deposit(to, body)
		if err != nil {
			return err
		}
		return c.publish(to, verb, newFrame(parcelFrame, request, claim), tag)
	}
	return c.publish(to, verb, newFrame(inlineFrame, request, body), tag)
}

// publish sends one frame. With a tag, the master hears if no one got it.
func (c *Conn) publish(to Address, verb string, f frame, tag string) error {
	data := c.buffers.Get().(*[]byte)
	defer c.buffers.Put(data) // The client library copies what it is given.
	*data = f.appendTo((*data)[:0])
	var err error
	switch {
	case c.isDeposed():
		return ErrDisconnected
	case to == Master():
		err = c.nc.Publish(c.self.From(c.self.Session+"."+verb), *data)
	case tag == "":
		err = c.nc.Publish(to.To(to.Session+"."+verb), *data)
	default:
		err = c.nc.PublishRequest(to.To(to.Session+"."+verb), bouncePrefix+to.From(to.Session+"."+tag), *data)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDisconnected, err)
	}
	return nil
}
