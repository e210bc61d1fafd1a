package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"net"

	"github.com/nats-io/nats.go"
)

// Connect makes one connection to a broker, TLS first, that does not reconnect.
// The context bounds the handshake, which the client library does not offer.
func Connect(ctx context.Context, address string, config *tls.Config, options ...nats.Option) (*nats.Conn, error) {
	var dialErr error
	release := func() bool { return false }
	dial := dialFunc(func(network, address string) (conn net.Conn, err error) {
		if conn, dialErr = (&net.Dialer{Timeout: handshakeTimeout}).DialContext(ctx, network, address); dialErr == nil {
			release = context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, dialErr
	})
	conn, err := nats.Connect("tls://"+address, append(options, nats.Secure(config), nats.TLSHandshakeFirst(),
		nats.SetCustomDialer(dial), nats.SkipHostLookup(), nats.NoReconnect(), nats.Timeout(handshakeTimeout))...)
	release()
	if errors.Is(err, nats.ErrNoServers) && dialErr != nil {
		return nil, dialErr // The client library hides the reason.
	}
	return conn, err
}

type dialFunc func(network, address string) (net.Conn, error)

func (f dialFunc) Dial(network, address string) (net.Conn, error) { return f(network, address) }
