// Package broker embeds the NATS server: one port, always TLS, and every client confined
// to the subjects of its certificate. Only the master links it.
package broker

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/enrolment"
)

// Accounts share no subjects: applicants cannot so much as name the fleet's.
const (
	fleetAccount  = "FLEET"
	enrolAccount  = "ENROL"
	storeAccount  = "STORE"
	systemAccount = "SYS"
)

const (
	maxApplicants    = 4096
	maxSubscriptions = 1024 // For each connection.
	// With the default of 2 s, thousands of minions that connect at once all time out, for ever.
	handshakeSeconds = 30
)

// Options configure a broker.
type Options struct {
	Host string
	Port int // 0 for any free port.
	// Certificate returns the chain that the broker presents.
	Certificate func() *tls.Certificate
	// Authorize says whose an unverified certificate is, or why it is refused. The client has
	// proved that it holds the key.
	Authorize func(*x509.Certificate) (transport.Principal, error)
	// Presence, if set, hears of each minion's first connection and last disconnection, in order.
	// It must not block or call the broker.
	Presence func(p transport.Principal, online bool)
	Log      *slog.Logger
}

// Broker is a running NATS server.
type Broker struct {
	Enrolment *nats.Conn // The master's connection to applicants.

	fleet, store, system *nats.Conn
	repairing            sync.Mutex
	server               *server.Server
	gate                 *gate
}

// Start listens. Clients wait in their handshakes until Admit is called.
func Start(o Options) (*Broker, error) {
	b := &Broker{gate: newGate(o, rand.Text())}
	options, err := serverOptions(o, b.gate)
	if err != nil {
		return nil, err
	}
	if b.server, err = server.NewServer(options); err != nil {
		return nil, err
	}
	b.gate.server = b.server
	log := &serverLog{log: o.Log, fatal: make(chan error, 1)}
	b.server.SetLogger(log, false, false)
	b.server.Start()
	select {
	case err = <-log.fatal:
	default:
		err = b.connect(o.Log)
	}
	if err != nil {
		b.Close()
		return nil, fmt.Errorf("starting the broker: %w", err)
	}
	return b, nil
}

func serverOptions(o Options, g *gate) (*server.Options, error) {
	options := &server.Options{}
	// Limits on an account can be set only through configuration text.
	err := options.ProcessConfigString(fmt.Sprintf(
		"system_account: %s, accounts { %[1]s {}, %s {}, %s {}, %s { limits { max_connections: %d, max_payload: %d, max_subscriptions: 2 } } }",
		systemAccount, fleetAccount, storeAccount, enrolAccount, maxApplicants, enrolment.MaxRequest))
	if err != nil {
		return nil, err
	}
	options.Host, options.Port = o.Host, o.Port
	if o.Port == 0 {
		options.Port = server.RANDOM_PORT
	}
	options.NoSigs, options.SyncAlways = true, true
	options.MaxConn = 1 << 20
	options.MaxSubs = maxSubscriptions
	options.PingInterval, options.MaxPingsOut, options.DisableShortFirstPing = 20*time.Second, 2, true
	options.TLSTimeout, options.AuthTimeout = handshakeSeconds, handshakeSeconds
	options.MaxClosedClients = 1
	options.CustomClientAuthentication = g
	options.TLSHandshakeFirst = true
	options.TLSConfig = &tls.Config{
		MinVersion:     tls.VersionTLS13,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return o.Certificate(), nil },
		// Authorize verifies, so that a minion with an expired certificate is told so in NATS's
		// words and renews it, and is not left with a broken handshake.
		ClientAuth:             tls.RequestClientCert,
		SessionTicketsDisabled: true,
	}
	return options, nil
}

// connect opens the master's own connections: all at once, as each waits 50 ms for the
// server to see that it does not start with TLS.
func (b *Broker) connect(log *slog.Logger) error {
	var group errgroup.Group
	for account, conn := range map[string]**nats.Conn{fleetAccount: &b.fleet, enrolAccount: &b.Enrolment, storeAccount: &b.store, systemAccount: &b.system} {
		group.Go(func() (err error) {
			*conn, err = nats.Connect("", nats.InProcessServer(b.server), nats.UserInfo(account, b.gate.password),
				nats.Timeout(handshakeSeconds*time.Second), nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond),
				nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
					log.Warn("trouble on the master's connection to its broker", "account", account, "error", err)
				}))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	departures, err := b.system.Subscribe("$SYS.ACCOUNT."+fleetAccount+".DISCONNECT", b.gate.disconnected)
	if err != nil {
		return err
	}
	return errors.Join(departures.SetPendingLimits(-1, -1), b.system.Flush())
}

// Conn is the master's connection to minions and operators.
func (b *Broker) Conn() *nats.Conn { return b.fleet }

// Admit lets clients in. The master calls it once it has subscribed to all that it serves.
func (b *Broker) Admit() { b.gate.open() }

// Addr is where the broker listens.
func (b *Broker) Addr() net.Addr { return b.server.Addr() }

// Kick closes p's connections. Call it after Authorize has begun to refuse p.
func (b *Broker) Kick(p transport.Principal) {
	b.gate.settle()
	for _, id := range b.gate.connectionsOf(p) {
		_ = b.server.DisconnectClientByID(id) // Fails only if it has already gone.
		b.gate.forget(id)
	}
}

// Close stops the broker and waits for it.
func (b *Broker) Close() {
	b.gate.shut()
	for _, conn := range []*nats.Conn{b.system, b.store, b.Enrolment, b.fleet} {
		if conn != nil {
			conn.Close()
		}
	}
	b.server.Shutdown()
	b.server.WaitForShutdown()
}
