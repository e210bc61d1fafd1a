package keys

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/host/files"
	"github.com/natron-cm/natron/transport"
)

const formatVersion = 1

// folder keeps records durably, as a JSON file each.
type folder[T any] string

type versioned[T any] struct {
	Version int `json:"version"`
	Record  *T  `json:"record"`
}

func (f folder[T]) path(name string) string {
	file := transport.EncodeID(name)
	if len(file) > 160 {
		file = fmt.Sprintf("%s.%x", file[:96], sha256.Sum256([]byte(name)))
	}
	return filepath.Join(string(f), file+".json")
}

// load creates the folder if need be, and passes each record to visit.
func (f folder[T]) load(visit func(*T) error) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		path := filepath.Join(string(f), entry.Name())
		record, err := f.read(path)
		if err == nil {
			err = visit(record)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func (folder[T]) read(path string) (*T, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var stored versioned[T]
	err = json.Unmarshal(data, &stored)
	switch {
	case stored.Version > formatVersion:
		return nil, fmt.Errorf("it has format %d, from a newer Natron; this one reads format %d", stored.Version, formatVersion)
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
		return f.remove(name)
	}
	data, err := json.Marshal(versioned[T]{formatVersion, record})
	if err != nil {
		return err
	}
	return files.WriteAtomic(f.path(name), append(data, '\n'), 0o600)
}

// remove syncs the folder, so that no power cut brings a deleted key back.
func (f folder[T]) remove(name string) error {
	if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir, err := os.Open(string(f))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
