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
	// failoverPing is the same for a client that has other masters to go to.
	failoverPing = 3 * time.Second
)

// ErrRefused is the error when the master does not accept the client's certificate.
var ErrRefused = nats.ErrAuthorization

// Client is what a minion or an operator needs to connect.
type Client struct {
	Master string // Host and port, or several with commas between them.
	TLS    *tls.Config
	Self   Address
	Routes []Route
	Log    *slog.Logger
	Ping   time.Duration // Unless it is above 0, the usual interval.
}

// Dial makes one connection. It does not reconnect: when the Conn is done, dial again.
func Dial(ctx context.Context, client Client) (c *Conn, err error) {
	ping := pingInterval
	if client.Ping > 0 {
		ping = client.Ping
	} else if strings.Contains(client.Master, ",") {
		ping = failoverPing
	}
	nc, err := Connect(ctx, client.Master, client.TLS, nats.PingInterval(ping),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			client.Log.Warn("the connection to the master has a problem", "error", err)
		}))
	if err == nil {
		c, err = Over(nc, client)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect to the master at %s: %w", client.Master, err)
	}
	return c, nil
}

// Over makes a client's end from a connection to the broker, which it then owns.
func Over(nc *nats.Conn, client Client) (*Conn, error) {
	c := newConn(client.Self, client.Log)
	c.add(client.Routes)
	c.nc = nc
	nc.SetClosedHandler(func(*nats.Conn) { c.cancel() })
	prefix := client.Self.To(client.Self.Session + ".")
	_, err := nc.Subscribe(prefix+"*", func(m *nats.Msg) { // This fails if it has closed already.
		c.receive(Master(), strings.TrimPrefix(m.Subject, prefix), m.Data)
	})
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}
