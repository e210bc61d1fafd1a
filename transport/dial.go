package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// With a shorter time, a large fleet that connects all at once never gets through its handshakes.
	handshakeTimeout = 30 * time.Second
	// A master that misses two pings is taken to be gone.
	pingInterval = 30 * time.Second
)

// ErrRefused is the error when the master does not accept the client's certificate.
var ErrRefused = nats.ErrAuthorization

// Client is what a minion or an operator needs to connect.
type Client struct {
	Master string // Host and port.
	TLS    *tls.Config
	Self   Address
	Routes []Route
	Log    *slog.Logger
}

// Dial makes one connection. It does not reconnect: when the Conn is done, dial again.
func Dial(ctx context.Context, client Client) (*Conn, error) {
	c, dialer := newConn(client.Self, client.Log), &contextDialer{ctx: ctx, release: func() bool { return false }}
	c.add(client.Routes)
	nc, err := nats.Connect("tls://"+client.Master,
		nats.Secure(client.TLS), nats.TLSHandshakeFirst(), nats.SetCustomDialer(dialer), nats.SkipHostLookup(),
		nats.NoReconnect(), nats.Timeout(handshakeTimeout), nats.PingInterval(pingInterval),
		nats.ClosedHandler(func(*nats.Conn) { c.cancel() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			client.Log.Warn("the connection to the master has a problem", "error", err)
		}))
	dialer.release()
	if err == nil {
		c.nc = nc
		prefix := client.Self.To(client.Self.Session + ".")
		_, err = nc.Subscribe(prefix+"*", func(m *nats.Msg) {
			c.receive(Master(), strings.TrimPrefix(m.Subject, prefix), m.Data)
		})
	}
	if err != nil {
		nc.Close()
		c.cancel()
		if errors.Is(err, nats.ErrNoServers) && dialer.err != nil {
			err = dialer.err // The client library hides the reason.
		}
		return nil, fmt.Errorf("cannot connect to the master at %s: %w", client.Master, err)
	}
	return c, nil
}

// contextDialer lets a context end the handshake, which the client library does not offer.
type contextDialer struct {
	ctx     context.Context //nolint:containedctx // nats.CustomDialer has no parameter for it.
	release func() bool
	err     error
}

func (d *contextDialer) Dial(network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: handshakeTimeout}).DialContext(d.ctx, network, address)
	if d.err = err; err != nil {
		return nil, err
	}
	d.release = context.AfterFunc(d.ctx, func() { _ = conn.Close() })
	return conn, nil
}
