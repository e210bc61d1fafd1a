package broker

import (
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/enrolment"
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

	mu          sync.Mutex
	policy      *Policy       // Nil while the gate is shut.
	changed     chan struct{} // Closed when policy is replaced.
	owners      map[uint64]transport.Principal
	connections map[transport.Principal][]uint64
}

func newGate(o Options, password string) *gate {
	g := &gate{
		Options: o, password: password, closed: make(chan struct{}), changed: make(chan struct{}),
		owners: map[uint64]transport.Principal{}, connections: map[transport.Principal][]uint64{},
	}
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
		permissions, ok := transport.Applicant(claims.Username).Permissions()
		return ok && g.register(c, Enrolment, confined(permissions, time.Now().Add(enrolment.ConnectionLife)))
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
	p, err := policy.Authorize(cert)
	if errors.Is(err, ErrUndecided) {
		return g.hangUp(c)
	} else if err != nil {
		g.Log.Info("refused a certificate", "name", cert.Subject.CommonName, "address", c.RemoteAddress(), "reason", err)
		return false
	}
	user := confined(p.Permissions(), cert.NotAfter)
	user.Username = p.String()
	g.remember(c.GetID(), p)
	// A connection that closed before it joined the account is never reported as gone.
	if !g.register(c, Fleet, user) || c.RemoteAddress() == nil {
		g.forget(c.GetID())
		return false
	}
	return true
}

func confined(p transport.Permissions, until time.Time) *server.User {
	return &server.User{ConnectionDeadline: until, Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{p.Publish}},
		Subscribe: &server.SubjectPermission{Allow: []string{p.Subscribe}},
	}}
}

func (g *gate) register(c server.ClientAuthentication, account Account, user *server.User) bool {
	var err error
	if user.Account, err = g.server.LookupAccount(string(account)); err != nil {
		return false
	}
	c.RegisterUser(user)
	return true
}

func (g *gate) remember(id uint64, p transport.Principal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if _, known := g.owners[id]; known {
		return
	}
	g.owners[id] = p
	g.connections[p] = append(g.connections[p], id)
	if len(g.connections[p]) == 1 {
		g.announce(p, true)
	}
}

func (g *gate) forget(id uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	p, known := g.owners[id]
	if !known {
		return
	}
	delete(g.owners, id)
	g.connections[p] = slices.DeleteFunc(g.connections[p], func(other uint64) bool { return other == id })
	if len(g.connections[p]) == 0 {
		delete(g.connections, p)
		g.announce(p, false)
	}
}

func (g *gate) announce(p transport.Principal, online bool) {
	if g.policy != nil && g.policy.Presence != nil && p.Role == transport.RoleMinion {
		g.policy.Presence(p, online)
	}
}

func (g *gate) connectionsOf(p transport.Principal) []uint64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.connections[p])
}

func (g *gate) all() []uint64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Keys(g.owners))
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
		g.forget(event.Client.ID)
	}
}
