package minion

import (
	"context"
	"path/filepath"
	"sync/atomic"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/value"
	"github.com/natron-cm/natron/internal/version"
	"github.com/natron-cm/natron/minion/enrol"
	"github.com/natron-cm/natron/minion/link"
	"github.com/natron-cm/natron/minion/remote"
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
	duties   atomic.Pointer[duties] // Nil unless it is a daemon.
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
	m.link = link.New(h.cfg.ID, m.identity, m.opening, routes, h.log)
	m.files = remote.NewCache(filepath.Join(h.cfg.CacheDir, "contents"), int64(h.cfg.FileCacheSize)<<20, h.log)
	return m, nil
}

func (m *member) hello() (wire.Hello, error) {
	packed, err := wire.Pack(m.grains.Load())
	return wire.Hello{
		Release: version.Number(), Grains: packed, Daemon: m.daemon, Spool: m.spoolID,
		Wishes: wire.Wishes{Saltenv: m.cfg.Saltenv, Pillarenv: m.cfg.Pillarenv},
	}, err
}

// opening is the hello of a new connection, from which the master learns what became of its jobs.
func (m *member) opening() (wire.Hello, error) {
	hello, err := m.hello()
	if m.daemon {
		hello.Holding = &wire.Holding{Jobs: m.holding()}
	}
	return hello, err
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

// follower hears of a job's work as it is done. Either function may be nil.
type follower struct {
	state  func(key string, result *value.Map)
	output func(lines string)
}

// execute runs a job with what it brought, and asks the master for whatever else it turns out to need.
func (m *member) execute(ctx context.Context, job wire.Job, request call.Request, follow *follower) call.Result {
	setup := m.setup(nil)
	if follow != nil {
		setup.Progress, setup.Output = follow.state, follow.output
	}
	setup.Uplink = uplink{m}
	if m.cfg.FileClient == "local" { // As in Salt, such a daemon takes only its orders from the master.
		setup.GrainsChanged = m.refreshGrains
		return m.executeLocal(ctx, setup, request)
	}
	setup.Trusted = m.identity.Trusted()
	defer m.supply(ctx, &setup, job, request).drop()
	defer withPlugins(ctx, &setup, m.pluginOptions(job)).Close()
	return call.NewScope(setup).Execute(ctx, request)
}
