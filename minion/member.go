package minion

import (
	"context"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/version"
	"github.com/natron-cm/natron/minion/enrol"
	"github.com/natron-cm/natron/minion/link"
	"github.com/natron-cm/natron/minion/remote"
	"github.com/natron-cm/natron/pillar"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// member is a host that has a master.
type member struct {
	*host
	identity *enrol.Identity
	link     *link.Link
	files    *remote.Cache
	daemon   bool
}

// join enrols the host if need be. A daemon, which is a member with routes, waits until it is accepted.
func join(ctx context.Context, h *host, routes []transport.Route) (*member, error) {
	m := &member{host: h, daemon: routes != nil}
	hello, err := m.hello()
	if err != nil {
		return nil, err
	}
	if m.identity, err = enrol.Obtain(ctx, h.cfg, h.log, enrol.Options{Grains: hello.Grains, NoWait: !m.daemon}); err != nil {
		return nil, err
	}
	m.link = link.New(h.cfg.ID, m.identity, m.hello, routes, h.log)
	m.files = remote.NewCache(filepath.Join(h.cfg.CacheDir, "contents"), int64(h.cfg.FileCacheSize)<<20, h.log)
	return m, nil
}

func (m *member) hello() (wire.Hello, error) {
	packed, err := wire.Pack(m.grains.Load())
	return wire.Hello{
		Release: version.Number(), Grains: packed, Daemon: m.daemon,
		Wishes: wire.Wishes{Saltenv: m.cfg.Saltenv, Pillarenv: m.cfg.Pillarenv},
	}, err
}

// refreshGrains returns once the master has the new grains, so the next job is targeted by them.
func (m *member) refreshGrains(ctx context.Context) error {
	if err := m.collectGrains(ctx); err != nil {
		return err
	}
	hello, err := m.hello()
	if err == nil {
		_, err = link.Ask(ctx, m.link, wire.SayHello, hello)
	}
	return err
}

// execute runs a job with what it brought, and asks the master for whatever else it turns out to need.
func (m *member) execute(ctx context.Context, job wire.Job, request call.Request, progress func(string, *value.Map)) call.Result {
	setup := m.setup(progress)
	setup.GrainsChanged = func(ctx context.Context) error {
		job.Pillar = nil // It was compiled from the old grains.
		return m.refreshGrains(ctx)
	}
	if m.cfg.FileClient == "local" { // As in Salt, such a daemon takes only its orders from the master.
		return m.executeLocal(ctx, setup, request)
	}
	files := &fileRequests{link: m.link, job: wire.JobRef{ID: job.ID}}
	defer files.drop()
	setup.Trusted, setup.Trees = m.identity.Trusted(), remote.Open(ctx, files, m.files, job.Environments)
	setup.Pillars = func(ctx context.Context, pillarenv string) (*value.Map, error) {
		if job.Pillar != nil && pillarenv == "" {
			return unpackPillar(*job.Pillar)
		}
		packed, err := link.Ask(ctx, m.link, wire.GetPillar, wire.Wishes{Saltenv: request.Kwargs.Text("saltenv"), Pillarenv: pillarenv})
		if err != nil {
			return nil, fmt.Errorf("cannot get the pillar: %w", err)
		}
		return unpackPillar(packed)
	}
	return call.NewScope(setup).Execute(ctx, request)
}

func unpackPillar(packed wire.Pillar) (*value.Map, error) {
	if len(packed.Errors) == 0 {
		return packed.Data.Map()
	}
	problems := make(diag.List, len(packed.Errors))
	for i, text := range packed.Errors {
		problems[i] = &diag.Diagnostic{Message: text}
	}
	return nil, &pillar.Error{Problems: problems}
}

// fileRequests implements remote.Master for one job.
type fileRequests struct {
	link    *link.Link
	job     wire.JobRef
	holding atomic.Bool
}

func (f *fileRequests) Hold(ctx context.Context) ([]wire.Environment, error) {
	f.holding.Store(true)
	return link.Ask(ctx, f.link, wire.HoldFiles, f.job)
}

func (f *fileRequests) drop() {
	if f.holding.Load() {
		link.Tell(f.link, wire.DropFiles, f.job)
	}
}

func (f *fileRequests) Files(ctx context.Context, sums []tree.Sum) ([][]byte, error) {
	return link.Ask(ctx, f.link, wire.GetFiles, wire.FilesRequest{Sums: sums})
}

func (f *fileRequests) Chunk(ctx context.Context, request wire.ChunkRequest) ([]byte, error) {
	return link.Ask(ctx, f.link, wire.GetChunk, request)
}
