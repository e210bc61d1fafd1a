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
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/master/ca"
	"github.com/natron-cm/natron/master/enrol"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/broker"
	"github.com/natron-cm/natron/transport/enrolment"
	"github.com/natron-cm/natron/transport/pki"
)

// ErrInUse means that another process, usually the running master, has the keys open.
var ErrInUse = errors.New("another Natron process is using this pki_dir")

// Hooks tell the master what happens. Either may be nil; neither may block.
type Hooks struct {
	// Presence hears of each minion's first connection and last disconnection.
	Presence func(p transport.Principal, online bool)
	// KeyChanged hears of each key that enters a state, after a revoked key's connections are cut.
	KeyChanged func(keys.Change)
}

// Authority owns a pki_dir.
type Authority struct {
	*broker.Broker // Nil unless it came from Start.
	Keys           *keys.Store
	Registry       *registry.Registry // What the holders of those keys have reported.

	service   *enrol.Service
	operators *keys.Operators
	hooks     Hooks
	lock      *flock.Flock
	stop      context.CancelFunc
	serving   sync.WaitGroup
}

// Open takes the keys for work while the master is down. It fails with ErrInUse if it is up.
func Open(cfg *config.Master, log *slog.Logger) (*Authority, error) {
	if cfg.CertificateTTL < 2 {
		return nil, fmt.Errorf("certificate_ttl is %d, and must be at least 2 seconds", cfg.CertificateTTL)
	}
	if err := os.MkdirAll(cfg.PKIDir, 0o700); err != nil {
		return nil, err
	}
	a := &Authority{lock: flock.New(filepath.Join(cfg.PKIDir, "lock")), service: &enrol.Service{Config: cfg, Log: log}}
	if locked, err := a.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%w: %s", ErrInUse, cfg.PKIDir)
	}
	if err := a.load(cfg); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *Authority) load(cfg *config.Master) (err error) {
	s := a.service
	if s.Names, err = pki.LoadNames(cfg.Dir); err != nil {
		return err
	}
	if s.CA, err = ca.Open(cfg.PKIDir); err != nil {
		return err
	}
	if a.operators, err = keys.OpenOperators(cfg.PKIDir); err != nil {
		return err
	}
	if s.Tokens, err = keys.OpenTokens(cfg.PKIDir); err != nil {
		return err
	}
	s.Keys, err = keys.Open(keys.Options{Dir: cfg.PKIDir, Names: s.Names, MaxPending: cfg.MaxPendingKeys, Changed: a.changed})
	if err != nil {
		return err
	}
	a.Keys = s.Keys
	a.Registry, err = registry.Open(filepath.Join(cfg.CacheDir, "registry"), a.Keys, s.Log)
	return err
}

// Start opens the keys, starts the broker and serves enrolment until Close. Clients wait in
// their handshakes until Admit is called.
func Start(ctx context.Context, cfg *config.Master, log *slog.Logger, hooks Hooks) (*Authority, error) {
	a, err := Open(cfg, log)
	// A key command holds the lock for a moment; a second master holds it for good.
	for giveUp := time.Now().Add(3 * time.Second); errors.Is(err, ErrInUse) && ctx.Err() == nil && time.Now().Before(giveUp); {
		time.Sleep(20 * time.Millisecond)
		a, err = Open(cfg, log)
	}
	if err != nil {
		return nil, err
	}
	a.hooks = hooks
	if err := a.serve(ctx, cfg, log); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *Authority) serve(ctx context.Context, cfg *config.Master, log *slog.Logger) (err error) {
	a.Broker, err = broker.Start(broker.Options{
		Host: cfg.Interface, Port: cfg.RetPort, Log: log,
		Certificate: a.service.CA.Server, Authorize: a.Authorize, Presence: a.hooks.Presence,
	})
	if err != nil {
		return err
	}
	desk, err := enrolment.Listen(a.Enrolment)
	if err != nil {
		return err
	}
	a.service.Send = desk.Answer
	ctx, a.stop = context.WithCancel(ctx)
	a.serving.Go(func() { desk.Serve(ctx, a.service.Handle) })
	return nil
}

// Close stops the broker and gives up the keys.
func (a *Authority) Close() {
	if a.stop != nil {
		a.stop()
	}
	a.serving.Wait()
	if a.Broker != nil {
		a.Broker.Close()
	}
	_ = a.lock.Close()
}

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

func (a *Authority) changed(change keys.Change) {
	a.service.Log.Info("key changed", "minion", change.ID, "state", change.State, "fingerprint", change.Fingerprint)
	if change.Revoked && a.Broker != nil {
		a.Kick(transport.Minion(change.ID))
	}
	if a.hooks.KeyChanged != nil {
		a.hooks.KeyChanged(change)
	}
	a.service.Changed(change)
}
