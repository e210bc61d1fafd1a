package config

import (
	"path/filepath"

	"github.com/natron-cm/natron/internal/args"
	"github.com/natron-cm/natron/internal/value"
)

// Master is the master's configuration, which the operator's commands read too.
type Master struct {
	Common
	Interface string `arg:"interface" default:"0.0.0.0"` // The address to listen on.
	RetPort   int    `arg:"ret_port" default:"4506"`     // The one port that minions and operators connect to.
	Timeout   int    `arg:"timeout" default:"5"`         // The default of -t, in seconds.
	MasterTrust
	MasterFleet
}

// DefaultMaster returns the settings of a master that keeps all its files under rootDir.
func DefaultMaster(rootDir string) *Master {
	m := &Master{}
	_ = args.Bind(m, nil, nil)
	m.RootDir, m.Dir = rootDir, filepath.Join(rootDir, "etc/salt")
	m.CacheDir, m.PKIDir = filepath.Join(rootDir, "var/cache/salt/master"), filepath.Join(rootDir, "etc/salt/pki/master")
	m.SockDir = filepath.Join(rootDir, "var/run/salt/master")
	m.Opts = value.MapOf()
	return m
}

// ForHost returns the settings with which the master renders a host's pillar: its own, under that host's id.
func (m *Master) ForHost(id string) *Minion {
	host := &Minion{Common: m.Common, ID: id, FileClient: "local"}
	host.Opts = m.Opts.Clone()
	host.Opts.Set("id", id)
	return host
}
