package config

import "path/filepath"

// Integration holds the settings through which other systems reach the master.
type Integration struct {
	AuditLog       string `arg:"audit_log"`       // Where each operator's jobs and runner calls are recorded; audit.jsonl in cachedir if unset.
	OperatorFile   string `arg:"operator_file"`   // The key and certificate that commands connect with, relative to the configuration folder; operator.pem in pki_dir if unset.
	APIAddress     string `arg:"api_address"`     // The HOST:PORT of the HTTPS API, which is off if this is unset.
	APICertificate string `arg:"api_certificate"` // A PEM file with the API's certificate and key; the master's own if unset.
	MetricsAddress string `arg:"metrics_address"` // The HOST:PORT of /metrics and /health, over plain HTTP. They are off if this is unset.
}

// OperatorPath is the file with the key that commands connect with.
func (m *Master) OperatorPath() string { return m.pathOr(m.OperatorFile, m.PKIDir, "operator.pem") }

// AuditPath is the audit log.
func (m *Master) AuditPath() string { return m.pathOr(m.AuditLog, m.CacheDir, "audit.jsonl") }

// APICertificatePath is the API's own certificate and key, or "".
func (m *Master) APICertificatePath() string { return m.pathOr(m.APICertificate, "", "") }

func (m *Master) pathOr(setting, folder, name string) string {
	switch {
	case setting == "":
		return filepath.Join(folder, name)
	case filepath.IsAbs(setting):
		return setting
	}
	return filepath.Join(m.Dir, setting)
}
