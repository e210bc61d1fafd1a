package config

import "path/filepath"

// KeyFile is the path of the minion's private key.
func (m *Minion) KeyFile() string { return filepath.Join(m.PKIDir, "minion.key") }

// CertificateFile is the path of the minion's certificate.
func (m *Minion) CertificateFile() string { return filepath.Join(m.PKIDir, "minion.crt") }

// CAFile is the path of the certificate of the CA that the minion has pinned.
func (m *Minion) CAFile() string { return filepath.Join(m.PKIDir, "ca.crt") }
