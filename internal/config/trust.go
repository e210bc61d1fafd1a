package config

import (
	"os"
	"slices"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/value"
)

// MasterTrust holds the settings of keys and enrolment on the master.
type MasterTrust struct {
	AutoAccept     bool     `arg:"auto_accept"`                       // Accept every new name, with the trusted facts that it asks for. For test fleets.
	Autosign       []string `arg:"autosign"`                          // Globs of names to accept, with no trusted facts. Or, as in Puppet, the path of an autosign_policy or an autosign_file.
	AutosignFile   string   `arg:"autosign_file"`                     // A file of such globs or regular expressions, one a line.
	AutosignPolicy string   `arg:"autosign_policy"`                   // A program that gets a name and its request, and accepts both by exiting with 0.
	AutorejectFile string   `arg:"autoreject_file"`                   // A file like autosign_file, of names to reject. It overrides every other rule.
	MaxPendingKeys int      `arg:"max_pending_keys" default:"10000"`  // How many requests may wait for an operator.
	CertificateTTL int      `arg:"certificate_ttl" default:"7776000"` // Seconds for which a minion's certificate is valid: 90 days.
}

// MinionTrust holds the settings with which a minion recognises its master.
type MinionTrust struct {
	MasterFinger       string  `arg:"master_finger"`                     // The fingerprint of the master's CA, from `natron key finger-all`.
	JoinToken          string  `arg:"join_token,secret"`                 // A line from `natron key token`. It stands in for master and master_finger too.
	AcceptanceWaitTime float64 `arg:"acceptance_wait_time" default:"10"` // The longest pause between attempts to enrol, in seconds.
}

// readAutosign takes Puppet's forms of the setting, which would otherwise pass for globs that match nothing.
func (m *Master) readAutosign(e *value.Entry) error {
	isPath := func(text string) bool { return strings.ContainsAny(text, `/\`) }
	switch {
	case e == nil:
		return nil
	case e.Value == true:
		return diag.Errorf(e.Origin.Pos(), `setting "autosign": want globs of names, or a path`).
			WithHelp("to accept every name, write ['*'], or set auto_accept")
	case e.Value == false:
		m.Autosign = nil
	case slices.ContainsFunc(m.Autosign, isPath):
		setting := &m.AutosignFile
		if info, err := os.Stat(m.InDir(m.Autosign[0])); err == nil && info.Mode()&0o111 != 0 {
			setting = &m.AutosignPolicy
		}
		if len(m.Autosign) > 1 || *setting != "" {
			return diag.Errorf(e.Origin.Pos(), `setting "autosign": a path must stand alone`).
				WithHelp("use autosign_file and autosign_policy to combine rules")
		}
		*setting, m.Autosign = m.Autosign[0], nil
	}
	return nil
}
