// Package external is a broker.Broker on NATS servers that others run. They ask the leading master about each
// client by auth callout. It also owns the configuration that they need, and the checks that they have it.
package external

import (
	"context"
	"crypto/ecdsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/journal"
	"github.com/natron-cm/natron/transport/pki"
)

const (
	// patience is for a handshake, and for a server's answer.
	patience   = 5 * time.Second
	retryPause = 200 * time.Millisecond
	// connectPatience is longer than a lease, so a master that reaches no server is deposed, and does not fail.
	connectPatience = 10 * time.Second
)

// Options say how to reach the servers.
type Options struct {
	Servers  []string          // Each is HOST:PORT.
	Key      *ecdsa.PrivateKey // The cluster's, from which the masters' NATS keys are derived.
	CAFile   string            // The CA that the servers' certificate must be from. It is read for each connection.
	Replicas int
	Log      *slog.Logger
}

// Broker implements broker.Broker. Its Begin, Admit, Shut and Kick concern every server, so only the leader calls them.
type Broker struct {
	Options
	keys  keys
	store *nats.Conn
	gate  atomic.Pointer[gate] // Nil unless this master leads.
}

// Start waits until a server can be reached, and fails if the servers are not set up as they must be.
func Start(ctx context.Context, o Options) (*Broker, error) {
	b, err := newBroker(o)
	if err != nil {
		return nil, err
	}
	for said := ""; ; {
		err := b.check(ctx)
		if err == nil {
			b.store, err = b.dial(store, nil)
		}
		if err == nil {
			return b, nil
		} else if isFault(err) {
			return nil, err
		} else if err.Error() != said {
			said = err.Error()
			o.Log.Warn("waiting for the NATS servers", "servers", b.Addr(), "cause", err)
		}
		if clock.Sleep(ctx, retryPause) != nil {
			return nil, ctx.Err()
		}
	}
}

func newBroker(o Options) (*Broker, error) {
	derived, err := deriveKeys(o.Key)
	return &Broker{Options: o, keys: derived}, err
}

// DialStorage gives a command on a master's machine the cluster's JetStream. The caller closes the connection.
func DialStorage(o Options) (journal.Backend, error) {
	b, err := newBroker(o)
	if err == nil {
		b.store, err = b.dial(store, nil)
	}
	if err != nil {
		return journal.Backend{}, err
	}
	return b.Storage()
}

func (b *Broker) tls() *tls.Config {
	return pki.ClientTLS(func(chain []*x509.Certificate) error {
		ca, err := pki.ReadCertificate(b.CAFile)
		if err != nil {
			return err
		}
		return pki.VerifyMaster(chain, pki.FingerprintOf(ca.RawSubjectPublicKeyInfo))
	})
}

// dial connects as one of the masters' users. The connection is made again whenever it is lost, and lost is told.
func (b *Broker) dial(as account, lost func(error)) (*nats.Conn, error) {
	user := b.keys.users[as]
	conn, err := nats.Connect("tls://"+strings.Join(b.Servers, ",tls://"),
		nats.Secure(b.tls()), nats.TLSHandshakeFirst(), nats.Nkey(user.public, user.Sign), nats.Name("natron master"),
		nats.CustomInboxPrefix(inboxPrefix), nats.IgnoreDiscoveredServers(), nats.Timeout(patience), nats.PingInterval(2*time.Second),
		nats.MaxReconnects(-1), nats.ReconnectWait(retryPause), nats.ReconnectJitter(0, retryPause), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectBufSize(-1), // What was held back could be sent after another master has taken over.
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil && lost != nil {
				lost(fmt.Errorf("the connection to the NATS server was lost: %w", err))
			}
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			b.Log.Warn("trouble on the master's connection to the NATS server", "account", as, "error", err)
		}))
	return conn, explain(as, err)
}

// Begin starts a leader's term: it closes the connections that the servers have kept from the last, and new ones wait
// for Admit. Shut must follow. If one of the term's own connections is lost, then lost is called: messages may be gone
// while the clients are still connected, which only a new term puts right.
func (b *Broker) Begin(lost func(error)) error {
	g := newGate(b, lost)
	b.gate.Store(g)
	if err := g.open(); err != nil {
		return fmt.Errorf("cannot take clients from the NATS servers: %w", err)
	}
	return nil
}

// Connect implements broker.Broker.
func (b *Broker) Connect(in broker.Account) (broker.Conn, error) {
	var lost func(error)
	if g := b.gate.Load(); g != nil {
		lost = g.lost
	}
	for giveUp := time.Now().Add(connectPatience); ; time.Sleep(retryPause) {
		if conn, err := b.dial(accountOf(in), lost); err == nil || time.Now().After(giveUp) {
			return conn, err
		}
	}
}

// Storage implements broker.Broker. The servers' disks are out of sight, so a full one shows only as a write that fails.
func (b *Broker) Storage() (journal.Backend, error) {
	return journal.Backend{Conn: b.store, Replicas: b.Replicas, Room: func(int) error { return nil }}, nil
}

// Admit implements broker.Broker. The servers have a copy of the policy's certificate, from Setup.
func (b *Broker) Admit(policy broker.Policy) {
	if g := b.gate.Load(); g != nil {
		g.policy = &policy
		close(g.decisive)
	}
}

// Shut implements broker.Broker. What it cannot reach, the next Begin does.
func (b *Broker) Shut() {
	if g := b.gate.Swap(nil); g != nil {
		g.shut()
	}
}

// Kick implements broker.Broker. A server that cannot be reached loses all its clients as soon as it can.
func (b *Broker) Kick(p transport.Principal) {
	if g := b.gate.Load(); g != nil {
		g.settle()
		g.kick(g.roster.Of(p))
	}
}

// Addr implements broker.Broker.
func (b *Broker) Addr() net.Addr { return addresses(strings.Join(b.Servers, ",")) }

type addresses string

func (addresses) Network() string  { return "tcp" }
func (a addresses) String() string { return string(a) }

// Close implements broker.Broker.
func (b *Broker) Close() {
	b.Shut()
	b.store.Close()
}

// explain makes a fault of an error that trying again would not mend.
func explain(as account, err error) error {
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	// A server passes a user that it does not know to the callout. If no master is there, it pings before it refuses.
	held := err != nil && strings.Contains(err.Error(), "got 'PING'")
	switch {
	case errors.Is(err, pki.ErrWrongMaster):
		return faultf("the NATS server does not show a certificate from this master's CA (%v): give it the files that `natron nats-config` writes, and reload it", err)
	case plain:
		return faultf("the NATS server does not start with TLS: give it the tls block of %s, which has handshake_first", MainFile)
	case transport.IsCertificateAlert(err):
		return faultf("the NATS server demands a certificate of every client, so no minion could enrol: set `verify: optional` in its tls block")
	case held, errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrNkeysNotSupported):
		return faultf("the NATS server does not know this master's user %s: give it the files that `natron nats-config` writes, and every master the same cluster.pem", as)
	}
	return err
}
