package restart

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/internal/host/power"
)

const (
	formatVersion = 1
	// window is how long a reboot counts against its state, and how long a run waits for one that is overdue.
	window = 24 * time.Hour
)

// record is the file that outlasts the reboot.
type record struct {
	Version int
	Reboots []reboot
	Run     *Suspended `json:",omitempty"`
}

// reboot is one that a state has ordered.
type reboot struct {
	State, Boot string
	At          time.Time
}

// Suspended is a run that has ended with an order to go down.
type Suspended struct {
	Origin
	Order    power.Order
	Boot     string
	At       time.Time
	Resume   bool
	Finished map[string]Finished `json:",omitempty"`
}

// Origin says what started a run.
type Origin struct {
	Job   string
	Call  []byte // The function and its arguments, as their owner packs them.
	Local bool   // It was a masterless call, whose tree the daemon may not have.
}

// Finished is all that is kept of a state, as its changes may hold secrets.
type Finished struct{ Failed, Changed bool }

// Store keeps the record in a minion's cachedir.
type Store string

func (s Store) path() string { return filepath.Join(string(s), "restart.json") }

func (s Store) read() (r record, err error) {
	data, err := os.ReadFile(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	var header struct{ Version int }
	if err = json.Unmarshal(data, &header); err == nil && header.Version != formatVersion {
		err = fmt.Errorf("it has version %d, and this release reads %d", header.Version, formatVersion)
	} else if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		return r, fmt.Errorf("cannot read %s; remove it to allow reboots again: %w", s.path(), err)
	}
	return r, nil
}

func (s Store) write(r record) error {
	r.Version = formatVersion
	data, err := json.Marshal(r)
	if err == nil {
		err = os.MkdirAll(string(s), 0o700)
	}
	if err != nil {
		return err
	}
	return files.WriteAtomic(s.path(), data, 0o600)
}

// Owed returns the order of the given job, if the host has not gone down since.
func (s Store) Owed(m power.Machine, job string) (*power.Order, error) {
	r, err := s.read()
	if err != nil || r.Run == nil || r.Run.Job != job {
		return nil, err
	}
	if boot, err := m.BootID(); err != nil || boot != r.Run.Boot {
		return nil, err
	}
	return &r.Run.Order, nil
}

// Take returns the run to resume, if the host has booted since and wanted accepts it. It forgets the run
// first, so that one which brings the host down is not tried again.
func (s Store) Take(m power.Machine, wanted func(Origin) bool) (*Suspended, error) {
	r, err := s.read()
	run := r.Run
	if err != nil || run == nil {
		return nil, err
	}
	boot, err := m.BootID()
	overdue := time.Since(run.At) > run.Order.Delay+window
	if err != nil || boot == run.Boot || run.Resume && !overdue && !wanted(run.Origin) {
		return nil, err
	}
	r.Run = nil
	switch err := s.write(r); {
	case err != nil || !run.Resume:
		return nil, err
	case overdue:
		return nil, fmt.Errorf("job %s is not resumed: it ordered its reboot at %s, over a day ago", run.Job, run.At.Format(time.DateTime))
	}
	return run, nil
}
