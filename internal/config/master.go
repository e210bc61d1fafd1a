package config

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/natron-cm/natron/internal/value"
)

// Master is the master's configuration, which the operator's commands read too.
type Master struct {
	Common
	Interface string  `arg:"interface" default:"0.0.0.0"` // The address to listen on.
	RetPort   int     `arg:"ret_port" default:"4506"`     // The one port that minions and operators connect to.
	Timeout   float64 `arg:"timeout" default:"5"`         // The default of -t: seconds of silence after which the master checks on a minion.
	MasterTrust
	MasterFleet
	MasterEvents
	MasterClassify
	MasterCluster
	Git
	Integration
}

// LoadMaster reads the file master in dir, and what it includes. An empty dir means the
// usual folder. The overrides, from the command line, replace what the files say.
func LoadMaster(dir string, overrides ...value.Entry) (*Master, error) {
	s, err := read(masterRole, dir, overrides)
	if err != nil {
		return nil, err
	}
	return newMaster(s)
}

// DefaultMaster returns the settings of a master that keeps all its files under rootDir.
func DefaultMaster(rootDir string) *Master {
	return must(newMaster(confined(masterRole, rootDir)))
}

func newMaster(s *settings) (*Master, error) {
	m := &Master{}
	if err := s.bind(m, &m.Common); err != nil {
		return nil, err
	}
	if err := m.readAutosign(s.given.Entry("autosign")); err != nil {
		return nil, err
	}
	if err := checkPort(s.given, "ret_port", m.RetPort); err != nil {
		return nil, err
	}
	if err := m.checkCluster(s.given); err != nil {
		return nil, err
	}
	return m, nil
}

// ForHost returns the settings with which the master renders a host's pillar: its own, under that host's id.
func (m *Master) ForHost(id string) *Minion {
	host := &Minion{Common: m.Common, ID: id, FileClient: "local"}
	host.Opts = m.Opts.Clone()
	host.Opts.Set("id", id)
	return host
}

// InDir makes a relative path start at the configuration folder.
func (m *Master) InDir(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(m.Dir, path)
}

// Guarded resolves the path of a file that decides what minions get, and refuses one that anybody could rewrite.
// A relative path starts at the configuration folder.
func (m *Master) Guarded(path string) (string, error) {
	path = m.InDir(path)
	info, err := os.Stat(path)
	if err == nil && info.Mode()&0o002 != 0 {
		return path, fmt.Errorf("%s is writable by everyone", path)
	} else if err != nil {
		return path, err
	}
	return filepath.Abs(path)
}
