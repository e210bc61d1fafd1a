package master

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/host/command"
	"github.com/natron-cm/natron/internal/jinja"
	"github.com/natron-cm/natron/internal/match"
	"github.com/natron-cm/natron/internal/tree"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/classify"
	"github.com/natron-cm/natron/master/jobs"
	"github.com/natron-cm/natron/master/runners"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

func (m *master) submit(ctx context.Context, from transport.Address, s wire.Submission) (wire.Accepted, error) {
	return m.start(ctx, jobs.Order{Submission: s, By: from.Principal})
}

// start is the one way by which a job starts.
func (m *master) start(ctx context.Context, order jobs.Order) (wire.Accepted, error) {
	request, err := order.Call.Request()
	if err != nil {
		return wire.Accepted{}, err
	}
	kit := m.supplies(ctx, request)
	selection, err := kit.round.Select(ctx, classify.Target{Expression: order.Target, Kind: match.Kind(order.Kind), Delimiter: order.Delimiter, Strict: kit.confers})
	if order.Only != nil {
		selection.IDs = slices.DeleteFunc(slices.Clone(selection.IDs), func(id string) bool {
			_, listed := slices.BinarySearch(order.Only, id)
			return !listed
		})
	}
	if err != nil {
		return wire.Accepted{}, err
	}
	if err := m.admitJob(ctx, order, request, selection.IDs); err != nil || len(selection.IDs) == 0 {
		return wire.Accepted{}, err
	}
	if err := m.health(); err != nil {
		return wire.Accepted{}, fmt.Errorf("the job was not started: %w", err)
	}
	m.awaitReturn(ctx, selection.IDs)
	supplies, err := m.pack(ctx, order.By, kit)
	if err != nil {
		return wire.Accepted{}, err
	}
	order.Timeout = cmp.Or(order.Timeout, clock.Seconds(m.cfg.Timeout))
	return m.jobs.Start(order, selection.IDs, selection.Problems, supplies)
}

func (m *master) attach(ctx context.Context, from transport.Address, request wire.Attachment) (wire.Accepted, error) {
	return m.jobs.Attach(ctx, from.Principal, request)
}

func (m *master) watch(ctx context.Context, from transport.Address, request wire.Watch) (wire.Events, error) {
	return m.jobs.Watch(ctx, from.Principal, request)
}

func (m *master) callRunner(ctx context.Context, from transport.Address, packed wire.Call) (wire.Answer, error) {
	request, err := packed.Request()
	if err != nil {
		return wire.Answer{}, err
	}
	if err := m.admitRunner(ctx, from, packed); err != nil {
		return wire.Answer{}, err
	}
	scope := call.NewScope(call.Setup{
		Config: m.cfg.ForHost("master"), Grains: value.NewMap(0), Trusted: value.NewMap(0), Trees: tree.Local(m.roots.Files(ctx).Roots),
		Pillars:   func(context.Context, string) (*value.Map, error) { return value.NewMap(0), nil },
		Functions: m.runners, OnMinions: m.functions, Templates: &jinja.Cache{}, Runner: command.System{}, Log: m.log,
	})
	runners.Master{Registry: m.registry, Classifier: m.classifier, Jobs: m.jobs, Start: m.start, Caller: from.Principal}.Attach(scope)
	m.roots.Attach(scope)
	m.term.Attach(scope)
	return wire.PackAnswer(m.orchestrator.Execute(m.authority.Context(ctx), from, scope, request)), nil
}
