package keys

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/host/files"
)

const operatorsVersion = 1

// Operator is the key that an operator's name stands for.
type Operator struct {
	Fingerprint string    `json:"fingerprint"`
	Added       time.Time `json:"added"`
}

type operatorsFile struct {
	Version   int                 `json:"version"`
	Operators map[string]Operator `json:"operators"`
}

// Operators holds the named operators' keys. It is safe for concurrent use.
type Operators struct {
	path  string
	mutex sync.Mutex
	known map[string]Operator // Replaced, never changed.
}

// OpenOperators reads those of a pki_dir.
func OpenOperators(dir string) (*Operators, error) {
	o := &Operators{path: filepath.Join(dir, "operators.json")}
	data, err := os.ReadFile(o.path)
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	}
	var stored operatorsFile
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err == nil && stored.Version != operatorsVersion {
		err = fmt.Errorf("it has format %d, and this release reads %d", stored.Version, operatorsVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.path, err)
	}
	o.known = stored.Operators
	return o, nil
}

// All returns the operators by name. Callers must not change the map.
func (o *Operators) All() map[string]Operator {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.known
}

// Update stores what change makes of the operators, unless it fails.
func (o *Operators) Update(change func(map[string]Operator) error) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	changed := map[string]Operator{}
	maps.Copy(changed, o.known)
	if err := change(changed); err != nil {
		return err
	}
	data, err := json.MarshalIndent(operatorsFile{operatorsVersion, changed}, "", "  ")
	if err == nil {
		err = files.WriteAtomic(o.path, data, 0o600)
	}
	if err == nil {
		o.known = changed
	}
	return err
}
