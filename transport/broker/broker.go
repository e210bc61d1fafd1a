// Package broker is what a master needs of NATS, and the embedded server that provides it: one
// port, always TLS, and every client confined to the subjects of its certificate. Only the master links it.
package broker

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"

	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/journal"
)

// Account is a space of subjects. Accounts share none: applicants cannot so much as name the fleet's.
type Account string

// The accounts.
const (
	Fleet     Account = "FLEET" // Minions and operators.
	Enrolment Account = "ENROL" // Clients with no certificate.
	store     Account = "STORE" // JetStream, and what masters say to one another.
	system    Account = "SYS"
)

// Conn is one of the master's own connections.
type Conn = *nats.Conn

// Broker is all that a master uses of NATS.
type Broker interface {
	// Connect opens a connection with every right in an account. The caller closes it.
	Connect(Account) (Conn, error)
	// Storage gives JetStream, in an account that only masters are in.
	Storage() (journal.Backend, error)
	// Admit lets clients in by a policy. Until then they wait in their handshakes.
	Admit(Policy)
	// Shut undoes Admit, and closes every client's connection. A client takes a lost connection as the
	// sign to ask again and to say hello again, so none may be left from one Admit to the next.
	Shut()
	// Kick closes p's connections. Call it after the policy has begun to refuse p.
	Kick(p transport.Principal)
	// Addr is where clients connect.
	Addr() net.Addr
	// Close ends the connection of Storage, and all others.
	Close()
}

// Policy says who may connect.
type Policy struct {
	// Certificate returns the chain that clients are shown.
	Certificate func() *tls.Certificate
	// Authorize says whose an unverified certificate is, or why it is refused. The client has
	// proved that it holds the key.
	Authorize func(*x509.Certificate) (transport.Principal, error)
	// Presence, if set, hears of each minion's first connection to a broker and last disconnection, in order.
	// It must not block or call the broker.
	Presence func(p transport.Principal, online bool)
}

// ErrUndecided is Authorize's error when it cannot tell. The client loses its connection, and is not told that it is refused.
var ErrUndecided = errors.New("no master leads the cluster")
