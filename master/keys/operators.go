package keys

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"sync"
	"time"

	"github.com/natron-cm/natron/master/records"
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
	store records.Store
	mutex sync.Mutex
	known map[string]Operator // Replaced, never changed.
}

// OpenOperators reads them.
func OpenOperators(store records.Store) (*Operators, error) {
	o := &Operators{store: store}
	data, err := store.Read(records.Operators)
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	}
	var stored operatorsFile
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if newer := records.CheckFormat(stored.Version, operatorsVersion); newer != nil {
		err = newer // Whatever else was wrong with its shape.
	} else if err == nil && stored.Version != operatorsVersion {
		err = fmt.Errorf("it has format %d, and this release reads %d", stored.Version, operatorsVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", store.Where(records.Operators), err)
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
		err = o.store.Write(records.Operators, data)
	}
	if err == nil {
		o.known = changed
	}
	return err
}
