package master

import (
	"context"
	"time"

	"github.com/natron-cm/natron/internal/call"
	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/master/history"
	"github.com/natron-cm/natron/master/jobs"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/journal"
	"github.com/natron-cm/natron/transport/wire"
)

// roomForResults is the free space that new jobs leave to those under way, besides what the store keeps spare.
const roomForResults = 12 << 20

// health fails while new jobs cannot be stored.
func (m *master) health() error { return m.term.Storage.Room(roomForResults) }

// openJobs opens the history, and takes up the jobs that the last master left.
func (m *master) openJobs(ctx context.Context, conn *transport.Conn) (closeJobs func(), err error) {
	limits := journal.Limits{Age: time.Duration(m.cfg.KeepJobsSeconds) * time.Second, Bytes: int64(m.cfg.KeepJobsSize) << 20}
	store, err := history.Open(m.term.Storage, limits, m.term.Records)
	if err != nil {
		return nil, err
	}
	recovered, err := m.takeOverReactions(ctx, store)
	if err != nil {
		return nil, err
	}
	m.jobs, err = jobs.Open(ctx, jobs.Options{
		Conn: conn, Registry: m.registry, History: store, Functions: m.functions, Log: m.log,
		Patience: clock.Seconds(m.cfg.GatherJobTimeout), Supply: m.supplyAnew, Stored: m.stored, Recovered: recovered, Settle: m.reactor.SettleAll,
	})
	return func() { m.jobs.Close(); store.Close() }, err
}

// stored hears of every job's start and every result, in the order in which they reach the disk.
func (m *master) stored(job *history.Job, entry history.Entry) {
	m.announce(job, entry)
	m.monitor.JobEvent(entry.Event)
	if entry.Start != nil {
		m.monitor.JobStarted()
		m.log.Info("a job has started", "job", job.ID, "function", job.Asked.Call.Function, "minions", len(job.Minions), "operator", job.By.Name)
	}
}

// pack takes the snapshot of the files that a job needs.
func (m *master) pack(ctx context.Context, by transport.Principal, kit supplies) (packed jobs.Supplies, err error) {
	if kit.needs&call.NeedsFiles != 0 {
		if kit.view, err = m.files.Take(ctx); err != nil {
			return packed, err
		}
	}
	return jobs.Supplies{Equip: m.within(by, kit.equip), Release: kit.view.Release}, nil
}

func (m *master) supplyAnew(ctx context.Context, by transport.Principal, packed wire.Call) (jobs.Supplies, error) {
	request, err := packed.Request()
	if err != nil {
		return jobs.Supplies{}, err
	}
	return m.pack(ctx, by, m.supplies(ctx, request))
}
