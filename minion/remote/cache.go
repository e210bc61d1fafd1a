package remote

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/snapshot"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	// generationBytes is half of what the cache holds in memory.
	generationBytes = 1 << 20
	// blockBytes is the least room that a file is taken to need on disk, and entryBytes in memory.
	blockBytes = 4 << 10
	entryBytes = 128
)

// Cache keeps the master's files by hash, so it is never stale. What it reads from disk it
// checks, so it needs no syncing, and a daemon and `natron call` can share a folder.
// Small files go to disk only when they leave memory, or on Flush: creating a file costs
// more than fetching it. A cache that cannot be written only makes jobs slower.
type Cache struct {
	folder string
	limit  int64
	log    *slog.Logger

	mu        sync.Mutex
	young     map[tree.Sum]cached
	old       map[tree.Sum]cached // What young was when it last filled up.
	youngSize int
	room      int64 // What may be written before the folder is measured again.
	catalogs  map[string]parsedCatalog
}

type cached struct {
	data []byte
	use  use
}

type use int

const (
	unused use = iota // It was only fetched ahead, and stays off the disk.
	copied            // It was only copied somewhere, and a run that finds it there will not ask for it. So only Flush saves it.
	unsaved
	saved
)

type parsedCatalog struct {
	sum     tree.Sum
	catalog *snapshot.Catalog
}

// NewCache makes a cache that keeps about limit bytes in folder.
func NewCache(folder string, limit int64, log *slog.Logger) *Cache {
	return &Cache{folder: folder, limit: limit, log: log, young: map[tree.Sum]cached{}, catalogs: map[string]parsedCatalog{}}
}

func (c *Cache) path(sum tree.Sum) string {
	return filepath.Join(c.folder, hex.EncodeToString(sum[:]))
}

func (c *Cache) recall(sum tree.Sum) (cached, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, ok := c.young[sum]
	if !ok {
		entry, ok = c.old[sum]
	}
	return entry, ok
}

func (c *Cache) remember(sum tree.Sum, entry cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(entry.data) > wire.MaxFetch {
		c.save(map[tree.Sum]cached{sum: entry}, unsaved)
		return
	}
	if _, ok := c.young[sum]; !ok {
		delete(c.old, sum)
		if c.youngSize += entryBytes + len(entry.data); c.youngSize > generationBytes {
			c.save(c.old, unsaved)
			c.old, c.young, c.youngSize = c.young, map[tree.Sum]cached{}, entryBytes+len(entry.data)
		}
	}
	c.young[sum] = entry
}

// Flush writes the files that were used, and are only in memory.
func (c *Cache) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.save(c.old, copied)
	c.save(c.young, copied)
}

func (c *Cache) save(entries map[tree.Sum]cached, least use) {
	for sum, entry := range entries {
		if entry.use >= least && entry.use < saved {
			c.write(sum, entry.data)
			entries[sum] = cached{entry.data, saved}
		}
	}
}

func (c *Cache) has(sum tree.Sum) bool {
	if _, ok := c.recall(sum); ok {
		return true
	}
	_, err := os.Stat(c.path(sum))
	return err == nil
}

func (c *Cache) get(sum tree.Sum, purpose use) ([]byte, bool) {
	entry, ok := c.recall(sum)
	if !ok {
		data, err := os.ReadFile(c.path(sum))
		if err != nil || sha256.Sum256(data) != sum {
			return nil, false
		}
		entry = cached{data, saved}
		_ = os.Chtimes(c.path(sum), time.Time{}, time.Now()) // It only orders the pruning.
	}
	entry.use = max(entry.use, purpose)
	c.remember(sum, entry)
	return entry.data, true
}

func (c *Cache) write(sum tree.Sum, data []byte) {
	size, slack := int64(max(len(data), blockBytes)), c.limit/4
	if size > slack {
		return
	}
	var err error
	if c.room < size {
		c.room, err = c.prune(c.limit - slack)
	}
	if err == nil {
		c.room -= size
		err = os.WriteFile(c.path(sum), data, 0o600)
	}
	if err != nil {
		c.room = 0
		c.log.Info("cannot cache a file", "error", err)
	}
}

// prune removes the files that were used longest ago until the rest fit in keep bytes, and returns the room left.
func (c *Cache) prune(keep int64) (int64, error) {
	if err := os.MkdirAll(c.folder, 0o700); err != nil {
		return 0, err
	}
	entries, err := os.ReadDir(c.folder)
	if err != nil {
		return 0, err
	}
	files := make([]fs.FileInfo, 0, len(entries))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var kept int64
	for _, file := range files {
		if size := max(file.Size(), blockBytes); kept+size <= keep || os.Remove(filepath.Join(c.folder, file.Name())) != nil {
			kept += size
		}
	}
	return c.limit - kept, nil
}

// catalog returns the one of an environment that was parsed last, if any, and whether it is still the environment's.
func (c *Cache) catalog(env wire.Environment) (last *snapshot.Catalog, current bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	parsed, ok := c.catalogs[env.Name]
	return parsed.catalog, ok && parsed.sum == env.Manifest
}

// keepCatalog notes an environment's new state. Files that only passed through may be outdated by it, and leave memory.
func (c *Cache) keepCatalog(env wire.Environment, catalog *snapshot.Catalog) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, edited := c.catalogs[env.Name]; edited {
		for _, entries := range []map[tree.Sum]cached{c.young, c.old} {
			maps.DeleteFunc(entries, func(_ tree.Sum, entry cached) bool { return entry.use <= copied })
		}
	}
	c.catalogs[env.Name] = parsedCatalog{env.Manifest, catalog}
}
