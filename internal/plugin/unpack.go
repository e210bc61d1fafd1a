package plugin

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/natron-cm/natron/internal/plugin/python"
	"github.com/natron-cm/natron/internal/tree"
)

// unusedFor is how long an unpacked folder outlasts its last use.
const unusedFor = 7 * 24 * time.Hour

// parcel is files to be put on disk, where programs can be run from.
type parcel struct {
	names []string
	sum   func(name string) (tree.Sum, error)
	read  func(name string) ([]byte, error)
}

func fromTree(ctx context.Context, t tree.Tree, names []string) parcel {
	return parcel{
		names: names,
		sum:   func(name string) (tree.Sum, error) { return t.Sum(ctx, name) },
		read:  func(name string) ([]byte, error) { return t.Read(ctx, name) },
	}
}

func bridge() (parcel, error) {
	p := parcel{read: func(name string) ([]byte, error) { return fs.ReadFile(python.Bridge(), name) }}
	p.sum = func(name string) (tree.Sum, error) {
		data, err := p.read(name)
		return sha256.Sum256(data), err
	}
	err := fs.WalkDir(python.Bridge(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			p.names = append(p.names, name)
		}
		return err
	})
	return p, err
}

// unpack returns a folder below cache that holds the files. It is named by their hash, and never changes.
func (p parcel) unpack(cache string) (string, error) {
	hash := sha256.New()
	for _, name := range p.names {
		sum, err := p.sum(name)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%q %x\n", name, sum)
	}
	folder, now := filepath.Join(cache, hex.EncodeToString(hash.Sum(nil)[:16])), time.Now()
	if os.Chtimes(folder, now, now) == nil {
		return folder, nil
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	prune(cache, now)
	partial, err := os.MkdirTemp(cache, "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	for _, name := range p.names {
		if err := p.write(partial, name); err != nil {
			return "", err
		}
	}
	if err := os.Rename(partial, folder); err != nil && os.Chtimes(folder, now, now) != nil { // Another job may have been first.
		return "", err
	}
	return folder, nil
}

func (p parcel) write(folder, name string) error {
	data, err := p.read(name)
	if err != nil {
		return err
	}
	local, err := filepath.Localize(name)
	if err != nil {
		return err
	}
	target := filepath.Join(folder, local)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	// A child that another job forks meanwhile would hold the file open, and it could not be run (ETXTBSY).
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(target, data, 0o700)
}

func prune(cache string, now time.Time) {
	entries, _ := os.ReadDir(cache) // What is left now goes another time.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > unusedFor {
			_ = os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
}
