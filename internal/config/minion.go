package config

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/host/hostname"
	"github.com/natron-cm/natron/internal/text/textfile"
	"github.com/natron-cm/natron/internal/value"
)

// Minion is the minion's configuration.
type Minion struct {
	Common
	IDGiven   bool     // Whether the id is from the settings, and not detected.
	NewIDFile string   // Where a daemon should keep an id that was only just detected, or "".
	Masters   []string // HOST:PORT of each master, if there are several. Master is then the first.

	ID                  string      `arg:"id"`                                                       // This host's name in the fleet. If unset, the host's full name, found without DNS.
	KeepID              bool        `arg:"minion_id_caching" default:"true"`                         // Keep a detected id in the file minion_id, so that it outlasts a change of host name.
	LowercaseID         bool        `arg:"minion_id_lowercase"`                                      // Put a detected id in lower case.
	RemoveDomain        value.Value `arg:"minion_id_remove_domain"`                                  // A domain to take off a detected id, or True for any.
	AppendDomain        string      `arg:"append_domain"`                                            // A domain to add to the id.
	Master              string      `arg:"master" default:"salt"`                                    // The master's name or address, with an optional port; or a list of the masters of a cluster.
	MasterPort          int         `arg:"master_port" default:"4506"`                               // The master's ret_port.
	MasterType          string      `arg:"master_type" default:"str" choices:"str,failover,disable"` // With failover, a list of masters is tried in its order, and not in a random one. With disable, every call is masterless.
	RandomMaster        bool        `arg:"random_master|master_shuffle"`                             // Try the masters in a random order even with master_type: failover.
	MasterAliveInterval float64     `arg:"master_alive_interval"`                                    // Seconds between pings of the master, which is left after two go unanswered. If 0, it is 3 with several masters, and otherwise 30.
	FileClient          string      `arg:"file_client" default:"remote" choices:"remote,local"`      // With local, every call is masterless.
	Grains              *value.Map  `arg:"grains"`                                                   // Grains to add to the detected ones.
	BackupMode          string      `arg:"backup_mode"`                                              // With minion, file states keep a copy of each file that they replace.
	MinionTrust
	MinionFleet
	MinionEvents
}

// LoadMinion reads the file minion in dir, and what it includes. An empty dir means the
// usual folder. The overrides, from the command line, replace what the files say.
func LoadMinion(dir string, overrides ...value.Entry) (*Minion, error) {
	s, err := read(minionRole, dir, overrides)
	if err != nil {
		return nil, err
	}
	return newMinion(s)
}

// DefaultMinion returns the settings of a minion named "minion" that keeps all its files,
// its configuration folder and its roots too, under rootDir.
func DefaultMinion(rootDir string) *Minion {
	s := confined(minionRole, rootDir)
	s.given.Set("id", "minion")
	return must(newMinion(s))
}

func newMinion(s *settings) (*Minion, error) {
	m := &Minion{}
	if master := s.given.Entry("master"); master != nil && strings.Contains(value.Str(master.Value), "://") {
		// The error has no position, since its line would be shown, and may hold a token's secret.
		return nil, fmt.Errorf("%s: master is HOST or HOST:PORT, not a URL; a line from `natron key token` goes in join_token", master.Origin.Pos())
	}
	several := takeMasters(s.given)
	if several == nil {
		splitMaster(s.given)
	}
	if err := s.bind(m, &m.Common); err != nil {
		return nil, err
	}
	if err := checkPort(s.given, "master_port", m.MasterPort); err != nil {
		return nil, err
	}
	if several != nil {
		if err := m.readMasters(several); err != nil {
			return nil, err
		}
	}
	if m.MasterType == "disable" {
		m.FileClient = "local"
	}
	m.IDGiven = m.ID != ""
	if id := s.given.Entry("id"); !m.IDGiven {
		if err := m.detectID(hostname.FQDN); err != nil {
			return nil, err
		}
	} else if id.Origin != nil && id.Origin.Typed != "" {
		m.ID = id.Origin.Typed // The host 007 is not the host 7.
	}
	if m.AppendDomain != "" && !strings.HasSuffix(m.ID, ".") && !strings.HasSuffix(m.ID, "."+m.AppendDomain) {
		m.ID += "." + m.AppendDomain
	}
	m.Opts.Set("id", m.ID)
	m.Opts.Set("master_port", m.MasterPort)
	m.Opts.Set("file_client", m.FileClient)
	return m, nil
}

// splitMaster reads the other forms of master: a list of one, and host:port.
func splitMaster(given *value.Map) {
	master := given.Entry("master")
	if master == nil {
		return
	}
	if items, ok := value.Sequence(master.Value); ok && len(items) == 1 {
		master.Value = items[0]
	}
	address, isText := master.Value.(string)
	if host, port, err := net.SplitHostPort(address); err == nil {
		master.Value = host
		given.Put(value.Entry{Key: "master_port", Value: port, Origin: master.Origin})
	} else if isText {
		master.Value = strings.Trim(address, "[]")
	}
}

func checkPort(given *value.Map, key string, port int) error {
	if port < 0 || port > 65535 {
		return diag.Errorf(given.Entry(key).Origin.Pos(), "setting %q: %d is not a port", key, port)
	}
	return nil
}

func (m *Minion) detectID(fullName func() string) error {
	if m.KeepID {
		path := filepath.Join(thisLayout().configUnder(m.RootDir), "minion_id")
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		text, err := textfile.Clean(path, data)
		if err != nil {
			return err
		}
		line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
		if m.ID = strings.TrimSpace(line); m.ID != "" && m.ID != "localhost" {
			return nil
		}
		m.NewIDFile = path
	}
	if m.ID = fullName(); m.LowercaseID {
		m.ID = strings.ToLower(m.ID)
	}
	if domain, named := m.RemoveDomain.(string); named {
		m.ID = strings.TrimSuffix(m.ID, "."+domain)
	} else if value.Truthy(m.RemoveDomain) {
		m.ID, _, _ = strings.Cut(m.ID, ".")
	}
	return nil
}
