// Package pki owns what master, minions and operators must agree on about keys and
// certificates: their files, fingerprints, trusted facts, join tokens and TLS settings.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/transport"
)

// NewKey makes a P-256 key. Unlike Ed25519, that curve needs no tables to be computed on
// first use, which would slow every short-lived command.
func NewKey() (*ecdsa.PrivateKey, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) }

// Fingerprint is the SHA-256 of a public key, and so outlasts the key's certificates.
type Fingerprint [sha256.Size]byte

// FingerprintOf hashes a DER SubjectPublicKeyInfo.
func FingerprintOf(publicKey []byte) Fingerprint { return sha256.Sum256(publicKey) }

// ParseFingerprint reads hexadecimal digits, with or without colons.
func ParseFingerprint(text string) (Fingerprint, error) {
	sum, err := hex.DecodeString(strings.ReplaceAll(strings.TrimSpace(text), ":", ""))
	if err != nil || len(sum) != sha256.Size {
		return Fingerprint{}, fmt.Errorf("%q is not a SHA-256 fingerprint", text)
	}
	return Fingerprint(sum), nil
}

func (f Fingerprint) String() string { return strings.ReplaceAll(fmt.Sprintf("% x", f[:]), " ", ":") }

// PrincipalOf reads whom a certificate names. It does not verify the certificate.
func PrincipalOf(cert *x509.Certificate) transport.Principal {
	return transport.Principal{
		Role: transport.Role(strings.Join(cert.Subject.OrganizationalUnit, ",")),
		Name: cert.Subject.CommonName,
	}
}

// RenewalTime is when two thirds of a certificate's life have passed.
func RenewalTime(cert *x509.Certificate) time.Time {
	return cert.NotAfter.Add(-cert.NotAfter.Sub(cert.NotBefore) / 3)
}

// Bundle is the content of a PEM file: a key, certificates, or both.
type Bundle struct {
	Key          *ecdsa.PrivateKey
	Certificates []*x509.Certificate
}

// ReadKey reads a file that must hold a key, and at least so many certificates.
func ReadKey(path string, certificates int) (Bundle, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Bundle{}, err
	}
	return ParseKey(path, data, certificates)
}

// ParseKey is ReadKey for the contents of a file.
func ParseKey(path string, data []byte, certificates int) (Bundle, error) {
	b, err := parseBundle(path, data, certificates)
	if err == nil && b.Key == nil {
		err = fmt.Errorf("%s holds no private key", path)
	}
	return b, err
}

// ReadCertificate reads the first certificate in a file.
func ReadCertificate(path string) (*x509.Certificate, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	b, err := parseBundle(path, data, 1)
	if err != nil {
		return nil, err
	}
	return b.Certificates[0], nil
}

func parseBundle(path string, data []byte, certificates int) (b Bundle, err error) {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if err := b.add(block); err != nil {
			return b, fmt.Errorf("%s: %w", path, err)
		}
	}
	if len(b.Certificates) < certificates {
		return b, fmt.Errorf("%s lacks a certificate", path)
	}
	return b, nil
}

func (b *Bundle) add(block *pem.Block) error {
	if block.Type == "CERTIFICATE" {
		cert, err := x509.ParseCertificate(block.Bytes)
		b.Certificates = append(b.Certificates, cert)
		return err
	}
	if block.Type != "PRIVATE KEY" {
		return fmt.Errorf("it holds a block of type %q, from a newer Natron or another program; this one reads certificates and PKCS #8 keys", block.Type)
	}
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return err
	}
	var ok bool
	if b.Key, ok = key.(*ecdsa.PrivateKey); !ok {
		return errors.New("the key is not an ECDSA key")
	}
	return nil
}

// Write replaces a file with the bundle, for its owner's eyes alone.
func (b Bundle) Write(path string) error {
	text, err := b.Encode()
	if err != nil {
		return err
	}
	return files.WriteAtomic(path, text, 0o600)
}

// Encode gives the bundle in PEM.
func (b Bundle) Encode() (text []byte, err error) {
	if b.Key != nil {
		der, err := x509.MarshalPKCS8PrivateKey(b.Key)
		if err != nil {
			return nil, err
		}
		text = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	}
	for _, cert := range b.Certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})...)
	}
	return text, nil
}

// WriteCertificate replaces a file with one certificate.
func WriteCertificate(path string, cert *x509.Certificate) error {
	return Bundle{Certificates: []*x509.Certificate{cert}}.Write(path)
}
