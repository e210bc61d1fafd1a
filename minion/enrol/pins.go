package enrol

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/transport/pki"
)

// pins are the CAs that a master must descend from: all of them.
type pins struct {
	path       string
	configured map[string]pki.Fingerprint // By the setting that gives it.
	readOnly   bool

	mu   sync.Mutex
	seen *x509.Certificate // The CA that the master had last; nil before first contact.
}

func loadPins(cfg *config.Minion, token pki.JoinToken) (*pins, error) {
	p := &pins{path: cfg.CAFile(), configured: map[string]pki.Fingerprint{}}
	var err error
	if cfg.MasterFinger != "" {
		if p.configured["master_finger"], err = pki.ParseFingerprint(cfg.MasterFinger); err != nil {
			return nil, fmt.Errorf("master_finger: %w", err)
		}
	}
	if token.Secret != "" {
		p.configured["join_token"] = token.CA
	}
	if p.seen, err = pki.ReadCertificate(p.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return p, nil
}

func (p *pins) pinned() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.seen != nil
}

// verify checks a master's chain and pins its CA. After a rotation that moves the pin forward,
// so that the old CA's key is worth nothing from then on.
func (p *pins) verify(chain []*x509.Certificate) error {
	for setting, pin := range p.configured {
		if err := pki.VerifyMaster(chain, pin); err != nil {
			return fmt.Errorf("%w, which %s asks for", err, setting)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	pin := p.seen
	if pin == nil {
		pin = chain[min(1, len(chain)-1)]
	}
	if err := pki.VerifyMaster(chain, pki.FingerprintOf(pin.RawSubjectPublicKeyInfo)); err != nil {
		return fmt.Errorf("%w; if the master was really replaced, remove %s and restart the minion", err, p.path)
	}
	if p.readOnly || chain[1].Equal(p.seen) {
		return nil
	}
	if err := pki.WriteCertificate(p.path, chain[1]); err != nil {
		return err
	}
	p.seen = chain[1]
	return nil
}
