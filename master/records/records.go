// Package records keeps the master's small durable facts, such as keys, tokens, grains and the mine:
// as files for a single master, and in a replicated journal for a cluster.
package records

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/host/files"
)

// Every name starts with one of these. For a single master they are pki_dir and cachedir.
const (
	PKI   = "pki/"
	Cache = "cache/"
)

// Store holds records by names with slashes in them. It is safe for concurrent use, but
// calls that change the same name must come one at a time. A change is durable once it returns.
type Store interface {
	// Read fails with fs.ErrNotExist if there is no such record. The caller must not change the data.
	Read(name string) ([]byte, error)
	// List names the records that are directly in a folder.
	List(folder string) ([]string, error)
	Write(name string, data []byte) error
	// Remove removes a record, or a folder of them. There need be none.
	Remove(name string) error
	// Where says, for a message, where a record is kept.
	Where(name string) string
}

// Folders is a Store with a file for each record. Only one process may write to it.
type Folders struct{ PKIDir, CacheDir string }

// FoldersOf gives a single master's Store.
func FoldersOf(cfg *config.Master) Folders { return Folders{cfg.PKIDir, cfg.CacheDir} }

// Where implements Store.
func (f Folders) Where(name string) string {
	if rest, ok := strings.CutPrefix(name, PKI); ok {
		return filepath.Join(f.PKIDir, rest)
	}
	return filepath.Join(f.CacheDir, strings.TrimPrefix(name, Cache))
}

// Read implements Store.
func (f Folders) Read(name string) ([]byte, error) { return os.ReadFile(f.Where(name)) }

// List implements Store. It leaves out the temporary files of writes that were cut short.
func (f Folders) List(folder string) (names []string, err error) {
	entries, err := os.ReadDir(f.Where(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, path.Join(folder, entry.Name()))
		}
	}
	return names, err
}

// Write implements Store.
func (f Folders) Write(name string, data []byte) error {
	file := f.Where(name)
	err := files.WriteAtomic(file, data, 0o600)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	folder := filepath.Dir(file)
	if err := errors.Join(os.MkdirAll(folder, 0o700), files.SyncFolder(filepath.Dir(folder))); err != nil {
		return err
	}
	return files.WriteAtomic(file, data, 0o600)
}

// Remove implements Store. It syncs the folder, so that no power cut brings a deleted key back.
func (f Folders) Remove(name string) error {
	file := f.Where(name)
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(os.RemoveAll(file), files.SyncFolder(filepath.Dir(file)))
}
