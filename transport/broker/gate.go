package broker

import (
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/transport"
)

// gate authenticates every client, and knows whose each connection is.
type gate struct {
	Options
	server   *server.Server
	password string       // Of the master's own connections.
	ready    func() error // Returns once disconnected is told of each connection that ends.
	closed   chan struct{}
	close    func()

	// admitting is held for reading from Authorize until the connection is listed. So whoever revokes
	// a key and then asks for its connections misses none that was let in under the old answer.
	admitting sync.RWMutex

	roster *Roster[uint64]

	mu      sync.Mutex
	policy  *Policy       // Nil while the gate is shut.
	changed chan struct{} // Closed when policy is replaced.
}

func newGate(o Options, password string) *gate {
	g := &gate{Options: o, password: password, closed: make(chan struct{}), changed: make(chan struct{})}
	g.roster = NewRoster[uint64](func(p transport.Principal, online bool) {
		policy, _ := g.current()
		policy.Announce(p, online)
	})
	g.close = sync.OnceFunc(func() { g.open(nil); close(g.closed) })
	return g
}

func (g *gate) open(policy *Policy) {
	g.mu.Lock()
	defer g.mu.Unlock()
	close(g.changed)
	g.policy, g.changed = policy, make(chan struct{})
}

func (g *gate) current() (*Policy, <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.policy, g.changed
}

// certificate keeps a client waiting in its handshake until the gate is open.
func (g *gate) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	for giveUp := time.Now().Add(handshakeSeconds * time.Second); ; {
		policy, changed := g.current()
		if policy != nil {
			return policy.Certificate(), g.ready()
		}
		select {
		case <-changed:
		case <-g.closed:
			return nil, ErrUndecided
		case <-time.After(time.Until(giveUp)):
			return nil, ErrUndecided
		}
	}
}

// Check implements server.Authentication.
func (g *gate) Check(c server.ClientAuthentication) bool {
	if c.Kind() != server.CLIENT {
		return false
	}
	claims, state := c.GetOpts(), c.GetTLSConnectionState()
	if state == nil { // Only an in-process connection has no TLS.
		return subtle.ConstantTimeCompare([]byte(claims.Password), []byte(g.password)) == 1 &&
			g.register(c, Account(claims.Username), &server.User{})
	}
	g.admitting.RLock()
	defer g.admitting.RUnlock()
	switch policy, _ := g.current(); {
	case policy == nil:
		return g.hangUp(c)
	case len(state.PeerCertificates) == 0:
		return g.admit(c, policy, nil)
	case g.Cluster.owns(state.PeerCertificates[0]):
		return g.register(c, store, &server.User{})
	default:
		return g.admit(c, policy, state.PeerCertificates[0])
	}
}

// hangUp turns a client away without telling it that it is refused, so that it tries again or elsewhere.
func (g *gate) hangUp(c server.ClientAuthentication) bool {
	_ = g.server.DisconnectClientByID(c.GetID())
	return false
}

func (g *gate) admit(c server.ClientAuthentication, policy *Policy, cert *x509.Certificate) bool {
	a, err := policy.Decide(cert, c.GetOpts().Username, time.Now())
	switch {
	case errors.Is(err, ErrUndecided):
		return g.hangUp(c)
	case errors.Is(err, ErrNoIdentity):
		return false
	case err != nil:
		g.Log.Info("refused a certificate", "name", cert.Subject.CommonName, "address", c.RemoteAddress(), "reason", err)
		return false
	}
	user := &server.User{ConnectionDeadline: a.Until, Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{a.Permissions.Publish}},
		Subscribe: &server.SubjectPermission{Allow: []string{a.Permissions.Subscribe}},
	}}
	if a.Account == Enrolment {
		return g.register(c, Enrolment, user)
	}
	user.Username = a.Principal.String()
	g.roster.Remember(c.GetID(), a.Principal)
	// A connection that closed before it joined the account is never reported as gone.
	if !g.register(c, Fleet, user) || c.RemoteAddress() == nil {
		g.roster.Forget(c.GetID())
		return false
	}
	return true
}

func (g *gate) register(c server.ClientAuthentication, account Account, user *server.User) bool {
	var err error
	if user.Account, err = g.server.LookupAccount(string(account)); err != nil {
		return false
	}
	c.RegisterUser(user)
	return true
}

// settle waits for the connections that are being admitted.
func (g *gate) settle() {
	g.admitting.Lock()
	defer g.admitting.Unlock()
}

func (g *gate) disconnected(message *nats.Msg) {
	var event struct {
		Server struct {
			ID string `json:"id"`
		} `json:"server"`
		Client struct {
			ID uint64 `json:"id"`
		} `json:"client"`
	}
	// The other servers of a cluster number their connections as this one does.
	if json.Unmarshal(message.Data, &event) == nil && event.Server.ID == g.server.ID() {
		g.roster.Forget(event.Client.ID)
	}
}
