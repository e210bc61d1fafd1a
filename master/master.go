// Package master is the master daemon. It wires its subpackages together, and holds
// the table of which role may make which request.
package master

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/catalog"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/daemon/idle"
	"github.com/natron-cm/natron/master/access"
	"github.com/natron-cm/natron/master/classify"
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

type master struct {
	cfg        *config.Master
	log        *slog.Logger
	functions  call.Table // What minions can call.
	runners    call.Table
	authority  *trust.Authority
	registry   *registry.Registry
	classifier *classify.Classifier
	roots      *gitroots.Roots
	files      *fileserver.Server
	jobs       *jobs.Engine
	policy     *access.Policy
	monitor    *monitor.Monitor
	trimmer    *idle.Trimmer
	reacting
}

// Runners returns every function that runs on the master.
func Runners() call.Table {
	return call.NewTable(runners.Functions(), trust.Functions(), gitroots.Functions(), orchestrate.Functions())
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
		transport.Allow(minion, wire.SendEvent, m.takeEvent),
		transport.Allow(minion, wire.GetDuties, m.duties),
		transport.Allow(minion, wire.ChangeMine, m.changeMine),
		transport.Allow(minion, wire.ReadMine, m.readMine),

		transport.Allow(operator, wire.ReadEvents, granted(m, m.streams.Read)),
		transport.Allow(operator, wire.SubmitJob, granted(m, m.submit)),
		transport.Allow(operator, wire.AttachJob, granted(m, m.attach)),
		transport.Allow(operator, wire.WatchJob, granted(m, m.watch)),
		transport.Allow(operator, wire.CallRunner, granted(m, m.callRunner)),
	}
}

// Run serves the fleet until ctx ends.
func Run(ctx context.Context, cfg *config.Master, log *slog.Logger) error {
	if cfg.GatherJobTimeout <= 0 {
		return errors.New("gather_job_timeout must be above 0")
	}
	// No client is admitted, and so no hook has work, until the master is whole.
	var whole atomic.Pointer[master]
	authority, err := trust.Start(ctx, cfg, log, trust.Hooks{
		Presence: func(p transport.Principal, online bool) {
			if m := whole.Load(); m != nil && !online && p.Role == transport.RoleMinion {
				m.disconnected(p.Name)
			}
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

	m := &master{
		cfg: cfg, log: log, authority: authority, registry: authority.Registry, trimmer: idle.NewTrimmer(400*time.Millisecond, 16<<20),
		functions: catalog.Functions(), runners: Runners(),
	}
	m.monitor = monitor.New(m.registry)
	if m.policy, err = access.NewPolicy(cfg.Dir, m.trustedFacts); err != nil {
		return err
	}
	if m.roots, err = gitroots.New(cfg, log); err != nil {
		return err
	}
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { m.roots.Follow(ctx) })
	if m.files, err = fileserver.Open(cfg, m.roots); err != nil {
		return err
	}
	if m.classifier, err = classify.New(cfg, authority.Keys, m.registry, m.roots, m.functions, log); err != nil {
		return err
	}
	if err := m.openReacting(); err != nil {
		return err
	}
	conn := transport.Listen(authority.Conn(), log)
	closeJobs, err := m.openJobs(ctx, conn)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer closeJobs()
	if err := conn.Serve(m.routes(), transport.Hooks{Bounced: m.bounced, Busy: m.trimmer.Busy}); err != nil {
		return err
	}
	defer m.startReacting(ctx)()
	stopListening, err := m.listen(ctx)
	if err != nil {
		return err
	}
	defer stopListening()
	whole.Store(m)
	authority.Admit()
	log.Info("the master is ready", "address", authority.Addr())
	m.trimmer.Run(ctx)
	m.jobs.Drain(seconds(cfg.DrainTimeout))
	return nil
}
