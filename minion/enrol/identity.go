// Package enrol gets a minion its certificate, keeps it fresh, and knows which master to trust.
package enrol

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/pki"
)

// Options say how to enrol.
type Options struct {
	Grains []byte // Encoded, for the master to approve with the key.
	NoWait bool   // Fail, and do not wait, if the master is down or has not accepted the key.
}

// Identity is a minion's key and its current certificate. It is safe for concurrent use.
type Identity struct {
	cfg      *config.Minion
	log      *slog.Logger
	options  Options
	address  string
	token    pki.JoinToken
	key      *ecdsa.PrivateKey
	pins     *pins
	current  atomic.Pointer[grant]
	renewing chan struct{} // A lock that can be given up on.
}

// Obtain loads the minion's identity, or enrols until it has one. With a certificate on disk
// that is still valid, it does not use the network.
func Obtain(ctx context.Context, cfg *config.Minion, log *slog.Logger, options Options) (*Identity, error) {
	if err := transport.ValidID(cfg.ID); err != nil {
		return nil, err
	}
	id := &Identity{cfg: cfg, log: log, options: options, renewing: make(chan struct{}, 1)}
	if err := id.load(loadKey); err != nil {
		return nil, err
	}
	if g := id.current.Load(); g == nil || time.Now().After(g.cert.NotAfter) || !id.pins.pinned() {
		if err := id.Renew(ctx); err != nil {
			return nil, err
		}
	}
	return id, nil
}

func (id *Identity) load(key func(*config.Minion) (*ecdsa.PrivateKey, error)) (err error) {
	if id.cfg.JoinToken != "" {
		if id.token, err = pki.ParseJoinToken(id.cfg.JoinToken); err != nil {
			return err
		}
	}
	if id.key, err = key(id.cfg); err != nil {
		return err
	}
	if id.pins, err = loadPins(id.cfg, id.token); err != nil {
		return err
	}
	g, err := loadGrant(id.cfg)
	if err != nil {
		return err
	}
	id.address = id.cfg.MasterAddress()
	if g != nil && id.key.PublicKey.Equal(g.cert.PublicKey) {
		id.current.Store(g)
		id.token.Address = cmp.Or(id.token.Address, g.TokenAddress)
	}
	if id.cfg.Master == "salt" && id.cfg.Masters == nil { // The default, so not set.
		id.address = cmp.Or(id.token.Address, id.address)
	}
	id.address = id.cfg.InTurn(id.address)
	return nil
}

// loadKey makes the key on first use: under a lock, as the daemon and `natron call` may start together.
func loadKey(cfg *config.Minion) (*ecdsa.PrivateKey, error) {
	dir, path := cfg.PKIDir, cfg.KeyFile()
	stored, err := pki.ReadKey(path, 0)
	if !errors.Is(err, fs.ErrNotExist) {
		return stored.Key, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()
	if stored, err = pki.ReadKey(path, 0); !errors.Is(err, fs.ErrNotExist) {
		return stored.Key, err
	}
	if stored.Key, err = pki.NewKey(); err != nil {
		return nil, err
	}
	return stored.Key, stored.Write(path)
}

// Address is the master's host and port, or those of several with commas between them.
func (id *Identity) Address() string { return id.address }

// Ping is how often the master should be pinged, or 0 for the usual.
func (id *Identity) Ping() time.Duration {
	return clock.Seconds(id.cfg.MasterAliveInterval)
}

// TLS returns settings that present the newest certificate and accept only the pinned master.
func (id *Identity) TLS() *tls.Config {
	config := pki.ClientTLS(id.pins.verify)
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		return pki.Bundle{Key: id.key, Certificates: []*x509.Certificate{id.current.Load().cert}}.TLS(), nil
	}
	return config
}

// Trusted makes the `trusted` variable from the certificate.
func (id *Identity) Trusted() *value.Map { return id.current.Load().trusted() }

// Trusted makes the `trusted` variable of a masterless run. No master vouches for it, so
// `authenticated` is "local". The facts are those of the certificate, if the host has one.
func Trusted(cfg *config.Minion) (*value.Map, error) {
	g, err := loadGrant(cfg)
	if err != nil {
		return nil, err
	}
	trusted := pki.Trusted(cfg.ID, nil, nil)
	if g != nil {
		trusted = g.trusted()
	}
	trusted.Set("authenticated", "local")
	return trusted, nil
}
