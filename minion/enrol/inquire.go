package enrol

import (
	"context"
	"crypto/ecdsa"
	"crypto/x509"
	"errors"
	"io/fs"
	"strings"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/enrolment"
	"github.com/natron-cm/natron/transport/pki"
)

// Inquiry asks a master about a minion's key. It submits no key, spends no token and writes no file.
type Inquiry struct {
	id     *Identity
	hasKey bool
}

// NewInquiry reads what the minion has of its identity.
func NewInquiry(cfg *config.Minion) (*Inquiry, error) {
	if err := transport.ValidID(cfg.ID); err != nil {
		return nil, err
	}
	q := &Inquiry{id: &Identity{cfg: cfg}}
	err := q.id.load(func(cfg *config.Minion) (*ecdsa.PrivateKey, error) {
		stored, err := pki.ReadKey(cfg.KeyFile(), 0)
		if q.hasKey = !errors.Is(err, fs.ErrNotExist); q.hasKey {
			return stored.Key, err
		}
		return pki.NewKey() // To ask with, and never stored.
	})
	if err != nil {
		return nil, err
	}
	q.id.pins.readOnly = true
	return q, nil
}

// Addresses lists the hosts and ports that the minion would connect to.
func (q *Inquiry) Addresses() []string { return strings.Split(q.id.Address(), ",") }

// Key returns the fingerprint of the minion's key, if it has made one.
func (q *Inquiry) Key() (pki.Fingerprint, bool) {
	der, err := x509.MarshalPKIXPublicKey(q.id.key.Public())
	return pki.FingerprintOf(der), q.hasKey && err == nil
}

// Pinned reports whether the minion knows which CA to expect.
func (q *Inquiry) Pinned() bool { return q.id.pins.pinned() || len(q.id.pins.configured) > 0 }

// Ask returns one master's word on the key.
func (q *Inquiry) Ask(ctx context.Context, address string) (answer enrolment.Answer, err error) {
	request := enrolment.Request{Renewal: true}
	if request.CSR, err = pki.NewRequest(q.id.cfg.ID, q.id.key, pki.Attributes{}); err != nil {
		return answer, err
	}
	err = enrolment.Apply(ctx, address, pki.ClientTLS(q.id.pins.verify), q.id.key, request, func(heard enrolment.Answer) bool {
		answer = heard
		return false
	})
	return answer, err
}
