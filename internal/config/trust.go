package config

// MasterTrust holds the settings of keys and enrolment on the master.
type MasterTrust struct{}

// MinionTrust holds the settings with which a minion recognises its master.
type MinionTrust struct{}
