package master

import (
	"context"

	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// These serve minions. Each takes the sender's name from its address, never from its message.

func (m *master) hello(_ context.Context, from transport.Address, hello wire.Hello) (wire.Empty, error) {
	if err := m.registry.Record(from.Name, hello); err != nil {
		return wire.Empty{}, err
	}
	m.classifier.Reported(from.Name)
	if hello.Daemon {
		m.jobs.Arrived(from, hello.Spool, hello.Holding)
	}
	return wire.Empty{}, nil
}

func (m *master) result(_ context.Context, from transport.Address, result wire.Result) (wire.Empty, error) {
	return wire.Empty{}, m.jobs.Return(from, result)
}

func (m *master) glance(_ context.Context, from transport.Address, result wire.Result) (wire.Empty, error) {
	_, err := m.jobs.Take(from, result)
	return wire.Empty{}, err
}

func (m *master) confirm(_ context.Context, from transport.Address, job wire.JobRef) (bool, error) {
	return m.jobs.Wanted(from, job.ID), nil
}

// acknowledging makes a handler of something that cannot fail and has no answer.
func acknowledging[T any](take func(transport.Address, T)) func(context.Context, transport.Address, T) (wire.Empty, error) {
	return func(_ context.Context, from transport.Address, message T) (wire.Empty, error) {
		take(from, message)
		return wire.Empty{}, nil
	}
}

// disconnected takes the broker's word only as a reason to look, since it
// can cross with the minion's return.
func (m *master) disconnected(id string) {
	for _, address := range m.registry.Addresses(id) {
		m.jobs.Check(address, "")
	}
	m.files.DropAll(id)
}

func (m *master) bounced(at transport.Address, tag string) {
	if at.Role != transport.RoleMinion {
		return
	}
	left := m.registry.Leave(at)
	m.jobs.Bounced(at, tag)
	if left {
		m.log.Info("a minion has disconnected", "minion", at.Name)
		m.jobs.Check(at, "") // If it came back while the bounce was on its way, its answer puts that right.
	}
}

// dismiss drops all that belongs to a key that is no longer accepted.
func (m *master) dismiss(id string) {
	m.jobs.Dismiss(id)
	m.registry.Forget(id)
	m.classifier.Forget(id)
	m.files.DropAll(id)
}
