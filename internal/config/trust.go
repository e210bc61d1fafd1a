package config

// MasterTrust holds the settings of keys and enrolment on the master.
type MasterTrust struct {
	AutoAccept     bool     `arg:"auto_accept"`                       // Accept every new name, with the trusted facts that it asks for. For test fleets.
	Autosign       []string `arg:"autosign"`                          // Globs of names to accept, with no trusted facts.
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
