// Package ca is the master's certificate authority: it signs, verifies, and replaces its own key.
package ca

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/pki"
)

const (
	// CertificateFile is a copy of the self-signed certificate, for Vault and the like.
	CertificateFile = "ca.crt"

	lifetime = 25 * 365 * 24 * time.Hour
	// clockSkew is how far certificates are backdated, for verifiers whose clocks are behind.
	clockSkew = 24 * time.Hour
)

// CA is safe for concurrent use. Only one process may have its records open. One of them holds all of it,
// so that one write rotates it: its key, its self-signed certificate, and then its lineage.
type CA struct {
	store    records.Store
	rotating sync.Mutex
	current  atomic.Pointer[generation]
}

type generation struct {
	key  *ecdsa.PrivateKey
	cert *x509.Certificate
	// lineage is this CA's key signed by the CA before it, and so on back to the first, which signed
	// itself. It lets a minion that pinned any of them recognise the master.
	lineage  []*x509.Certificate
	roots    *x509.CertPool
	server   *tls.Certificate
	operator pki.Fingerprint
}

// Open loads the CA, or creates one.
func Open(store records.Store) (*CA, error) {
	c := &CA{store: store}
	stored, err := c.read(records.CAKey)
	if errors.Is(err, fs.ErrNotExist) {
		if _, lost := store.Read(records.CACertificate); lost == nil {
			return nil, fmt.Errorf("the CA's key is gone (%w): restore it, or remove %s to start a CA that no enrolled minion will trust", err, CertificateFile)
		}
		return c, c.Rotate()
	} else if err != nil {
		return nil, err
	}
	return c, c.adopt(stored)
}

// Rotate replaces the CA's key. Certificates from before no longer verify.
func (c *CA) Rotate() error {
	c.rotating.Lock()
	defer c.rotating.Unlock()
	key, err := pki.NewKey()
	if err != nil {
		return err
	}
	now := time.Now()
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Natron CA " + rand.Text()[:8]},
		NotBefore: now.Add(-clockSkew), NotAfter: now.Add(lifetime),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	cert, err := (&generation{key: key, cert: template}).sign(template, key.Public())
	if err != nil {
		return err
	}
	stored := pki.Bundle{Key: key, Certificates: []*x509.Certificate{cert, cert}}
	if old := c.current.Load(); old != nil {
		endorsed, err := old.sign(template, key.Public())
		if err != nil {
			return err
		}
		stored.Certificates = append([]*x509.Certificate{cert, endorsed}, old.lineage...)
	}
	if err := c.write(records.CAKey, stored); err != nil {
		return err
	}
	return c.adopt(stored)
}

// adopt starts to use a stored CA, and brings the records that derive from it up to date.
func (c *CA) adopt(stored pki.Bundle) error {
	g := &generation{key: stored.Key, cert: stored.Certificates[0], lineage: stored.Certificates[1:], roots: x509.NewCertPool()}
	g.roots.AddCert(g.cert)
	server, err := g.credentials(&x509.Certificate{
		Subject: pkix.Name{CommonName: pki.MasterName}, DNSNames: []string{pki.MasterName},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, g.lineage...)
	if err != nil {
		return err
	}
	g.server = server.TLS()
	if g.operator, err = c.ensureOperator(g); err != nil {
		return err
	}
	c.current.Store(g)
	return c.write(records.CACertificate, pki.Bundle{Certificates: []*x509.Certificate{g.cert}})
}

func (c *CA) read(name string) (pki.Bundle, error) {
	data, err := c.store.Read(name)
	if err != nil {
		return pki.Bundle{}, err
	}
	return pki.ParseKey(c.store.Where(name), data, 2)
}

// write leaves a record alone that is right.
func (c *CA) write(name string, b pki.Bundle) error {
	data, err := b.Encode()
	if old, _ := c.store.Read(name); err != nil || bytes.Equal(old, data) {
		return err
	}
	return c.store.Write(name, data)
}

func (c *CA) ensureOperator(g *generation) (pki.Fingerprint, error) {
	operator, err := c.read(records.LocalOperator)
	if err != nil || !operator.Certificates[1].Equal(g.cert) {
		if operator, err = g.credentials(clientTemplate(transport.Operator(transport.LocalOperator)), g.cert); err != nil {
			return pki.Fingerprint{}, err
		}
		err = c.write(records.LocalOperator, operator)
	}
	return pki.FingerprintOf(operator.Certificates[0].RawSubjectPublicKeyInfo), err
}

// credentials makes a key and a certificate that last as long as the CA, beside which they are kept.
func (g *generation) credentials(template *x509.Certificate, chain ...*x509.Certificate) (pki.Bundle, error) {
	key, err := pki.NewKey()
	if err != nil {
		return pki.Bundle{}, err
	}
	template.NotBefore, template.NotAfter = g.cert.NotBefore, g.cert.NotAfter
	cert, err := g.sign(template, key.Public())
	return pki.Bundle{Key: key, Certificates: slices.Concat([]*x509.Certificate{cert}, chain)}, err
}

func (g *generation) sign(template *x509.Certificate, key crypto.PublicKey) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, g.cert, key, g.key)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

func clientTemplate(p transport.Principal) *x509.Certificate {
	return &x509.Certificate{
		Subject:  pkix.Name{OrganizationalUnit: []string{string(p.Role)}, CommonName: p.Name},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}
}

// Issue signs a client's certificate for a DER public key.
func (c *CA) Issue(p transport.Principal, publicKey []byte, facts pki.Facts, ttl time.Duration) (*x509.Certificate, error) {
	key, err := x509.ParsePKIXPublicKey(publicKey)
	if err != nil {
		return nil, err
	}
	template, now := clientTemplate(p), time.Now()
	template.NotBefore, template.NotAfter = now.Add(-min(clockSkew, ttl/10)), now.Add(ttl)
	if template.ExtraExtensions, err = facts.Extensions(); err != nil {
		return nil, err
	}
	return c.current.Load().sign(template, key)
}

// Verify checks that a client's certificate is from this CA and in date.
func (c *CA) Verify(cert *x509.Certificate) error {
	_, err := cert.Verify(x509.VerifyOptions{Roots: c.current.Load().roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	return err
}

// Certificate is the CA's own, self-signed.
func (c *CA) Certificate() *x509.Certificate { return c.current.Load().cert }

// Fingerprint is what minions pin.
func (c *CA) Fingerprint() pki.Fingerprint {
	return pki.FingerprintOf(c.Certificate().RawSubjectPublicKeyInfo)
}

// Operator is the fingerprint of the local operator's key.
func (c *CA) Operator() pki.Fingerprint { return c.current.Load().operator }

// Server is the chain that the broker presents. Its key is never stored.
func (c *CA) Server() *tls.Certificate { return c.current.Load().server }
