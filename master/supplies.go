package master

import (
	"context"
	"errors"
	"fmt"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/plugin"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/master/classify"
	"github.com/natron-cm/natron/master/fileserver"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// Pillar and files reach a minion only through this file: with a job, or when it asks.

// supplies is what travels with a job, so that a run with nothing new is one message each way.
type supplies struct {
	request call.Request
	needs   call.Needs
	// confers is set if the job gives a host pillar, an environment or approved grains that it would not otherwise have.
	confers bool
	round   classify.Round
	view    *fileserver.View
}

func (m *master) supplies(ctx context.Context, request call.Request) supplies {
	// A function that the master does not know may be a newer minion's, which asks for what it needs.
	needs := m.functions[request.Function].Needs
	if needs&call.NeedsFiles == 0 && plugin.Concern(ctx, tree.Local(m.roots.Files(ctx).Roots), request.Function) {
		needs |= call.NeedsFiles
	}
	return supplies{
		request: request, needs: needs, round: m.classifier.Round(), view: &fileserver.View{},
		confers: request.Kwargs.Has("pillar") || wire.WishesOf(request) != wire.Wishes{} || m.classifier.ChangesGrains(request.Function),
	}
}

func (s supplies) equip(ctx context.Context, job *wire.Job) error {
	changesGrains := s.round.ChangesGrains(s.request.Function)
	if s.needs == 0 && !changesGrains {
		return nil
	}
	host, err := s.round.Classify(job.Minion)
	if err != nil {
		return err
	}
	if changesGrains {
		request, err := job.Call.Request() // A copy for this host alone.
		if err != nil {
			return err
		}
		return s.round.Order(ctx, host, job.ID, request)
	}
	placed, err := s.round.Place(ctx, host, classify.Asked{Operator: wire.WishesOf(s.request)})
	if err != nil {
		return err
	}
	if s.needs&call.NeedsPillar != 0 {
		job.Pillar = new(s.round.PackedPillar(ctx, placed))
	}
	job.Placement, job.Environments = placed.Placement, s.view.Describe(placed.Environments)
	return nil
}

// decide calls one of the classifier's decisions for a minion's request. What an operator asked
// for is read from the master's own record of the job, and only while that job runs at the sender.
func decide[T any](ctx context.Context, m *master, from transport.Address, errand wire.Errand,
	decision func(context.Context, *classify.Host, classify.Asked) (T, error),
) (decided T, err error) {
	host, err := m.classifier.Classify(from.Name)
	if err != nil {
		return decided, err
	}
	asked := classify.Asked{Minion: errand.Wishes}
	if ordered, running := m.jobs.Ordered(from, errand.Job); running {
		request, err := ordered.Request()
		if err != nil {
			return decided, err
		}
		asked.Operator = wire.WishesOf(request)
	}
	if decided, err = decision(ctx, host, asked); errors.Is(err, classify.ErrClassifier) {
		err = fmt.Errorf("%w; the master's log says why", classify.ErrClassifier)
	}
	return decided, err
}

func (m *master) pillar(ctx context.Context, from transport.Address, errand wire.Errand) (wire.Pillar, error) {
	placed, err := decide(ctx, m, from, errand, m.classifier.Place)
	if err != nil {
		return wire.Pillar{}, err
	}
	return m.classifier.Round().PackedPillar(ctx, placed), nil
}

func (m *master) holdFiles(ctx context.Context, from transport.Address, request wire.HoldRequest) (wire.Held, error) {
	placed, err := decide(ctx, m, from, request.For, m.classifier.Place)
	if err != nil {
		return wire.Held{}, err
	}
	view, err := m.files.Hold(ctx, from.Name, request.For.Job)
	if err != nil {
		return wire.Held{}, err
	}
	held := wire.Held{Environments: view.Describe(placed.Environments), Placement: placed.Placement}
	if request.Pillar {
		held.Pillar = new(m.classifier.Round().PackedPillar(ctx, placed))
	}
	return held, nil
}

func (m *master) dropFiles(_ context.Context, from transport.Address, job wire.JobRef) (wire.Empty, error) {
	m.files.Drop(from.Name, job.ID)
	return wire.Empty{}, nil
}

func (m *master) wholeFiles(ctx context.Context, from transport.Address, request wire.FilesRequest) ([][]byte, error) {
	allowed, err := decide(ctx, m, from, request.For, m.classifier.Readable)
	if err != nil {
		return nil, err
	}
	return m.files.Files(allowed, request.Sums)
}

func (m *master) chunk(ctx context.Context, from transport.Address, request wire.ChunkRequest) (wire.Raw, error) {
	allowed, err := decide(ctx, m, from, request.For, m.classifier.Readable)
	if err != nil {
		return nil, err
	}
	return m.files.Chunk(allowed, request)
}
