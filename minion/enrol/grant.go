package enrol

import (
	"crypto/x509"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/pki"
)

const (
	notesFile    = "enrolment.json"
	notesVersion = 1
)

// grant is a certificate, and the notes that are kept beside it if there are any.
type grant struct {
	cert *x509.Certificate

	Version      int       `json:"version"`
	Names        pki.Names `json:"names,omitempty"`         // What the master calls the facts.
	TokenAddress string    `json:"token_address,omitempty"` // So that a used token can be taken out of the configuration.
}

// loadGrant returns nil if there is none that can be used: the master will send it again.
// It fails on a newer release's notes, which a new grant would replace.
func loadGrant(cfg *config.Minion) (*grant, error) {
	g, path := &grant{}, filepath.Join(cfg.PKIDir, notesFile)
	notes, err := os.ReadFile(path)
	damaged := err == nil && (json.Unmarshal(notes, g) != nil || g.Version != notesVersion)
	if g.Version > notesVersion {
		return nil, fmt.Errorf("%s: it has format %d, from a newer Natron; this one reads format %d", path, g.Version, notesVersion)
	}
	if g.cert, err = pki.ReadCertificate(cfg.CertificateFile()); err != nil || damaged || pki.PrincipalOf(g.cert) != transport.Minion(cfg.ID) {
		g = nil
	}
	return g, nil
}

func (g *grant) save(cfg *config.Minion) error {
	dir := cfg.PKIDir
	if len(g.Names) > 0 || g.TokenAddress != "" {
		notes, err := json.Marshal(g)
		if err != nil {
			return err
		}
		if err := files.WriteAtomic(filepath.Join(dir, notesFile), notes, 0o600); err != nil {
			return err
		}
	} else if err := os.RemoveAll(filepath.Join(dir, notesFile)); err != nil {
		return err
	}
	return pki.WriteCertificate(cfg.CertificateFile(), g.cert)
}

func (g *grant) trusted() *value.Map {
	return pki.Trusted(g.cert.Subject.CommonName, pki.FactsIn(g.cert.Extensions), g.Names)
}
