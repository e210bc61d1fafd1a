// Package key holds the functions that show a minion's key and the CA that it has pinned.
package key

import (
	"context"
	"crypto/x509"
	"fmt"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport/pki"
)

// Functions lists the package's functions.
func Functions() []call.Function {
	return []call.Function{call.Observer[Finger]("key.finger"), call.Observer[FingerMaster]("key.finger_master")}
}

// Finger gives the fingerprint of this minion's key, to compare with `natron key finger` before accepting it.
type Finger struct{}

// Call implements call.Query.
func (Finger) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	stored, err := pki.ReadKey(s.Config.KeyFile(), 0)
	if err != nil {
		return nil, fmt.Errorf("this minion has not enrolled: %w", err)
	}
	der, err := x509.MarshalPKIXPublicKey(stored.Key.Public())
	return pki.FingerprintOf(der).String(), err
}

// FingerMaster gives the fingerprint of the CA that this minion has pinned.
type FingerMaster struct{}

// Call implements call.Query.
func (FingerMaster) Call(_ context.Context, s *call.Scope) (value.Value, error) {
	ca, err := pki.ReadCertificate(s.Config.CAFile())
	if err != nil {
		return nil, err
	}
	return pki.FingerprintOf(ca.RawSubjectPublicKeyInfo).String(), nil
}
