package transport

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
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
	c := newConn(client.Self, client.Log)
	c.add(client.Routes)
	var err error
	c.nc, err = Connect(ctx, client.Master, client.TLS, nats.PingInterval(pingInterval),
		nats.ClosedHandler(func(*nats.Conn) { c.cancel() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			client.Log.Warn("the connection to the master has a problem", "error", err)
		}))
	if err == nil {
		prefix := client.Self.To(client.Self.Session + ".")
		_, err = c.nc.Subscribe(prefix+"*", func(m *nats.Msg) {
			c.receive(Master(), strings.TrimPrefix(m.Subject, prefix), m.Data)
		})
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot connect to the master at %s: %w", client.Master, err)
	}
	return c, nil
}
