// Package remote is the master's file roots as a minion reads them: through one
// snapshot for each job, and a cache of contents by hash.
package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/tree/snapshot"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// Master is the requests that reading files takes.
type Master interface {
	Hold(ctx context.Context) ([]wire.Environment, error)
	Files(ctx context.Context, sums []tree.Sum) ([][]byte, error)
	Chunk(ctx context.Context, request wire.ChunkRequest) ([]byte, error)
}

// Trees implements tree.Environments for one job.
type Trees struct {
	master       Master
	cache        *Cache
	environments func() ([]wire.Environment, error)

	mu    sync.Mutex
	trees map[string]*remoteTree

	flightsMu sync.Mutex
	flights   map[tree.Sum]chan struct{} // What is on its way. The channel is closed when it has come, or failed.
}

// Open takes a function that gives the job's snapshots, the same each time. It is not called before they are needed.
func Open(master Master, cache *Cache, environments func() ([]wire.Environment, error)) *Trees {
	return &Trees{master: master, cache: cache, trees: map[string]*remoteTree{}, flights: map[tree.Sum]chan struct{}{}, environments: environments}
}

// Names implements tree.Environments. If the master cannot say, it names base,
// so that the caller meets the error in Tree and does not take the roots to be empty.
func (t *Trees) Names() []string {
	environments, err := t.environments()
	if err != nil {
		return []string{"base"}
	}
	names := make([]string, len(environments))
	for i, env := range environments {
		names[i] = env.Name
	}
	return names
}

// Tree implements tree.Environments.
func (t *Trees) Tree(ctx context.Context, name string) (tree.Tree, error) {
	environments, err := t.environments()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(environments, func(env wire.Environment) bool { return env.Name == name })
	if i < 0 {
		return nil, tree.UnknownEnvironment(name, t.Names())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.trees[name] == nil {
		catalog, err := t.catalog(ctx, environments[i])
		if err != nil {
			return nil, fmt.Errorf("cannot list the files of the environment %s: %w", name, err)
		}
		t.trees[name] = &remoteTree{t, snapshot.Reader{Catalog: catalog, Fetch: t.page}}
	}
	return t.trees[name], nil
}

func (t *Trees) catalog(ctx context.Context, env wire.Environment) (*snapshot.Catalog, error) {
	last, current := t.cache.catalog(env)
	if current {
		return last, nil
	}
	data, err := t.contents(ctx, snapshot.File{Sum: env.Manifest, Size: env.Size}, nil, unsaved)
	if err != nil {
		return nil, err
	}
	catalog, err := snapshot.ParseCatalog(data, last)
	if err == nil {
		t.cache.keepCatalog(env, catalog)
	}
	return catalog, err
}

// page fails with an error that is never fs.ErrNotExist, or a caller would take the files on it to be missing.
func (t *Trees) page(ctx context.Context, page snapshot.File) ([]byte, error) {
	data, err := t.contents(ctx, page, nil, unsaved)
	if err != nil {
		return nil, errors.New("cannot list the files from salt://" + page.Name + " on: " + err.Error())
	}
	return data, nil
}

// held repeats a fetch that was refused, after a new snapshot. A master that has restarted
// holds none, but still has every file that was not edited meanwhile.
func held[T any](ctx context.Context, master Master, fetch func() (T, error)) (T, error) {
	got, err := fetch()
	if _, refused := errors.AsType[transport.Refusal](err); refused {
		if _, err = master.Hold(ctx); err == nil {
			return fetch()
		}
	}
	return got, err
}
