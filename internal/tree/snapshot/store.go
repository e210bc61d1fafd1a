package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/tree"
)

// Options says what a Store serves.
type Options struct {
	Folder  string                       // Where contents are kept. It is emptied first.
	Roots   []tree.Root                  // Every folder that is served is one of these, or lies below one.
	Private []string                     // Files and folders that are never served, by whatever link they are reached.
	Ignore  func(name, path string) bool // If set, what to leave out, by its name in the tree and its configured path.
	// HashesOnly copies no contents, so a snapshot has only its manifest.
	HashesOnly bool
}

// Store takes snapshots, and keeps their contents for as long as any is held.
type Store struct {
	options Options
	blobs   *blobs

	mu           sync.Mutex
	environments map[string]*environment
	held         []*Snapshot
}

type environment struct {
	root tree.Root

	mu     sync.Mutex // Held for the length of a walk.
	latest *Snapshot
	began  time.Time // When the walk that gave or confirmed latest began.
	hashes map[stamp]tree.Sum
}

// Snapshot is one environment at one moment.
type Snapshot struct {
	Environment string
	Sum         tree.Sum // Of what ParseCatalog reads, which is served like a file.
	Size        int64

	store    *Store
	manifest Manifest
	contents map[tree.Sum]int64 // Sizes.
	holders  int
}

// ErrNotHeld is the error for contents that are in no snapshot that the asker may read.
var ErrNotHeld = fmt.Errorf("the master holds no such file: %w", fs.ErrNotExist)

// Open makes an empty Store.
func Open(options Options) (*Store, error) {
	s := &Store{options: options, environments: map[string]*environment{}}
	var err error
	s.blobs, err = openBlobs(options.Folder, options.HashesOnly)
	return s, err
}

// Take returns a snapshot that has every edit saved before the call. The caller must release it.
func (s *Store) Take(ctx context.Context, root tree.Root) (*Snapshot, error) {
	asked := time.Now()
	s.mu.Lock()
	env := s.environments[root.Environment]
	if env == nil {
		env = &environment{}
		s.environments[root.Environment] = env
	}
	s.mu.Unlock()
	env.mu.Lock()
	defer env.mu.Unlock()
	// Those who queued behind one walk share the next.
	if env.latest == nil || !env.began.After(asked) || !slices.Equal(env.root.Folders, root.Folders) {
		env.root, env.began = root, time.Time{}
		if err := s.refresh(ctx, env); err != nil {
			return nil, fmt.Errorf("cannot take a snapshot of the environment %s: %w", root.Environment, err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	env.latest.holders++
	return env.latest, nil
}

// Keep forgets the environments that are not among roots, such as a branch that has been deleted.
func (s *Store) Keep(roots []tree.Root) {
	s.mu.Lock()
	var gone []*environment
	for name, env := range s.environments {
		if !slices.ContainsFunc(roots, func(root tree.Root) bool { return root.Environment == name }) {
			gone = append(gone, env)
			delete(s.environments, name)
		}
	}
	s.mu.Unlock()
	for _, env := range gone {
		env.mu.Lock()
		if env.latest != nil {
			env.latest.Release()
		}
		env.latest, env.hashes = nil, nil
		env.mu.Unlock()
	}
}

func (s *Store) refresh(ctx context.Context, env *environment) error {
	if env.latest != nil {
		if cleared, err := s.blobs.heal(env.latest.Sum); err != nil {
			return err
		} else if cleared {
			env.latest.Release()
			env.latest, env.hashes = nil, nil
		}
	}
	w := newWalk(s, env)
	defer w.packer.close()
	if err := w.run(ctx, env.root.Folders); err != nil {
		return err
	}
	changed := env.latest == nil || !slices.Equal(w.manifest, env.latest.manifest)
	if changed {
		next, err := s.hold(env.root.Environment, w)
		if err != nil {
			return err
		}
		if env.latest != nil {
			env.latest.Release()
		}
		env.latest = next
	}
	if env.began = w.began; changed || w.hashed.Load() {
		env.hashes = w.settledHashes()
	}
	return nil
}

// hold makes a snapshot of what a walk found.
func (s *Store) hold(environment string, w *walk) (*Snapshot, error) {
	contents := make(map[tree.Sum]int64, len(w.manifest)+1)
	top, err := paginate(w.manifest, func(encoded []byte) (tree.Sum, error) {
		sum, size, err := w.copy(bytes.NewReader(encoded), int64(len(encoded)))
		contents[sum] = size
		return sum, err
	})
	if err = errors.Join(err, w.packer.seal()); err != nil {
		return nil, err
	}
	for _, f := range w.manifest {
		if f.Fetchable() {
			contents[f.Sum] = f.Size
		}
	}
	s.blobs.count(maps.Keys(contents), 1)
	next := &Snapshot{Environment: environment, Sum: top.Sum, Size: top.Size, store: s, manifest: w.manifest, contents: contents, holders: 1}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = append(s.held, next)
	return next, nil
}

// Manifest lists all of the snapshot. It is only to be read.
func (s *Snapshot) Manifest() Manifest { return s.manifest }

// Release lets go of the snapshot.
func (s *Snapshot) Release() {
	store := s.store
	store.mu.Lock()
	s.holders--
	unused := s.holders == 0
	if unused {
		store.held = slices.DeleteFunc(store.held, func(held *Snapshot) bool { return held == s })
	}
	store.mu.Unlock()
	if unused {
		store.blobs.count(maps.Keys(s.contents), -1)
	}
}

// Size finds contents in the held snapshots of the given environments.
func (s *Store) Size(environments []string, sum tree.Sum) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, held := range s.held {
		if size, ok := held.contents[sum]; ok && slices.Contains(environments, held.Environment) {
			return size, nil
		}
	}
	return 0, ErrNotHeld
}

// Read returns part of the contents that Size finds.
func (s *Store) Read(environments []string, sum tree.Sum, offset int64, length int) ([]byte, error) {
	size, err := s.Size(environments, sum)
	if err != nil {
		return nil, err
	}
	if offset < 0 || length < 0 || offset > size-int64(length) {
		return nil, errors.New("the range lies outside the file")
	}
	return s.blobs.read(sum, offset, length)
}
