// Package fileserver serves the file roots to minions: snapshots by environment, and contents by hash.
package fileserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/snapshot"
	"github.com/natron-cm/natron/master/gitroots"
	"github.com/natron-cm/natron/transport/wire"
)

const (
	// maxHolds bounds the snapshots that one minion keeps alive by asking. Its oldest goes first.
	maxHolds = 32
	// maxBatch bounds the files in one request.
	maxBatch = 1024
)

// Server is safe for concurrent use.
type Server struct {
	store *snapshot.Store
	roots *gitroots.Roots

	mu    sync.Mutex
	holds map[string][]hold // By minion.
}

type hold struct {
	job  string
	view *View
}

// Open makes a Server of the master's files.
func Open(cfg *config.Master, roots *gitroots.Roots) (*Server, error) {
	options, err := storeOptions(cfg)
	if err != nil {
		return nil, err
	}
	options.Roots = append(slices.Clip(options.Roots), tree.Root{Folders: []string{roots.FilesFolder()}})
	store, err := snapshot.Open(options)
	return &Server{store: store, roots: roots, holds: map[string][]hold{}}, err
}

// View is the file roots as one job sees them. Its contents are served until it is released.
type View struct{ snapshots []*snapshot.Snapshot }

// Take makes a View that has every edit saved before the call.
func (s *Server) Take(ctx context.Context) (*View, error) {
	view, files := &View{}, s.roots.Files(ctx)
	if files.Err != nil {
		return nil, fmt.Errorf("gitfs: %w", files.Err)
	}
	s.store.Keep(files.Roots)
	for _, root := range files.Roots {
		taken, err := s.store.Take(ctx, root)
		if err != nil {
			view.Release()
			return nil, err
		}
		view.snapshots = append(view.snapshots, taken)
	}
	return view, nil
}

// Release lets go of the View.
func (v *View) Release() {
	for _, taken := range v.snapshots {
		taken.Release()
	}
}

// Describe names the snapshots of the environments that a host may read.
func (v *View) Describe(allowed []string) []wire.Environment {
	environments := make([]wire.Environment, 0, len(v.snapshots))
	for _, taken := range v.snapshots {
		if slices.Contains(allowed, taken.Environment) {
			environments = append(environments, wire.Environment{Name: taken.Environment, Manifest: taken.Sum, Size: taken.Size})
		}
	}
	return environments
}

// Hold takes a View for work that the master does not follow, such as `natron call`.
func (s *Server) Hold(ctx context.Context, minion, job string) (*View, error) {
	view, err := s.Take(ctx)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	holds := s.holds[minion]
	if len(holds) == maxHolds {
		holds[0].view.Release()
		holds = slices.Delete(holds, 0, 1)
	}
	s.holds[minion] = append(holds, hold{job[:min(len(job), 64)], view})
	return view, nil
}

// Drop releases what Hold took for one of a minion's jobs.
func (s *Server) Drop(minion, job string) { s.drop(minion, func(h hold) bool { return h.job == job }) }

// DropAll releases all that Hold took for a minion.
func (s *Server) DropAll(minion string) { s.drop(minion, func(hold) bool { return true }) }

func (s *Server) drop(minion string, ended func(hold) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var kept []hold
	for _, h := range s.holds[minion] {
		if ended(h) {
			h.view.Release()
		} else {
			kept = append(kept, h)
		}
	}
	if s.holds[minion] = kept; kept == nil {
		delete(s.holds, minion)
	}
}

var errTooMuch = fmt.Errorf("one request may ask for %d files and %d bytes at most", maxBatch, wire.MaxFetch)

// Files returns whole files of the allowed environments. The first is the one that is needed. Any
// other that is not held comes back empty, which the minion finds out by its hash.
func (s *Server) Files(allowed []string, sums []tree.Sum) ([][]byte, error) {
	if len(sums) > maxBatch {
		return nil, errTooMuch
	}
	contents, budget := make([][]byte, len(sums)), int64(wire.MaxFetch)
	for i, sum := range sums {
		size, err := s.store.Size(allowed, sum)
		if errors.Is(err, snapshot.ErrNotHeld) && i > 0 {
			continue
		} else if err != nil {
			return nil, err
		}
		if budget -= size; budget < 0 {
			return nil, errTooMuch
		}
		if contents[i], err = s.store.Read(allowed, sum, 0, int(size)); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// Chunk returns part of a file of the allowed environments.
func (s *Server) Chunk(allowed []string, request wire.ChunkRequest) ([]byte, error) {
	if request.Length > wire.MaxFetch {
		return nil, errTooMuch
	}
	return s.store.Read(allowed, request.Sum, request.Offset, request.Length)
}
