// Package trust joins the CA, the key store, enrolment and the broker into the master's
// answer to one question: who may connect, and as whom.
package trust

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/master/ca"
	"github.com/natron-cm/natron/master/cluster"
	"github.com/natron-cm/natron/master/enrol"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/enrolment"
	"github.com/natron-cm/natron/transport/pki"
)

// ErrInUse means that the keys can be reached only through the running master.
var ErrInUse = cluster.ErrInUse

// Hooks tell the master what happens. Any may be nil.
type Hooks struct {
	// Presence hears of each minion's first connection and last disconnection. It must not block.
	Presence func(p transport.Principal, online bool)
	// KeyChanging hears of each change before it is stored, and can stop it.
	KeyChanging func(keys.Change) error
	// KeyChanged hears of each key that enters a state, after a revoked key's connections are cut.
	KeyChanged func(keys.Change)
}

// Authority owns the CA and the keys.
type Authority struct {
	Keys     *keys.Store
	Registry *registry.Registry // What the holders of those keys have reported.

	term      *cluster.Term // Nil unless it came from Start.
	service   *enrol.Service
	operators *keys.Operators
	hooks     Hooks
	release   func()
}

// Open takes the keys for work while the master is down. It fails with ErrInUse if it is up, or if they are in a cluster.
func Open(cfg *config.Master, log *slog.Logger) (*Authority, error) {
	if cfg.Clustered() || cluster.Joined(cfg) {
		return nil, inCluster{}
	}
	lock, err := cluster.Lock(cfg)
	if err != nil {
		return nil, err
	}
	a := &Authority{service: &enrol.Service{Config: cfg, Log: log}, release: func() { _ = lock.Close() }}
	if err := a.load(records.FoldersOf(cfg)); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

type inCluster struct{}

func (inCluster) Error() string { return "a cluster's keys are managed through a running master" }
func (inCluster) Unwrap() error { return ErrInUse }

func (a *Authority) load(store records.Store) (err error) {
	s, cfg := a.service, a.service.Config
	if cfg.CertificateTTL < 2 {
		return fmt.Errorf("certificate_ttl is %d, and must be at least 2 seconds", cfg.CertificateTTL)
	}
	if s.Names, err = pki.LoadNames(cfg.Dir); err != nil {
		return err
	}
	if s.CA, err = ca.Open(store); err != nil {
		return err
	}
	if a.operators, err = keys.OpenOperators(store); err != nil {
		return err
	}
	if s.Tokens, err = keys.OpenTokens(store); err != nil {
		return err
	}
	s.Keys, err = keys.Open(keys.Options{Records: store, Names: s.Names, MaxPending: cfg.MaxPendingKeys, Changing: a.changing, Changed: a.changed})
	a.Keys, a.Registry = s.Keys, registry.New(store, s.Keys, s.Log)
	return err
}

// Start opens the keys of a master that leads, and serves enrolment until Close. Clients wait in
// their handshakes until Admit is called.
func Start(ctx context.Context, cfg *config.Master, log *slog.Logger, term *cluster.Term, hooks Hooks) (*Authority, error) {
	a := &Authority{term: term, service: &enrol.Service{Config: cfg, Log: log}, hooks: hooks}
	if err := a.load(term.Records); err != nil {
		return nil, err
	}
	desk, err := enrolment.Listen(term.Enrolment)
	if err != nil {
		return nil, err
	}
	a.service.Send = func(to transport.Applicant, answer enrolment.Answer) {
		if term.Err() == nil {
			desk.Answer(to, answer)
		}
	}
	var serving sync.WaitGroup
	ctx, stop := context.WithCancel(ctx)
	serving.Go(func() { desk.Serve(ctx, a.service.Handle) })
	a.release = func() { stop(); serving.Wait() }
	return a, nil
}

// Admit lets clients in. The master calls it once it has subscribed to all that it serves.
func (a *Authority) Admit() error {
	return a.term.Admit(broker.Policy{Certificate: a.service.CA.Server, Authorize: a.Authorize, Presence: a.hooks.Presence})
}

// Kick closes p's connections, at every master.
func (a *Authority) Kick(p transport.Principal) {
	if a.term != nil {
		a.term.Kick(p)
	}
}

// Close gives up the keys.
func (a *Authority) Close() { a.release() }

// Authorize is the one policy from a certificate to a principal, and so to permissions.
// A signature is not enough: the key must be accepted now, and with these facts.
func (a *Authority) Authorize(cert *x509.Certificate) (transport.Principal, error) {
	if a.isNamedOperator(cert) {
		return pki.PrincipalOf(cert), nil
	}
	if err := a.service.CA.Verify(cert); err != nil {
		return transport.Principal{}, err
	}
	p, fingerprint := pki.PrincipalOf(cert), pki.FingerprintOf(cert.RawSubjectPublicKeyInfo)
	if p == transport.Operator(transport.LocalOperator) && fingerprint == a.service.CA.Operator() {
		return p, nil
	}
	key, accepted := a.Keys.Get(p.Name)
	if p.Role != transport.RoleMinion || !accepted || key.Fingerprint != fingerprint {
		return transport.Principal{}, errors.New("its key is not accepted")
	}
	if !maps.Equal(key.Facts, pki.FactsIn(cert.Extensions)) {
		return transport.Principal{}, errors.New("its key has since been accepted with other facts")
	}
	return p, nil
}

func (a *Authority) changing(change keys.Change) error {
	if a.hooks.KeyChanging == nil {
		return nil
	}
	return a.hooks.KeyChanging(change)
}

func (a *Authority) changed(change keys.Change) {
	a.service.Log.Info("key changed", "minion", change.ID, "state", change.State, "fingerprint", change.Fingerprint)
	if change.Revoked {
		a.Kick(transport.Minion(change.ID))
	}
	if a.hooks.KeyChanged != nil {
		a.hooks.KeyChanged(change)
	}
	a.service.Changed(change)
}
