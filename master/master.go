// Package master is the master daemon. It wires its subpackages together, and holds
// the table of which role may make which request.
package master

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/master/classify"
	"github.com/natron-cm/natron/master/cluster"
	"github.com/natron-cm/natron/master/fileserver"
	"github.com/natron-cm/natron/master/gitroots"
	"github.com/natron-cm/natron/master/jobs"
	"github.com/natron-cm/natron/master/keys"
	"github.com/natron-cm/natron/master/monitor"
	"github.com/natron-cm/natron/master/orchestrate"
	"github.com/natron-cm/natron/master/registry"
	"github.com/natron-cm/natron/master/runners"
	"github.com/natron-cm/natron/master/trust"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// master is a daemon for as long as it leads. All that it knows is read from the store as it begins,
// so to take over from another master is the same as to start again.
type master struct {
	*daemon
	term       *cluster.Term
	authority  *trust.Authority
	registry   *registry.Registry
	classifier *classify.Classifier
	files      *fileserver.Server
	jobs       *jobs.Engine
	monitor    *monitor.Monitor
	returning  returning
	reacting
}

// Runners returns every function that runs on the master.
func Runners() call.Table {
	return call.NewTable(runners.Functions(), trust.Functions(), gitroots.Functions(), orchestrate.Functions(), cluster.Functions())
}

// routes is every request that the master takes. Any other is refused.
func (m *master) routes() []transport.Route {
	const minion, operator = transport.RoleMinion, transport.RoleOperator
	return []transport.Route{
		transport.Allow(minion, wire.SayHello, m.hello),
		transport.Allow(minion, wire.GetPillar, m.pillar),
		transport.Allow(minion, wire.HoldFiles, m.holdFiles),
		transport.Allow(minion, wire.DropFiles, m.dropFiles),
		transport.Allow(minion, wire.GetFiles, m.wholeFiles),
		transport.Allow(minion, wire.GetChunk, m.chunk),
		transport.Allow(minion, wire.ConfirmJob, m.confirm),
		transport.Allow(minion, wire.SayAlive, acknowledging(m.jobs.Alive)),
		transport.Allow(minion, wire.Report, acknowledging(m.jobs.Progress)),
		transport.Allow(minion, wire.Return, m.result),
		transport.Allow(minion, wire.Glance, m.glance),
		transport.Allow(minion, wire.SendEvent, m.takeEvent),
		transport.Allow(minion, wire.GetDuties, m.duties),
		transport.Allow(minion, wire.ChangeMine, m.changeMine),
		transport.Allow(minion, wire.ReadMine, m.readMine),

		transport.Allow(operator, wire.ReadEvents, granted(m, m.streams.Read)),
		transport.Allow(operator, wire.SubmitJob, granted(m, m.submitChecked)),
		transport.Allow(operator, wire.AttachJob, granted(m, m.attach)),
		transport.Allow(operator, wire.WatchJob, granted(m, m.watch)),
		transport.Allow(operator, wire.CallRunner, granted(m, m.callChecked)),
	}
}

// lead serves the fleet until ctx or the term ends.
func (d *daemon) lead(ctx context.Context, term *cluster.Term) error {
	cfg, log := d.cfg, d.log
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(term.Context(), stop)()
	// No client is admitted, and so no hook has work, until the master is whole.
	var whole atomic.Pointer[master]
	defer whole.Store(nil) // The keys outlive the term, and through their hooks would keep all its caches.
	authority, err := trust.Start(ctx, cfg, log, term, trust.Hooks{
		Presence: func(p transport.Principal, online bool) {
			if m := whole.Load(); m != nil && online {
				m.returning.arrive()
			} else if m != nil {
				m.disconnected(p.Name)
			}
		},
		KeyChanging: func(change keys.Change) error {
			if m := whole.Load(); m != nil {
				return m.keyChanging(change)
			}
			return nil
		},
		KeyChanged: func(change keys.Change) {
			if m := whole.Load(); m != nil {
				m.keyChanged(change)
			}
		},
	})
	if err != nil {
		return err
	}
	defer authority.Close()
	d.keys.Store(authority.Keys)

	m := &master{daemon: d, term: term, authority: authority, registry: authority.Registry}
	m.returning.began = time.Now()
	m.monitor = monitor.New(m.registry)
	if m.files, err = fileserver.Open(cfg, m.roots); err != nil {
		return err
	}
	if m.classifier, err = classify.New(cfg, authority.Keys, m.registry, m.roots, m.functions, log); err != nil {
		return err
	}
	if err := (diary{term.Records}).checkFormat(); err != nil {
		return err
	}
	if err := m.openReacting(); err != nil {
		return err
	}
	stopEvents, err := m.listenToEvents(ctx)
	if err != nil {
		return err
	}
	defer stopEvents()
	conn := transport.Listen(term.Fleet, log)
	closeJobs, err := m.openJobs(ctx, conn)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer closeJobs()
	if err := conn.Serve(m.routes(), transport.Hooks{Bounced: m.bounced, Busy: m.trimmer.Busy, Deposed: func() bool { return term.Context().Err() != nil }}); err != nil {
		return err
	}
	whole.Store(m) // Before a reaction or the schedule can change a key.
	defer m.startReacting(ctx)()
	stopListening, err := d.listen(ctx, m.front(ctx))
	if err != nil {
		return err
	}
	defer stopListening()
	if err := authority.Admit(); err != nil {
		return err
	}
	log.Info("the master is ready", "address", term.Addr())
	m.trimmer.Run(ctx)
	m.jobs.Drain(term.Context(), clock.Seconds(cfg.DrainTimeout))
	return nil
}
