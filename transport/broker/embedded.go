package broker

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/enrolment"
	"github.com/natron-cm/natron/transport/journal"
)

// With the default of 2 s, thousands of minions that connect at once all time out, for ever.
const handshakeSeconds = 30

// Options configure an embedded server.
type Options struct {
	Host     string
	Port     int    // 0 for any free port.
	Unlisted bool   // It has no port, and serves only as a store.
	Folder   string // Of the store.
	Cluster  *Cluster
	Log      *slog.Logger
}

// Embedded is a Broker that is a NATS server in this process. In a cluster, its Admit, Shut and Kick concern only its own clients.
type Embedded struct {
	options   Options
	server    *server.Server
	gate      *gate
	storage   func() (journal.Backend, error)
	repairing sync.Mutex
	// departures returns once the gate hears of connections that end.
	departures func() error

	mu   sync.Mutex
	kept []Conn
}

// Start listens.
func Start(o Options) (*Embedded, error) {
	b := &Embedded{options: o, gate: newGate(o, rand.Text())}
	b.storage, b.departures = sync.OnceValues(b.openStorage), sync.OnceValue(b.watch)
	b.gate.ready = b.departures
	options, err := serverOptions(o, b.gate)
	if err == nil {
		err = errors.Join(os.MkdirAll(o.Folder, 0o700), os.Chmod(o.Folder, 0o700))
	}
	if err == nil {
		b.server, err = server.NewServer(options)
	}
	if err != nil {
		return nil, err
	}
	b.gate.server = b.server
	log := &serverLog{log: o.Log, fatal: make(chan error, 1)}
	b.server.SetLogger(log, false, false)
	b.server.Start()
	for ready := false; err == nil && !ready; {
		ready = o.Cluster == nil || b.server.ReadyForConnections(50*time.Millisecond) // The routes' port opens later.
		select {
		case err = <-log.fatal:
		default:
		}
	}
	if err != nil {
		b.Close()
		if strings.HasPrefix(err.Error(), "Error listening") { // The server gives only text.
			err = fmt.Errorf("%w; if another program has the port, such as Salt's master, stop it or set ret_port (for a cluster's routes, cluster_pool_port)", err)
		}
		return nil, fmt.Errorf("starting the broker: %w", err)
	}
	return b, nil
}

func serverOptions(o Options, g *gate) (*server.Options, error) {
	options := &server.Options{}
	// Limits on an account can be set only through configuration text.
	err := options.ProcessConfigString(fmt.Sprintf(
		"system_account: %s, accounts { %[1]s {}, %s {}, %s { jetstream: enabled }, %s { limits { max_connections: %d, max_payload: %d, max_subscriptions: %d } } }",
		system, Fleet, store, Enrolment, MaxApplicants, enrolment.MaxRequest, ApplicantSubscriptions))
	if err != nil {
		return nil, err
	}
	options.Host, options.Port = o.Host, o.Port
	if o.Port == 0 {
		options.Port = server.RANDOM_PORT
	}
	options.NoSigs, options.SyncAlways = true, true
	options.DontListen = o.Unlisted
	// Each journal has limits of its own. Without these, the server would set some from the free space.
	options.JetStream, options.StoreDir, options.JetStreamMaxMemory, options.JetStreamMaxStore = true, o.Folder, maxMemory, maxStore
	if o.Cluster != nil {
		o.Cluster.configure(options)
	}
	options.MaxConn = 1 << 20
	options.MaxSubs = MaxSubscriptions
	options.PingInterval, options.MaxPingsOut, options.DisableShortFirstPing = 20*time.Second, 2, true
	options.TLSTimeout, options.AuthTimeout = handshakeSeconds, handshakeSeconds
	options.MaxClosedClients = 1
	options.CustomClientAuthentication = g
	options.TLSHandshakeFirst = true
	options.TLSConfig = &tls.Config{
		MinVersion:     tls.VersionTLS13,
		GetCertificate: g.certificate,
		// Authorize verifies, so that a minion with an expired certificate is told so in NATS's
		// words and renews it, and is not left with a broken handshake.
		ClientAuth:             tls.RequestClientCert,
		SessionTicketsDisabled: true,
	}
	var arrivals turnstile
	options.TLSConfig.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) { return nil, arrivals.pass(turnstileWait) }
	return options, nil
}

// Connect implements Broker.
func (b *Embedded) Connect(account Account) (Conn, error) {
	var watching sync.WaitGroup
	defer watching.Wait()
	if account == Fleet { // Each connection takes 50 ms, so this one is made ahead, alongside.
		watching.Go(func() { _ = b.departures() }) // The gate reports it.
	}
	return b.connect(account)
}

func (b *Embedded) connect(account Account) (Conn, error) {
	return nats.Connect("", nats.InProcessServer(b.server), nats.UserInfo(string(account), b.gate.password),
		nats.Timeout(handshakeSeconds*time.Second), nats.SyncQueueLen(2*MaxApplicants), nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			b.options.Log.Warn("trouble on the master's connection to its broker", "account", account, "error", err)
		}))
}

// keep makes a connection that lasts until Close.
func (b *Embedded) keep(account Account) (Conn, error) {
	conn, err := b.connect(account)
	if err == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.kept = append(b.kept, conn)
	}
	return conn, err
}

func (b *Embedded) watch() error {
	conn, err := b.keep(system)
	if err != nil {
		return err
	}
	departures, err := conn.Subscribe("$SYS.ACCOUNT."+string(Fleet)+".DISCONNECT", b.gate.disconnected)
	if err != nil {
		return err
	}
	return errors.Join(departures.SetPendingLimits(-1, -1), conn.Flush())
}

// Admit implements Broker.
func (b *Embedded) Admit(policy Policy) { b.gate.open(&policy) }

// Shut implements Broker.
func (b *Embedded) Shut() {
	b.gate.open(nil)
	b.gate.settle()
	b.cut(b.gate.roster.All())
	// An applicant that waits for an operator's decision is known only to the master that it asked.
	applicants, err := b.server.Connz(&server.ConnzOptions{Account: string(Enrolment), Limit: MaxApplicants})
	if err != nil {
		return
	}
	for _, applicant := range applicants.Conns {
		if applicant.TLSVersion != "" {
			b.cut([]uint64{applicant.Cid})
		}
	}
}

// Addr implements Broker.
func (b *Embedded) Addr() net.Addr { return b.server.Addr() }

// Kick implements Broker.
func (b *Embedded) Kick(p transport.Principal) {
	b.gate.settle()
	b.cut(b.gate.roster.Of(p))
}

func (b *Embedded) cut(connections []uint64) {
	for _, id := range connections {
		_ = b.server.DisconnectClientByID(id) // Fails only if it has already gone.
		b.gate.roster.Forget(id)
	}
}

// Close implements Broker. It waits for the server to stop.
func (b *Embedded) Close() {
	b.gate.close()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, conn := range b.kept {
		conn.Close()
	}
	b.server.Shutdown()
	b.server.WaitForShutdown()
}
