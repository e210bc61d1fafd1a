package master

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/master/jobs"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// Operators' rules are applied, and the audit log is written, only in this file.

// granted gives a handler the rights of the operator who asks, in its context.
func granted[In, Out any](m *master, handle func(context.Context, transport.Address, In) (Out, error)) func(context.Context, transport.Address, In) (Out, error) {
	return func(ctx context.Context, from transport.Address, request In) (reply Out, err error) {
		grant, err := m.policy.For(from.Principal)
		if err != nil {
			return reply, fmt.Errorf("%w until the rules are mended: %w", access.ErrDenied, err)
		}
		return handle(grant.Context(ctx), from, request)
	}
}

func (d *daemon) trustedFacts(minion string) *value.Map {
	if key, accepted := d.keys.Load().Get(minion); accepted {
		return key.Trusted()
	}
	return nil
}

func (m *master) admitJob(ctx context.Context, order jobs.Order, request call.Request, minions []string) error {
	f := m.functions[request.Function]
	entry := access.Entry{Operator: order.By.Name, Kind: "job", Target: order.Target, Minions: minions}
	return m.audit(entry, order.Call, f, access.Of(ctx).MayRun(minions, request, f))
}

func (m *master) admitRunner(ctx context.Context, from transport.Address, packed wire.Call) error {
	entry := access.Entry{Operator: from.Name, Kind: "runner"}
	return m.audit(entry, packed, m.runners[packed.Function], access.Of(ctx).MayCall(packed.Function))
}

// audit records a request with its verdict, and returns that.
func (m *master) audit(entry access.Entry, packed wire.Call, f call.Function, verdict error) error {
	const longest = 4096
	shown, err := packed.Request()
	if err != nil {
		return err
	}
	history.Mask(shown, f)
	if len(shown.Args)+shown.Kwargs.Len() > 0 {
		entry.Arguments = value.Repr(value.NewList(shown.Args...)) + " " + value.Repr(shown.Kwargs.Clone())
	}
	entry.Function, entry.Arguments = packed.Function, entry.Arguments[:min(len(entry.Arguments), longest)]
	if verdict != nil {
		entry.Denied = verdict.Error()
	}
	return errors.Join(verdict, access.Audit(m.cfg.AuditPath()).Record(entry))
}

// within takes from a job the files of every environment that its operator may not use, whatever its arguments name.
func (m *master) within(by transport.Principal, equip func(context.Context, *wire.Job) error) func(context.Context, *wire.Job) error {
	grant, unreadable := m.policy.For(by)
	if !grant.IsLimited() {
		return equip
	}
	return func(ctx context.Context, job *wire.Job) error {
		if err := errors.Join(unreadable, equip(ctx, job)); err != nil || len(job.Environments) == 0 {
			return err
		}
		job.Environments = slices.DeleteFunc(job.Environments, func(e wire.Environment) bool { return !grant.MayUse(job.Minion, job.Call.Function, e.Name) })
		if len(job.Environments) == 0 {
			return fmt.Errorf("%w: %s may use none of this host's environments", access.ErrDenied, by)
		}
		return nil
	}
}
