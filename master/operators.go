package master

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/natron-cm/natron/internal/call"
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

// submit is the one way by which a job starts.
func (m *master) submit(ctx context.Context, from transport.Address, s wire.Submission) (wire.Accepted, error) {
	request, err := s.Call.Request()
	if err != nil {
		return wire.Accepted{}, err
	}
	if s.Timeout < 0 {
		return wire.Accepted{}, errors.New("the timeout is negative")
	}
	kit := m.supplies(request)
	selection, err := kit.round.Select(ctx, classify.Target{Expression: s.Target, Kind: match.Kind(s.Kind), Delimiter: s.Delimiter, Strict: kit.confers})
	if err != nil || len(selection.IDs) == 0 {
		return wire.Accepted{}, err
	}
	if kit.needs&call.NeedsFiles != 0 {
		if kit.view, err = m.files.Take(ctx); err != nil {
			return wire.Accepted{}, err
		}
	}
	id := m.jobs.Start(jobs.Spec{
		Owner: from.Principal, Call: s.Call, Minions: selection.IDs, Problems: selection.Problems, Progress: s.Progress,
		Timeout:  cmp.Or(s.Timeout, seconds(m.cfg.Timeout)),
		Patience: seconds(m.cfg.GatherJobTimeout),
		Equip:    kit.equip, Release: kit.view.Release,
	})
	m.log.Info("a job has started", "job", id, "function", request.Function, "minions", len(selection.IDs), "operator", from.Name)
	return wire.Accepted{Job: id, Minions: selection.IDs}, nil
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func (m *master) watch(ctx context.Context, from transport.Address, request wire.Watch) (wire.Events, error) {
	return m.jobs.Watch(ctx, from.Principal, request)
}

func (m *master) callRunner(ctx context.Context, from transport.Address, packed wire.Call) (wire.Answer, error) {
	request, err := packed.Request()
	if err != nil {
		return wire.Answer{}, err
	}
	scope := call.NewScope(call.Setup{
		Config: m.cfg.ForHost("master"), Grains: value.NewMap(0), Trusted: value.NewMap(0), Trees: tree.Local(m.roots.Files(ctx).Roots),
		Pillars:   func(context.Context, string) (*value.Map, error) { return value.NewMap(0), nil },
		Functions: m.runners, Templates: &jinja.Cache{}, Runner: command.System{}, Log: m.log,
	})
	runners.Master{Registry: m.registry, Classifier: m.classifier}.Attach(scope)
	m.roots.Attach(scope)
	return wire.PackAnswer(m.orchestrator.Execute(m.authority.Context(ctx), from, scope, request)), nil
}
