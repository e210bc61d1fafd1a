// Package trust tests identity end to end: the real broker, CA, key store and key command,
// against real enrolling minions and against clients that step outside the rules.
package trust

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/cluster"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/trust"
	"github.com/natron-cm/natron/minion/enrol"
	"github.com/natron-cm/natron/test/natstest"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/peers"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	patience = 20 * time.Second
	oidRole  = "1.3.6.1.4.1.34380.1.1.13"
	asksDB   = "extension_requests:\n  pp_role: db\n"
)

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func write(t testing.TB, dir, name, text string) string {
	t.Helper()
	check(t, os.MkdirAll(dir, 0o700))
	check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700)) // Some are programs.
	return filepath.Join(dir, name)
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

type master struct {
	*trust.Authority
	Close  func()
	term   *cluster.Term
	t      testing.TB
	cfg    *config.Master
	hooks  trust.Hooks
	server *natstest.Server // Nil if the broker is embedded.
}

func autoAccept(m *master) { m.cfg.AutoAccept = true }

func startMaster(t testing.TB, setup ...func(*master)) *master {
	t.Helper()
	m := &master{t: t, cfg: config.DefaultMaster(t.TempDir())}
	m.cfg.Interface, m.cfg.RetPort = "127.0.0.1", 0
	if natstest.Wanted(t) {
		m.server = natstest.New(t).Provide(m.cfg.PKIDir)
		m.cfg.NATSServers, m.cfg.ClusterReplicas, m.cfg.RetPort = []string{m.server.Address()}, 1, m.server.Port
	}
	for _, change := range setup {
		change(m)
	}
	if m.server != nil {
		m.server.Start()
	}
	m.start()
	t.Cleanup(func() { m.Close() })
	return m
}

func (m *master) start() {
	m.t.Helper()
	member, err := cluster.Join(m.t.Context(), m.cfg, quiet())
	check(m.t, err)
	m.term, err = member.Lead(m.t.Context(), func(*peers.Follower) (func(), error) { return func() {}, nil })
	check(m.t, err)
	m.Authority, err = trust.Start(m.t.Context(), m.cfg, quiet(), m.term, m.hooks)
	check(m.t, err)
	m.Close = sync.OnceFunc(func() { m.Authority.Close(); m.term.Close(); member.Close() })
	if m.server == nil {
		m.cfg.RetPort = m.Addr().(*net.TCPAddr).Port
	}
	check(m.t, m.Admit())
}

func (m *master) Addr() net.Addr { return m.term.Addr() }

// Conn is the master's own connection to minions and operators.
func (m *master) Conn() *nats.Conn { return m.term.Fleet }

func (m *master) try(function string, kwargs ...value.Value) (value.Value, error) {
	scope := call.NewScope(call.Setup{Config: m.cfg.ForHost(""), Functions: call.NewTable(trust.Functions())})
	result, err := scope.Invoke(m.Context(m.t.Context()), call.Request{Function: function, Kwargs: value.MapOf(kwargs...)})
	return result.Value, err
}

func (m *master) run(function string, kwargs ...value.Value) value.Value {
	m.t.Helper()
	answer, err := m.try(function, kwargs...)
	check(m.t, err)
	return answer
}

// rotate replaces the CA, and does what the command then asks for.
func (m *master) rotate() {
	if m.run("key.rotate_ca"); m.server != nil {
		m.server.Provide(m.cfg.PKIDir).Reload()
	}
}

func (m *master) wantState(id string, want keys.State) {
	m.t.Helper()
	if key := m.Keys.Entry(id).Holder; key == nil || key.State != want {
		m.t.Fatalf("the key of %s is %+v, want it %s", id, key, want)
	}
}

// wantFacts checks the master's view of a host's facts, as Python prints them.
func (m *master) wantFacts(id, want string) {
	m.t.Helper()
	m.wantState(id, keys.Accepted)
	key, _ := m.Keys.Get(id)
	if got := value.Repr(key.Trusted().At("extensions")); got != want {
		m.t.Fatalf("%s has the facts %s, want %s", id, got, want)
	}
}

type minion struct {
	t   testing.TB
	cfg *config.Minion
}

// minion makes a new host, with a csr_attributes.yaml if one is given.
func (m *master) minion(id string, attributes ...string) *minion {
	cfg := config.DefaultMinion(m.t.TempDir())
	cfg.ID, cfg.Master, cfg.MasterPort, cfg.AcceptanceWaitTime = id, "127.0.0.1", m.cfg.RetPort, 0.05
	for _, text := range attributes {
		write(m.t, cfg.Dir, "csr_attributes.yaml", text)
	}
	return &minion{m.t, cfg}
}

func (n *minion) withToken(line value.Value) *minion {
	n.cfg.JoinToken, n.cfg.Master, n.cfg.MasterPort = line.(string), "salt", 4506
	return n
}

// try enrols without waiting.
func (n *minion) try() (*enrol.Identity, error) {
	grains, err := wire.Pack(value.MapOf("host", n.cfg.ID))
	if err != nil {
		return nil, err
	}
	return enrol.Obtain(n.t.Context(), n.cfg, quiet(), enrol.Options{NoWait: true, Grains: grains})
}

func (n *minion) enrolled() *enrol.Identity {
	n.t.Helper()
	identity, err := n.try()
	check(n.t, err)
	return identity
}

func (n *minion) refused(text string) {
	n.t.Helper()
	_, err := n.try()
	wantError(n.t, err, text)
}

// waiting enrols in the background. The function that it returns waits for the outcome.
func (n *minion) waiting() func() *enrol.Identity {
	var identity *enrol.Identity
	done := make(chan error, 1)
	ctx, cancel := context.WithTimeout(n.t.Context(), patience)
	go func() {
		defer cancel()
		var err error
		identity, err = enrol.Obtain(ctx, n.cfg, quiet(), enrol.Options{})
		done <- err
	}()
	return func() *enrol.Identity {
		n.t.Helper()
		check(n.t, <-done)
		return identity
	}
}

// dial is a bare NATS client, which does whatever a test tells it to.
func (m *master) dial(config *tls.Config, options ...nats.Option) (*nats.Conn, error) {
	ctx, cancel := context.WithTimeout(m.t.Context(), patience)
	defer cancel()
	conn, err := transport.Connect(ctx, m.Addr().String(), config, append(options, nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))...)
	if err == nil {
		m.t.Cleanup(conn.Close)
	}
	return conn, err
}

func (m *master) connect(config *tls.Config, options ...nats.Option) *nats.Conn {
	m.t.Helper()
	conn, err := m.dial(config, options...)
	check(m.t, err)
	return conn
}

func (m *master) wantShutOut(config *tls.Config, options ...nats.Option) {
	m.t.Helper()
	if _, err := m.dial(config, options...); !errors.Is(err, transport.ErrRefused) {
		m.t.Fatalf("connecting gave %v, want an authorization violation", err)
	}
}

func subscribe(t testing.TB, conn *nats.Conn, subject string) *nats.Subscription {
	t.Helper()
	subscription, err := conn.SubscribeSync(subject)
	check(t, errors.Join(err, conn.Flush()))
	return subscription
}

// wantNext checks the first message. As each sender's messages keep their order, that also
// shows that none which it sent before has got through.
func wantNext(t testing.TB, subscription *nats.Subscription, subject, data string) {
	t.Helper()
	message, err := subscription.NextMsg(patience)
	check(t, err)
	if message.Subject != subject || !bytes.Equal(message.Data, []byte(data)) {
		t.Fatalf("got %q on %s, want %q on %s", message.Data, message.Subject, data, subject)
	}
}
