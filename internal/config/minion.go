package config

import (
	"path/filepath"

	"github.com/natron-cm/natron/internal/args"
	"github.com/natron-cm/natron/internal/value"
)

// Minion is the minion's configuration.
type Minion struct {
	Common
	ID         string     `arg:"id"`                                                  // This host's name in the fleet. Detected and kept in minion_id if unset.
	Master     string     `arg:"master" default:"salt"`                               // The master's name or address.
	MasterPort int        `arg:"master_port" default:"4506"`                          // The master's ret_port.
	FileClient string     `arg:"file_client" default:"remote" choices:"remote,local"` // With local, every call is masterless.
	Grains     *value.Map `arg:"grains"`                                              // Grains to add to the detected ones.
	MinionTrust
	MinionFleet
}

// DefaultMinion returns the settings of a minion named "minion" that keeps all its files,
// its configuration folder and its roots too, under rootDir.
func DefaultMinion(rootDir string) *Minion {
	m := &Minion{}
	_ = args.Bind(m, nil, nil)
	m.ID, m.RootDir, m.Dir = "minion", rootDir, filepath.Join(rootDir, "etc/salt")
	m.CacheDir, m.PKIDir = filepath.Join(rootDir, "var/cache/salt/minion"), filepath.Join(rootDir, "etc/salt/pki/minion")
	m.SockDir = filepath.Join(rootDir, "var/run/salt/minion")
	m.Opts = value.MapOf("id", m.ID)
	return m
}
