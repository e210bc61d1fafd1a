package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

// headStart is how long one of several masters has to answer before the next is tried too.
const headStart = 1500 * time.Millisecond

// ClientName is what each client calls itself to a broker. It is no credential. A NATS server that has other tenants
// may put a client that names no user in an account of theirs, and a new leader must tell its clients from theirs.
const ClientName = "natron"

// Connect makes one connection to a broker, TLS first, that does not reconnect. The address may name several, with
// commas between them. They are tried in order, and none is given up on: a master that has no leader keeps its
// clients waiting, and cannot be told from one that is cut off, frozen or busy.
func Connect(ctx context.Context, address string, config *tls.Config, options ...nats.Option) (*nats.Conn, error) {
	first, others, several := strings.Cut(address, ",")
	if !several {
		return connect(ctx, first, config, options)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var conns [2]*nats.Conn
	var errs [2]error
	ended := make(chan struct{})
	// A refusal is the cluster's, so it settles the matter as a connection does.
	settle := func(err error) {
		if err == nil || errors.Is(err, ErrRefused) {
			cancel()
		}
	}
	go func() {
		defer close(ended)
		conns[0], errs[0] = connect(ctx, first, config, options)
		settle(errs[0])
	}()
	select {
	case <-ended:
	case <-time.After(headStart):
	}
	if errs[1] = ctx.Err(); errs[1] == nil {
		conns[1], errs[1] = Connect(ctx, others, config, options...)
		settle(errs[1])
	}
	switch <-ended; {
	case errs[0] == nil && errs[1] == nil:
		conns[1].Close()
		return conns[0], nil
	case errs[0] == nil || errors.Is(errs[0], ErrRefused) && errs[1] != nil:
		return conns[0], errs[0]
	case errs[1] == nil || errors.Is(errs[1], ErrRefused):
		return conns[1], errs[1]
	}
	return nil, fmt.Errorf("%w; %w", errs[0], errs[1])
}

// connect tries again if it is hung up on, which is how a new leader calls in those who wait at an external server.
func connect(ctx context.Context, address string, config *tls.Config, options []nats.Option) (*nats.Conn, error) {
	conn, err := attempt(ctx, address, config, options)
	if errors.Is(err, io.EOF) {
		conn, err = attempt(ctx, address, config, options)
	}
	if IsCertificateAlert(err) {
		err = fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return conn, err
}

// IsCertificateAlert reports whether a server has ended the handshake over the client's certificate, as an external
// one does if that has expired or is from a CA that it does not know.
func IsCertificateAlert(err error) bool {
	// crypto/tls has no exported type for an alert that was received.
	return err != nil && strings.Contains(err.Error(), "remote error: tls: ") && strings.Contains(err.Error(), "certificate")
}

// attempt lets the context bound the handshake, which the client library does not offer.
func attempt(ctx context.Context, address string, config *tls.Config, options []nats.Option) (*nats.Conn, error) {
	var dialErr error
	release := func() bool { return false }
	dial := dialFunc(func(network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: handshakeTimeout}).DialContext(ctx, network, address)
		if dialErr = err; err != nil {
			return nil, err
		}
		release = context.AfterFunc(ctx, func() { _ = conn.Close() })
		return newGreeting(tls.Client(conn, config)), nil
	})
	options = slices.Concat([]nats.Option{nats.Name(ClientName), nats.UserInfo(ClientName, "")}, options)
	conn, err := nats.Connect("tls://"+address, append(options, nats.Secure(config), nats.TLSHandshakeFirst(),
		nats.SetCustomDialer(dial), nats.SkipHostLookup(), nats.NoReconnect(), nats.Timeout(handshakeTimeout))...)
	if !release() && err == nil { // The context ended just as the handshake did.
		conn.Close()
		return nil, ctx.Err()
	}
	if err != nil && strings.HasSuffix(err.Error(), "remote error: tls: internal error") { // TLS has no alert for being busy.
		return nil, fmt.Errorf("%w; more clients are connecting than it can serve, so try again", err)
	}
	if errors.Is(err, nats.ErrNoServers) && dialErr != nil {
		return nil, dialErr // The client library hides the reason.
	}
	if errors.Is(err, os.ErrDeadlineExceeded) && dialErr == nil {
		err = fmt.Errorf("%w; it is overloaded, or is in a cluster that has no leader", err)
	}
	return conn, err
}

// dialFunc makes connections that have TLS already.
type dialFunc func(network, address string) (net.Conn, error)

func (f dialFunc) Dial(network, address string) (net.Conn, error) { return f(network, address) }
func (dialFunc) SkipTLSHandshake() bool                           { return true }
