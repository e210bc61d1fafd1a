package broker

import (
	"crypto/subtle"
	"crypto/x509"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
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
	password string // Of the master's own connections.
	opened   chan struct{}
	open     func()
	closed   atomic.Bool

	// admitting is held for reading from Authorize until the connection is listed. So whoever revokes
	// a key and then asks for its connections misses none that was let in under the old answer.
	admitting sync.RWMutex

	mu          sync.Mutex
	owners      map[uint64]transport.Principal
	connections map[transport.Principal][]uint64
}

func newGate(o Options, password string) *gate {
	g := &gate{
		Options: o, password: password, opened: make(chan struct{}),
		owners: map[uint64]transport.Principal{}, connections: map[transport.Principal][]uint64{},
	}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	return g
}

func (g *gate) shut() {
	g.closed.Store(true)
	g.open()
}

// Check implements server.Authentication.
func (g *gate) Check(c server.ClientAuthentication) bool {
	if c.Kind() != server.CLIENT {
		return false
	}
	claims, state := c.GetOpts(), c.GetTLSConnectionState()
	if state == nil { // Only an in-process connection has no TLS.
		return subtle.ConstantTimeCompare([]byte(claims.Password), []byte(g.password)) == 1 &&
			g.register(c, claims.Username, &server.User{})
	}
	<-g.opened
	if g.closed.Load() {
		return false
	}
	if len(state.PeerCertificates) > 0 {
		return g.admit(c, state.PeerCertificates[0])
	}
	permissions, ok := transport.Applicant(claims.Username).Permissions()
	return ok && g.register(c, enrolAccount, confined(permissions, time.Now().Add(enrolment.ConnectionLife)))
}

func (g *gate) admit(c server.ClientAuthentication, cert *x509.Certificate) bool {
	g.admitting.RLock()
	defer g.admitting.RUnlock()
	p, err := g.Authorize(cert)
	if err != nil {
		g.Log.Info("refused a certificate", "name", cert.Subject.CommonName, "address", c.RemoteAddress(), "reason", err)
		return false
	}
	user := confined(p.Permissions(), cert.NotAfter)
	user.Username = p.String()
	g.remember(c.GetID(), p)
	// A connection that closed before it joined the account is never reported as gone.
	if !g.register(c, fleetAccount, user) || c.RemoteAddress() == nil {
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

func (g *gate) register(c server.ClientAuthentication, account string, user *server.User) bool {
	var err error
	if user.Account, err = g.server.LookupAccount(account); err != nil {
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
	if g.Presence != nil && p.Role == transport.RoleMinion && !g.closed.Load() {
		g.Presence(p, online)
	}
}

func (g *gate) connectionsOf(p transport.Principal) []uint64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.connections[p])
}

// settle waits for the connections that are being admitted.
func (g *gate) settle() {
	g.admitting.Lock()
	defer g.admitting.Unlock()
}

func (g *gate) disconnected(message *nats.Msg) {
	var event struct {
		Client struct {
			ID uint64 `json:"id"`
		} `json:"client"`
	}
	if json.Unmarshal(message.Data, &event) == nil {
		g.forget(event.Client.ID)
	}
}
