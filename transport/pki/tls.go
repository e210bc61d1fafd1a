package pki

import (
	"crypto/ecdsa"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/natron-cm/natron/transport"
)

// MasterName is the name in every master's certificate. A master is known by its CA and not
// by its address, so minions can reach it under any name.
const MasterName = "master.natron.internal"

// OperatorFile is the file in the master's pki_dir with the local operator's key and
// certificate, followed by the CA's certificate.
const OperatorFile = "operator.pem"

// ErrWrongMaster means that a server is not of the CA that the client has pinned.
var ErrWrongMaster = errors.New("the master has another CA")

// TLS presents the bundle's certificates.
func (b Bundle) TLS() *tls.Certificate {
	presented := &tls.Certificate{PrivateKey: b.Key, Leaf: b.Certificates[0]}
	for _, cert := range b.Certificates {
		presented.Certificate = append(presented.Certificate, cert.Raw)
	}
	return presented
}

// EncodeTLS gives in PEM what Bundle.TLS made.
func EncodeTLS(presented *tls.Certificate) ([]byte, error) {
	b := Bundle{Key: presented.PrivateKey.(*ecdsa.PrivateKey)}
	for _, der := range presented.Certificate {
		b.Certificates = append(b.Certificates, &x509.Certificate{Raw: der})
	}
	return b.Encode()
}

// ClientTLS makes a client's settings, in which verify alone judges the master's chain.
func ClientTLS(verify func(chain []*x509.Certificate) error) *tls.Config {
	return &tls.Config{
		MinVersion:         tls.VersionTLS13,
		ServerName:         MasterName,
		InsecureSkipVerify: true, // VerifyConnection checks against a pin, which RootCAs cannot express.
		VerifyConnection:   func(state tls.ConnectionState) error { return verify(state.PeerCertificates) },
	}
}

// VerifyMaster checks that a chain is a master's and leads to the CA with the pinned key. A master
// sends its own certificate, then its CA's, then those of earlier CAs, each signed by the next.
func VerifyMaster(chain []*x509.Certificate, pin Fingerprint) error {
	if len(chain) < 2 {
		return fmt.Errorf("%w: it sent no CA certificate", ErrWrongMaster)
	}
	last := slices.IndexFunc(chain, func(c *x509.Certificate) bool { return FingerprintOf(c.RawSubjectPublicKeyInfo) == pin })
	if last < 1 {
		return fmt.Errorf("%w: its fingerprint is %s, not %s", ErrWrongMaster, FingerprintOf(chain[1].RawSubjectPublicKeyInfo), pin)
	}
	// Dates are not checked: a host with a wrong clock must still reach the master that can put it right.
	for i, cert := range chain[:last] {
		if err := cert.CheckSignatureFrom(chain[i+1]); err != nil {
			return fmt.Errorf("%w: %w", ErrWrongMaster, err)
		}
	}
	if !slices.Contains(chain[0].ExtKeyUsage, x509.ExtKeyUsageServerAuth) {
		return fmt.Errorf("%w: its certificate is not a master's", ErrWrongMaster)
	}
	return nil
}

// OperatorTLS loads an operator's credentials.
func OperatorTLS(file string) (*tls.Config, error) {
	b, err := ReadKey(file, 2)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("no master has run with this configuration: %w", err)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("only the master's user can command it: %w", err)
	case err != nil:
		return nil, err
	}
	pin := FingerprintOf(b.Certificates[1].RawSubjectPublicKeyInfo)
	b.Certificates = b.Certificates[:1]
	config := ClientTLS(func(chain []*x509.Certificate) error { return VerifyMaster(chain, pin) })
	config.Certificates = []tls.Certificate{*b.TLS()}
	if PrincipalOf(b.Certificates[0]).Name == transport.LocalOperator {
		// The cheapest exchange: this connection stays on the machine, where nobody records it for later.
		config.CurvePreferences = []tls.CurveID{tls.CurveP256}
	}
	return config, nil
}
