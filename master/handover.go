package master

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// This file is what a master of a cluster needs besides the history, to go on where another has left off.

// A new leader's minions are on their way for at least returnMin, and then for as long as they keep coming.
const (
	returnMin   = 3 * time.Second
	returnQuiet = time.Second
	returnMax   = 30 * time.Second
)

// returning follows the minions' return after a change of leader.
type returning struct {
	began   time.Time
	arrived atomic.Int64 // When the latest did, as the time since began.
}

func (r *returning) arrive() { r.arrived.Store(int64(time.Since(r.began))) }

func (r *returning) underWay() bool {
	age := time.Since(r.began)
	return age < returnMin || age < min(returnMax, time.Duration(r.arrived.Load())+returnQuiet)
}

// awaitReturn holds a job back while its minions are reconnecting, as it would otherwise report them as offline.
func (m *master) awaitReturn(ctx context.Context, minions []string) {
	for m.term.Shared() && m.returning.underWay() && ctx.Err() == nil {
		i := slices.IndexFunc(minions, func(id string) bool {
			_, presence := m.registry.Locate(id)
			return presence == registry.Absent
		})
		if i < 0 {
			return
		}
		minions = minions[i:]
		time.Sleep(20 * time.Millisecond)
	}
}

// submitChecked and callChecked are for an operator's own requests, who may have just made an edit on another master.
func (m *master) submitChecked(ctx context.Context, from transport.Address, s wire.Submission) (wire.Accepted, error) {
	if f, known := m.functions[s.Call.Function]; !known || f.Needs != 0 {
		if err := m.term.CheckTrees(ctx); err != nil {
			return wire.Accepted{}, err
		}
	}
	return m.submit(ctx, from, s)
}

func (m *master) callChecked(ctx context.Context, from transport.Address, packed wire.Call) (wire.Answer, error) {
	if slices.Contains([]string{"state.orchestrate", "state.orch", "state.sls", "jobs.retry"}, packed.Function) {
		if err := m.term.CheckTrees(ctx); err != nil {
			return wire.Answer{}, err
		}
	}
	return m.callRunner(ctx, from, packed)
}
