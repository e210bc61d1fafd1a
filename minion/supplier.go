package minion

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/diag"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/minion/link"
	"github.com/natron-cm/natron/minion/remote"
	"github.com/natron-cm/natron/pillar"
	"github.com/natron-cm/natron/transport/wire"
)

// supplier gets one job its pillar, environment and files: from what the job brought, or else from the master.
type supplier struct {
	link    *link.Link
	log     *slog.Logger
	errand  wire.Errand
	current atomic.Pointer[wire.Pillar] // Nil if it must be asked for.
	held    func() (wire.Held, error)
	holding atomic.Bool
	noticed sync.Once
}

// supply fills in a setup. The caller must call drop when the job has ended.
func (m *member) supply(ctx context.Context, setup *call.Setup, job wire.Job, request call.Request) *supplier {
	s := &supplier{link: m.link, log: m.log, errand: wire.Errand{Job: job.ID, Wishes: wire.WishesOf(request)}}
	s.current.Store(job.Pillar)
	s.held = sync.OnceValues(func() (wire.Held, error) {
		if len(job.Environments) > 0 {
			return wire.Held{Environments: job.Environments, Placement: job.Placement}, nil
		}
		held, err := s.hold(ctx, job.Pillar == nil && m.functions[request.Function].Needs&call.NeedsPillar != 0)
		s.current.CompareAndSwap(nil, held.Pillar)
		return held, err
	})
	setup.Pillars, setup.Placement = s.pillar, s.placement
	setup.Trees = remote.Open(s, m.files, func() ([]wire.Environment, error) {
		held, err := s.held()
		return held.Environments, err
	})
	setup.GrainsChanged = func(ctx context.Context) error {
		s.current.Store(nil) // It was compiled from the old grains.
		return m.refreshGrains(ctx)
	}
	return s
}

func (s *supplier) notice(text string) {
	if text != "" {
		s.noticed.Do(func() { s.log.Warn(text) })
	}
}

func (s *supplier) placement(context.Context) (call.Placement, error) {
	held, err := s.held()
	s.notice(held.Placement.Notice)
	return call.Placement(held.Placement), err
}

func (s *supplier) pillar(ctx context.Context, pillarenv string) (*value.Map, error) {
	var packed *wire.Pillar
	errand := s.errand
	if pillarenv == "" || pillarenv == errand.Wishes.Pillarenv {
		packed = s.current.Swap(nil) // A job that asks again wants it reloaded.
	} else {
		errand.Wishes.Pillarenv = pillarenv
	}
	if packed == nil {
		fetched, err := link.Ask(ctx, s.link, wire.GetPillar, errand)
		if err != nil {
			return nil, fmt.Errorf("cannot get the pillar: %w", err)
		}
		packed = &fetched
	}
	s.notice(packed.Notice)
	if len(packed.Errors) == 0 {
		return packed.Data.Map()
	}
	problems := make(diag.List, len(packed.Errors))
	for i, text := range packed.Errors {
		problems[i] = &diag.Diagnostic{Message: text}
	}
	return nil, &pillar.Error{Problems: problems}
}

func (s *supplier) hold(ctx context.Context, withPillar bool) (wire.Held, error) {
	s.holding.Store(true)
	return link.Ask(ctx, s.link, wire.HoldFiles, wire.HoldRequest{For: s.errand, Pillar: withPillar})
}

func (s *supplier) drop() {
	if s.holding.Load() {
		link.Tell(s.link, wire.DropFiles, wire.JobRef{ID: s.errand.Job})
	}
}

// Hold implements remote.Master.
func (s *supplier) Hold(ctx context.Context) ([]wire.Environment, error) {
	held, err := s.hold(ctx, false)
	return held.Environments, err
}

// Files implements remote.Master.
func (s *supplier) Files(ctx context.Context, sums []tree.Sum) ([][]byte, error) {
	return link.Ask(ctx, s.link, wire.GetFiles, wire.FilesRequest{Sums: sums, For: s.errand})
}

// Chunk implements remote.Master.
func (s *supplier) Chunk(ctx context.Context, request wire.ChunkRequest) ([]byte, error) {
	request.For = s.errand
	return link.Ask(ctx, s.link, wire.GetChunk, request)
}
