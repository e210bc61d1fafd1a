package keys

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/natron-cm/natron/master/records"
	"github.com/natron-cm/natron/transport"
)

const formatVersion = 1

// folder keeps records durably, each in JSON.
type folder[T any] struct {
	store records.Store
	name  string
}

type versioned[T any] struct {
	Version int `json:"version"`
	Record  *T  `json:"record"`
}

func (f folder[T]) path(name string) string {
	file := transport.EncodeID(name)
	if len(file) > 160 {
		file = fmt.Sprintf("%s.%x", file[:96], sha256.Sum256([]byte(name)))
	}
	return f.name + "/" + file + ".json"
}

// load passes each record to visit.
func (f folder[T]) load(visit func(*T) error) error {
	paths, err := f.store.List(f.name)
	for _, path := range paths {
		if !strings.HasSuffix(path, ".json") {
			continue
		}
		record, err := f.read(path)
		if err == nil {
			err = visit(record)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.store.Where(path), err)
		}
	}
	return err
}

func (f folder[T]) read(path string) (*T, error) {
	data, err := f.store.Read(path)
	if err != nil {
		return nil, err
	}
	var stored versioned[T]
	err = json.Unmarshal(data, &stored)
	switch newer := records.CheckFormat(stored.Version, formatVersion); {
	case newer != nil:
		return nil, newer
	case err != nil:
		return nil, fmt.Errorf("it is damaged; restore or remove it: %w", err)
	case stored.Record == nil:
		return nil, errors.New("it is damaged; restore or remove it")
	}
	return stored.Record, nil
}

// put stores a record, or removes it if it is nil.
func (f folder[T]) put(name string, record *T) error {
	if record == nil {
		return f.store.Remove(f.path(name))
	}
	data, err := json.Marshal(versioned[T]{formatVersion, record})
	if err != nil {
		return err
	}
	return f.store.Write(f.path(name), append(data, '\n'))
}
