// Package minion runs functions on this host: as a daemon that takes jobs from
// its master, or once, for `natron call`.
package minion

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/natron-cm/natron/internal/clock"
	"github.com/natron-cm/natron/internal/config"
	"github.com/natron-cm/natron/internal/daemon/idle"
	"github.com/natron-cm/natron/minion/link"
	"github.com/natron-cm/natron/minion/spool"
	"github.com/natron-cm/natron/transport"
	"github.com/natron-cm/natron/transport/wire"
)

// farewell is how long a daemon that is stopping waits for the master to store its last results.
const farewell = 5 * time.Second

type daemon struct {
	*member
	ledger *ledger
	spool  *spool.Spool
	busy   func() (done func())
	jobs   sync.WaitGroup
}

// Run takes jobs from the master until ctx ends, and then lets the running ones finish.
// It connects again by itself whenever it must. Between jobs, it shrinks the whole process.
func Run(ctx context.Context, cfg *config.Minion, log *slog.Logger) error {
	trimmer := idle.NewTrimmer(time.Second)
	trimmer.HoldBackCores()
	idle.PaceCollector()
	trimming, stop := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	background.Go(func() { trimmer.Run(trimming) })
	jobs := newLedger()
	ctx, retire := context.WithCancel(ctx)
	defer retire()
	background.Go(func() {
		awaitRetirement(ctx, jobs, log)
		retire()
	})
	return run(ctx, cfg, log, jobs, trimmer.Busy)
}

// RunShared is Run for a minion that does not have the process to itself. It calls busy as any work begins.
func RunShared(ctx context.Context, cfg *config.Minion, log *slog.Logger, busy func() (done func())) error {
	return run(ctx, cfg, log, newLedger(), busy)
}

// IsRunning reports whether a daemon is running with these settings.
func IsRunning(cfg *config.Minion) bool { return spool.InUse(spoolFolder(cfg)) }

func spoolFolder(cfg *config.Minion) string { return filepath.Join(cfg.CacheDir, "spool") }

func run(ctx context.Context, cfg *config.Minion, log *slog.Logger, jobs *ledger, busy func() (done func())) error {
	err := serve(ctx, cfg, log, jobs, busy)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Being stopped while waiting to be accepted is no failure.
	}
	return err
}

func serve(ctx context.Context, cfg *config.Minion, log *slog.Logger, jobs *ledger, busy func() (done func())) error {
	h, err := newHost(ctx, cfg, log)
	if err != nil {
		return err
	}
	if err := checkDuties(h); err != nil {
		return err
	}
	d := &daemon{ledger: jobs, busy: busy}
	var left []*spool.Entry
	if d.spool, left, err = spool.Open(ctx, spoolFolder(cfg), log); err != nil {
		return err
	}
	defer d.spool.Close()
	h.spoolID, h.holding = d.spool.ID, d.ledger.ids
	// Jobs and the connection outlive ctx, by the time that draining takes.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	d.member, err = join(ctx, h, []transport.Route{
		transport.Obey(wire.StartJob, func(job wire.Job) error { return d.start(life, ctx, job) }),
		transport.Obey(wire.CheckJob, d.check),
		transport.Obey(wire.KillJob, func(job wire.JobRef) error { d.ledger.Kill(job.ID); return nil }),
	})
	if err != nil {
		return err
	}
	for _, entry := range left {
		if fresh, _ := d.ledger.begin(entry.Result.Job, "", nil); fresh {
			d.jobs.Go(func() {
				d.deliver(life, entry.Result, entry)
				d.goDown(life, entry.Result.Job)
			})
		}
	}
	d.jobs.Go(func() { d.identity.Maintain(life) })
	d.jobs.Go(d.startDuties(life, ctx))
	d.jobs.Go(func() {
		<-ctx.Done()
		d.drain()
		end()
	})
	d.link.Keep(life)
	d.jobs.Wait()
	d.files.Flush()
	return nil
}

func (d *daemon) drain() {
	if running := len(d.ledger.Running()); running > 0 {
		d.log.Warn("stopping once the running jobs have finished", "jobs", running, "drain_timeout", d.cfg.DrainTimeout)
	}
	d.ledger.drain(clock.Seconds(d.cfg.DrainTimeout), false)
	for _, job := range d.ledger.Running() {
		d.ledger.stop(job.ID, cutShort{wire.Interrupted, "its daemon was stopped, and the job outlasted drain_timeout"})
	}
	d.ledger.drain(farewell, d.link.Connected())
}

func (d *daemon) check(job wire.JobRef) error {
	link.Tell(d.link, wire.SayAlive, wire.Alive{Job: job.ID, Running: d.ledger.has(job.ID), Spool: d.spool.ID})
	return nil
}
