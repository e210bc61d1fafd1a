package trust

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/host"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/pki"
)

// isNamedOperator goes by the key, which TLS has proved that the client holds, and not by
// the signature. So operators outlast a rotation of the CA, and removing one is all it takes.
func (a *Authority) isNamedOperator(cert *x509.Certificate) bool {
	p := pki.PrincipalOf(cert)
	known, ok := a.operators.All()[p.Name]
	return ok && p.Role == transport.RoleOperator && known.Fingerprint == pki.FingerprintOf(cert.RawSubjectPublicKeyInfo).String()
}

// ServerCertificate is the chain that the master presents.
func (a *Authority) ServerCertificate() *tls.Certificate { return a.service.CA.Server() }

// Credentials answers operator.add, in DER.
type Credentials struct {
	Certificate []byte `json:"certificate"`
	CA          []byte `json:"ca"`
}

// AddOperator certifies a new operator's key. `natron operator add` calls it.
type AddOperator struct {
	Name      string `arg:"name,required"`       // The name that operators.yaml gives rules to.
	PublicKey string `arg:"public_key,required"` // DER, in base64.
}

// Run implements call.Action.
func (f AddOperator) Run(ctx context.Context, _ *call.Scope, _ host.Writer) (value.Value, error) {
	return withAuthority(ctx, func(a *Authority) (Credentials, error) {
		if transport.ValidID(f.Name) != nil || access.IsReserved(f.Name) {
			return Credentials{}, fmt.Errorf("%q cannot be an operator's name", f.Name)
		}
		key, err := base64.StdEncoding.DecodeString(f.PublicKey)
		if err != nil {
			return Credentials{}, err
		}
		authority := a.service.CA.Certificate()
		cert, err := a.service.CA.Issue(transport.Operator(f.Name), key, nil, time.Until(authority.NotAfter))
		if err != nil {
			return Credentials{}, err
		}
		return Credentials{cert.Raw, authority.Raw}, a.operators.Update(func(all map[string]keys.Operator) error {
			if _, taken := all[f.Name]; taken {
				return fmt.Errorf("there is already an operator %s; to give them a new key, remove them first", f.Name)
			}
			all[f.Name] = keys.Operator{Fingerprint: pki.FingerprintOf(cert.RawSubjectPublicKeyInfo).String(), Added: time.Now().UTC().Truncate(time.Second)}
			return nil
		})
	})
}

// RemoveOperator revokes an operator's key, and cuts their connections.
type RemoveOperator struct {
	Name string `arg:"name,required"` // The operator.
}

// Run implements call.Action.
func (f RemoveOperator) Run(ctx context.Context, _ *call.Scope, _ host.Writer) (value.Value, error) {
	return withAuthority(ctx, func(a *Authority) (bool, error) {
		err := a.operators.Update(func(all map[string]keys.Operator) error {
			if _, known := all[f.Name]; !known {
				return errors.New("there is no operator " + f.Name)
			}
			delete(all, f.Name)
			return nil
		})
		if err == nil {
			a.Kick(transport.Operator(f.Name))
		}
		return true, err
	})
}

// ListOperators returns each named operator's fingerprint, and when they were added.
type ListOperators struct{}

// Call implements call.Query.
func (ListOperators) Call(ctx context.Context, _ *call.Scope) (value.Value, error) {
	return withAuthority(ctx, func(a *Authority) (map[string]keys.Operator, error) { return a.operators.All(), nil })
}
